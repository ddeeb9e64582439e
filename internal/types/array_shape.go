package types

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// This file has the header of an array that has several dimensions, or that does not count from 1.
// Whatever reads only the elements passes over it.

// Dimension is how many indexes an array has along one subscript, and the number of the first.
type Dimension struct{ Length, Lower int }

// Upper returns the number of the last index.
func (d Dimension) Upper() int { return d.Lower + d.Length - 1 }

// MaxDimensions is PostgreSQL's limit.
const MaxDimensions = 6

var errTooManyDimensions = sqlerr.New(sqlerr.ProgramLimitExceeded,
	"number of array dimensions exceeds the maximum allowed (%d)", MaxDimensions)

// headerMark is a length that no element has, since it is 0 written in two bytes.
const headerMark = "\x80\x00"

func hasHeader(array string) bool { return strings.HasPrefix(array, headerMark) }

// IsPlainList reports whether an array is empty, or has one dimension that counts from 1.
func IsPlainList(array Value) bool { return !hasHeader(array.Str) }

func cutHeader(array string) (dimensions []Dimension, elements string) {
	count, rest := int(array[len(headerMark)]), array[len(headerMark)+1:]
	word := func(at int) int { return int(int32(binary.LittleEndian.Uint32([]byte(rest[at : at+4])))) }
	for i := range count {
		dimensions = append(dimensions, Dimension{word(8 * i), word(8*i + 4)})
	}
	return dimensions, rest[8*count:]
}

// SplitArray returns an array's dimensions, of which an empty one has none, and its elements as a plain list.
func SplitArray(array Value) (dimensions []Dimension, elements string) {
	switch {
	case hasHeader(array.Str):
		return cutHeader(array.Str)
	case array.Str == "":
		return nil, ""
	default:
		return []Dimension{{CountElements(array.Str), 1}}, array.Str
	}
}

// Shaped undoes SplitArray.
func Shaped(dimensions []Dimension, elements string) (Value, error) {
	if len(dimensions) > MaxDimensions {
		return Null, errTooManyDimensions
	}
	if elements == "" || (len(dimensions) == 1 && dimensions[0].Lower == 1) {
		return TextValue(elements), nil
	}
	header := append([]byte(headerMark), byte(len(dimensions)))
	for _, d := range dimensions {
		if d.Lower < math.MinInt32 || d.Upper() >= math.MaxInt32 {
			return Null, sqlerr.New(sqlerr.ProgramLimitExceeded, "array bound is too large")
		}
		header = binary.LittleEndian.AppendUint32(
			binary.LittleEndian.AppendUint32(header, uint32(d.Length)), uint32(d.Lower),
		)
	}
	return TextValue(string(header) + elements), nil
}

// ShapedLike gives a plain list the dimensions of an array that has as many elements.
func ShapedLike(model, list Value) Value {
	if IsPlainList(model) {
		return list
	}
	_, elements := cutHeader(model.Str)
	return TextValue(model.Str[:len(model.Str)-len(elements)] + list.Str)
}

// appendShapeKey orders the arrays that have the same elements.
func appendShapeKey(dst []byte, array string) []byte {
	if !hasHeader(array) {
		return append(dst, 0)
	}
	dimensions, _ := cutHeader(array)
	dst = append(dst, byte(len(dimensions)))
	for _, d := range dimensions {
		dst = appendWordKey(appendWordKey(dst, int64(d.Length)), int64(d.Lower))
	}
	return dst
}

// ErrUnevenArrays refuses to make one array of several that differ in shape.
var ErrUnevenArrays = sqlerr.New(sqlerr.ArraySubscriptError,
	"multidimensional arrays must have array expressions with matching dimensions")

// Stack makes an array with one more dimension of some that are alike.
func Stack(arrays []Value) (Value, error) {
	var inner []Dimension
	var all []byte
	for i, array := range arrays {
		dimensions, elements := SplitArray(array)
		if i > 0 && !slices.Equal(dimensions, inner) {
			return Null, ErrUnevenArrays
		}
		inner, all = dimensions, append(all, elements...)
	}
	return Shaped(append([]Dimension{{len(arrays), 1}}, inner...), string(all))
}
