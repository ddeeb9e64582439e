// Package cell is what files of text have in common: it opens them, finds the types of their columns, and reads their
// values.
//
// Schema inference reads a whole file before its first query, so a type is never a guess from its first rows.
package cell

import (
	"fmt"
	"strings"

	"github.com/zarrowdb/zarrow/internal/csv"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
)

// Options are what a user has stated of a file. The zero Options leave everything to be found.
type Options struct {
	Delimiter, Escape string
	Quote, Null       *string
	Header            *bool
	Skip              *int
	Encoding          string
	// Decimal is "." or ",", and DateOrder "dmy" or "mdy".
	Decimal, DateOrder string
	// Keep leaves out no line below the header.
	AllText, Fill, Keep bool
	// Microseconds lets a Parquet file lose the nanoseconds that its columns' types cannot hold.
	Microseconds bool
	Types        map[string]types.Type
}

// InferredSchema is what is known of a file.
type InferredSchema struct {
	Layout
	Fields []tabular.Field
	// Stats has one for each field.
	Stats []tabular.FieldStats
	Parts []Part
	Rows  int64
	// Guesses has one for each field of a CSV file, and UsualMark is its decimal mark where nothing proves one.
	Guesses   []Guess
	UsualMark string
	// Notices tell of the lines that are left out.
	Notices []string
}

// Layout is what a worker must know to read a part of a file.
type Layout struct {
	Names  []string
	Styles []Style
	// Whole is set if the file cannot be entered in the middle.
	Whole    bool        `json:",omitempty"`
	Encoding string      `json:",omitempty"`
	Dialect  csv.Dialect `json:",omitzero"`
	Null     *string     `json:",omitempty"`
	// AllQuoted is set if every field has quotes, so that they say nothing.
	AllQuoted bool `json:",omitempty"`
}

// Part is the bytes of a file's text from From up to To, which hold whole rows and start on Line.
type Part struct {
	From, To, Line, Rows int64
	// Listed is set if the rows are within a JSON array.
	Listed bool `json:",omitempty"`
}

// MaxColumns is the most columns in a file.
const MaxColumns = 1600

// AddRows adds rows that follow those added before, and starts a new part when the last is large enough for a task.
func (s *InferredSchema) AddRows(p Part) {
	const partBytes = 8 << 20
	s.Rows += p.Rows
	if last := len(s.Parts) - 1; last >= 0 && (s.Whole || s.Parts[last].To-s.Parts[last].From < partBytes) {
		s.Parts[last].To, s.Parts[last].Rows = p.To, s.Parts[last].Rows+p.Rows
		return
	}
	s.Parts = append(s.Parts, p)
}

// AddColumn describes the next column. A type that the user has stated takes the place of t.
func (s *InferredSchema) AddColumn(name string, t types.Type, style Style, g *Guess, o Options) {
	stats := tabular.FieldStats{Nulls: 1 - float64(g.values)/float64(max(s.Rows, 1))}
	if stated, ok := o.Types[strings.ToLower(name)]; ok {
		t = stated
	} else if o.AllText {
		t = types.Of(types.Text)
	} else if t.Kind == types.Int8 || t.Kind == types.Date {
		stats.Range = tabular.Range{
			Known: g.least <= g.greatest, Min: types.IntValue(g.least), Max: types.IntValue(g.greatest),
		}
	}
	if t.Kind == types.Text {
		stats.Width = 8 + float64(g.bytes)/float64(max(g.values, 1))
		if distinct := len(g.sample); distinct < sampled/4 {
			stats.Distinct = float64(distinct)
		}
	}
	s.Names, s.Styles = append(s.Names, name), append(s.Styles, style)
	s.Fields, s.Stats = append(s.Fields, tabular.Field{Name: name, Type: t}), append(s.Stats, stats)
}

// Fault is an error in a file's text.
func Fault(line int64, column int, format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.BadCopyFormat, "line %d, column %d: %s", line, column, fmt.Sprintf(format, args...))
}
