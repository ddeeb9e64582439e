package command

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/cluster/internal/password"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage"
)

// This file holds the commands about roles and privileges.

type defineRole struct {
	noParameters
	*ast.DefineRole
}

func (c defineRole) Run(ctx context.Context, env *Env) (string, error) {
	roles := env.Store.DDL.Roles()
	if c.Create {
		if err := roles.Create(ctx, c.Name); err != nil {
			return "", err
		}
	}
	access, err := env.Store.Access(ctx)
	if err != nil {
		return "", err
	}
	actor := access.Role(env.Role)
	keepsLimits := actor == nil || !actor.Superuser
	setsLimit := c.ConnectionLimit != nil || (c.Set != nil && env.IsLimit(c.Set.Name))
	err = roles.Alter(ctx, c.Name, c.Login == nil && c.Superuser == nil &&
		!setsLimit, func(a *storage.Account) (err error) {
		a.Login, a.Superuser = *cmp.Or(c.Login, &a.Login), *cmp.Or(c.Superuser, &a.Superuser)
		if limit := c.ConnectionLimit; limit != nil {
			a.ConnectionLimit = limit
			if *limit < 0 {
				a.ConnectionLimit = nil
			}
		}
		if c.Password != nil {
			a.Verifier, err = password.Verifier(*c.Password)
		}
		if c.Set != nil {
			err = setDefault(env, a.Settings, c.Set, keepsLimits)
		}
		return err
	})
	if err == nil {
		_, err = membership{Membership: &ast.Membership{Roles: c.MemberOf, Members: []string{c.Name}}}.Run(ctx, env)
	}
	return c.Command(), err
}

func setDefault(env *Env, defaults map[string]string, s *ast.Set, keepsLimits bool) error {
	switch name := strings.ToLower(s.Name); {
	case name == "":
		maps.DeleteFunc(defaults, func(name, _ string) bool { return !keepsLimits || !env.IsLimit(name) })
	case s.Reset:
		delete(defaults, name)
	default:
		defaults[name] = s.Value
		return env.CheckSetting(name, s.Value)
	}
	return nil
}

type dropRole struct {
	noParameters
	*ast.DropRole
}

func (c dropRole) Run(ctx context.Context, env *Env) (string, error) {
	for _, name := range c.Names {
		if err := env.excuse(c.IfExists, env.Store.DDL.Roles().Drop(ctx, name), sqlerr.UndefinedObject); err != nil {
			return "", err
		}
	}
	return c.Command(), nil
}

type membership struct {
	noParameters
	*ast.Membership
}

func (c membership) Run(ctx context.Context, env *Env) (string, error) {
	for _, member := range c.Members {
		for _, role := range c.Roles {
			if err := env.Store.DDL.Roles().SetMember(ctx, member, role, !c.Revoke); err != nil {
				return "", err
			}
		}
	}
	return c.Command(), nil
}

type setOwner struct {
	noParameters
	*ast.SetOwner
}

func (c setOwner) Run(ctx context.Context, env *Env) (string, error) {
	return c.Command(), env.Store.DDL.Roles().SetOwner(ctx, kindOf(c.Kind), storage.Name(c.Name), c.Owner)
}

type grant struct {
	noParameters
	*ast.Grant
}

func (c grant) Run(ctx context.Context, env *Env) (string, error) {
	privileges := c.Privileges
	if privileges == nil {
		privileges = []ast.Privilege{{}}
	}
	for _, p := range privileges {
		g := storage.Grant{Privileges: strings.Fields(p.Name), Columns: p.Columns, Roles: c.Roles, Revoke: c.Revoke}
		for _, name := range c.Names {
			if err := c.apply(ctx, env, g, name); err != nil {
				return "", err
			}
		}
	}
	return c.Command(), nil
}

func (c grant) apply(ctx context.Context, env *Env, g storage.Grant, name ast.Name) error {
	change := env.Store.DDL.Roles().Grant
	if c.Future {
		change = env.Store.DDL.Roles().GrantFuture
	}
	objects, err := c.objectsOf(ctx, env, name)
	for i := 0; err == nil && i < len(objects); i++ {
		err = change(ctx, g, objects[i])
	}
	return err
}

// objectsOf returns what one of the names stands for.
func (c grant) objectsOf(ctx context.Context, env *Env, name ast.Name) ([]*storage.Relation, error) {
	switch {
	case c.Kind == "database" && name.Schema != storage.Database.Name.Name:
		return nil, sqlerr.New(sqlerr.InvalidCatalogName, `database "%s" does not exist`, name.Schema)
	case c.Kind == "database":
		return []*storage.Relation{storage.Database}, nil
	case c.Kind == "foreign_server":
		server, err := env.Store.DDL.Object(ctx, storage.Server, storage.Name(name))
		return []*storage.Relation{server}, err
	case (c.Kind == "table" || c.Kind == "sequence") && !c.Present && !c.Future:
		return env.relations(ctx, []ast.Name{name})
	case c.Kind != "schema" && !c.Present && !c.Future:
		return nil, sqlerr.Unsupported("a privilege on a %s", c.Kind)
	}
	schema, err := env.Store.Names.GetSchema(ctx, name.Schema)
	switch {
	case err != nil:
		return nil, err
	case c.Kind == "sequence" && c.Present:
		catalog, _ := env.Store.Catalog(ctx) // The transaction has begun.
		var sequences []*storage.Relation
		for _, e := range catalog.Starting(name.Schema, "") {
			if e.Kind == storage.Sequence {
				sequences = append(sequences, env.Store.Names.RelationOf(e))
			}
		}
		return sequences, nil
	case c.Kind != "schema" && c.Kind != "table":
		// Every role may call every function, and the right to insert covers a table's own sequences.
		return nil, nil
	case !c.Present:
		return []*storage.Relation{schema}, nil
	}
	all, err := env.Store.Names.List(ctx)
	isOutside := func(r *storage.Relation) bool { return r.Schema != name.Schema || r.Kind == storage.Schema }
	return slices.DeleteFunc(all, isOutside), err
}
