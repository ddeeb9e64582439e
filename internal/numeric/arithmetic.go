package numeric

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// ErrDivisionByZero is the error of every division.
var ErrDivisionByZero = sqlerr.New(sqlerr.DivisionByZero, "division by zero")

// Neg returns -a.
func (a Number) Neg() Number {
	switch {
	case a.IsNaN():
		return a
	case a.large != nil:
		return FromBig(new(big.Int).Neg(a.large), a.Scale())
	default:
		return Number{small: -a.small, scale: a.scale, class: -a.class}
	}
}

// Abs returns |a|.
func (a Number) Abs() Number {
	if a.Sign() < 0 {
		return a.Neg()
	}
	return a
}

// Cmp orders a and b by their values, whatever their scales.
func (a Number) Cmp(b Number) int {
	switch {
	case a.class != finite || b.class != finite:
		return cmp.Compare(a.class, b.class)
	case a.scale < b.scale:
		return -b.Cmp(a)
	case a.Sign() != b.Sign():
		return cmp.Compare(a.Sign(), b.Sign())
	}
	if shift := a.Scale() - b.Scale(); a.large == nil && b.large == nil && shift < len(powers) {
		hi, lo := bits.Mul64(magnitude(b.small), powers[shift])
		return a.Sign() * cmp.Or(cmp.Compare(0, hi), cmp.Compare(magnitude(a.small), lo))
	}
	return a.Coefficient().Cmp(b.atScale(a.Scale()).Coefficient())
}

// Add returns a+b at the greater of their scales.
func (a Number) Add(b Number) (Number, error) { return a.Plus(b).checked() }

// Plus is Add for a step of a computation, which may pass the limits of a value.
func (a Number) Plus(b Number) Number {
	switch {
	case a.class == finite && b.class == finite:
		return add(a, b)
	case a.IsNaN() || b.IsNaN() || a.class*b.class < 0:
		return NaN
	default:
		return Infinity(cmp.Compare(a.class+b.class, finite))
	}
}

// Square is such a step too.
func (a Number) Square() Number {
	if a.class != finite {
		return a.Abs()
	}
	return multiply(a, a)
}

func add(a, b Number) Number {
	if a.scale < b.scale {
		a = a.atScale(b.Scale())
	} else if b.scale < a.scale {
		b = b.atScale(a.Scale())
	}
	if sum := a.small + b.small; a.large == nil && b.large == nil && (a.small^sum)&(b.small^sum) >= 0 {
		return New(sum, a.Scale())
	}
	return FromBig(newInt().Add(a.Coefficient(), b.Coefficient()), a.Scale())
}

// Sub returns a-b at the greater of their scales.
func (a Number) Sub(b Number) (Number, error) { return a.Add(b.Neg()) }

// Mul returns a×b at the sum of their scales.
func (a Number) Mul(b Number) (Number, error) {
	switch sign := a.Sign() * b.Sign(); {
	case a.class == finite && b.class == finite:
		product := multiply(a, b)
		return product.Round(product.Scale(), HalfAway).checked() // Round keeps the scale within its limit.
	case a.IsNaN() || b.IsNaN() || sign == 0:
		return NaN, nil
	default:
		return Infinity(sign), nil
	}
}

func multiply(a, b Number) Number {
	hi, lo := bits.Mul64(magnitude(a.small), magnitude(b.small))
	if a.large == nil && b.large == nil && hi == 0 && lo <= math.MaxInt64 {
		return New(a.small*b.small, a.Scale()+b.Scale())
	}
	return FromBig(newInt().Mul(a.Coefficient(), b.Coefficient()), a.Scale()+b.Scale())
}

// Div returns a/b with at least 16 significant digits.
func (a Number) Div(b Number) (Number, error) { return divide(a, b, divisionScale(a, b), HalfAway) }

// DivWhole returns a/b without its fraction.
func (a Number) DivWhole(b Number) (Number, error) { return divide(a, b, 0, TowardZero) }

func divide(a, b Number, scale int, r Rounding) (Number, error) {
	switch {
	case a.IsNaN() || b.IsNaN() || (a.class != finite && b.class != finite):
		return NaN, nil
	case b.IsZero():
		return Number{}, ErrDivisionByZero
	case a.class != finite:
		return Infinity(a.Sign() * b.Sign()), nil
	case b.class != finite:
		return Number{}, nil
	default:
		return quotient(a, b, scale, r).checked()
	}
}

// Mod returns what DivWhole leaves, which has the sign of a.
func (a Number) Mod(b Number) (Number, error) {
	switch {
	case a.IsNaN() || b.IsNaN():
		return NaN, nil
	case b.IsZero():
		return Number{}, ErrDivisionByZero
	case a.class != finite:
		return NaN, nil
	case b.class != finite:
		return a, nil
	default:
		return add(a, multiply(quotient(a, b, 0, TowardZero), b).Neg()), nil
	}
}

// GCD returns the greatest common divisor.
func (a Number) GCD(b Number) (Number, error) {
	if a.class != finite || b.class != finite {
		return NaN, nil
	}
	scale := max(a.Scale(), b.Scale())
	return FromBig(new(big.Int).GCD(nil, nil, a.atScale(scale).Coefficient(), b.atScale(scale).Coefficient()), scale),
		nil
}

// LCM returns the least common multiple.
func (a Number) LCM(b Number) (Number, error) {
	divisor, err := a.GCD(b)
	if err != nil || divisor.IsNaN() || divisor.IsZero() {
		return divisor, err
	}
	return quotient(multiply(a, b), divisor, divisor.Scale(), TowardZero).Abs().checked()
}

// Variance returns the variance of count values, or its root, from their sum and the sum of their squares. A sample
// spends one degree of freedom, and a population none.
func Variance(count, spent int64, sum, squares Number, root bool) Number {
	if !sum.IsFinite() {
		return NaN
	}
	spread := add(multiply(New(count, 0), squares), multiply(sum, sum).Neg())
	if spread.Sign() <= 0 {
		return Number{}
	}
	pairs := multiply(New(count, 0), New(count-spent, 0))
	variance := quotient(spread, pairs, divisionScale(spread, pairs), HalfAway)
	if root {
		return squareRoot(variance, variance.Scale())
	}
	return variance
}
