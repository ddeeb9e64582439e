// Package tabular is what the planner and storage know in common of a table: its columns, their statistics,
// and the parts of its files that a scan asks for.
package tabular

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
)

// Table is a relation as one query sees it.
type Table struct {
	Schema, Name string
	OID          uint32
	// ID is set for a table in the warehouse, whose reads a transaction must remember.
	ID string
	// IsGiven marks the rows that a statement is to change, as against other reads of their table.
	IsGiven bool
	// Within holds the predicates that Narrow has been given.
	Within []PruningPredicate
	Fields []Field
	Stats  map[string]FieldStats // by the fields' stored names
	Rows   int64
	// Splits returns the parts of the table's files that may hold rows that the predicates admit, in file order.
	Splits func(predicates []PruningPredicate) ([]Split, error)
	// CountedSplits, if set, is Splits for a scan that wants only partition columns. It opens no file whose rows a log
	// counts.
	CountedSplits func(predicates []PruningPredicate) ([]Split, error)
	// UnopenedSplits, if set, is Splits for a scan that may well leave files unread.
	UnopenedSplits func(predicates []PruningPredicate, skips Skips) ([]Split, error)
	// RangeOf encloses the values that a field, by its stored name, has in one of those parts.
	RangeOf func(split Split, field string) Range
	// Divide cuts one of those parts into n, if it can. Each of those repeats some of the others' work.
	Divide func(split Split, n int64) []Split
	// Load gives some fields of a system table, which has no files. It may leave out the rows that the predicates do
	// not admit.
	Load func(fields []Field, predicates []PruningPredicate) ([][]types.Value, error)
	View *View
	// Notices tell of the lines of its files that are not among its rows.
	Notices []string
	// Use, if set, is told of each field that a query names, by its index, and may refuse it.
	Use func(field int) error
	// Incomplete, if set, is why a query cannot ask for all the columns, as * does: there may be more than Fields.
	Incomplete error
}

// View is a query that stands for a table. The table's fields are the query's columns named Origins, or with none all
// of them.
type View struct {
	SQL, Dialect string
	Origins      []string
	// Path lists the schemas in which its functions and types are looked for.
	Path []string
	// Table finds what the query's names meant when the view was made.
	Table func(schema, name string) (*Table, error)
	// CheckFiles refuses the file functions if the view's owner may not use them.
	CheckFiles func() error
	// HidesRows, if set, reports whether the query has read anything that the session's role may not read for itself.
	HidesRows func() bool
}

// Field is a column of a table.
type Field struct {
	Name string
	Type types.Type
	// ID stays with a column of a table or view when it is renamed, and no later column gets it. It is 0 for files.
	ID int32
	// Unreadable, if set, says why a query cannot use this column.
	Unreadable string
	// Source is the name under which storage knows the column, if that is not Name.
	Source string
	// Partition marks a column whose values divide the table's files.
	Partition bool
	NotNull   bool
	// Other engines can declare an array that holds no NULL, and a column that holds nothing else.
	NoNullElements, OnlyNull bool
	// Computed marks a result column whose precision and scale were worked out, and never stated.
	Computed bool
	// Default is an expression in PostgreSQL's dialect, or empty.
	Default string
	// From is the table's column that a result column shows as it is, if there is one.
	From Origin
	// Mapping, if set, says how the table's files know the column.
	Mapping *Mapping
}

// Mapping finds a column, or a part of one, in files that may have other names for it.
type Mapping struct {
	// Name is the name of the table.
	Name string
	// ID, if not 0, is the field's id in a file that has ids. Otherwise it has one of the Stored names.
	ID     int32    `json:",omitempty"`
	Stored []string `json:",omitempty"`
	// ByName has a reader go by the Stored names even so. IsPhysical has a writer use the first of them.
	ByName, IsPhysical bool `json:",omitempty"`
	// Default is the value, in SQL's text form, of a column that a file lacks. nil is NULL.
	Default *string `json:",omitempty"`
	// Parts are a struct's fields, a list's element, or a map's key and value.
	Parts []Mapping `json:",omitempty"`
}

// WrittenName returns the name that new files have for what the table calls name. m may be nil.
func (m *Mapping) WrittenName(name string) string {
	if m != nil && m.IsPhysical {
		return m.Stored[0]
	}
	return name
}

// Part returns the mapping of one part, or nil.
func (m *Mapping) Part(i int) *Mapping {
	if m == nil || i >= len(m.Parts) {
		return nil
	}
	return &m.Parts[i]
}

// PathSeparator stands, in a Source, before the name of a field within a struct. No name has it.
const PathSeparator = "\x00"

// Origin is a column of a table, counted from 1.
type Origin struct {
	Table  uint32 // its OID
	Number int
}

// Stored returns the name under which storage knows the column.
func (f Field) Stored() string { return cmp.Or(f.Source, f.Name) }

// FindField returns the index of a table's column: the one of that name, or else one that differs only in case.
func FindField(fields []Field, table, name string) (int, error) {
	index := slices.IndexFunc(fields, func(f Field) bool { return f.Name == name })
	if index < 0 {
		index = slices.IndexFunc(fields, func(f Field) bool { return strings.EqualFold(f.Name, name) })
	}
	if index < 0 {
		return 0, sqlerr.New(sqlerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, name, table)
	}
	return index, nil
}

// FileField can be scanned in any table. It holds the path of each row's file, and no column has its name.
var FileField = Field{Name: "file", Source: "\x00file", Type: types.Of(types.Text)}

// PositionField can be scanned in a table of Parquet files. It holds each row's number within its file.
var PositionField = Field{Name: "position", Source: "\x00position", Type: types.Of(types.Int8)}

