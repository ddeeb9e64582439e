package jsonfile

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
)

// Reader reads a part of a file. It belongs to one goroutine.
type Reader struct {
	stream   *cell.Stream
	rows     *rowScanner
	ordinals map[string]int
	styles   []cell.Style
	// raw holds the batch's values as they are written, and lines where its rows start.
	raw, out *vector.Batch
	lines    []int64
	row      []string
}

// Open starts reading some of the file's columns, as the types that fields have.
func Open(file object.File, size int64, layout cell.Layout, part cell.Part, fields []tabular.Field) (*Reader, error) {
	stream, err := cell.OpenPart(file, size, layout, part)
	if err != nil {
		return nil, err
	}
	r := &Reader{
		stream:   stream,
		rows:     newRowScanner(stream, part.To-part.From, part),
		ordinals: map[string]int{},
		row:      make([]string, len(fields)),
		raw:      vector.NewBatch(slices.Repeat([]types.Type{types.Of(types.JSON)}, len(fields))),
		out:      vector.Blank(len(fields)),
	}
	for i, f := range fields {
		r.ordinals[f.Name], r.out.Cols[i].Type = i, f.Type
		r.styles = append(r.styles, layout.Styles[slices.Index(layout.Names, f.Name)])
	}
	return r, nil
}

// Next moves to the next batch and returns its length, which is 0 at the end.
func (r *Reader) Next() (int, error) {
	r.raw.Reset()
	r.lines = r.lines[:0]
	for len(r.lines) < vector.BatchSize && r.raw.Size() < maxRow && r.rows.Scan() {
		clear(r.row)
		for name, value := range cells(vector.String(r.rows.Bytes())) {
			if ordinal, wanted := r.ordinals[name]; wanted {
				r.row[ordinal] = value
			}
		}
		for i, value := range r.row {
			r.raw.Cols[i].AppendValue(types.TextValue(value))
		}
		r.lines = append(r.lines, r.rows.row.Line)
	}
	return len(r.lines), r.rows.err()
}

// Column returns the given rows of the batch. The vector is good until the next call for that column.
func (r *Reader) Column(i int, rows []int32) (_ *vector.Vector, err error) {
	out := r.out.Cols[i]
	out.Reset(out.Type)
	if out.Type.Outline != "" && r.styles[i].Regular == xxh3.HashString(out.Type.Outline) {
		out.Nest(out.Type)
	}
	for _, row := range rows {
		switch value := r.raw.Cols[i].Peek(int(row)).Str; {
		case jsonb.KindOf(value) == jsonb.Null:
			out.AppendValue(types.Null)
		case out.Children != nil:
			err = appendNested(out, value)
		case out.Type.Kind == types.JSONB:
			value, err = jsonb.Canonical(value)
			out.AppendValue(types.TextValue(value))
		default:
			err = r.styles[i].Append(out, jsonb.Text(value))
		}
		if err != nil {
			return nil, sqlerr.In(err, "line %d", r.lines[row])
		}
	}
	return out, nil
}

// Line returns the one on which a row of the batch starts.
func (r *Reader) Line(row int32) int64 { return r.lines[row] }

// Footprint returns about how many bytes reading needs.
func (*Reader) Footprint() int64 { return 2 << 20 }

// Close frees what the reader holds.
func (r *Reader) Close() { r.stream.Close() }
