package types

import (
	"encoding/binary"
	"iter"
	"slices"
)

// An array is its elements one after another. A header comes first unless it has one dimension that counts from 1.
// An element is its length plus one, or 0 for NULL, and then its string or its bits.

// AppendElement adds a value of type t to an array.
func AppendElement(array []byte, t Type, v Value) []byte {
	switch {
	case v.Null:
		return append(array, 0)
	case t.Layout() == Bytes:
		return AppendString(array, v.Str)
	case v.Bits.Hi == 0:
		return binary.LittleEndian.AppendUint64(append(array, 8+1), v.Bits.Lo)
	default:
		return binary.LittleEndian.AppendUint64(
			binary.LittleEndian.AppendUint64(append(array, 16+1), v.Bits.Lo), uint64(v.Bits.Hi),
		)
	}
}

// AppendString is AppendElement for a type whose layout is bytes.
func AppendString(array []byte, s string) []byte {
	return append(binary.AppendUvarint(array, uint64(len(s))+1), s...)
}

// CutElement takes the first element off an array that is not empty.
func CutElement(t Type, array string) (v Value, rest string) {
	raw, null, rest := CutBytes(array)
	switch {
	case null || t.Layout() == Bytes:
		return Value{Null: null, Str: raw}, rest
	case len(raw) == 16:
		return Value{Bits: Int128{
			Lo: binary.LittleEndian.Uint64([]byte(raw[:8])), Hi: int64(binary.LittleEndian.Uint64([]byte(raw[8:]))),
		}}, rest
	default:
		return Value{Bits: Int128{Lo: binary.LittleEndian.Uint64([]byte(raw[:8]))}}, rest
	}
}

// CutBytes is CutElement for any type, and gives the element as it is held.
func CutBytes(array string) (raw string, null bool, rest string) {
	size, n := uint64(array[0]), 1
	if size >= 0x80 {
		if hasHeader(array) {
			_, array = cutHeader(array)
			return CutBytes(array)
		}
		size, n = binary.Uvarint([]byte(array[:min(len(array), binary.MaxVarintLen32)]))
	}
	end := n + max(int(size)-1, 0)
	return array[n:end], size == 0, array[end:]
}

// CountElements returns an array's length.
func CountElements(array string) (n int) {
	for ; array != ""; n++ {
		_, _, array = CutBytes(array)
	}
	return n
}

// Elements yields an array's elements, which are of type t.
func Elements(t Type, array Value) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for rest := array.Str; rest != ""; {
			var v Value
			v, rest = CutElement(t, rest)
			if !yield(v) {
				return
			}
		}
	}
}

// ArrayValue makes an array of values of type t.
func ArrayValue(t Type, elements []Value) Value {
	var array []byte
	for _, v := range elements {
		array = AppendElement(array, t, v)
	}
	return TextValue(string(array))
}

// MapArray applies f to the elements that are not NULL.
func MapArray(from, to Type, array Value, f func(Value) (Value, error)) (_ Value, err error) {
	elements := slices.Collect(Elements(from, array))
	for i, v := range elements {
		if !v.Null {
			elements[i], err = f(v)
			if err != nil {
				return Null, err
			}
		}
	}
	return ShapedLike(array, ArrayValue(to, elements)), nil
}
