// Package types defines the SQL types, single values of them, and their text forms.
package types

// Limits of numeric.
const (
	MaxPrecision    = 38
	NarrowPrecision = 18 // what an int64 always holds
	FreeScale       = 16 // the fractional digits of a numeric with no stated scale
)

// Type is a kind with its modifiers. An array's are those of its elements.
type Type struct {
	Kind      Kind
	Precision uint8
	Scale     uint8
	// Free marks a numeric with no stated scale, which prints without trailing zeros.
	Free  bool
	Alias Alias
	// Length is the most characters of a varchar or char, or one more than the fractional digits of a time. 0 states none.
	Length int32
}

// AnyLength is the Length of a varchar with no limit, which differs from text only in name.
const AnyLength = -1

// Of returns the type of kind k with no modifiers.
func Of(k Kind) Type {
	if k.Element() == Numeric {
		return Type{Kind: k, Precision: MaxPrecision, Scale: FreeScale, Free: true}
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
	if t.Kind.IsArray() {
		return Bytes
	}
	return kinds[t.Kind].layout
}

// IsWord reports whether every value is one integer of at most 64 bits that compares as the value does.
func (t Type) IsWord() bool { return t.Layout() == I32 || t.Layout() == I64 }

// Unmodified returns the type without its length, precision or scale.
func (t Type) Unmodified() Type {
	plain := Of(t.Kind)
	plain.Alias = t.Alias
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
	if !Implicit(a.Kind, b.Kind) {
		a, b = b, a
	}
	switch {
	case a == b, a.Kind == Unknown:
		return b, true
	case !Implicit(a.Kind, b.Kind):
		return Type{}, false
	case b.Kind.IsArray():
		element, _ := Common(a.Element(), b.Element())
		return element.Array(), true
	case b.Kind == Int8 && max(a.Alias, b.Alias) >= OID:
		return OID.Type(), true
	case a.Alias == Name || b.Alias == Name:
		return Name.Type(), true
	case b.Kind == Numeric:
		return CommonDecimal(a.AsDecimal(), b), true
	case b.Kind == Text && a.Length != 0 && b.Length != 0:
		return Type{Kind: Text, Length: AnyLength}, true
	default:
		return Of(b.Kind), true
	}
}
