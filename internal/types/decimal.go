package types

import (
	"bytes"
	"math"
	"math/big"
	"math/bits"
	"regexp"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// ErrNumericOverflow reports a numeric with more digits than its type has.
var ErrNumericOverflow = sqlerr.New(sqlerr.NumericOutOfRange, "numeric field overflow")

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

// MulDiv returns a×b/c, rounded half away from zero, and whether that has at most MaxPrecision digits. c is not 0.
func MulDiv(a, b, c Int128) (Int128, bool) {
	product, ok := a.Mul(b)
	divisor := c.Abs()
	if !ok || divisor.Hi != 0 {
		n := a.Big()
		return divideBig(n.Mul(n, b.Big()), c.Big())
	}
	abs := product.Abs()
	hi, rest := uint64(0), uint64(abs.Hi)
	if rest >= divisor.Lo { // which is rare, and a division is slow
		hi, rest = rest/divisor.Lo, rest%divisor.Lo
	}
	lo, rest := bits.Div64(rest, abs.Lo, divisor.Lo)
	quotient := Int128{Lo: lo, Hi: int64(hi)}
	if rest >= divisor.Lo-rest {
		quotient = quotient.Add(Widen(1))
	}
	return quotient.negateIf((product.Hi < 0) != (c.Hi < 0)), quotient.Fits(MaxPrecision)
}

// ShiftDiv returns a×10^shift/c as MulDiv does. The shift may be of any size or sign.
func ShiftDiv(a Int128, shift int, c Int128) (Int128, bool) {
	if 0 <= shift && shift <= MaxPrecision {
		return MulDiv(a, Pow10[shift], c)
	}
	return Quotient(a.Big(), shift, c.Big())
}

// Shift returns a×10^shift, rounded half away from zero, and whether that has at most MaxPrecision digits.
func Shift(a Int128, shift int) (Int128, bool) {
	switch {
	case shift < -MaxPrecision || a.IsZero():
		return Int128{}, true
	case shift < 0:
		return MulDiv(a, Pow10[0], Pow10[-shift])
	case shift > MaxPrecision:
		return Int128{}, false
	default:
		product, ok := a.Mul(Pow10[shift])
		return product, ok && product.Fits(MaxPrecision)
	}
}

// Quotient returns n×10^shift/d as MulDiv does. It may change n and d.
func Quotient(n *big.Int, shift int, d *big.Int) (Int128, bool) {
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(shift, -shift))), nil)
	if shift < 0 {
		return divideBig(n, d.Mul(d, power))
	}
	return divideBig(n.Mul(n, power), d)
}

func divideBig(n, d *big.Int) (Int128, bool) {
	quotient, rest := new(big.Int).QuoRem(n, d, new(big.Int))
	if rest.Lsh(rest, 1).CmpAbs(d) >= 0 {
		quotient.Add(quotient, big.NewInt(int64(n.Sign()*d.Sign())))
	}
	result, ok := FromBig(quotient)
	return result, ok && result.Fits(MaxPrecision)
}

// DecimalToFloat returns the float nearest to a/10^scale.
func DecimalToFloat(a Int128, scale uint8) float64 {
	const exactDigits, exactPowers = 15, 22 // within these both operands are exact, so the quotient rounds once
	if a.Fits(exactDigits) && scale <= exactPowers {
		return float64(int64(a.Lo)) / math.Pow10(int(scale))
	}
	f, _ := strconv.ParseFloat(string(appendDecimal(nil, a, Type{Scale: scale})), 64)
	return f
}

var decimalSyntax = regexp.MustCompile(`^([+-]?\d*)(?:\.(\d*))?(?:[eE]([+-]?\d{1,4}))?$`)

// splitDecimal reads text as digits/10^scale.
func splitDecimal(text string) (digits *big.Int, scale int, err error) {
	const maxLength = 2000 // reading a big integer takes quadratic time
	trimmed := strings.TrimSpace(text)
	if len(trimmed) > maxLength {
		return nil, 0, ErrNumericOverflow
	}
	if parts := decimalSyntax.FindStringSubmatch(trimmed); parts != nil {
		exponent, _ := strconv.Atoi(parts[3])
		if digits, ok := new(big.Int).SetString(parts[1]+parts[2], 10); ok {
			return digits, len(parts[2]) - exponent, nil
		}
	}
	if f, err := strconv.ParseFloat(trimmed, 64); err == nil && (math.IsNaN(f) || math.IsInf(f, 0)) {
		return nil, 0, sqlerr.Unsupported("a numeric that is NaN or infinite")
	}
	return nil, 0, invalidText(Numeric, text)
}

func parseDecimal(text string, t Type) (Value, error) {
	digits, scale, err := splitDecimal(text)
	if err != nil {
		return Null, err
	}
	n, ok := Quotient(digits, int(t.Scale)-scale, big.NewInt(1))
	if !ok || !n.Fits(t.Precision) {
		return Null, ErrNumericOverflow
	}
	return Value{Bits: n}, nil
}

// ParseDecimalLiteral reads a number into the narrowest numeric that holds it as written.
func ParseDecimalLiteral(text string) (Value, Type, error) {
	digits, scale, err := splitDecimal(text)
	if err != nil {
		return Null, Type{}, err
	}
	n, ok := Quotient(digits, max(-scale, 0), big.NewInt(1))
	if !ok || scale > MaxPrecision {
		return Null, Type{}, sqlerr.New(sqlerr.NumericOutOfRange, "number %s has more than %d digits", text, MaxPrecision)
	}
	return Value{Bits: n}, Decimal(n.Digits(), max(scale, 0)), nil
}

func appendDecimal(dst []byte, a Int128, t Type) []byte {
	if a.Hi < 0 {
		dst, a = append(dst, '-'), a.Neg()
	}
	var buf [MaxPrecision + 2]byte
	digits := buf[:0]
	if a.Hi == 0 {
		digits = strconv.AppendUint(digits, a.Lo, 10)
	} else {
		digits = a.Big().Append(digits, 10)
	}
	whole := len(digits) - int(t.Scale)
	if whole > 0 {
		dst = append(dst, digits[:whole]...)
	} else {
		dst = append(dst, '0')
	}
	fraction := digits[max(whole, 0):]
	if t.Free {
		fraction = bytes.TrimRight(fraction, "0")
	}
	if len(fraction) == 0 {
		return dst
	}
	dst = append(dst, '.')
	for ; whole < 0; whole++ {
		dst = append(dst, '0')
	}
	return append(dst, fraction...)
}
