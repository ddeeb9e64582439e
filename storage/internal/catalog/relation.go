package catalog

import (
	"cmp"
	"slices"
	"strings"
)

// Name is a relation's name in a statement. Schema is empty if it names none.
type Name struct{ Schema, Name string }

func (n Name) String() string { return strings.TrimPrefix(n.Schema+"."+n.Name, ".") }

// The kinds of object that have no entry, and that no statement can change.
const (
	Source   Kind = "files"
	System   Kind = "system"
	Database Kind = "database"
)

// Relation is a table, view or schema that has been found.
type Relation struct {
	Name
	Kind Kind
	// Location is the file or folder that holds its rows, if any.
	Location string
	// Entry is nil for the kinds that have none.
	Entry *Entry
}

var noEntry Entry

func (r *Relation) entry() *Entry { return cmp.Or(r.Entry, &noEntry) }

// Comment returns the comment on a column, or with an empty name on the relation.
func (r *Relation) Comment(column string) string {
	if column == "" {
		return r.entry().Comment
	}
	return r.entry().Column(column).Comment
}

// HasColumnComments reports whether any column has a comment.
func (r *Relation) HasColumnComments() bool {
	return slices.ContainsFunc(r.entry().Columns, func(c Column) bool { return c.Comment != "" })
}

// Definition returns a view's query.
func (r *Relation) Definition() string { return r.entry().SQL }

// ID tells the relation from all others, and stays when it is renamed.
func (r *Relation) ID() string {
	if r.Entry == nil {
		return r.String()
	}
	return r.Entry.ID
}

// Reads returns the IDs of the relations that a view reads.
func (r *Relation) Reads() (ids []string) {
	for _, read := range r.entry().Reads {
		ids = append(ids, cmp.Or(read.ID, Name{read.In, read.Name}.String()))
	}
	return ids
}
