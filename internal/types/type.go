// Package types defines the SQL types, single values of them, and their text forms.
package types

import "fmt"

// Kind is a SQL type without its modifiers.
type Kind uint8

// The kinds. The numbers are in the order of their implicit casts, and so are the points in time.
const (
	Unknown Kind = iota // a quoted literal, NULL or parameter whose context has not yet given it a type
	Bool
	Int2
	Int4
	Int8
	Numeric
	Float4
	Float8
	Text
	Bytea
	Date
	Timestamp
	Timestamptz
	Interval
)

// Layout is how values lie in a vector.
type Layout uint8

// The layouts.
const (
	U8 Layout = iota
	I32
	I64
	I128
	F64
	Bytes
)

// Width returns the bytes per value, or 0 where that varies.
func (l Layout) Width() int { return [...]int{U8: 1, I32: 4, I64: 8, I128: 16, F64: 8, Bytes: 0}[l] }

var kinds = [...]struct {
	name, short string
	oid         uint32
	size        int16
	layout      Layout
}{
	Unknown:     {"unknown", "unknown", 705, -2, Bytes},
	Bool:        {"boolean", "bool", 16, 1, U8},
	Int2:        {"smallint", "int2", 21, 2, I32},
	Int4:        {"integer", "int4", 23, 4, I32},
	Int8:        {"bigint", "int8", 20, 8, I64},
	Numeric:     {"numeric", "numeric", 1700, -1, I64},
	Float4:      {"real", "float4", 700, 4, F64},
	Float8:      {"double precision", "float8", 701, 8, F64},
	Text:        {"text", "text", 25, -1, Bytes},
	Bytea:       {"bytea", "bytea", 17, -1, Bytes},
	Date:        {"date", "date", 1082, 4, I32},
	Timestamp:   {"timestamp without time zone", "timestamp", 1114, 8, I64},
	Timestamptz: {"timestamp with time zone", "timestamptz", 1184, 8, I64},
	Interval:    {"interval", "interval", 1186, 16, I128},
}

// Kinds lists every kind that a column can have.
func Kinds() []Kind {
	var all []Kind
	for k := Bool; int(k) < len(kinds); k++ {
		all = append(all, k)
	}
	return all
}

func (k Kind) String() string { return kinds[k].name }

// Short returns the name in PostgreSQL's catalog, such as int4.
func (k Kind) Short() string { return kinds[k].short }

// OID returns the type's number on the wire.
func (k Kind) OID() uint32 { return kinds[k].oid }

// WireSize returns the length that a row description states.
func (k Kind) WireSize() int16 { return kinds[k].size }

// IsInteger reports whether k is smallint, integer or bigint.
func (k Kind) IsInteger() bool { return Int2 <= k && k <= Int8 }

// IsFloat reports whether k is real or double precision.
func (k Kind) IsFloat() bool { return k == Float4 || k == Float8 }

// IsNumber reports whether k takes part in arithmetic.
func (k Kind) IsNumber() bool { return Int2 <= k && k <= Float8 }

// IsInstant reports whether k is a date or a timestamp.
func (k Kind) IsInstant() bool { return Date <= k && k <= Timestamptz }

// Limits of numeric.
const (
	MaxPrecision    = 38
	NarrowPrecision = 18 // what an int64 always holds
	FreeScale       = 16 // the fractional digits of a numeric with no stated scale
)

// Type is a kind with its modifiers.
type Type struct {
	Kind      Kind
	Precision uint8
	Scale     uint8
	// Free marks a numeric with no stated scale, which prints without trailing zeros.
	Free bool
}

// Of returns the type of kind k with no modifiers.
func Of(k Kind) Type {
	if k == Numeric {
		return Type{Kind: Numeric, Precision: MaxPrecision, Scale: FreeScale, Free: true}
	}
	return Type{Kind: k}
}

// Decimal returns numeric(precision, scale), with both kept within MaxPrecision.
func Decimal(precision, scale int) Type {
	return Type{Kind: Numeric, Precision: uint8(min(max(precision, scale, 1), MaxPrecision)), Scale: uint8(min(scale, MaxPrecision))}
}

// AsDecimal returns the narrowest numeric that holds every value of a number type.
func (t Type) AsDecimal() Type {
	switch t.Kind {
	case Int2:
		return Decimal(5, 0)
	case Int4:
		return Decimal(10, 0)
	case Int8:
		return Decimal(19, 0)
	case Numeric:
		return t
	default:
		return Of(Numeric)
	}
}

// WholeDigits returns how many digits a numeric has before its point.
func (t Type) WholeDigits() int { return int(t.Precision) - int(t.Scale) }

// CommonDecimal returns the numeric to which both a and b are cast where they meet.
func CommonDecimal(a, b Type) Type {
	scale := int(max(a.Scale, b.Scale))
	common := Decimal(max(a.WholeDigits(), b.WholeDigits())+scale, scale)
	common.Free = a.Free || b.Free
	return common
}

// Layout returns the widest layout that the type's values need.
func (t Type) Layout() Layout {
	if t.Kind == Numeric && t.Precision > NarrowPrecision {
		return I128
	}
	return kinds[t.Kind].layout
}

// IsWord reports whether every value is one integer of at most 64 bits that compares as the value does.
func (t Type) IsWord() bool { return t.Layout() == I32 || t.Layout() == I64 }

func (t Type) String() string {
	if t.Kind == Numeric && !t.Free {
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	}
	return t.Kind.String()
}
