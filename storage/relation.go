package storage

import (
	"cmp"
	"strings"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
)

// Name is a relation's name in a statement. Schema is empty if it names none.
type Name struct{ Schema, Name string }

func (n Name) String() string { return strings.TrimPrefix(n.Schema+"."+n.Name, ".") }

// Kind is a kind of object.
type Kind = catalog.Kind

// The kinds. Source and System are relations that no statement can change.
const (
	Schema      = catalog.Schema
	Table       = catalog.Table
	View        = catalog.View
	Source Kind = "files"
	System Kind = "system"
)

// Relation is a table or view that has been found.
type Relation struct {
	Name
	Kind Kind
	// Location is the file or folder that holds its rows, if any.
	Location string

	entry  *catalog.Entry
	system *tabular.Table
}

// Comment returns the comment on a column, or with an empty name on the relation.
func (r *Relation) Comment(column string) string {
	if r.entry == nil {
		return ""
	}
	return r.entry.Comments[column]
}

// HasColumnComments reports whether any column has a comment.
func (r *Relation) HasColumnComments() bool {
	return r.entry != nil && len(r.entry.Comments) > vector.Bit(r.Comment("") != "")
}

// Definition returns a view's query.
func (r *Relation) Definition() string {
	if r.entry == nil {
		return ""
	}
	return r.entry.SQL
}

// ID tells the relation from all others, and stays when it is renamed.
func (r *Relation) ID() string {
	if r.entry == nil {
		return r.String()
	}
	return r.entry.ID
}

// Reads returns the IDs of the relations that a view reads.
func (r *Relation) Reads() (ids []string) {
	for _, read := range cmp.Or(r.entry, new(catalog.Entry)).Reads {
		ids = append(ids, cmp.Or(read.ID, Name{read.In, read.Name}.String()))
	}
	return ids
}
