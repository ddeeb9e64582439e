package fileformat

import (
	"unicode/utf8"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/parquet"
)

// Conversion changes vectors of the type that a file has into the type that is wanted, or the other way round.
// The zero Conversion passes them on.
type Conversion struct {
	// first, if set, comes before call.
	first *Conversion
	call  *function.Call
	// relabel is set, in place of call, where the bytes stay as they are.
	relabel types.Type
	// trims is set, in place of either, where decimals are all that a file has of a Free numeric.
	trims     bool
	flat, out vector.Vector
}

// NewConversion reports false if there is no cast between the types.
func NewConversion(from, to types.Type) (Conversion, bool) {
	if from == to {
		return Conversion{}, true
	}
	if isRelabelling(from, to) {
		return Conversion{relabel: to}, true
	}
	if from.Kind.IsFloat() && to.Kind == types.Numeric { // A cast would keep only 15 digits.
		asText, _ := NewConversion(from, types.Of(types.Text))
		c, ok := NewConversion(types.Of(types.Text), to)
		c.first = &asText
		return c, ok
	}
	if from.Kind == to.Kind || from.Kind == types.Text {
		to.Length = 0 // it was checked when the value was stored
	}
	call, ok := function.Cast(from, to, types.Standard)
	return Conversion{call: &call}, ok
}

// NewDeclaredConversion is NewConversion into the type that a table declares.
func NewDeclaredConversion(from, to types.Type) (Conversion, bool) {
	if from.Kind == to.Kind && from.Element().IsDecimal() && to.Free && to.Length == 0 {
		return Conversion{trims: true}, true
	}
	c, ok := NewConversion(from, to)
	return c, ok && isFaithful(from, to)
}

// isRelabelling picks out strings that a writer has stored as plain bytes, and the reverse.
// A cast would give or expect their escaped form.
func isRelabelling(from, to types.Type) bool {
	if from.Kind.IsArray() != to.Kind.IsArray() {
		return false
	}
	a, b := from.Kind.Element(), to.Kind.Element()
	return (a == types.Bytea && b == types.Text) || (a == types.Text && b == types.Bytea)
}

// Apply returns a vector that is good until the next call.
func (c *Conversion) Apply(v *vector.Vector) (_ *vector.Vector, err error) {
	if c.first != nil {
		v, err = c.first.Apply(v)
		if err != nil {
			return nil, err
		}
	}
	switch {
	case c.call != nil:
		return &c.out, c.call.Run(&c.out, []*vector.Vector{v.Flat(&c.flat)}, v.Len)
	case c.trims:
		return &c.out, parquet.Join(&c.out, types.Of(v.Type.Kind), v, nil)
	case c.relabel.Kind == types.Unknown:
		return v, nil
	}
	c.out.Reset(c.relabel)
	c.out.Append(v)
	for i := range v.Len {
		if c.relabel.Kind.Element() == types.Text && !isText(c.relabel, v.Peek(i)) {
			return nil, sqlerr.New(sqlerr.InvalidByteSequence, "a value of a text column is not UTF-8")
		}
	}
	return &c.out, nil
}

func isText(t types.Type, v types.Value) bool {
	if !t.Kind.IsArray() {
		return utf8.ValidString(v.Str)
	}
	for element := range types.Elements(t.Element(), v) {
		if !utf8.ValidString(element.Str) {
			return false
		}
	}
	return true
}

// isFaithful reports whether every value that a file has in one type keeps its meaning in the type that a table
// declares, or else fails to convert.
func isFaithful(stored, declared types.Type) bool {
	if stored.Kind.IsArray() != declared.Kind.IsArray() {
		return false
	}
	stored, declared = stored.Element(), declared.Element()
	switch from, to := stored.Kind, declared.Kind; to {
	case types.Int2, types.Int4, types.Int8:
		return from.IsInteger() || (stored.IsDecimal() && stored.Scale == 0)
	case types.Numeric:
		keepsDigits := declared.Free || (!stored.Free && stored.Scale <= declared.Scale)
		return from.IsInteger() || (from == types.Numeric && keepsDigits)
	case types.Float8:
		return from.IsFloat() || from == types.Int2 || from == types.Int4
	case types.Timestamp, types.Timestamptz, types.TimestampNano, types.TimestamptzNano:
		return from.InMicros().IsInstant()
	case types.Text:
		return from == types.Text || from == types.Bytea || from == types.UUID || from.IsJSON()
	case types.Bool, types.Float4, types.Date:
		return from == to
	default: // These types are stored as text where a table format lacks them.
		return from == to || from == types.Text
	}
}
