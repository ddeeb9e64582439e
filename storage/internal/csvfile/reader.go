package csvfile

import (
	"fmt"
	"slices"

	"github.com/zarrowdb/zarrow/internal/csv"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
)

// batch holds the fields of some rows, all of the layout's width.
type batch struct {
	fields []csv.Field
	rows   int
}

// longRow asks for more columns than the header names.
type longRow struct{ fields int }

func (r *longRow) Error() string {
	return fmt.Sprintf("a row has %d fields, which is more than the file had", r.fields)
}

// fill takes the scanner's next rows, and leaves out the empty ones. Short rows are padded if pad is set. The text
// starts on line.
func (b *batch) fill(s *csv.Scanner, layout *cell.Layout, pad bool, line int64) (err error) {
	const maxFields = 16 * vector.BatchSize // so that they stay in cache
	width := len(layout.Names)
	b.fields, b.rows = b.fields[:0], 0
	for s.More() && b.rows < vector.BatchSize && len(b.fields) < maxFields {
		start, first := s.At, len(b.fields)
		b.fields, err = s.Record(b.fields)
		row := b.fields[first:]
		switch used := filled(s, row); {
		case err != nil:
			return cell.Fault(line+csv.Lines(s.Data[:row[len(row)-1].From]), len(row), "%v", err).
				WithHint(
					`Use quote => '' if quotes are ordinary characters, or escape => '\' if a backslash precedes them.`,
				)
		case used == 0:
			b.fields = b.fields[:first]
			continue
		case used > width && pad && used <= cell.MaxColumns:
			return &longRow{used}
		case used > width || (len(row) < width && !pad):
			return cell.Fault(
				line+csv.Lines(s.Data[:start]),
				min(len(row), width)+1,
				"the row has %s, and the first has %d",
				plan.Plural(len(row), "field"),
				width,
			).
				WithHint(
					"If the file was misjudged, give delimiter, header or skip. With fill => true, rows may have " +
						"any number of fields.",
				)
		}
		for len(b.fields) < first+width {
			b.fields = append(b.fields, csv.Field{})
		}
		b.fields, b.rows = b.fields[:first+width], b.rows+1
	}
	return nil
}

// Reader reads a part of a file, and converts only the fields that are asked for. It belongs to one goroutine.
type Reader struct {
	batch
	layout  cell.Layout
	stream  *cell.Stream
	chunker csv.Chunker
	scanner csv.Scanner
	line    int64
	// counted is how far Line has come in the scanner's text.
	counted  progress
	ordinals []int
	out      *vector.Batch
}

type progress struct {
	bytes int
	lines int64
}

// Open starts reading some of the file's columns, as the types that fields have.
func Open(file object.File, size int64, layout cell.Layout, part cell.Part, fields []tabular.Field) (*Reader, error) {
	stream, err := cell.OpenPart(file, size, layout, part)
	if err != nil {
		return nil, err
	}
	r := &Reader{layout: layout, stream: stream, out: vector.Blank(len(fields))}
	r.chunker, r.scanner.Dialect = csv.Chunker{Dialect: layout.Dialect, Source: stream, Line: part.Line}, layout.Dialect
	for i, f := range fields {
		r.ordinals, r.out.Cols[i].Type = append(r.ordinals, slices.Index(layout.Names, f.Name)), f.Type
	}
	return r, nil
}

// Next moves to the next batch and returns its length, which is 0 at the end.
func (r *Reader) Next() (_ int, err error) {
	// Schema inference has judged short rows.
	for r.rows = 0; r.rows == 0 && err == nil; err = r.fill(&r.scanner, &r.layout, true, r.line) {
		if r.scanner.More() {
			continue
		}
		r.line, r.scanner.At, r.counted = r.chunker.Line, 0, progress{}
		r.scanner.Data, err = r.chunker.Next(r.scanner.Data)
		if len(r.scanner.Data) == 0 {
			break
		}
	}
	return r.rows, err
}

// Column returns the given rows of the batch. The vector is good until the next call for that column.
func (r *Reader) Column(i int, rows []int32) (*vector.Vector, error) {
	out, ordinal, width, null := r.out.Cols[i], r.ordinals[i], len(r.layout.Names), r.layout.Null
	out.Reset(out.Type)
	for _, row := range rows {
		field := r.fields[int(row)*width+ordinal]
		text := r.scanner.Text(field)
		if (text == "" && (!field.Quoted || r.layout.AllQuoted)) || (null != nil && text == *null) {
			out.AppendValue(types.Null)
		} else if err := r.layout.Styles[ordinal].Append(out, text); err != nil {
			return nil, sqlerr.In(err, "line %d, column %d", r.line+csv.Lines(r.scanner.Data[:field.From]), ordinal+1)
		}
	}
	return out, nil
}

// Line returns the one on which a row of the batch starts. It is quick for rows in rising order.
func (r *Reader) Line(row int32) int64 {
	start := int(r.fields[int(row)*len(r.layout.Names)].From)
	if start < r.counted.bytes {
		r.counted = progress{}
	}
	r.counted = progress{start, r.counted.lines + csv.Lines(r.scanner.Data[r.counted.bytes:start])}
	return r.line + r.counted.lines
}

// Footprint returns about how many bytes reading needs.
func (*Reader) Footprint() int64 { return 2 << 20 }

// Close frees what the reader holds.
func (r *Reader) Close() { r.stream.Close() }
