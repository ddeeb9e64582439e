package postgres

import (
	"regexp"
	"strings"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// accessStatement lowers the statements about roles and privileges.
func accessStatement(n *pg.Node) ast.Statement {
	switch s := n.Node.(type) {
	case *pg.Node_CreateRoleStmt:
		c := s.CreateRoleStmt
		return withRoleOptions(
			&ast.DefineRole{Name: c.Role, Create: true, Login: new(c.StmtType == pg.RoleStmtType_ROLESTMT_USER)},
			c.Options,
		)
	case *pg.Node_AlterRoleStmt:
		return withRoleOptions(&ast.DefineRole{Name: roleName(s.AlterRoleStmt.Role)}, s.AlterRoleStmt.Options)
	case *pg.Node_AlterRoleSetStmt:
		a := s.AlterRoleSetStmt
		change, ok := set(a.Setstmt).(*ast.Set)
		refuseIf(!ok || a.Role == nil || (a.Database != "" && a.Database != "zarrow"), "this form of ALTER ROLE", 0)
		return &ast.DefineRole{Name: roleName(a.Role), Set: change}
	case *pg.Node_DropRoleStmt:
		return &ast.DropRole{Names: each(s.DropRoleStmt.Roles, role), IfExists: s.DropRoleStmt.MissingOk}
	case *pg.Node_GrantRoleStmt:
		g := s.GrantRoleStmt
		refuseIf(g.Opt != nil || g.Grantor != nil, "a membership with options", 0)
		return &ast.Membership{
			Roles: each(g.GrantedRoles, grantedRole), Members: each(g.GranteeRoles, role), Revoke: !g.IsGrant,
		}
	case *pg.Node_GrantStmt:
		return grant(s.GrantStmt)
	case *pg.Node_AlterDefaultPrivilegesStmt:
		a := s.AlterDefaultPrivilegesStmt
		refuseIf(len(a.Options) != 1 ||
			a.Options[0].GetDefElem().Defname != "schemas", "ALTER DEFAULT PRIVILEGES with FOR ROLE, or without IN "+
			"SCHEMA,",
			0)
		lowered := grant(a.Action)
		lowered.Future, lowered.Names = true, each(a.Options[0].GetDefElem().Arg.GetList().Items, objectName)
		return lowered
	case *pg.Node_LockStmt:
		tables := each(s.LockStmt.Relations, func(n *pg.Node) ast.Name { return name(n.GetRangeVar()) })
		return &ast.Lock{Names: tables, Mode: int(s.LockStmt.Mode)}
	case *pg.Node_AlterOwnerStmt:
		a := s.AlterOwnerStmt
		return &ast.SetOwner{
			Kind: objectKind("ALTER", a.ObjectType), Name: objectName(a.Object), Owner: roleName(a.Newowner),
		}
	default:
		return modification(n)
	}
}

func roleName(r *pg.RoleSpec) string {
	refuseIf(r.Roletype == pg.RoleSpecType_ROLESPEC_SESSION_USER, "SESSION_USER as a role's name", at(r.Location))
	if r.Roletype == pg.RoleSpecType_ROLESPEC_PUBLIC {
		return "public"
	}
	return r.Rolename
}

func role(n *pg.Node) string { return roleName(n.GetRoleSpec()) }

func privilege(n *pg.Node) ast.Privilege {
	return ast.Privilege{Name: n.GetAccessPriv().PrivName, Columns: each(n.GetAccessPriv().Cols, word)}
}

func grantedRole(n *pg.Node) string {
	refuseIf(n.GetAccessPriv().Cols != nil, "a membership with columns", 0)
	return n.GetAccessPriv().PrivName
}

func withRoleOptions(r *ast.DefineRole, options []*pg.Node) *ast.DefineRole {
	for _, n := range options {
		option := n.GetDefElem()
		switch on := option.Arg.GetBoolean(); option.Defname {
		case "canlogin":
			r.Login = &on.Boolval
		case "superuser":
			r.Superuser = &on.Boolval
		case "password":
			r.Password = new(word(option.Arg))
		case "connectionlimit":
			r.ConnectionLimit = new(option.Arg.GetInteger().GetIval())
			if *r.ConnectionLimit < -1 {
				panic(sqlerr.New(sqlerr.InvalidParameterValue, "invalid connection limit: %d", *r.ConnectionLimit))
			}
		case "addroleto":
			r.MemberOf = each(option.Arg.GetList().Items, role)
		default: // the others may state what is always so
			usual := (on != nil && on.Boolval == (option.Defname == "inherit")) || word(option.Arg) == "infinity"
			refuseIf(!usual, "the role option "+strings.ToUpper(option.Defname), at(option.Location))
		}
	}
	return r
}

func grant(g *pg.GrantStmt) *ast.Grant {
	refuseIf(g.GrantOption || g.Grantor != nil, "GRANT OPTION or GRANTED BY", 0)
	return &ast.Grant{
		Kind:       keyword(g.Objtype.String(), "OBJECT_"),
		Privileges: each(g.Privileges, privilege),
		Roles:      each(g.Grantees, role),
		Revoke:     !g.IsGrant, Present: g.Targtype == pg.GrantTargetType_ACL_TARGET_ALL_IN_SCHEMA,
		Names: each(g.Objects, func(n *pg.Node) ast.Name {
			if n.GetRangeVar() != nil {
				return name(n.GetRangeVar())
			}
			return objectName(n)
		}),
	}
}

var (
	mentionsPassword = regexp.MustCompile(`(?is)\b(create|alter)\b.*\b(password|mapping|server)`)
	nearText         = regexp.MustCompile(`(?s) at or near ".*`)
)

// withoutSecrets takes the quoted text out of a syntax error, if it may be a password.
func withoutSecrets(sql, message string) string {
	if mentionsPassword.MatchString(sql) {
		return nearText.ReplaceAllString(message, "")
	}
	return message
}

// Keywords returns the grammar's keywords, each with the letter of its category in pg_get_keywords.
var Keywords = sync.OnceValue(func() map[string]string {
	var text strings.Builder
	for _, token := range pg.Token_name {
		text.WriteString(strings.ToLower(strings.TrimSuffix(token, "_P")) + " ")
	}
	scanned, _ := pg.Scan(text.String()) // it is all words
	all := map[string]string{}
	for _, t := range scanned.Tokens {
		if t.KeywordKind != pg.KeywordKind_NO_KEYWORD {
			all[text.String()[t.Start:t.End]] = string("UCTR"[t.KeywordKind-1])
		}
	}
	return all
})
