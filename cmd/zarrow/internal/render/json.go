package render

import (
	"bufio"
	"encoding/json"
	"strconv"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// jsonArray writes an array of objects, one to a line. Numbers keep all their digits.
type jsonArray struct {
	out    *bufio.Writer
	keys   [][]byte
	before string // what precedes the next object
}

func quote(s string) []byte {
	quoted, _ := json.Marshal(s) // a string always has a form
	return quoted
}

func (j *jsonArray) Begin(fields []plan.Field) error {
	j.keys, j.before = nil, "\n"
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
			line = appendJSON(append(line, j.keys[i]...), v, row)
		}
		if _, err := j.out.Write(append(line, '}')); err != nil {
			return err
		}
	}
	return nil
}

func appendJSON(dst []byte, v *vector.Vector, row int) []byte {
	if v.IsNull(row) {
		return append(dst, "null"...)
	}
	if v.Type.Kind == types.Bool {
		return strconv.AppendBool(dst, v.Value(row).IsTrue())
	}
	text := v.AppendText(nil, row)
	if v.Type.Kind.IsNumber() && json.Valid(text) { // NaN and Infinity are not
		return append(dst, text...)
	}
	return append(dst, quote(string(text))...)
}

func (j *jsonArray) End() error {
	_, _ = j.out.WriteString("\n]\n") // Flush reports any error
	return j.out.Flush()
}
