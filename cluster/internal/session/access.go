package session

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/cluster/internal/password"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage"
)

// access runs a statement about roles or privileges.
func (w writing) access(ctx context.Context, statement ast.Write) (err error) {
	switch s := statement.(type) {
	case *ast.DefineRole:
		return w.defineRole(ctx, s)
	case *ast.DropRole:
		for i := 0; err == nil && i < len(s.Names); i++ {
			err = w.excuse(s.IfExists, w.store.DropRole(ctx, s.Names[i]), sqlerr.UndefinedObject)
		}
		return err
	case *ast.Membership:
		return w.setMembers(ctx, s)
	case *ast.SetOwner:
		return w.store.SetOwner(ctx, storage.Kind(strings.TrimPrefix(s.Kind, "table")), storage.Name(s.Name), s.Owner)
	case *ast.Grant:
		return w.grant(ctx, s)
	default:
		return sqlerr.Unsupported("%s", s.Command())
	}
}

func (w writing) setMembers(ctx context.Context, s *ast.Membership) error {
	for _, member := range s.Members {
		for _, role := range s.Roles {
			if err := w.store.SetMember(ctx, member, role, !s.Revoke); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w writing) defineRole(ctx context.Context, s *ast.DefineRole) error {
	if s.Create {
		if err := w.store.CreateRole(ctx, s.Name); err != nil {
			return err
		}
	}
	err := w.store.AlterRole(ctx, s.Name, s.Login == nil && s.Superuser == nil, func(a *storage.Account) (err error) {
		a.Login, a.Superuser = *cmp.Or(s.Login, &a.Login), *cmp.Or(s.Superuser, &a.Superuser)
		if s.Password != nil {
			a.Verifier, err = password.Verifier(*s.Password)
		}
		if s.Set != nil {
			err = setDefault(a.Settings, s.Set)
		}
		return err
	})
	if err != nil {
		return err
	}
	return w.setMembers(ctx, &ast.Membership{Roles: s.MemberOf, Members: []string{s.Name}})
}

func setDefault(defaults map[string]string, s *ast.Set) (err error) {
	switch name := strings.ToLower(s.Name); {
	case name == "":
		clear(defaults)
	case s.Reset:
		delete(defaults, name)
	default:
		_, err = Defaults().With(name, s.Value)
		defaults[name] = s.Value
	}
	return err
}

func (w writing) grant(ctx context.Context, s *ast.Grant) error {
	g := storage.Grant{Privileges: s.Privileges, Roles: s.Roles, Revoke: s.Revoke}
	for _, name := range s.Names {
		objects, err := w.objectsOf(ctx, s, name)
		for i := 0; err == nil && i < len(objects); i++ {
			if s.Future {
				err = w.store.GrantFuture(g, objects[i])
			} else {
				err = w.store.Grant(ctx, g, objects[i])
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// objectsOf returns what one of the names in a GRANT stands for.
func (w writing) objectsOf(ctx context.Context, s *ast.Grant, name ast.Name) ([]*storage.Relation, error) {
	switch {
	case s.Kind == "database" && name.Schema != Database:
		return nil, sqlerr.New(sqlerr.InvalidCatalogName, `database "%s" does not exist`, name.Schema)
	case s.Kind == "database":
		return []*storage.Relation{storage.Database}, nil
	case s.Kind == "table" && !s.Present && !s.Future:
		return w.relations(ctx, []ast.Name{name})
	case s.Kind != "schema" && !s.Present && !s.Future:
		return nil, sqlerr.Unsupported("a privilege on a %s", s.Kind)
	}
	schema, err := w.store.GetSchema(ctx, name.Schema)
	switch {
	case err != nil, s.Kind != "schema" && s.Kind != "table":
		return nil, err // a schema has no sequences or functions
	case !s.Present:
		return []*storage.Relation{schema}, nil
	}
	all, err := w.store.List(ctx)
	return slices.DeleteFunc(all, func(r *storage.Relation) bool { return r.Schema != name.Schema || r.Kind == storage.Schema }), err
}
