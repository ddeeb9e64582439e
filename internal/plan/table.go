package plan

import (
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Table is a relation as one query sees it.
type Table struct {
	Name   string
	Fields []Field
	Stats  map[string]FieldStats // by field
	Rows   int64
	// Splits returns the parts of the table's files that may hold rows within the bounds, in file order.
	Splits func(bounds []Bound) []Split
	// Data holds the rows of a system table, which has no files.
	Data *vector.Batch
}

// Field is a column of a table.
type Field struct {
	Name string
	Type types.Type
	// Unreadable, if set, says why a query cannot use this column.
	Unreadable string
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
	Group   int
	Rows    int64
}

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

// Bound says that a scan wants only rows whose field compares as Outcome says with one of Values.
type Bound struct {
	Field   string
	Outcome function.Outcome
	Values  []types.Value
}

// Admits reports whether some value of type t in r may satisfy the bound.
func (b Bound) Admits(t types.Type, r Range) bool {
	if !r.Known {
		return true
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
		Range: s.Range.Union(t, o.Range), Nulls: s.Nulls + share*(o.Nulls-s.Nulls), Width: s.Width + share*(o.Width-s.Width),
	}
	// Values that repeat a lot, over ranges that overlap, are taken to be the same values.
	const repeats = 4
	apart := s.Range.Known && o.Range.Known && (types.Compare(t, s.Range.Max, o.Range.Min) < 0 || types.Compare(t, o.Range.Max, s.Range.Min) < 0)
	switch {
	case s.Distinct == 0 || o.Distinct == 0:
	case apart || (s.Distinct*repeats > float64(rows) && o.Distinct*repeats > float64(otherRows)):
		merged.Distinct = s.Distinct + o.Distinct
	default:
		merged.Distinct = max(s.Distinct, o.Distinct)
	}
	return merged
}
