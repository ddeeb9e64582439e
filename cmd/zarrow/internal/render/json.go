package render

import (
	"bufio"
	"encoding/json"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// jsonArray writes an array of objects, one to a line. Numbers keep all their digits.
type jsonArray struct {
	out    *bufio.Writer
	locale types.Locale
	keys   [][]byte
	before string // what precedes the next object
}

func quote(s string) []byte {
	quoted, _ := json.Marshal(s) // a string always has a form
	return quoted
}

func (j *jsonArray) Begin(fields []tabular.Field, locale types.Locale) error {
	j.keys, j.before, j.locale = nil, "\n", locale
	for _, f := range fields {
		j.keys = append(j.keys, append(quote(f.Name), ':'))
	}
	return j.out.WriteByte('[')
}

func (j *jsonArray) Rows(b *vector.Batch) error {
	var line []byte
	for row := range b.Len {
		line, j.before = append(append(line[:0], j.before...), '{'), ",\n"
		for i, v := range b.Cols {
			if i > 0 {
				line = append(line, ',')
			}
			line = appendJSON(append(line, j.keys[i]...), v, row, j.locale)
		}
		if _, err := j.out.Write(append(line, '}')); err != nil {
			return err
		}
	}
	return nil
}

func appendJSON(dst []byte, v *vector.Vector, row int, locale types.Locale) []byte {
	k := v.Type.Kind
	if v.IsNull(row) || k == types.Bool || k.IsNumber() || k.IsJSON() || k.IsArray() || k == types.Record {
		return locale.AppendJSON(dst, v.Type, v.Peek(row))
	}
	return append(dst, quote(locale.Text(v.Type, v.Peek(row)))...)
}

func (j *jsonArray) End() error {
	_, _ = j.out.WriteString("\n]\n") // Flush reports any error
	return j.out.Flush()
}
