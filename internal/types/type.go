// Package types defines the SQL types, single values of them, and their text forms.
package types

import "cmp"

// Limits of a numeric that is held as an integer.
const (
	MaxPrecision    = 38 // what 128 bits always hold
	NarrowPrecision = 18 // what an int64 always holds
)

// Type is a kind with its modifiers. An array's are those of its elements.
type Type struct {
	Kind      Kind
	Precision uint8
	Scale     uint8
	// Free marks a numeric whose values have any size and each a scale of its own. They are held as bytes.
	// The values of any other are integers of at most Precision digits, of which Scale follow the point.
	// A stored column that is Free may have those two as well, for the nearest decimal that other engines see.
	Free  bool
	Alias Alias
	// Length is the most characters of a varchar, char or bit string, or one more than the fractional digits of a time.
	// For a Free numeric it packs a declared precision and scale that no integer could serve. 0 states none.
	Length int32
	// Shape, if set, says that a jsonb is a struct, a map or a list, and of what. See Nested.
	Shape string
	// Outline is a Shape that was inferred from JSON. Values may lack fields, so tables store them as plain jsonb.
	Outline string `json:",omitempty"`
	// Struct, if set beside an Outline, is a Shape that would hold every value with no loss.
	Struct string `json:",omitempty"`
	// Enum says which one an enum is, and has its labels. See NewEnum.
	Enum string `json:",omitempty"`
}

// AnyLength is the Length of a varchar with no limit, which differs from text only in name.
const AnyLength = -1

// Of returns the type of kind k with no modifiers.
func Of(k Kind) Type { return Type{Kind: k, Free: k.Element() == Numeric} }

// Decimal returns numeric(precision, scale), with both kept within MaxPrecision.
func Decimal(precision, scale int) Type {
	return Type{
		Kind:      Numeric,
		Precision: uint8(min(max(precision, scale, 1), MaxPrecision)),
		Scale:     uint8(min(scale, MaxPrecision)),
	}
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

// CommonDecimal returns the numeric that holds the values of both a and b, each with the scale that it has.
func CommonDecimal(a, b Type) Type {
	if a.Free || b.Free || a.Scale != b.Scale {
		return Of(Numeric)
	}
	return Decimal(int(max(a.Precision, b.Precision)), int(a.Scale))
}

// Layout returns the widest layout that the type's values need.
func (t Type) Layout() Layout {
	if t.IsDecimal() && t.Precision > NarrowPrecision {
		return I128
	}
	if t.Kind.IsArray() || t.Free {
		return Bytes
	}
	return kinds[t.Kind].layout
}

// IsDecimal reports whether t is a numeric that is held as an integer.
func (t Type) IsDecimal() bool { return t.Kind == Numeric && !t.Free }

// IsKeyed reports whether values compare by their Key, and not by the bytes that hold them.
func (t Type) IsKeyed() bool {
	k := t.Kind
	return t.Free || k.IsArray() || k == Char || k == JSONB || k == Record || kinds[k].key != nil
}

// HasSpellings reports whether two values can be equal and yet differ, as 1.0 and 1.00 do, or a month and 30 days.
func (t Type) HasSpellings() bool {
	k := t.Kind.Element()
	return t.Free || k.IsFloat() || k == Interval || k == JSONB || k == Record || k == NumRange
}

// IsWord reports whether every value is one integer of at most 64 bits that compares as the value does.
func (t Type) IsWord() bool { return t.Layout() == I32 || t.Layout() == I64 }

// Unmodified returns the type without its length, precision or scale.
func (t Type) Unmodified() Type {
	plain := Of(t.Kind)
	plain.Alias, plain.Enum = t.Alias, t.Enum
	if t.Length != 0 && t.Kind.Element() == Text {
		plain.Length = AnyLength
	}
	return plain
}

// Array returns the type of an array of t.
func (t Type) Array() Type {
	t.Kind = t.Kind.Array()
	return t
}

// Element returns the type of an array's elements, and any other type as it is.
func (t Type) Element() Type {
	if t.Alias.IsVector() {
		t.Alias = map[Alias]Alias{OIDVector: OID}[t.Alias]
	}
	t.Kind = t.Kind.Element()
	return t
}

// Common returns the type that holds the values of both a and b, if there is one.
func Common(a, b Type) (Type, bool) {
	if a.Kind.IsNano() && b.Kind.IsInstant() || b.Kind.IsNano() && a.Kind.IsInstant() {
		a.Kind, b.Kind = a.Kind.InMicros(), b.Kind.InMicros()
	}
	if !Implicit(a.Kind, b.Kind) {
		a, b = b, a
	}
	switch {
	case a == b, a.Kind == Unknown:
		return b, true
	case !Implicit(a.Kind, b.Kind), a.Enum != "" && b.Enum != "" && a.Enum != b.Enum:
		return Type{}, false
	case b.Kind.IsArray():
		element, _ := Common(a.Element(), b.Element())
		return element.Array(), true
	case b.Kind == Enum:
		return Type{Kind: Enum, Enum: cmp.Or(a.Enum, b.Enum)}, true
	case b.Kind == Int8 && max(a.Alias, b.Alias) >= OID:
		return OID.Type(), true
	case a.Alias == Name || b.Alias == Name:
		return Name.Type(), true
	case a.Kind == VarBit && b.Kind == Bit:
		return Of(VarBit), true
	case b.Kind == JSONB:
		return commonJSONB(a, b), true
	case b.Kind == Numeric:
		return CommonDecimal(a.AsDecimal(), b), true
	case b.Kind == Text && a.Length != 0 && b.Length != 0:
		return Type{Kind: Text, Length: AnyLength}, true
	default:
		return Of(b.Kind), true
	}
}
