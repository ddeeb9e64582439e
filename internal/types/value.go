package types

import (
	"bytes"
	"cmp"
	"math"
	"strings"
)

// Value is one value of a type that its holder knows. It serves constants and statistics; rows travel in vectors.
type Value struct {
	Null bool
	Bits Int128 // every fixed-width layout, sign-extended
	Str  string
}

// Null is the NULL of any type.
var Null = Value{Null: true}

// IntValue makes a value of any type whose layout is an integer.
func IntValue(n int64) Value { return Value{Bits: Widen(n)} }

// FloatValue makes a real or double precision.
func FloatValue(f float64) Value { return Value{Bits: Int128{Lo: math.Float64bits(f)}} }

// TextValue makes a value of any type whose layout is bytes.
func TextValue(s string) Value { return Value{Str: s} }

// BoolValue makes a boolean.
func BoolValue(b bool) Value {
	if b {
		return IntValue(1)
	}
	return IntValue(0)
}

// Int undoes IntValue.
func (v Value) Int() int64 { return int64(v.Bits.Lo) }

// Float undoes FloatValue.
func (v Value) Float() float64 { return math.Float64frombits(v.Bits.Lo) }

// IsTrue reports whether a boolean is neither false nor NULL.
func (v Value) IsTrue() bool { return !v.Null && v.Bits.Lo != 0 }

// Compare orders two values of type t, neither of them NULL.
func Compare(t Type, a, b Value) int {
	switch {
	case t.Kind == Numeric && t.Free:
		return a.Number(t).Cmp(b.Number(t))
	case t.IsKeyed():
		return bytes.Compare(Key(t, a), Key(t, b))
	case t.Layout() == Bytes:
		return strings.Compare(a.Str, b.Str)
	case t.Layout() == F64:
		return cmp.Compare(FloatRank(a.Float()), FloatRank(b.Float()))
	case t.Kind == Interval:
		return cmp.Compare(a.Bits.Hi, b.Bits.Hi)
	default:
		return a.Bits.Cmp(b.Bits)
	}
}

// FloatRank maps a float to an integer that compares as PostgreSQL compares floats:
// the two zeros are equal, and all NaNs are equal and above everything else.
func FloatRank(f float64) int64 {
	const infinity = 0x7ff << 52
	bits := int64(math.Float64bits(f))
	size, sign := bits&math.MaxInt64, bits>>63
	rank := size ^ sign - sign
	if size > infinity {
		rank = math.MaxInt64
	}
	return rank
}

// IntRange returns the least and greatest value of an integer kind.
func IntRange(k Kind) (lo, hi int64) {
	hi = math.MaxInt64 >> (64 - 8*k.WireSize())
	return -hi - 1, hi
}