// LineField can be scanned in a table of text files. It holds the line on which each row starts, counted from 1.
var LineField = Field{Name: "line_number", Source: "\x00line", Type: types.Of(types.Int8)}

// IsVirtual reports whether a field is one of those three.
func (f Field) IsVirtual() bool {
	return f.Source == FileField.Source || f.Source == PositionField.Source || f.Source == LineField.Source
}

// WithVirtual returns a copy of a table that has some virtual fields too, under names that no statement can spell.
func (t *Table) WithVirtual(fields ...Field) *Table {
	extended := *t
	extended.Fields = slices.Clip(t.Fields)
	for _, f := range fields {
		f.Name = f.Source
		extended.Fields = append(extended.Fields, f)
	}
	return &extended
}

// Narrow promises that a query is concerned only with the rows within a predicate, so that other files can be skipped.
func (t *Table) Narrow(predicate PruningPredicate) {
	splits := t.Splits
	t.Within, t.CountedSplits, t.UnopenedSplits = append(t.Within, predicate), nil, nil
	t.Splits = func(predicates []PruningPredicate) ([]Split, error) {
		return splits(append(slices.Clip(predicates), predicate))
	}
}

// FieldStats guides estimates. Nothing depends on it for its answer.
type FieldStats struct {
	Range    Range
	Distinct float64 // 0 if unknown
	Nulls    float64 // as a share of the rows
	Width    float64 // bytes per value
}

// Split is a part of a file that one task reads.
type Split struct {
	Path string
	// Version tells the file that was planned from one that has replaced it.
	Version string
	Size    int64
	// Group numbers the part within the file.
	Group int
	Rows  int64
	// Detail is all else that storage needs to read the part.
	Detail string
}

// Skips says why a running scan may leave files unread. Nothing opens a file that it could leave before a task does.
type Skips struct {
	// HasLimit is set if it may stop before its last file.
	HasLimit bool
	// Filtered are the fields that have runtime filters.
	Filtered []Field
}

// IsRemote reports whether the file is in an object store.
func (s Split) IsRemote() bool { return strings.Contains(s.Path, "://") && s.Path[0] != '/' }

// Range encloses the values of a column, NULLs aside.
type Range struct {
	Known    bool
	Min, Max types.Value
}

// Union encloses both ranges.
func (r Range) Union(t types.Type, o Range) Range {
	if !r.Known || !o.Known {
		return Range{}
	}
	if types.Compare(t, o.Min, r.Min) < 0 {
		r.Min = o.Min
	}
	if types.Compare(t, o.Max, r.Max) > 0 {
		r.Max = o.Max
	}
	return r
}

// PruningPredicate says that a scan wants only rows whose field compares as Outcome says with one of Values.
type PruningPredicate struct {
	Field   string // as it is stored
	Outcome function.Outcome
	Values  []types.Value
	// OrNull is set if it wants the rows in which the field is NULL too.
	OrNull bool
	// Test, if set, takes the place of Outcome and Values. It reports whether some value in a range may be wanted.
	Test func(Range) bool
}

// Admits reports whether some value of type t in r may satisfy the predicate.
func (b PruningPredicate) Admits(t types.Type, r Range) bool {
	if !r.Known {
		return true
	}
	if b.Test != nil {
		return b.Test(r)
	}
	for _, v := range b.Values {
		for sign := types.Compare(t, r.Min, v); sign <= types.Compare(t, r.Max, v); sign++ {
			if b.Outcome.Holds(sign) {
				return true
			}
		}
	}
	return false
}

// Merge returns the statistics of two sets of rows together.
func (s FieldStats) Merge(t types.Type, rows int64, o FieldStats, otherRows int64) FieldStats {
	if rows == 0 {
		return o
	}
	if otherRows == 0 {
		return s
	}
	share := float64(otherRows) / float64(rows+otherRows)
	merged := FieldStats{
		Range: s.Range.Union(t, o.Range),
		Nulls: s.Nulls + share*(o.Nulls-s.Nulls),
		Width: s.Width + share*(o.Width-s.Width),
	}
	// Values that repeat a lot, over ranges that overlap, are taken to be the same values.
	const repeats = 4
	overlap := 1
	if s.Range.Known && o.Range.Known {
		overlap = min(types.Compare(t, s.Range.Max, o.Range.Min), types.Compare(t, o.Range.Max, s.Range.Min))
	}
	// A few rows that were not counted are taken to be like the many that were, so that they do not change a plan.
	const many = 8
	grown := func(distinct float64, counted int64) float64 {
		if distinct*repeats <= float64(counted) {
			return distinct
		}
		return distinct * float64(rows+otherRows) / float64(counted)
	}
	switch {
	case o.Distinct == 0 && rows >= many*otherRows:
		merged.Distinct = grown(s.Distinct, rows)
	case s.Distinct == 0 && otherRows >= many*rows:
		merged.Distinct = grown(o.Distinct, otherRows)
	case s.Distinct == 0 || o.Distinct == 0:
	case overlap == 0: // as where sorted rows are cut in the middle of one value
		merged.Distinct = s.Distinct + o.Distinct - 1
	case overlap < 0 || (s.Distinct*repeats > float64(rows) && o.Distinct*repeats > float64(otherRows)):
		merged.Distinct = s.Distinct + o.Distinct
	default:
		merged.Distinct = max(s.Distinct, o.Distinct)
	}
	return merged
}

// FieldIndex returns the index of the field with an ID, or -1.
func FieldIndex(fields []Field, id int32) int {
	return slices.IndexFunc(fields, func(f Field) bool { return f.ID == id })
}
