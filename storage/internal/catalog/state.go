// Package catalog keeps a warehouse's schemas, tables and views in a log that coordinators share.
package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// Kind is a kind of entry.
type Kind string

// The kinds. A dropped table has no name, and is remembered until its files are removed.
const (
	Schema  Kind = "schema"
	Table   Kind = "table"
	View    Kind = "view"
	Dropped Kind = "dropped"
	Role    Kind = "role"
)

// Public is the schema that always exists.
const Public = "public"

// Entry is one object. It does not change: a change puts a new one under its ID.
type Entry struct {
	ID   string `json:"id"`
	Kind Kind   `json:"kind"`
	// A schema has only Schema, and a role only Name.
	Schema string `json:"schema"`
	Name   string `json:"name,omitempty"`

	// Folder is a table's, within the warehouse.
	Folder  string    `json:"folder,omitempty"`
	Dropped time.Time `json:"dropped,omitzero"`

	// These define a view.
	SQL     string   `json:"sql,omitempty"`
	Dialect string   `json:"dialect,omitempty"`
	Columns []Column `json:"columns,omitempty"`
	Reads   []Read   `json:"reads,omitempty"`

	// Comments are by column, with the object's own under the empty name.
	Comments map[string]string `json:"comments,omitempty"`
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
	// MemberOf holds IDs.
	MemberOf []string          `json:"memberOf,omitempty"`
	Settings map[string]string `json:"settings,omitempty"`
}

// Column is a column of a view.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Origin is the query's own name for it, if that is another.
	Origin string `json:"origin,omitempty"`
}

// Read is what a name in a view's query meant when the view was made.
type Read struct {
	// Schema and Name are as the query has them.
	Schema string `json:"schema,omitempty"`
	Name   string `json:"name"`
	// ID is an entry's, and Columns are the names that its leading columns had. What has no entry was found in the schema In.
	ID      string   `json:"id,omitempty"`
	Columns []string `json:"columns,omitempty"`
	In      string   `json:"in,omitempty"`
}

// DependsOn reports whether e cannot exist without o.
func (e *Entry) DependsOn(o *Entry) bool {
	if o.Kind == Schema {
		return e.Kind != Schema && e.Kind != Dropped && e.Schema == o.Schema
	}
	return slices.ContainsFunc(e.Reads, func(r Read) bool { return r.ID == o.ID })
}

// State is a version of a catalog. It does not change.
type State struct {
	version int64
	byID    map[string]*Entry
	byName  map[[2]string]*Entry
	sorted  func() []*Entry
}

// Change is what one commit does.
type Change struct {
	Put    []*Entry `json:"put,omitempty"`
	Delete []string `json:"delete,omitempty"`
	// Swept says that the folders of tables which were older and not yet committed may be gone.
	Swept time.Time `json:"swept,omitzero"`
}

// NewState returns a catalog with one schema.
func NewState(schema string) *State {
	return new(State).With(Change{Put: []*Entry{{ID: schema, Kind: Schema, Schema: schema}}})
}

// With returns the state after some changes.
func (s *State) With(changes ...Change) *State {
	next := &State{version: s.version, byID: map[string]*Entry{}, byName: make(map[[2]string]*Entry, len(s.byID))}
	maps.Copy(next.byID, s.byID)
	for _, c := range changes {
		for _, id := range c.Delete {
			delete(next.byID, id)
		}
		for _, e := range c.Put {
			next.byID[e.ID] = e
		}
	}
	for _, e := range next.byID {
		if e.Kind != Dropped {
			next.byName[[2]string{e.Schema, e.Name}] = e
		}
	}
	next.sorted = sync.OnceValue(next.sort)
	return next
}

// Since returns the change that leads from an earlier state to s.
func (s *State) Since(base *State) (c Change) {
	if s == base {
		return c
	}
	for _, e := range s.All() {
		if base.byID[e.ID] != e {
			c.Put = append(c.Put, e)
		}
	}
	for id := range base.byID {
		if s.byID[id] == nil {
			c.Delete = append(c.Delete, id)
		}
	}
	return c
}

// Get returns the entry with an ID, or nil.
func (s *State) Get(id string) *Entry { return s.byID[id] }

// Find returns a table or view, or with an empty name a schema, or nil.
func (s *State) Find(schema, name string) *Entry { return s.byName[[2]string{schema, name}] }

// All lists the entries by name. The list must not be changed.
func (s *State) All() []*Entry { return s.sorted() }

func (s *State) sort() []*Entry {
	return slices.SortedFunc(maps.Values(s.byID), func(a, b *Entry) int {
		return cmp.Or(strings.Compare(a.Schema, b.Schema), strings.Compare(a.Name, b.Name), strings.Compare(a.ID, b.ID))
	})
}

// isSound reports whether names are unique, and everything that an entry depends on exists.
func (s *State) isSound() bool {
	gone := func(r Read) bool { return r.ID != "" && (s.byID[r.ID] == nil || s.byID[r.ID].Kind == Dropped) }
	for _, e := range s.byID {
		if e.Kind != Dropped && (s.Find(e.Schema, e.Name) != e || (e.Kind != Role && s.Find(e.Schema, "") == nil) || slices.ContainsFunc(e.Reads, gone)) {
			return false
		}
	}
	return true
}
