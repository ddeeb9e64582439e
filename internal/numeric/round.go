package numeric

import (
	"bytes"
	"math"
	"math/big"
	"math/bits"
)

// Rounding says which way a number goes when it loses digits.
type Rounding uint8

// The ways to round.
const (
	HalfAway Rounding = iota
	TowardZero
	Floor
	Ceiling
)

// goesAway reports whether an inexact quotient with the given sign steps away from zero.
func (r Rounding) goesAway(sign int, halfOrMore bool) bool {
	return (r == HalfAway && halfOrMore) || (r == Floor && sign < 0) || (r == Ceiling && sign > 0)
}

// Round keeps a number of digits after the point, and adds zeros if a has fewer. A negative number rounds to tens,
// hundreds and so on.
func (a Number) Round(scale int, r Rounding) Number {
	scale = min(max(scale, -MaxWholeDigits-1), MaxScale)
	switch {
	case a.class != finite:
		return a
	case scale >= a.Scale():
		return a.atScale(scale)
	default:
		return quotient(a, one, scale, r).atScale(max(scale, 0))
	}
}

// atScale appends zeros to a finite number.
func (a Number) atScale(scale int) Number {
	shift := scale - a.Scale()
	if shift == 0 {
		return a
	}
	if a.large == nil && shift < len(powers) {
		if hi, lo := bits.Mul64(magnitude(a.small), powers[shift]); hi == 0 && lo <= math.MaxInt64 {
			return New(a.small*int64(powers[shift]), scale)
		}
	}
	return FromBig(newInt().Mul(a.Coefficient(), bigPower(shift)), scale)
}

// Trim drops the zeros that end the fraction.
func (a Number) Trim() Number {
	if a.large != nil {
		if a.scale == 0 || a.large.Bit(0) == 1 {
			return a
		}
		digits := a.appendDigits(nil)
		zeros := len(digits) - len(bytes.TrimRight(digits, "0"))
		return a.Round(max(a.Scale()-zeros, 0), TowardZero)
	}
	for a.scale >= 4 && a.small%10000 == 0 { // A float's 15 digits often end in many.
		a.small /= 10000
		a.scale -= 4
	}
	for a.scale > 0 && a.small%10 == 0 {
		a.small /= 10
		a.scale--
	}
	return a
}

// quotient returns a/b at a scale of either sign. Both are finite, and b is not 0.
func quotient(a, b Number, scale int, r Rounding) Number {
	shift, sign := scale+b.Scale()-a.Scale(), a.Sign()*b.Sign()
	if hi, lo, divisor, ok := inWords(a, b, shift); ok {
		upper := uint64(0)
		if hi >= divisor {
			upper, hi = hi/divisor, hi%divisor
		}
		lower, rest := bits.Div64(hi, lo, divisor)
		if rest != 0 && r.goesAway(sign, rest >= divisor-rest) {
			var carry uint64
			lower, carry = bits.Add64(lower, 1, 0)
			upper += carry
		}
		return fromWords(sign, upper, lower, scale)
	}
	dividend, divisor := a.Coefficient(), b.Coefficient()
	if shift > 0 {
		dividend = new(big.Int).Mul(dividend, bigPower(shift))
	} else {
		divisor = new(big.Int).Mul(divisor, bigPower(-shift))
	}
	whole, rest := new(big.Int).QuoRem(dividend, divisor, new(big.Int))
	if rest.Sign() != 0 && r.goesAway(sign, rest.Lsh(rest, 1).CmpAbs(divisor) >= 0) {
		whole.Add(whole, big.NewInt(int64(sign)))
	}
	return FromBig(whole, scale)
}

// inWords returns the magnitudes of the coefficients, the first times 10^shift, if they fit two words and one.
func inWords(a, b Number, shift int) (hi, lo, divisor uint64, ok bool) {
	const most = len(powers) - 1
	if a.large != nil || b.large != nil || shift > 2*most || shift < -most {
		return 0, 0, 0, false
	}
	over, dividend := bits.Mul64(magnitude(a.small), powers[max(shift-most, 0)])
	hi, lo = bits.Mul64(dividend, powers[min(max(shift, 0), most)])
	excess, divisor := bits.Mul64(magnitude(b.small), powers[max(-shift, 0)])
	return hi, lo, divisor, over == 0 && excess == 0
}

func fromWords(sign int, hi, lo uint64, scale int) Number {
	if hi == 0 && lo <= math.MaxInt64 {
		return New(int64(sign)*int64(lo), scale)
	}
	n := newInt()
	n.SetBits(append(n.Bits(), big.Word(lo), big.Word(hi)))
	if sign < 0 {
		n.Neg(n)
	}
	return FromBig(n, scale)
}
