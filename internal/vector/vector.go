// Package vector holds columns of values in Arrow's memory layout, and batches of them.
package vector

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/zarrowdb/zarrow/internal/numeric"
	"github.com/zarrowdb/zarrow/internal/simd"
	"github.com/zarrowdb/zarrow/internal/team"
	"github.com/zarrowdb/zarrow/internal/types"
)

// Vector is a column of Len values. The zero Vector is ready for Reset.
//
// Three encodings spare work. A numeric whose type needs 128 bits has Layout I64 while its values allow it.
// Strings may be Codes into Dict, and nested values may have Children.
// Under a NULL lies some harmless value, so kernels need not look at Valid.
type Vector struct {
	Type   types.Type
	Layout types.Layout
	Len    int
	// Valid has a bit set for each row that is not NULL. It is nil when no row is.
	Valid Bitmap
	// Data holds fixed-width values, or the bytes of strings, of which number i runs from Offsets[i] to Offsets[i+1].
	Data    []byte
	Offsets []int64
	// Dict, if set, holds the strings, and Codes picks one for each row. Dict has no Dict of its own.
	Dict  *Vector
	Codes []int32

	// Children, if set, takes the place of Data and Offsets.
	Children *Children
	// Stamp, if not zero, names contents that no longer change, so that results on a dictionary can be kept.
	Stamp uint64

	// longest is the length of the longest string, if there is a Stamp.
	longest     int64
	validBuffer Bitmap
	borrowed    bool // the buffers are another's, and must not be written
}

// New returns an empty vector.
func New(t types.Type) *Vector {
	v := new(Vector)
	v.Reset(t)
	return v
}

// Reset empties v for appending values of type t, and keeps its buffers.
func (v *Vector) Reset(t types.Type) {
	if v.borrowed {
		v.Data, v.Offsets, v.Codes, v.borrowed = nil, nil, nil, false
	}
	v.Type, v.Layout, v.Len, v.Valid, v.Dict, v.Stamp = t, t.Layout(), 0, nil, nil, 0
	v.Data, v.Offsets, v.Codes, v.Children = v.Data[:0], v.Offsets[:0], v.Codes[:0], nil
	if t.IsDecimal() {
		v.Layout = types.I64
	}
	if v.Layout == types.Bytes {
		v.Offsets = append(v.Offsets, 0)
	}
}

// Make resets v to n values of a fixed-width type, for the caller to fill. T must have the width of its layout;
// for a numeric, T chooses the layout.
func Make[T Fixed](v *Vector, t types.Type, n int) []T {
	v.Reset(t)
	if _, wide := any((*T)(nil)).(*types.Int128); wide {
		v.Layout = types.I128
	}
	return Extend[T](v, n)
}

// Extend adds n rows to a fixed-width vector and returns them, for the caller to fill.
func Extend[T Fixed](v *Vector, n int) []T {
	start := len(v.Data)
	v.Data = resizeBytes(v.Data, start+n*v.Layout.Width())
	v.addRows(n)
	return View[T](v.Data[start:])
}

// MakeCodes resets v to n rows of the strings in dict, and returns their codes for the caller to fill.
func (v *Vector) MakeCodes(dict *Vector, n int) []int32 {
	v.Reset(dict.Type)
	v.Dict, v.Len, v.Codes = dict, n, Resize(v.Codes, n)
	return v.Codes
}

// Wrap makes v a view of fixed-width values that lie elsewhere.
func (v *Vector) Wrap(t types.Type, layout types.Layout, data []byte) {
	*v = Vector{
		Type: t, Layout: layout, Len: len(data) / layout.Width(), Data: data, borrowed: true,
		validBuffer: v.validBuffer,
	}
}

// Resize returns s with length n and its contents kept. New elements hold anything.
func Resize[T any](s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	grown := make([]T, n, max(n, 2*cap(s)))
	copy(grown, s)
	return grown
}

// addRows counts n more rows, none of them NULL. Bits past Len are always set, so only new words need filling.
func (v *Vector) addRows(n int) {
	v.Len += n
	if v.Valid != nil {
		v.growValid()
	}
}

