// Package ddl makes, changes and drops the objects of the catalog, within a transaction and for its role.
package ddl

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage/internal/authz"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
	"github.com/zarrowdb/zarrow/storage/internal/namespace"
)

// Editor changes schemas, tables and views.
type Editor struct{ names *namespace.Resolver }

// NewEditor returns an editor that works in a resolver's transaction.
func NewEditor(names *namespace.Resolver) Editor { return Editor{names} }

func (d Editor) put(e *catalog.Entry) { d.names.Transaction.Put(e) }

func isSystemSchema(name string) bool {
	return strings.HasPrefix(name, "pg_") || name == "information_schema" || name == "zarrow"
}

// CreateSchema adds a schema.
func (d Editor) CreateSchema(ctx context.Context, name string) error {
	c, err := d.names.Transaction.Catalog(ctx)
	switch {
	case err != nil:
		return err
	case strings.HasPrefix(name, "pg_"):
		return sqlerr.New(sqlerr.ReservedName, `unacceptable schema name "%s"`, name).
			WithHint(`The prefix "pg_" is reserved for system schemas.`)
	case isSystemSchema(name) || c.Find(name, "") != nil:
		return sqlerr.New(sqlerr.DuplicateSchema, `schema "%s" already exists`, name)
	}
	if err := d.names.Require(ctx, authz.Database, authz.Create); err != nil {
		return err
	}
	e, err := d.newEntry(ctx, catalog.Schema, catalog.Name{Schema: name})
	if err == nil {
		d.put(e)
	}
	return err
}

// newEntry gives an object its ID, its owner and its first grants.
func (d Editor) newEntry(ctx context.Context, kind catalog.Kind, name catalog.Name) (*catalog.Entry, error) {
	e := &catalog.Entry{ID: uuid.NewString(), Kind: kind, Schema: name.Schema, Name: name.Name}
	owner, err := d.names.Transaction.RoleID(ctx)
	if owner != authz.Administrator {
		e.Owner = owner
	}
	if (kind != catalog.Table && kind != catalog.View) || err != nil {
		return e, err
	}
	schema, err := d.names.GetSchema(ctx, name.Schema)
	if err != nil {
		return nil, err
	}
	access, err := d.names.Transaction.Access(ctx)
	if err != nil {
		return nil, err
	}
	for role, privileges := range access.FutureGrants(schema) {
		e.Grants = cloned(e.Grants)
		e.Grants[access.IDOf(role)] = string(privileges)
	}
	return e, nil
}

// cloned returns a copy that is never nil.
func cloned[M ~map[string]V, V any](m M) M {
	clone := M{}
	maps.Copy(clone, m)
	return clone
}

// QualifyNew returns the full name of a new relation. A name that is taken comes with an error, 42P07.
func (d Editor) QualifyNew(ctx context.Context, name catalog.Name) (catalog.Name, error) {
	name, err := d.qualify(ctx, name)
	if err != nil {
		return name, err
	}
	if taken, err := d.names.Find(ctx, name); taken == nil {
		return name, err
	}
	return name, sqlerr.New(sqlerr.DuplicateTable, `relation "%s" already exists`, name.Name)
}

// qualifyNewHere is QualifyNew for what only this catalog can hold.
func (d Editor) qualifyNewHere(ctx context.Context, name catalog.Name) (catalog.Name, error) {
	name, err := d.QualifyNew(ctx, name)
	if err == nil && d.IsRemote(ctx, name.Schema) {
		err = sqlerr.Unsupported(
			`anything but a new table in the schema "%s", which shows another catalog,`, name.Schema,
		)
	}
	return name, err
}

// qualify gives a new object's name its schema, if the statement's role may make objects there.
func (d Editor) qualify(ctx context.Context, name catalog.Name) (catalog.Name, error) {
	path, err := d.names.Schemas(ctx)
	name.Schema = cmp.Or(append([]string{name.Schema}, path...)...)
	switch {
	case err != nil:
		return name, err
	case name.Schema == "":
		return name, sqlerr.New(sqlerr.InvalidSchemaName, "no schema has been selected to create in")
	case name.Schema != catalog.Temporary && isSystemSchema(name.Schema):
		return name, sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied to create "%s"`, name)
	}
	within, err := d.names.GetSchema(ctx, name.Schema)
	if err != nil {
		return name, err
	}
	needed := authz.Create
	if name.Schema == catalog.Temporary {
		within, needed = authz.Database, authz.CreateTemporary
	}
	return name, d.names.Require(ctx, within, needed)
}

// CheckFields refuses columns that no table can have.
func CheckFields(fields []tabular.Field) error {
	for _, f := range fields {
		switch k := f.Type.Kind; {
		case f.Type.Alias != 0:
			return sqlerr.Unsupported("a column of type %s", f.Type)
		case k.Element() == types.Record:
			return sqlerr.New(sqlerr.InvalidTableDefinition, `column "%s" has pseudo-type record`, f.Name)
		case f.Partition && (k.IsFloat() || k.IsJSON() || k.IsArray() || k == types.Bytea || k == types.Interval):
			return sqlerr.Unsupported("partitioning by a column of type %s", k)
		}
	}
	if len(fields) > cell.MaxColumns {
		return sqlerr.New(sqlerr.TooManyColumns, "tables can have at most %d columns", cell.MaxColumns)
	}
	if len(fields) > 0 && !slices.ContainsFunc(fields, func(f tabular.Field) bool { return !f.Partition }) {
		return sqlerr.Unsupported("partitioning by all of a table's columns")
	}
	return fileformat.CheckNames(fields)
}
