// Package namespace finds what the names in a statement mean, and opens that for the statement's role.
package namespace

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/authz"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/listing"
	"github.com/zarrowdb/zarrow/storage/internal/transaction"
)

// Resolver finds names for one transaction, and belongs to its goroutine.
type Resolver struct {
	Transaction *transaction.Transaction
	Lake        *listing.Lake
	// IsSystem picks out the names of the system's tables, which the caller must open itself.
	IsSystem func(catalog.Name) bool
	// SearchPath lists the schemas in which a bare name is looked for.
	SearchPath []string

	// listed is what the data folders held when the statement first asked.
	listed []listing.Source
}

// StartStatement says in which schemas the next statement's bare names are looked for.
func (r *Resolver) StartStatement(searchPath []string) { r.SearchPath, r.listed = searchPath, nil }

func (r *Resolver) sources(ctx context.Context) (_ []listing.Source, err error) {
	if r.listed == nil {
		r.listed, err = r.Lake.Sources(ctx)
	}
	return r.listed, err
}

// RelationOf returns the relation or schema that an entry stands for.
func (r *Resolver) RelationOf(e *catalog.Entry) *catalog.Relation {
	relation := &catalog.Relation{Name: catalog.Name{Schema: e.Schema, Name: e.Name}, Kind: e.Kind, Entry: e}
	if e.Kind == catalog.Table {
		relation.Location = r.Transaction.Location(e)
	}
	return relation
}

// Find returns nil if there is no such relation.
func (r *Resolver) Find(ctx context.Context, name catalog.Name) (*catalog.Relation, error) {
	schemas := []string{name.Schema}
	if name.Schema == "" {
		schemas = slices.Concat([]string{catalog.Temporary, "pg_catalog"}, r.SearchPath)
	}
	for _, schema := range schemas {
		found, err := r.findIn(ctx, catalog.Name{Schema: schema, Name: name.Name})
		if found != nil || err != nil {
			return found, err
		}
	}
	return nil, nil
}

// findIn prefers a table that was created to a file that has since taken its name.
func (r *Resolver) findIn(ctx context.Context, name catalog.Name) (*catalog.Relation, error) {
	if r.IsSystem(name) {
		return &catalog.Relation{Name: name, Kind: catalog.System}, nil
	}
	c, err := r.Transaction.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	if e := c.Find(name.Schema, name.Name); e != nil && e.Kind != catalog.Schema {
		return r.RelationOf(e), nil
	}
	if name.Schema != catalog.Public {
		return nil, nil
	}
	path, err := transaction.Pin(ctx, r.Transaction, name.Name, func() (string, error) {
		sources, err := r.sources(ctx)
		if err != nil {
			return "", err
		}
		path, err := listing.FindSource(sources, name.Name)
		if path == "" && err == nil {
			err = fs.ErrNotExist // so that a file which the transaction has yet to write can be found
		}
		return path, err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &catalog.Relation{Name: name, Kind: catalog.Source, Location: path}, nil
}

// Get is Find for a relation that must exist.
func (r *Resolver) Get(ctx context.Context, name catalog.Name) (*catalog.Relation, error) {
	found, err := r.Find(ctx, name)
	if found == nil && err == nil {
		err = sqlerr.New(sqlerr.UndefinedTable, `relation "%s" does not exist`, name)
	}
	return found, err
}

// GetSchema returns a schema that must exist.
func (r *Resolver) GetSchema(ctx context.Context, name string) (*catalog.Relation, error) {
	c, err := r.Transaction.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	e := c.Find(name, "")
	if e == nil {
		return nil, sqlerr.New(sqlerr.InvalidSchemaName, `schema "%s" does not exist`, name)
	}
	return r.RelationOf(e), nil
}

// Schemas returns those on the search path that exist.
func (r *Resolver) Schemas(ctx context.Context) ([]string, error) {
	c, err := r.Transaction.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(r.SearchPath), func(schema string) bool { return c.Find(schema, "") == nil }), nil
}

// List returns the schemas, as relations with no name, and all the tables and views in them.
func (r *Resolver) List(ctx context.Context) (all []*catalog.Relation, err error) {
	c, err := r.Transaction.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	for _, e := range slices.Concat(c.Durable.Named(), c.Temporary.Named()) {
		if e.Kind != catalog.Role {
			all = append(all, r.RelationOf(e))
		}
	}
	sources, err := r.sources(ctx)
	seen := map[string]bool{}
	for _, s := range sources {
		if c.Find(catalog.Public, s.Name) == nil && !seen[s.Name] {
			name := catalog.Name{Schema: catalog.Public, Name: s.Name}
			all = append(all, &catalog.Relation{Name: name, Kind: catalog.Source, Location: s.Path})
		}
		seen[s.Name] = true
	}
	return all, err
}

// Require refuses the statement's role unless it has all of some privileges on an object.
func (r *Resolver) Require(ctx context.Context, object *catalog.Relation, needed authz.Privileges) error {
	return r.RequireColumn(ctx, object, needed, authz.WholeObject)
}

// RequireColumn is Require for privileges that may also have been granted on a column.
func (r *Resolver) RequireColumn(ctx context.Context, object *catalog.Relation, needed authz.Privileges, column int32) error {
	for _, p := range needed {
		requirement := authz.Requirement{Object: *object, Privilege: authz.Privileges(p), Column: column}
		if err := r.Transaction.Require(ctx, requirement); err != nil {
			return err
		}
	}
	return nil
}

// RequireUsage refuses a role that may not reach a relation by its name, and so through its schema.
func (r *Resolver) RequireUsage(ctx context.Context, relation *catalog.Relation) error {
	if relation.Kind == catalog.System {
		return nil
	}
	schema, err := r.GetSchema(ctx, relation.Schema)
	if err != nil {
		return err
	}
	return r.Require(ctx, schema, authz.Usage)
}

// RequireMember refuses the statement's role unless it has the privileges of the one with an ID.
func (r *Resolver) RequireMember(ctx context.Context, of string) error {
	return r.Transaction.Require(ctx, authz.Requirement{MemberOf: of})
}

// Changeable returns a relation that a statement may change, if it is of the wanted kind, which may be empty.
// The statement's role needs some privileges on it, or on at least one column.
func (r *Resolver) Changeable(
	ctx context.Context, kind catalog.Kind, name catalog.Name, needed authz.Privileges,
) (*catalog.Relation, error) {
	found, err := r.Get(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case found.Kind == catalog.System:
		return nil, sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied: "%s" is a system table`, name)
	case found.Kind == catalog.Source:
		return nil, sqlerr.New(sqlerr.WrongObjectType, `"%s" is read from a data folder, and cannot be changed`, name).
			WithHint("CREATE TABLE … AS makes a copy that can.")
	case kind != "" && found.Kind != kind:
		return nil, sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a %s`, name, kind)
	}
	if err := r.RequireUsage(ctx, found); err != nil {
		return nil, err
	}
	return found, r.RequireColumn(ctx, found, needed, authz.AnyColumn)
}

// Target finds a table that the statement may write to, as Changeable does.
func (r *Resolver) Target(ctx context.Context, name catalog.Name, needed authz.Privileges) (*transaction.Table, error) {
	found, err := r.Changeable(ctx, catalog.Table, name, needed)
	if err != nil {
		return nil, err
	}
	table, err := r.Transaction.Table(ctx, found.Entry)
	if err != nil {
		return nil, err
	}
	return table, table.CheckWritable()
}
