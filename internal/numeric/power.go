package numeric

import (
	"math"
	"math/big"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// Roots, powers and logarithms are rounded correctly. Each is tried first in a pair of floats, which settles most
// results of 18 digits or fewer, and otherwise computed in as many bits as it needs.

// maxExponent bounds x in e^x.
const maxExponent = 6000

var (
	errNegativeRoot = sqlerr.New(sqlerr.InvalidPower, "cannot take square root of a negative number")
	errZeroPower    = sqlerr.New(sqlerr.InvalidPower, "zero raised to a negative power is undefined")
	errComplexPower = sqlerr.New(sqlerr.InvalidPower,
		"a negative number raised to a non-integer power yields a complex result")
	errLogOfZero     = sqlerr.New(sqlerr.InvalidLogarithm, "cannot take logarithm of zero")
	errLogOfNegative = sqlerr.New(sqlerr.InvalidLogarithm, "cannot take logarithm of a negative number")
)

// Sqrt returns the square root.
func (a Number) Sqrt() (Number, error) {
	switch {
	case a.Sign() < 0:
		return Number{}, errNegativeRoot
	case a.class != finite:
		return a, nil
	default:
		return squareRoot(a, rootScale(a)), nil
	}
}

func squareRoot(a Number, scale int) Number {
	if root, ok := pairOf(a).sqrt().round(scale); ok {
		return root
	}
	// One more digit, rounded down, is enough to round by.
	square := quotient(a, one, 2*(scale+1), TowardZero)
	return FromBig(new(big.Int).Sqrt(square.Coefficient()), scale+1).Round(scale, HalfAway)
}

// Exp returns e^a.
func (a Number) Exp() (Number, error) {
	if a.class == negativeInfinity {
		return Number{}, nil
	} else if a.class != finite {
		return a, nil
	}
	x := a.Float(64)
	scale := resultScale(exponentialSize(x), a, a)
	switch {
	case x >= maxExponent:
		return Number{}, ErrOverflow
	case x <= -maxExponent:
		return New(0, scale), nil
	}
	if result, ok := pairOf(a).exp().round(scale); ok {
		return result, nil
	}
	return roundFloat(bigExp(a.bigFloat(scale+int(max(x, 0)/math.Ln10))), scale), nil
}

func (a Number) checkLogarithm() error {
	switch a.Sign() {
	case -1:
		return errLogOfNegative
	case 0:
		return errLogOfZero
	default:
		return nil
	}
}

// Ln returns the natural logarithm.
func (a Number) Ln() (Number, error) {
	if err := a.checkLogarithm(); err != nil || a.class != finite {
		return a, err
	}
	scale := resultScale(logarithmSize(a), a, a)
	if result, ok := pairOf(a).ln().round(scale); ok {
		return result, nil
	}
	return roundFloat(bigLn(a.bigFloat(scale)), scale), nil
}

// Log returns the logarithm of x to the base a.
func (a Number) Log(x Number) (Number, error) {
	if a.IsNaN() || x.IsNaN() {
		return NaN, nil
	}
	if a.Sign() < 0 || x.Sign() < 0 {
		return Number{}, errLogOfNegative
	}
	switch {
	case a.IsZero() || x.IsZero():
		return Number{}, errLogOfZero
	case a.class != finite || x.class != finite:
		return x.Div(a)
	case a.Cmp(one) == 0:
		return Number{}, ErrDivisionByZero
	}
	baseSize := logarithmSize(a)
	scale := resultScale(logarithmSize(x)-baseSize, a, x)
	if result, ok := pairOf(x).ln().over(pairOf(a).ln()).round(scale); ok {
		return result, nil
	}
	digits := scale + 2*max(-baseSize, 0)
	result := bigLn(x.bigFloat(digits))
	return roundFloat(result.Quo(result, bigLn(a.bigFloat(digits))), scale), nil
}

// Pow returns a^b.
func (a Number) Pow(b Number) (Number, error) {
	whole := b.Trim()
	switch {
	case a.IsNaN() && b.IsZero(), b.IsNaN() && a.Cmp(one) == 0:
		return one, nil
	case a.IsNaN() || b.IsNaN():
		return NaN, nil
	case a.IsZero() && b.Sign() < 0:
		return Number{}, errZeroPower
	case a.Sign() < 0 && whole.scale > 0:
		return Number{}, errComplexPower
	}
	result, err := positivePower(a.Abs(), b)
	if a.Sign() < 0 && whole.scale == 0 && whole.Coefficient().Bit(0) == 1 {
		result = result.Neg()
	}
	return result, err
}

func positivePower(a, b Number) (Number, error) {
	if a.class != finite || b.class != finite {
		return [...]Number{{}, one, Infinity(1)}[1+a.Cmp(one)*b.Sign()], nil
	}
	n, fits := b.Trim().SmallCoefficient()
	if fits && b.Trim().scale == 0 && n == int64(int32(n)) {
		return wholePower(a, n)
	}
	if a.IsZero() {
		return New(0, significantDigits), nil
	}
	x := estimateExponent(a, b)
	switch {
	case x > maxExponent:
		return Number{}, ErrOverflow
	case x < -maxExponent:
		return New(0, maxResultScale), nil
	default:
		return inexactPower(a, b, x, resultScale(exponentialSize(x), a, b)), nil
	}
}

func wholePower(a Number, n int64) (Number, error) {
	// Up to this many digits it is quickest to compute all of them.
	const exactDigits = 2000
	scale := resultScale(0, a, a)
	if power, ok := shortPower(a, n); ok {
		return power.Round(scale, HalfAway), nil
	}
	if count := max(n, -n); count*int64(max(a.Digits(), a.Scale())) <= exactDigits || count <= 1 {
		power := FromBig(new(big.Int).Exp(a.Coefficient(), big.NewInt(count), nil), a.Scale()*int(count))
		if n < 0 {
			return quotient(one, power, scale, HalfAway), nil
		}
		return power.Round(scale, HalfAway), nil
	}
	if a.IsZero() {
		return New(0, scale), nil
	}
	x := estimateExponent(a, New(n, 0))
	switch size := x / math.Ln10; {
	case size > MaxWholeDigits+1:
		return Number{}, ErrOverflow
	case size < float64(-scale-1):
		return New(0, scale), nil
	default:
		return roundFloat(bigWholePower(a.bigFloat(scale+int(max(size, 0))), n), scale).checked()
	}
}

// shortPower multiplies out a small power, as long as that fits two words.
func shortPower(a Number, n int64) (_ Number, ok bool) {
	const mostFactors = 8
	if !a.isSmall() || n < 1 || n > mostFactors {
		return Number{}, false
	}
	base := NewShort(a.small, a.Scale())
	power, ok := base, true
	for ; n > 1 && ok; n-- {
		power, ok = power.Mul(base)
	}
	return power.Number(), ok
}

// estimateExponent returns the x for which a^b is about e^x.
func estimateExponent(a, b Number) float64 {
	if x := pairOf(a).ln().times(pairOf(b)).hi; !math.IsNaN(x) {
		return x
	}
	logarithm := bigLn(a.bigFloat(max(-logarithmSize(a), 0)))
	x, _ := logarithm.Mul(logarithm, b.bigFloat(0)).Float64()
	return x
}

// inexactPower returns a^b, which is about e^x.
func inexactPower(a, b Number, x float64, scale int) Number {
	if result, ok := pairOf(a).ln().times(pairOf(b)).exp().round(scale); ok {
		return result
	}
	digits := scale + int(max(x, 0)/math.Ln10)
	exponent := bigLn(a.bigFloat(digits + max(-logarithmSize(a), 0)))
	return roundFloat(bigExp(exponent.Mul(exponent, b.bigFloat(digits))), scale)
}