func (v *Vector) growValid() {
	filled := len(v.Valid)
	v.validBuffer = Resize(v.validBuffer[:filled], Words(v.Len))
	v.Valid = v.validBuffer
	for i := filled; i < len(v.Valid); i++ {
		v.Valid[i] = math.MaxUint64
	}
}

// IsNull reports whether row i is NULL.
func (v *Vector) IsNull(i int) bool { return v.Valid != nil && !v.Valid.Has(i) }

// DropNulls returns those of rows that are not NULL. It works in place.
func (v *Vector) DropNulls(rows []int32) []int32 {
	valid, n := v.Valid, 0
	if valid == nil {
		return rows
	}
	for _, row := range rows {
		rows[n] = row
		n += Bit(valid.Has(int(row)))
	}
	return rows[:n]
}

// SetNull makes row i NULL.
func (v *Vector) SetNull(i int) {
	if v.Valid == nil {
		v.growValid()
	}
	v.Valid.Clear(i)
}

// AddNulls makes NULL every row that is NULL in src, which has v's length.
func (v *Vector) AddNulls(src *Vector) {
	if src.Valid == nil {
		return
	}
	v.growValid()
	for i := range v.Valid {
		v.Valid[i] &= src.Valid[i]
	}
	if tail := v.Len % 64; tail != 0 {
		v.Valid[len(v.Valid)-1] |= math.MaxUint64 << tail
	}
}

// Bytes returns string i, which stays v's. v must be flat.
func (v *Vector) Bytes(i int) []byte {
	if v.Dict != nil {
		v, i = v.Dict, int(v.Codes[i])
	}
	return v.Data[v.Offsets[i]:v.Offsets[i+1]]
}

// Wide returns row i of a numeric in either layout.
func (v *Vector) Wide(i int) types.Int128 {
	if v.Layout == types.I64 {
		return types.Widen(Values[int64](v)[i])
	}
	return Values[types.Int128](v)[i]
}

// Number returns row i of an integer or of any numeric.
func (v *Vector) Number(i int) numeric.Number {
	switch v.Layout {
	case types.Bytes:
		return numeric.Decode(v.Bytes(i))
	case types.I64:
		return numeric.New(Values[int64](v)[i], int(v.Type.Scale))
	case types.I32:
		return numeric.New(int64(Values[int32](v)[i]), 0)
	default:
		return v.Wide(i).Number(int(v.Type.Scale))
	}
}

// Short is Number for a value that is short, which is quicker.
func (v *Vector) Short(i int) (_ numeric.Short, ok bool) {
	switch v.Layout {
	case types.Bytes:
		return numeric.DecodeShort(v.Bytes(i))
	case types.I64:
		return numeric.NewShort(Values[int64](v)[i], int(v.Type.Scale)), true
	default:
		return numeric.Short{}, false
	}
}

// Shorts fills dst with all the values, and reports whether they are short.
func (v *Vector) Shorts(dst []numeric.Short) (ok bool) {
	if v.Layout == types.I64 {
		for i, x := range Values[int64](v)[:len(dst)] {
			dst[i] = numeric.NewShort(x, int(v.Type.Scale))
		}
		return true
	}
	ok = v.Layout == types.Bytes
	for i := 0; ok && i < len(dst); i++ {
		dst[i], ok = numeric.DecodeShort(v.Bytes(i))
	}
	return ok
}

// Value returns row i. It is for constants and results, not for inner loops.
func (v *Vector) Value(i int) types.Value {
	x := v.Peek(i)
	x.Str = strings.Clone(x.Str)
	return x
}

// Peek is Value without a copy: a string stays v's.
func (v *Vector) Peek(i int) (x types.Value) {
	v.Load(&x, i)
	return x
}

