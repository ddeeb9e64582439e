// Package datarow writes the messages that send rows to a client of PostgreSQL's protocol.
package datarow

import (
	"encoding/binary"
	"math"

	"github.com/zarrowdb/zarrow/internal/charset"
	"github.com/zarrowdb/zarrow/internal/pgbinary"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Format says how a client wants a result's rows. It can be part of a plan.
type Format struct {
	// Types are those that the client has been told, and Binary marks the columns that are not sent as text.
	Types  []types.Type
	Binary []bool
	// These are as their Name gives them.
	Locale, Charset string
}

// NewFormat returns the format for some columns.
func NewFormat(
	fields []tabular.Field, isBinary func(column int) bool, locale types.Locale, set *charset.Charset,
) Format {
	f := Format{
		Types: make([]types.Type, len(fields)), Binary: make([]bool, len(fields)),
		Locale: locale.Name(), Charset: set.Name(),
	}
	for i, field := range fields {
		f.Types[i], f.Binary[i] = field.Type, isBinary(i)
	}
	return f
}

// Encoder writes the protocol's DataRow messages. It is safe for concurrent use.
type Encoder struct {
	Format
	locale  types.Locale
	charset *charset.Charset
}

// NewEncoder returns an encoder for the format.
func (f Format) NewEncoder() *Encoder {
	return &Encoder{f, types.LocaleNamed(f.Locale), charset.Named(f.Charset)}
}

// Append appends the message for one row. If it fails, it appends nothing.
func (e *Encoder) Append(out []byte, b *vector.Batch, row int) ([]byte, error) {
	order, head := binary.BigEndian, len(out)
	out = order.AppendUint16(append(out, 'D', 0, 0, 0, 0), uint16(len(b.Cols)))
	for i, v := range b.Cols {
		out = order.AppendUint32(out, math.MaxUint32)
		start := len(out)
		switch {
		case v.IsNull(row):
			continue
		case !e.Binary[i] || v.Type.Kind == types.Text:
			out = v.AppendText(out, row, e.locale)
		default:
			out = pgbinary.Append(out, e.Types[i], v.Peek(row))
		}
		if e.charset != nil {
			converted, err := e.convert(i, out[start:])
			if err != nil {
				return out[:head], err
			}
			out = append(out[:start], converted...)
		}
		order.PutUint32(out[start-4:], uint32(len(out)-start))
	}
	if len(out)-head > math.MaxInt32/2 {
		return out[:head], sqlerr.New(sqlerr.ProgramLimitExceeded, "a row is larger than 1GB")
	}
	order.PutUint32(out[head+1:], uint32(len(out)-head-1))
	return out, nil
}

func (e *Encoder) convert(column int, value []byte) ([]byte, error) {
	if e.Binary[column] {
		return pgbinary.Recode(e.Types[column], value, e.charset.Encode)
	}
	return e.charset.Encode(value)
}
