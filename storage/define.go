package storage

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
	"github.com/zarrowdb/zarrow/storage/internal/delta"
)

// This file adds schemas and tables to the catalog.

func isSystemSchema(name string) bool {
	return strings.HasPrefix(name, "pg_") || name == "information_schema" || name == "zarrow"
}

func errNoSchema(name string) error {
	return sqlerr.New(sqlerr.InvalidSchemaName, `schema "%s" does not exist`, name)
}

func (t *Transaction) put(e *catalog.Entry) error {
	return t.change(e.Schema, catalog.Change{Put: []*catalog.Entry{e}})
}

// CreateSchema adds a schema.
func (t *Transaction) CreateSchema(ctx context.Context, name string) error {
	switch err := t.begin(ctx); {
	case err != nil:
		return err
	case strings.HasPrefix(name, "pg_"):
		return sqlerr.New(sqlerr.ReservedName, `unacceptable schema name "%s"`, name).WithHint(`The prefix "pg_" is reserved for system schemas.`)
	case isSystemSchema(name) || t.durable.Find(name, "") != nil:
		return sqlerr.New(sqlerr.DuplicateSchema, `schema "%s" already exists`, name)
	}
	e := &catalog.Entry{ID: uuid.NewString(), Kind: Schema, Schema: name}
	if err := cmp.Or(t.require(t.session.Role(), Database, Create), t.adopt(e)); err != nil {
		return err
	}
	return t.put(e)
}

// Schemas returns those on the search path that exist.
func (t *Transaction) Schemas(ctx context.Context) ([]string, error) {
	if err := t.begin(ctx); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(t.session.SearchPath(), func(schema string) bool { return t.find(schema, "") == nil }), nil
}

// Place returns the full name of a new relation. If that is taken it returns it too, with an error of SQLSTATE 42P07.
func (t *Transaction) Place(ctx context.Context, name Name) (Name, error) {
	path, err := t.Schemas(ctx)
	name.Schema = cmp.Or(append([]string{name.Schema}, path...)...)
	switch {
	case err != nil:
		return name, err
	case name.Schema == "":
		return name, sqlerr.New(sqlerr.InvalidSchemaName, "no schema has been selected to create in")
	case name.Schema != Temporary && isSystemSchema(name.Schema):
		return name, sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied to create "%s"`, name)
	case t.find(name.Schema, "") == nil:
		return name, errNoSchema(name.Schema)
	}
	if name.Schema == Temporary {
		err = t.require(t.session.Role(), Database, CreateTemporary)
	} else {
		err = t.require(t.session.Role(), t.schema(name.Schema), Create)
	}
	if err != nil {
		return name, err
	}
	if taken, err := t.findIn(ctx, name); taken == nil {
		return name, err
	}
	return name, sqlerr.New(sqlerr.DuplicateTable, `relation "%s" already exists`, name.Name)
}

// checkNames refuses columns that differ only in case too, as Delta Lake and most readers of Parquet do.
func checkNames(fields []tabular.Field) error {
	seen := map[string]bool{}
	for _, f := range fields {
		if seen[strings.ToLower(f.Name)] {
			return sqlerr.New(sqlerr.DuplicateColumn, `column "%s" specified more than once`, f.Name)
		}
		seen[strings.ToLower(f.Name)] = true
	}
	if len(fields) == 0 {
		return sqlerr.Unsupported("a table with no columns")
	}
	return nil
}

func checkFields(fields []tabular.Field) error {
	for _, f := range fields {
		switch k := f.Type.Kind; {
		case f.Type.Alias != 0:
			return sqlerr.Unsupported("a column of type %s", f.Type)
		case k.Element() == types.Record:
			return sqlerr.New(sqlerr.InvalidTableDefinition, `column "%s" has pseudo-type record`, f.Name)
		case f.Partition && (k.IsFloat() || k == types.Bytea || k == types.Interval || k >= types.JSON):
			return sqlerr.Unsupported("partitioning by a column of type %s", k)
		}
	}
	if len(fields) > cell.MaxColumns {
		return sqlerr.New(sqlerr.TooManyColumns, "tables can have at most %d columns", cell.MaxColumns)
	}
	if len(fields) > 0 && !slices.ContainsFunc(fields, func(f tabular.Field) bool { return !f.Partition }) {
		return sqlerr.Unsupported("partitioning by all of a table's columns")
	}
	return checkNames(fields)
}

var unsafeInPath = regexp.MustCompile(`[^A-Za-z0-9]+`)

// CreateTable makes an empty table under a name that Place has given. It can be written to, but has no name until Register.
func (t *Transaction) CreateTable(name Name, fields []tabular.Field) (*Relation, error) {
	e, parent := &catalog.Entry{ID: uuid.NewString(), Kind: Table, Schema: name.Schema, Name: name.Name}, tablesFolder
	if name.Schema == Temporary {
		parent = temporaryFolder
	}
	e.Folder = parent + "/" + strings.TrimLeft(unsafeInPath.ReplaceAllString(name.Name, "_")+"-", "_-") + e.ID
	t.setDraft(e.ID, draft{Change: delta.Change{Operation: "CREATE TABLE", Fields: fields}})
	return t.relation(e), cmp.Or(checkFields(fields), t.adopt(e))
}

// Register gives a new table its name.
func (t *Transaction) Register(r *Relation) error { return t.put(r.entry) }
