package jsonfile

import (
	"cmp"
	"context"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
)

// column is what has been seen under one key.
type column struct {
	name  string
	guess cell.Guess
	kinds [jsonb.Object + 1]bool
	// objects has seen those of its values.
	objects outline
}

// InferSchema reads a whole file to find its columns, their types and where it can be split.
func InferSchema(ctx context.Context, file object.File, size int64, o cell.Options) (*cell.InferredSchema, error) {
	stream, err := cell.Open(file, size, o.Encoding)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	s := &cell.InferredSchema{Layout: cell.Layout{Whole: stream.Whole, Encoding: o.Encoding}}
	var columns []*column
	byName, rows := map[string]*column{}, newRowScanner(stream, size, cell.Part{From: stream.Start, Line: 1})
	for rows.Scan() {
		if err := cmp.Or(rows.Err(), rows.check(), ctx.Err()); err != nil {
			return nil, err
		}
		for name, value := range cells(vector.String(rows.Bytes())) {
			if byName[name] == nil {
				columns = append(columns, &column{name: strings.Clone(name), guess: cell.NewGuess()})
				byName[columns[len(columns)-1].name] = columns[len(columns)-1]
			}
			byName[name].add(value)
			if len(columns) > cell.MaxColumns {
				return nil, sqlerr.New(sqlerr.ProgramLimitExceeded,
					"line %d: the rows have more than %d different keys",
					rows.row.Line,
					cell.MaxColumns,
				)
			}
		}
		s.AddRows(rows.row)
	}
	if rows.err() == nil && rows.listed {
		return nil, cell.Fault(rows.line, rows.column, "the file ends before its array does")
	}
	for _, c := range columns {
		t, style := c.settle(o)
		s.AddColumn(c.name, t, style, &c.guess, o)
	}
	return s, rows.err()
}

func (c *column) add(value string) {
	kind := jsonb.KindOf(value)
	c.kinds[kind] = true
	switch kind {
	case jsonb.Null:
	case jsonb.Object:
		c.guess.Count(value)
		c.objects.add(value, 0)
	case jsonb.Array:
		c.guess.Count(value)
	default:
		c.guess.Add(jsonb.Text(value))
		c.guess.Sample(value)
	}
}

// settle makes dates of strings, which JSON has no other way to write, but never numbers.
func (c *column) settle(o cell.Options) (types.Type, cell.Style) {
	t, style := c.guess.Settle(".", o)
	switch quotesOnly := !c.kinds[jsonb.Number] && !c.kinds[jsonb.Boolean]; {
	case c.kinds[jsonb.Object] && quotesOnly && !c.kinds[jsonb.String] && !c.kinds[jsonb.Array]:
		fields, isRegular := c.objects.nested()
		t = fields.Type().Outlined()
		if isRegular {
			style.Regular = xxh3.HashString(t.Outline)
		}
		if stored, holdsAll := c.objects.stored(fields); isRegular && holdsAll {
			t.Struct = stored.Type().Shape
		}
		return t, style
	case c.kinds[jsonb.Array] || c.kinds[jsonb.Object]:
		return types.Of(types.JSONB), style
	case quotesOnly && (t.Kind.IsNumber() || t.Kind == types.Bool), style.DecimalComma:
		return types.Of(types.Text), style
	default:
		return t, style
	}
}
