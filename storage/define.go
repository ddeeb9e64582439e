package storage

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
	"github.com/zarrowdb/zarrow/storage/internal/delta"
)

// This file holds the statements that change the catalog.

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
	return slices.DeleteFunc(t.session.SearchPath(), func(schema string) bool { return (*t.state(schema)).Find(schema, "") == nil }), nil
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
	case (*t.state(name.Schema)).Find(name.Schema, "") == nil:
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
func checkNames(fields []plan.Field) error {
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

func checkFields(fields []plan.Field) error {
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
	if len(fields) > 0 && !slices.ContainsFunc(fields, func(f plan.Field) bool { return !f.Partition }) {
		return sqlerr.Unsupported("partitioning by all of a table's columns")
	}
	return checkNames(fields)
}

var unsafeInPath = regexp.MustCompile(`[^A-Za-z0-9]+`)

// CreateTable makes an empty table under a name that Place has given. It can be written to, but has no name until Register.
func (t *Transaction) CreateTable(name Name, fields []plan.Field) (*Relation, error) {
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

// ViewDefinition is a view's query, and what was found when it was bound.
type ViewDefinition struct {
	SQL, Dialect string
	// Fields have in Source the query's own name for any that the view renames.
	Fields []plan.Field
	// Reads is by the names in the query.
	Reads map[Name]*Relation
}

// CreateView makes a view, which is temporary if anything that it reads is.
func (t *Transaction) CreateView(ctx context.Context, name Name, v ViewDefinition, replace bool) error {
	e := &catalog.Entry{ID: uuid.NewString(), Kind: View, SQL: v.SQL, Dialect: v.Dialect}
	for _, f := range v.Fields {
		if slices.ContainsFunc(e.Columns, func(c catalog.Column) bool { return c.Name == f.Name }) {
			return sqlerr.New(sqlerr.DuplicateColumn, `column "%s" specified more than once`, f.Name)
		}
		e.Columns = append(e.Columns, catalog.Column{Name: f.Name, Type: f.Type.String(), Origin: f.Source})
	}
	for _, written := range slices.SortedFunc(maps.Keys(v.Reads), func(a, b Name) int { return strings.Compare(a.String(), b.String()) }) {
		read, err := t.record(ctx, written, v.Reads[written])
		if e.Reads = append(e.Reads, read); err != nil {
			return err
		}
		if v.Reads[written].Schema == Temporary {
			if name.Schema = cmp.Or(name.Schema, Temporary); name.Schema != Temporary {
				return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot create temporary relation in non-temporary schema")
			}
		}
	}
	name, err := t.Place(ctx, name)
	if e.Schema, e.Name = name.Schema, name.Name; err != nil && replace && sqlerr.From(err).Code == sqlerr.DuplicateTable {
		err = t.succeed(e, (*t.state(name.Schema)).Find(name.Schema, name.Name))
	} else if err == nil {
		err = t.adopt(e)
	}
	if err != nil {
		return err
	}
	return t.put(e)
}

func (t *Transaction) record(ctx context.Context, written Name, r *Relation) (catalog.Read, error) {
	read := catalog.Read{Schema: written.Schema, Name: written.Name}
	if r.entry == nil {
		read.In = r.Schema
		return read, nil
	}
	fields, err := t.Fields(ctx, r)
	for _, f := range fields {
		read.Columns = append(read.Columns, f.Name)
	}
	read.ID = r.entry.ID
	return read, err
}

// succeed lets a view take the place of another, if the views that read that one stay right.
func (t *Transaction) succeed(e, old *catalog.Entry) error {
	if old == nil || old.Kind != View {
		return sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a view`, e.Name)
	}
	if err := t.require(t.session.Role(), t.relation(old), Ownership); err != nil {
		return err
	}
	if len(e.Columns) < len(old.Columns) {
		return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot drop columns from view")
	}
	for i, c := range old.Columns {
		before, _ := types.ParseType(c.Type)
		if after, _ := types.ParseType(e.Columns[i].Type); c.Name != e.Columns[i].Name || before.Kind != after.Kind {
			return sqlerr.New(sqlerr.InvalidTableDefinition, `cannot change name or data type of view column "%s"`, c.Name)
		}
	}
	if e.ID, e.Comments, e.Owner, e.Grants = old.ID, old.Comments, old.Owner, old.Grants; slices.ContainsFunc(t.withDependents([]*catalog.Entry{old}), e.DependsOn) {
		return sqlerr.New(sqlerr.InvalidObjectDefinition, `view "%s" would depend on itself`, e.Name)
	}
	return nil
}

// withDependents returns some entries, and after them all that cannot exist without them.
func (t *Transaction) withDependents(entries []*catalog.Entry) []*catalog.Entry {
	others := slices.DeleteFunc(slices.Concat(t.durable.All(), t.temporary.All()), func(e *catalog.Entry) bool { return slices.Contains(entries, e) })
	for i := 0; i < len(entries); i++ {
		others = slices.DeleteFunc(others, func(e *catalog.Entry) bool {
			depends := e.DependsOn(entries[i])
			if depends {
				entries = append(entries, e)
			}
			return depends
		})
	}
	return entries
}

// owned returns the entry of an object that a statement may change, if it is of the wanted kind. The name of a schema is in Schema.
func (t *Transaction) owned(ctx context.Context, kind Kind, name Name) (*catalog.Entry, error) {
	if kind != Schema {
		return t.changeable(ctx, kind, name, Ownership)
	}
	r, err := t.GetSchema(ctx, name.Schema)
	if err != nil {
		return nil, err
	}
	return r.entry, t.require(t.session.Role(), r, Ownership)
}

func (t *Transaction) changeable(ctx context.Context, kind Kind, name Name, needed Privileges) (*catalog.Entry, error) {
	r, err := t.Get(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case r.Kind == System:
		return nil, sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied: "%s" is a system table`, name)
	case r.Kind == Source:
		return nil, sqlerr.New(sqlerr.WrongObjectType, `"%s" is read from a data folder, and cannot be changed`, name).
			WithHint("CREATE TABLE … AS makes a copy that can.")
	case kind != "" && r.Kind != kind:
		return nil, sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a %s`, name, kind)
	default:
		return r.entry, t.requireWithin(r, needed)
	}
}

// isAbsence reports whether an error says that a schema or relation does not exist.
func isAbsence(err error) bool {
	return err != nil && (sqlerr.From(err).Code == sqlerr.UndefinedTable || sqlerr.From(err).Code == sqlerr.InvalidSchemaName)
}

// Drop removes objects of one kind. The files of a table stay until VACUUM, for the queries that are still reading them.
func (t *Transaction) Drop(ctx context.Context, kind Kind, names []Name, ifExists, cascade bool) error {
	var named []*catalog.Entry
	for _, name := range names {
		switch e, err := t.owned(ctx, kind, name); {
		case ifExists && isAbsence(err):
			t.session.Notice(sqlerr.New(sqlerr.From(err).Code, "%v, skipping", err))
		case err != nil:
			return err
		case e.ID == catalog.Public:
			return sqlerr.Unsupported("dropping the schema public, which holds the data folders' tables,")
		default:
			named = append(named, e)
		}
	}
	all := t.withDependents(named)
	if len(all) > len(named) && !cascade {
		return sqlerr.New(sqlerr.DependentObjects, `cannot drop %s %s because other objects depend on it, such as %s %s`,
			kind, cmp.Or(named[0].Name, named[0].Schema), all[len(named)].Kind, all[len(named)].Name).WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
	}
	var durable, temporary catalog.Change
	for _, e := range all {
		switch {
		case e.Schema == Temporary:
			temporary.Delete = append(temporary.Delete, e.ID)
		case e.Kind == Table && t.base.Get(e.ID) != nil:
			durable.Put = append(durable.Put, &catalog.Entry{ID: e.ID, Kind: catalog.Dropped, Folder: e.Folder, Dropped: time.Now()})
			t.catalog.forgetLog(t.folder(e))
		default:
			durable.Delete = append(durable.Delete, e.ID)
		}
	}
	if t.temporary = t.temporary.With(temporary); durable.Put == nil && durable.Delete == nil {
		return nil
	}
	return t.change(catalog.Public, durable)
}

// DropTemporary removes all of the session's own tables and views.
func (t *Transaction) DropTemporary(ctx context.Context) error {
	err := t.begin(ctx)
	t.temporary = catalog.NewState(Temporary)
	return err
}

// Rename gives a table or view another name, or moves it to another schema. What is empty in to stays. kind may be empty.
func (t *Transaction) Rename(ctx context.Context, kind Kind, name, to Name) error {
	e, err := t.owned(ctx, kind, name)
	if err != nil {
		return err
	}
	if to.Schema != "" && (to.Schema == Temporary || e.Schema == Temporary) {
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot move objects into or out of temporary schemas")
	}
	if to, err = t.Place(ctx, Name{cmp.Or(to.Schema, e.Schema), cmp.Or(to.Name, e.Name)}); err != nil {
		return err
	}
	renamed := *e
	renamed.Schema, renamed.Name = to.Schema, to.Name
	return t.put(&renamed)
}

// Comment sets the comment on an object, or on one of its columns. An empty text removes it.
func (t *Transaction) Comment(ctx context.Context, kind Kind, name Name, column, text string) error {
	e, err := t.owned(ctx, kind, name)
	if err != nil {
		return err
	}
	if column != "" {
		fields, err := t.Fields(ctx, t.relation(e))
		if err != nil {
			return err
		}
		place, err := plan.FindField(fields, e.Name, column)
		if err != nil {
			return err
		}
		column = fields[place].Name
	}
	commented := *e
	commented.Comments = map[string]string{}
	maps.Copy(commented.Comments, e.Comments)
	if commented.Comments[column] = text; text == "" {
		delete(commented.Comments, column)
	}
	return t.put(&commented)
}
