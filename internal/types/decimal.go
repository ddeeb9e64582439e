package types

import (
	"github.com/zarrowdb/zarrow/internal/numeric"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// A decimal is a numeric that is held as an integer of 64 or 128 bits. This file has those, and the conversions
// between them and the numbers of any size.

// ErrNumericOverflow reports a numeric with more digits than its type has.
var ErrNumericOverflow = sqlerr.New(sqlerr.NumericOutOfRange, "numeric field overflow")

// ErrDecimalOverflow reports a result that a decimal cannot hold, though a Free numeric could.
var ErrDecimalOverflow = sqlerr.New(sqlerr.NumericOutOfRange, "numeric value outgrows 38 digits")

// Pow10 holds the powers of ten up to MaxPrecision.
var Pow10 = func() (powers [MaxPrecision + 1]Int128) {
	powers[0] = Widen(1)
	for i := 1; i < len(powers); i++ {
		powers[i], _ = powers[i-1].Mul(Widen(10))
	}
	return powers
}()

// Fits reports whether a has at most the given number of digits.
func (a Int128) Fits(digits uint8) bool {
	abs := a.Abs()
	return abs.Hi >= 0 && abs.Cmp(Pow10[digits]) < 0
}

// Digits returns how many decimal digits a has.
func (a Int128) Digits() int {
	n := uint8(1)
	for n < MaxPrecision && !a.Fits(n) {
		n++
	}
	return int(n)
}

// Shift returns a×10^shift, rounded half away from zero, and whether that has at most MaxPrecision digits.
func Shift(a Int128, shift int) (Int128, bool) {
	switch {
	case shift < 0:
		return coefficientOf(a.Number(-shift).Round(0, numeric.HalfAway))
	case shift > MaxPrecision:
		return a, a.IsZero()
	default:
		product, ok := a.Mul(Pow10[shift])
		return product, ok && product.Fits(MaxPrecision)
	}
}

// Number returns a/10^scale.
func (a Int128) Number(scale int) numeric.Number {
	if a.IsNarrow() {
		return numeric.New(int64(a.Lo), scale)
	}
	return numeric.FromBig(a.Big(), scale)
}

func coefficientOf(n numeric.Number) (_ Int128, fits bool) {
	if small, ok := n.SmallCoefficient(); ok {
		return Widen(small), true
	}
	x, ok := FromBig(n.Coefficient())
	return x, ok && n.IsFinite() && x.Fits(MaxPrecision)
}

// Number returns a value of type t, which is an integer or a numeric.
func (v Value) Number(t Type) numeric.Number {
	if t.Free {
		return numeric.Decode([]byte(v.Str))
	}
	return v.Bits.Number(int(t.Scale))
}

// FreeValue makes a value of a Free numeric.
func FreeValue(n numeric.Number) Value { return TextValue(string(n.Encode(nil))) }

// NumberValue makes a value of any numeric. It rounds to the type's Scale, and leaves its Length to Fit.
func NumberValue(t Type, n numeric.Number) (Value, error) {
	if t.Free {
		return FreeValue(n), nil
	}
	if n.IsNaN() {
		return Null, sqlerr.Unsupported("NaN as a value of type %s", t).WithHint("A plain numeric can hold it.")
	}
	x, ok := coefficientOf(n.Round(int(t.Scale), numeric.HalfAway))
	if !ok || !x.Fits(t.Precision) {
		return Null, ErrNumericOverflow
	}
	return Value{Bits: x}, nil
}

// Narrowest returns a number as it is, in the cheapest numeric that holds it.
func Narrowest(n numeric.Number) (Value, Type) {
	if x, ok := coefficientOf(n); ok && n.Scale() <= MaxPrecision {
		return Value{Bits: x}, Decimal(x.Digits(), n.Scale())
	}
	return FreeValue(n), Of(Numeric)
}

// ParseDecimalLiteral reads a number into the cheapest numeric that holds it as written.
func ParseDecimalLiteral(text string) (Value, Type, error) {
	n, err := numeric.Parse(text)
	v, t := Narrowest(n)
	return v, t, err
}

func parseNumeric(text string, t Type) (Value, error) {
	n, err := numeric.Parse(text)
	if err != nil {
		return Null, err
	}
	return NumberValue(t, n)
}

// maxDeclared bounds the precision and the scale that a type may declare.
const maxDeclared = 1000

// Declared returns numeric(precision, scale) as SQL writes it.
func Declared(precision, scale int) (Type, error) {
	switch {
	case precision < 1 || precision > maxDeclared:
		const message = "NUMERIC precision %d must be between 1 and %d"
		return Type{}, sqlerr.New(sqlerr.InvalidParameterValue, message, precision, maxDeclared)
	case scale < -maxDeclared || scale > maxDeclared:
		const message = "NUMERIC scale %d must be between %d and %d"
		return Type{}, sqlerr.New(sqlerr.InvalidParameterValue, message, scale, -maxDeclared, maxDeclared)
	case precision <= MaxPrecision && 0 <= scale && scale <= precision:
		return Decimal(precision, scale), nil
	default:
		return Type{Kind: Numeric, Free: true, Length: int32(precision<<16 | scale&scaleMask)}, nil
	}
}

// A Length has the scale in its low 11 bits, as PostgreSQL's modifier does.
const scaleMask = 1<<11 - 1

// Limits returns the precision and scale that a numeric declares. The precision is 0 if it declares none.
func (t Type) Limits() (precision, scale int) {
	if !t.Free {
		return int(t.Precision), int(t.Scale)
	}
	return int(t.Length >> 16), int(t.Length << 21 >> 21)
}

func fitNumeric(t Type, v Value) (Value, error) {
	precision, scale := t.Limits()
	n := v.Number(t).Round(scale, numeric.HalfAway)
	if !n.IsNaN() && !n.IsZero() && (!n.IsFinite() || n.WholeDigits() > precision-scale) {
		return Null, ErrNumericOverflow
	}
	return FreeValue(n), nil
}
