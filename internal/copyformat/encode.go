package copyformat

import (
	"encoding/binary"
	"io"
	"strings"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/pgbinary"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Encoder writes each row with one call of its writer.
type Encoder struct {
	*Format
	out        io.Writer
	line, cell []byte
}

// NewEncoder writes the header, if there is one.
func (f *Format) NewEncoder(out io.Writer) (*Encoder, error) {
	e := &Encoder{Format: f, out: out}
	switch {
	case f.Name == Binary:
		// No flags and no extension; it goes with the first row.
		e.line = append([]byte(binarySignature), make([]byte, 8)...)
	case f.header:
		for i, field := range f.fields {
			e.addText(i, []byte(field.Name), false)
		}
		return e, e.send(append(e.line, '\n'))
	}
	return e, nil
}

func (e *Encoder) send(line []byte) (err error) {
	e.line = line[:0]
	if e.Name != Binary {
		line, err = e.Charset.Encode(line)
	}
	if err == nil {
		_, err = e.out.Write(line)
	}
	return err
}

func (e *Encoder) addBinary(t types.Type, v types.Value) error {
	if e.Charset == nil || v.Null {
		e.line = pgbinary.AppendSized(e.line, t, v)
		return nil
	}
	raw, err := pgbinary.Recode(t, pgbinary.Append(nil, t, v), e.Charset.Encode)
	e.line = append(binary.BigEndian.AppendUint32(e.line, uint32(len(raw))), raw...)
	return err
}

func (e *Encoder) separate(column int) {
	if column > 0 {
		e.line = append(e.line, e.dialect.Delimiter)
	}
}

// The text format writes each of controls as a backslash and the letter at its index in letters.
const controls, letters = "\b\f\n\r\t\v", "bfnrtv"

func (e *Encoder) addText(column int, text []byte, force bool) {
	e.separate(column)
	if e.Name == CSV {
		e.line = e.dialect.AppendField(e.line, text, force || string(text) == e.null || string(text) == endMarker)
		return
	}
	for _, c := range text {
		if c == '\\' || c == e.dialect.Delimiter || ('\b' <= c && c <= '\r') {
			e.line = append(e.line, '\\')
			if '\b' <= c && c <= '\r' {
				c = letters[strings.IndexByte(controls, c)]
			}
		}
		e.line = append(e.line, c)
	}
}

// Write adds rows.
func (e *Encoder) Write(b *vector.Batch) error {
	if e.Name == JSON {
		return e.writeJSON(b)
	}
	for row := range b.Len {
		if e.Name == Binary {
			e.line = binary.BigEndian.AppendUint16(e.line, uint16(len(b.Cols)))
		}
		for i, v := range b.Cols {
			switch {
			case e.Name == Binary:
				if err := e.addBinary(e.fields[i].Type, v.Peek(row)); err != nil {
					return err
				}
			case v.IsNull(row):
				e.separate(i)
				e.line = append(e.line, e.null...)
			default:
				e.cell = v.AppendText(e.cell[:0], row, e.locale)
				e.addText(i, e.cell, e.isForced("force_quote", i))
			}
		}
		if e.Name != Binary {
			e.line = append(e.line, '\n')
		}
		if err := e.send(e.line); err != nil {
			return err
		}
	}
	return nil
}

// Close writes the trailer, if there is one.
func (e *Encoder) Close() error {
	if e.Name != Binary {
		return nil
	}
	return e.send(append(e.line, 0xff, 0xff))
}

func (e *Encoder) writeJSON(b *vector.Batch) error {
	keys := make([]string, len(e.fields))
	for i, f := range e.fields {
		keys[i] = ","[:min(i, 1)] + jsonb.Quote(f.Name) + ":"
	}
	for row := range b.Len {
		e.line = append(e.line, '{')
		for i, v := range b.Cols {
			e.line = e.locale.AppendJSON(append(e.line, keys[i]...), v.Type, v.Peek(row))
		}
		for i, c := range e.line { // A json value keeps its spacing, which may break lines.
			if c == '\n' || c == '\r' {
				e.line[i] = ' '
			}
		}
		if err := e.send(append(e.line, "}\n"...)); err != nil {
			return err
		}
	}
	return nil
}