// Load is Peek in place. A Value is too large for the compiler to keep in registers, so passing one costs more than
// reading it.
func (v *Vector) Load(x *types.Value, i int) {
	var word int64
	x.Null, x.Str = v.IsNull(i), ""
	switch {
	case x.Null:
	case v.Layout == types.Bytes:
		if entries, row := v.Entry(i); entries.Children != nil {
			x.Str = String(entries.spell(nil, row))
		} else {
			x.Str = String(entries.Data[entries.Offsets[row]:entries.Offsets[row+1]])
		}
	case v.Layout == types.I64:
		word = Values[int64](v)[i]
	case v.Layout == types.I32:
		word = int64(Values[int32](v)[i])
	case v.Layout == types.U8:
		word = int64(v.Data[i])
	case v.Layout == types.F64:
		x.Bits = types.Int128{Lo: Values[uint64](v)[i]}
		return
	default:
		x.Bits = Values[types.Int128](v)[i]
		return
	}
	x.Bits = types.Widen(word)
}

// Key returns the bytes by which string i is compared and hashed.
func (v *Vector) Key(i int) []byte {
	if v.Type.IsKeyed() {
		return types.Key(v.Type, v.Peek(i))
	}
	return v.Bytes(i)
}

// IsPlain reports whether v holds strings that are their own keys.
func (v *Vector) IsPlain() bool { return v.Layout == types.Bytes && !v.Type.IsKeyed() }

// AppendText appends the text form of row i, which is not NULL.
func (v *Vector) AppendText(dst []byte, i int, locale types.Locale) []byte {
	switch {
	case v.Type.Kind == types.Text:
		return append(dst, v.Bytes(i)...)
	case v.Type.Kind.IsInteger():
		return strconv.AppendInt(dst, v.Rank(i), 10)
	default:
		return locale.AppendText(dst, v.Type, v.Peek(i))
	}
}

var stamps atomic.Uint64

// Seal declares that v will not change until its next Reset.
func (v *Vector) Seal() { v.Stamp, v.longest = stamps.Add(1), v.longestIn(0, v.Len) }

// SealWith is Seal for a large vector, whose strings a team measures.
func (v *Vector) SealWith(t *team.Team) {
	longest := make([]int64, t.Parts(v.Len))
	t.EachRange(v.Len, func(part, from, to int) { longest[part] = v.longestIn(from, to) })
	v.Stamp, v.longest = stamps.Add(1), slices.Max(longest)
}

func (v *Vector) longestIn(from, to int) (longest int64) {
	for i := from + 1; i < min(to+1, len(v.Offsets)); i++ {
		longest = max(longest, v.Offsets[i]-v.Offsets[i-1])
	}
	for i := from; v.Children != nil && i < to; i++ {
		longest = max(longest, v.bytesIn(i, i+1))
	}
	return longest
}

// Size returns the bytes of v's values as Arrow holds them, not counting a dictionary.
func (v *Vector) Size() int64 {
	size := 8*len(v.Valid) + 4*len(v.Codes) + 8*len(v.Offsets)
	if len(v.Offsets) > 0 || v.Children != nil {
		return int64(size) + v.stringBytes()
	}
	return int64(size + len(v.Data))
}

// UsualLength guesses the bytes of one of v's strings. It is 0 if v has none, or is nested.
func (v *Vector) UsualLength() int {
	entries := cmp.Or(v.Dict, v)
	if entries.Children != nil || entries.Len == 0 {
		return 0
	}
	return int((entries.stringBytes() + int64(entries.Len) - 1) / int64(entries.Len))
}

// stringBytes does not count a dictionary's.
func (v *Vector) stringBytes() int64 {
	if v.Children != nil {
		return v.bytesIn(0, v.Len)
	}
	if len(v.Offsets) == 0 {
		return 0
	}
	return v.Offsets[len(v.Offsets)-1] - v.Offsets[0]
}

// Footprint returns the bytes that v's buffers occupy.
func (v *Vector) Footprint() int64 {
	bytes := int64(8*cap(v.validBuffer) + 4*cap(v.Codes) + 8*cap(v.Offsets) + cap(v.Data))
	if v.Children != nil {
		bytes += v.Children.footprint()
	}
	return bytes
}

// Int64s returns the values of a vector whose layout is I32 or I64, widening them into *scratch if it must.
func (v *Vector) Int64s(scratch *[]int64) []int64 {
	if v.Layout == types.I64 {
		return Values[int64](v)
	}
	values := Values[int32](v)
	*scratch = Resize(*scratch, len(values))
	simd.Widen(*scratch, values)
	return *scratch
}
