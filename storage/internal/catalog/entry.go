// Package catalog keeps a warehouse's schemas, tables, views and roles, and the log in which every transaction commits.
package catalog

import (
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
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

	// Folder is a table's, within the warehouse. Revision counts the changes to its columns, or to a view's query.
	Folder   string    `json:"folder,omitempty"`
	Revision int64     `json:"revision,omitempty"`
	Dropped  time.Time `json:"dropped,omitzero"`

	// Columns may lack some of a table's, which another engine has added. See Identify.
	Columns      []Column `json:"columns,omitempty"`
	LastColumnID int32    `json:"lastColumnId,omitempty"`

	// These define a view.
	SQL     string `json:"sql,omitempty"`
	Dialect string `json:"dialect,omitempty"`
	Reads   []Read `json:"reads,omitempty"`

	// Owner is a role's ID, or empty for the administrator.
	Owner string `json:"owner,omitempty"`
	// Grants is nil until the first GRANT or REVOKE.
	Grants Grants `json:"grants,omitzero"`
	// Others holds a schema's grants on what has no entry: its future tables, and for public the database and the files.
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
	// A view's column has a Type. Its Origin is the query's own name for it, if that is another.
	Type   string `json:"type,omitempty"`
	Origin string `json:"origin,omitempty"`
}

// Read is what a name in a view's query meant when the view was made.
type Read struct {
	// Schema and Name are as the query has them.
	Schema string `json:"schema,omitempty"`
	Name   string `json:"name"`
	// ID is an entry's. Columns are the names that its columns had, and ColumnIDs their IDs.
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
		c.ID, c.Name = f.ID, f.Name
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
	if e.Kind == Table || e.Kind == View {
		keys = append(keys, schemaKey(e.Schema))
	}
	if e.Owner != "" {
		keys = append(keys, e.Owner)
	}
	for _, r := range e.Reads {
		if r.ID != "" {
			keys = append(keys, r.ID)
		}
	}
	return keys
}
