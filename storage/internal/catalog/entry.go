// Package catalog keeps a warehouse's schemas, tables, views and roles, and the log in which every transaction commits.
package catalog

import (
	"slices"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// Kind is a kind of object.
type Kind string

// The kinds of entry. A dropped table is found by no name, and is remembered until its files are removed.
const (
	Schema  Kind = "schema"
	Table   Kind = "table"
	View    Kind = "view"
	Dropped Kind = "dropped"
	Role    Kind = "role"
	// An index is a primary key, a unique constraint or a plain index. Constraint is every other kind.
	Index      Kind = "index"
	Constraint Kind = "constraint"
	Sequence   Kind = "sequence"
	Function   Kind = "function"
	Enum       Kind = "type"
	Server     Kind = "server"
)

// Public is the schema that always exists, and Temporary that of a session's own tables and views.
const (
	Public    = "public"
	Temporary = "pg_temp"
)

// Entry is one object. It does not change: a change puts a new one under its ID.
type Entry struct {
	ID   string `json:"id"`
	Kind Kind   `json:"kind"`
	// A schema has only Schema, and a role only Name.
	Schema  string `json:"schema"`
	Name    string `json:"name,omitempty"`
	Comment string `json:"comment,omitempty"`

	// Folder is where in the warehouse a table is. Revision counts the changes to its columns, or a view's query.
	Folder   string    `json:"folder,omitempty"`
	Revision int64     `json:"revision,omitempty"`
	Dropped  time.Time `json:"dropped,omitzero"`

	// Location takes the place of Folder for a table that lies elsewhere. IsAdopted is set if it was there before.
	Location  string `json:"location,omitempty"`
	IsAdopted bool   `json:"adopted,omitempty"`
	// Format names a table's, unless that is the usual one.
	Format string `json:"format,omitempty"`
	// Remote is set, and the entry is in no log, if the table is another catalog's.
	Remote tableformat.Remote `json:"-"`
	// Parts holds the keys and sequences that a dropped table had.
	Parts []*Entry `json:"parts,omitempty"`

	// Of is the ID of the entry that this one is part of, and goes with. Uses lists others that it needs.
	Of   string   `json:"of,omitempty"`
	Uses []string `json:"uses,omitempty"`
	// Path lists the schemas in which the functions and types in its SQL are looked for.
	Path []string `json:"path,omitempty"`

	// Each of these defines one kind of object.
	Rule    *Rule            `json:"rule,omitempty"`
	Series  *Series          `json:"series,omitempty"`
	Routine *tabular.Routine `json:"routine,omitempty"`
	Labels  []string         `json:"labels,omitempty"`
	Link    *Link            `json:"link,omitempty"`

	// Columns may lack some of a table's, which another engine has added. See Identify.
	Columns      []Column `json:"columns,omitempty"`
	LastColumnID int32    `json:"lastColumnId,omitempty"`

	// These define a view. A table that has them is a materialized view.
	SQL     string `json:"sql,omitempty"`
	Dialect string `json:"dialect,omitempty"`
	Reads   []Read `json:"reads,omitempty"`

	// Unpopulated marks a materialized view that has not been refreshed.
	Unpopulated bool `json:"unpopulated,omitempty"`

	// Owner is a role's ID, or empty for the administrator.
	Owner string `json:"owner,omitempty"`
	// Grants is nil until the first GRANT or REVOKE.
	Grants Grants `json:"grants,omitzero"`
	// Others holds a schema's grants on what has no entry: its future tables, and for public the database and the
	// files.
	Others  map[string]Grants `json:"others,omitempty"`
	Account `json:"account,omitzero"`
}

// Grants gives the letters of each role's privileges, by its ID.
type Grants map[string]string

// Account is what a role has.
type Account struct {
	Login     bool `json:"login,omitempty"`
	Superuser bool `json:"superuser,omitempty"`
	// Verifier checks the password, and is in the form in which PostgreSQL keeps it.
	Verifier string `json:"verifier,omitempty"`
	// ConnectionLimit, if set, is the most sessions that it may have on one coordinator.
	ConnectionLimit *int32 `json:"connectionLimit,omitempty"`
	// MemberOf holds IDs.
	MemberOf []string          `json:"memberOf,omitempty"`
	Settings map[string]string `json:"settings,omitempty"`
}

// Column is what the catalog has of a column. A table's own log has its type.
type Column struct {
	// ID is 0 until one has been recorded.
	ID      int32  `json:"id,omitempty"`
	Name    string `json:"name"`
	Comment string `json:"comment,omitempty"`
	Grants  Grants `json:"grants,omitempty"`
	// Enum is the ID of the column's type, or of its elements', if the catalog has that.
	Enum string `json:"enum,omitempty"`
	// A view's column has a Type. Its Origin is the query's own name for it, if that is another.
	Type   string `json:"type,omitempty"`
	Origin string `json:"origin,omitempty"`
}

// Read is what a name in a view's query meant when the view was made.
type Read struct {
	// Schema and Name are as the query has them.
	Schema string `json:"schema,omitempty"`
	Name   string `json:"name"`
	// ID names an entry. Columns are the names that its columns had, and ColumnIDs their IDs.
	ID        string   `json:"id,omitempty"`
	Columns   []string `json:"columns,omitempty"`
	ColumnIDs []int32  `json:"columnIds,omitempty"`
	// What has no entry was found in the schema In.
	In string `json:"in,omitempty"`
}

// Exists reports whether there is an entry, and it is not of a dropped table. e may be nil.
func (e *Entry) Exists() bool { return e != nil && e.Kind != Dropped }

// Column returns what is recorded of a column, which may be nothing.
func (e *Entry) Column(name string) Column {
	if i := slices.IndexFunc(e.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return e.Columns[i]
	}
	return Column{}
}

// Identify returns the object's fields with their IDs. Those that have none recorded take the next ones in their
// order, which gives the same IDs every time, since other engines add columns only at the end.
func (e *Entry) Identify(fields []tabular.Field) []tabular.Field {
	recorded := make(map[string]int32, len(e.Columns))
	for _, c := range e.Columns {
		recorded[c.Name] = c.ID
	}
	fields, last := slices.Clone(fields), e.LastColumnID
	for i, f := range fields {
		fields[i].ID = recorded[f.Name]
		if fields[i].ID == 0 {
			last++
			fields[i].ID = last
		}
	}
	return fields
}

// WithColumns returns a copy that records the columns after, which keep the comments and grants that they had among
// those before. Both lists have their IDs, except that new columns get theirs here.
func (e *Entry) WithColumns(before, after []tabular.Field) *Entry {
	changed := *e
	changed.Columns = make([]Column, len(after))
	known := make(map[int32]Column, len(before))
	for _, f := range before {
		known[f.ID] = e.Column(f.Name)
		changed.LastColumnID = max(changed.LastColumnID, f.ID)
	}
	for i, f := range after {
		c := known[f.ID]
		c.ID, c.Name, c.Enum = f.ID, f.Name, f.Type.EnumID()
		if c.ID == 0 {
			changed.LastColumnID++
			c.ID = changed.LastColumnID
		}
		changed.Columns[i] = c
	}
	return &changed
}

// ViewFields returns a view's columns.
func (e *Entry) ViewFields() []tabular.Field {
	fields := make([]tabular.Field, len(e.Columns))
	for i, c := range e.Columns {
		t, _ := types.ParseType(c.Type) // a query takes the types that it finds
		fields[i] = tabular.Field{Name: c.Name, Type: t}
	}
	return e.Identify(fields)
}

// key is what a view or a table has in common with its schema, and otherwise the ID by which others refer to an entry.
func (e *Entry) key() string {
	if e.Kind == Schema {
		return schemaKey(e.Schema)
	}
	return e.ID
}

func schemaKey(name string) string { return "schema " + name }

// needs lists the keys of what an entry cannot exist without.
func (e *Entry) needs() (keys []string) {
	if e.Kind == Dropped {
		return nil
	}
	keys = e.references()
	if e.isInSchema() {
		keys = append(keys, schemaKey(e.Schema))
	}
	if e.Owner != "" {
		keys = append(keys, e.Owner)
	}
	return keys
}

func (e *Entry) isInSchema() bool { return e.Schema != "" && e.Kind != Schema }

// references lists the IDs of the objects that an entry's definition names.
func (e *Entry) references() []string {
	ids := append([]string{e.Of}, e.Uses...)
	for _, r := range e.Reads {
		ids = append(ids, r.ID)
	}
	for _, c := range e.Columns {
		ids = append(ids, c.Enum)
	}
	return slices.DeleteFunc(ids, func(id string) bool { return id == "" })
}

// Label returns the name under which State.Find has the entry. Relations share their names, and each other kind has its
// own.
func (e *Entry) Label() string {
	switch e.Kind {
	case Constraint:
		return LabelOf(e.Kind, e.Name) + e.Of
	case Function:
		return LabelOf(e.Kind, e.Name) + e.Routine.Signature()
	case Enum, Server:
		return LabelOf(e.Kind, e.Name)
	default:
		return e.Name
	}
}

// LabelOf returns the label of a type or a server, or the start of those of the functions or constraints of one name.
func LabelOf(kind Kind, name string) string { return "\x00" + string(kind) + " " + name + "\x00" }

// IsMaterialized reports whether a table is a materialized view.
func (e *Entry) IsMaterialized() bool { return e != nil && e.Kind == Table && e.SQL != "" }

// RemotePrefix starts the ID of a table of another catalog. Its entry's Of is its schema.
const RemotePrefix = "remote "

// IsRemote reports whether a table is another catalog's. e may be nil.
func (e *Entry) IsRemote() bool { return e != nil && strings.HasPrefix(e.ID, RemotePrefix) }

// Noun says what kind of object an entry is, as a statement would.
func (e *Entry) Noun() string {
	switch {
	case e.IsMaterialized():
		return "materialized view"
	case e.Kind == Dropped:
		return string(Table)
	case e.Kind == Index && e.Rule.Type != PlainIndex && e.Rule.Type != UniqueIndex:
		return string(Constraint)
	default:
		return string(e.Kind)
	}
}

// EnumType returns the type that an enum's entry defines.
func (e *Entry) EnumType() types.Type { return types.NewEnum(e.ID, e.Name, e.Labels) }
