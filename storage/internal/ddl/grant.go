package ddl

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/authz"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
)

// Grant is a change of privileges.
type Grant struct {
	// Privileges holds their names. With none it means all.
	Privileges, Roles []string
	// Columns, if there are any, are all that it concerns.
	Columns []string
	Revoke  bool
}

// applied returns some grants after the change. all is the privileges that their object can have.
func (d Roles) applied(
	ctx context.Context, g Grant, all authz.Privileges, kind catalog.Kind, before catalog.Grants,
) (catalog.Grants, error) {
	named := all
	if len(g.Privileges) > 0 {
		named = ""
	}
	for _, name := range g.Privileges {
		letter := cmp.Or(authz.PrivilegeNames[name], authz.Ownership)
		if !strings.Contains(string(all), string(letter)) {
			return nil, sqlerr.New(sqlerr.InvalidGrant, "invalid privilege type %s for %s", strings.ToUpper(name), kind)
		}
		named += letter
	}
	after := cloned(before)
	for _, name := range g.Roles {
		role, err := d.role(ctx, name)
		if err != nil {
			return nil, err
		}
		after[role.ID] = strings.Map(func(letter rune) rune {
			held := strings.ContainsRune(before[role.ID], letter)
			if strings.ContainsRune(string(named), letter) {
				held = !g.Revoke
			}
			if held {
				return letter
			}
			return -1
		}, string(all))
	}
	maps.DeleteFunc(after, func(_, letters string) bool { return letters == "" })
	return after, nil
}

// Grant changes the privileges on an object.
func (d Roles) Grant(ctx context.Context, g Grant, r *catalog.Relation) error {
	access, err := d.own(ctx)
	switch {
	case err != nil:
		return err
	case r.Kind == catalog.System, r.Kind == catalog.Schema && r.Schema == catalog.Temporary:
		return sqlerr.Unsupported("changing the privileges on a system table or schema")
	case len(g.Columns) > 0 && r.Kind != catalog.Table && r.Kind != catalog.View:
		return sqlerr.Unsupported("a privilege on some columns of anything but a created table or view")
	}
	if err := cmp.Or(d.editor.names.Require(ctx, r, authz.Ownership), CheckLocal(r.Entry)); err != nil {
		return err
	}
	if len(g.Columns) > 0 {
		return d.grantColumns(ctx, g, r)
	}
	all := authz.AllPrivileges(r.Kind)
	grants, err := d.applied(ctx, g, all, r.Kind, access.GrantsByID(r))
	if err != nil {
		return err
	}
	if r.Entry == nil {
		return d.putOther(ctx, catalog.Public, authz.OtherKey(r), grants)
	}
	e := *r.Entry
	e.Grants, e.Columns = grants, slices.Clone(e.Columns)
	for i, c := range e.Columns { // as in PostgreSQL, what is revoked of a table is revoked of its columns too
		if g.Revoke && c.Grants != nil {
			e.Columns[i].Grants, _ = d.applied(ctx, g, all, r.Kind, c.Grants) // it has just succeeded
		}
	}
	d.editor.put(&e)
	return nil
}

func (d Roles) grantColumns(ctx context.Context, g Grant, r *catalog.Relation) error {
	e, indexes, err := d.editor.withColumns(ctx, r, g.Columns...)
	for i := 0; err == nil && i < len(indexes); i++ {
		c := &e.Columns[indexes[i]]
		c.Grants, err = d.applied(ctx, g, authz.ColumnPrivileges, "column", c.Grants)
	}
	if err == nil {
		d.editor.put(e)
	}
	return err
}

// GrantFuture changes the privileges with which a schema's tables and views start, whoever makes them.
func (d Roles) GrantFuture(ctx context.Context, g Grant, schema *catalog.Relation) error {
	if len(g.Columns) > 0 {
		return sqlerr.New(sqlerr.InvalidGrant, "default privileges cannot be set for columns")
	}
	if err := d.editor.names.Require(ctx, schema, authz.Ownership); err != nil {
		return err
	}
	grants, err := d.applied(
		ctx, g, authz.AllPrivileges(catalog.Table), catalog.Table, schema.Entry.Others[authz.FutureTables],
	)
	if err != nil {
		return err
	}
	return d.putOther(ctx, schema.Schema, authz.FutureTables, grants)
}

func (d Roles) putOther(ctx context.Context, name, key string, grants catalog.Grants) error {
	schema, err := d.editor.names.GetSchema(ctx, name)
	if err != nil {
		return err
	}
	e := *schema.Entry
	e.Others = cloned(e.Others)
	e.Others[key] = grants
	d.editor.put(&e)
	return nil
}
