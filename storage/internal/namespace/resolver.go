// Package namespace finds what the names in a statement mean, and opens that for the statement's role.
package namespace

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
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

	// Connections keeps the clients of other catalogs, for all transactions.
	Connections *sync.Map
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
	if e.IsRemote() {
		relation.Location = e.Location
	} else if e.Kind == catalog.Table {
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
	if schema := c.Find(name.Schema, ""); schema != nil && schema.Link != nil {
		return r.findRemote(ctx, schema, name.Name)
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

// Schemas returns the schemas on the search path that exist.
func (r *Resolver) Schemas(ctx context.Context) ([]string, error) {
	c, err := r.Transaction.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(r.SearchPath), func(schema string) bool {
		return c.Find(schema, "") == nil
	}), nil
}

// List returns the schemas, as relations with no name, and all the tables and views in them.
func (r *Resolver) List(ctx context.Context) (all []*catalog.Relation, err error) {
	c, err := r.Transaction.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	for _, e := range slices.Concat(c.Durable.Named(), c.Temporary.Named()) {
		if e.Kind == catalog.Schema || e.Kind == catalog.Table || e.Kind == catalog.View {
			all = append(all, r.RelationOf(e))
		}
		if e.Kind == catalog.Schema && e.Link != nil {
			all = append(all, r.listRemote(ctx, e)...)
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
func (r *Resolver) RequireColumn(
	ctx context.Context, object *catalog.Relation, needed authz.Privileges, column int32,
) error {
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
	case kind != "" && string(kind) != found.Entry.Noun() && (kind != catalog.Index || found.Kind != kind):
		return nil, sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a %s`, name, kind)
	}
	if err := r.RequireUsage(ctx, found); err != nil {
		return nil, err
	}
	return found, r.RequireColumn(ctx, r.guarding(ctx, found), needed, authz.AnyColumn)
}

// guarding returns the object whose privileges count for a relation, which for an index is its table.
func (r *Resolver) guarding(ctx context.Context, relation *catalog.Relation) *catalog.Relation {
	if relation.Kind != catalog.Index {
		return relation
	}
	c, _ := r.Transaction.Catalog(ctx) // The transaction has begun.
	return r.RelationOf(c.Get(relation.Entry.Of))
}

// Target finds a table that the statement may write to, as Changeable does.
func (r *Resolver) Target(ctx context.Context, name catalog.Name, needed authz.Privileges) (*transaction.Table, error) {
	found, err := r.Changeable(ctx, catalog.Table, name, needed)
	if err != nil {
		return nil, err
	}
	return r.Writable(ctx, found.Entry)
}

// Writable opens a table or a materialized view for writing, and checks no privilege.
func (r *Resolver) Writable(ctx context.Context, e *catalog.Entry) (*transaction.Table, error) {
	table, err := r.Transaction.Table(ctx, e)
	if err != nil {
		return nil, err
	}
	c, _ := r.Transaction.Catalog(ctx) // The transaction has begun.
	for _, part := range c.Parts(e) {
		switch rule := (tabular.Rule{Name: part.Name, Path: part.Path}); {
		case part.Series != nil && part.Series.Identity == "always":
			table.Identities = append(table.Identities, FieldName(table.Fields, part.Series.Column))
		case part.Rule != nil && part.Rule.Type == catalog.Check:
			rule.SQL = part.Rule.SQL
			table.Checks = append(table.Checks, rule)
		case part.Rule != nil && part.Rule.Type == catalog.Generation:
			rule.Name, rule.SQL = FieldName(table.Fields, part.Rule.Keys[0].Column), part.Rule.SQL
			table.Generated = append(table.Generated, rule)
		}
	}
	return table, table.CheckWritable()
}

// FieldName returns the name of the field with an ID. It is empty if another engine has dropped the column.
func FieldName(fields []tabular.Field, id int32) string {
	if i := tabular.FieldIndex(fields, id); i >= 0 {
		return fields[i].Name
	}
	return ""
}

// Objects returns the type, or the functions, of a name. A bare one is looked for on a path, or if that is nil on
// the statement's. The statement's role needs the use of their schema only in the second case.
func (r *Resolver) Objects(
	ctx context.Context, kind catalog.Kind, written string, path []string,
) ([]*catalog.Entry, error) {
	c, err := r.Transaction.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	name, schemas := written, path
	if schema, bare, isQualified := strings.Cut(written, "."); isQualified {
		name, schemas = bare, []string{schema}
	} else if path == nil {
		schemas = r.SearchPath
	}
	var found []*catalog.Entry
	for _, schema := range schemas {
		for _, e := range c.Starting(schema, catalog.LabelOf(kind, name)) {
			if path == nil {
				if err := r.RequireUsage(ctx, r.RelationOf(e)); err != nil {
					return nil, err
				}
			}
			found = append(found, e)
		}
	}
	return found, nil
}
