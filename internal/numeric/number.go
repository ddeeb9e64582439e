// Package numeric is PostgreSQL's numeric: a decimal of any size with a scale of its own, NaN and the infinities.
// Each operation gives its result the scale that PostgreSQL gives it, so that the two print the same digits.
package numeric

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// The limits of a value.
const (
	MaxWholeDigits = 131072
	MaxScale       = 16383
)

// ErrOverflow reports a value past those limits.
var ErrOverflow = sqlerr.New(sqlerr.NumericOutOfRange, "value overflows numeric format")

// class tells finite numbers from the others. Classes are in the order in which their values sort.
type class int8

const (
	negativeInfinity class = iota - 1
	finite
	positiveInfinity
	notANumber
)

// Number is coefficient/10^scale. The zero Number is 0.
type Number struct {
	// The coefficient is small unless large is set, which it is only for what an int64 cannot hold.
	small int64
	large *big.Int
	scale int32
	class class
}

// NaN equals itself, and is greater than every other number.
var NaN = Number{class: notANumber}

var one = New(1, 0)

// New returns coefficient/10^scale. The scale is not negative.
func New(coefficient int64, scale int) Number {
	if coefficient == math.MinInt64 { // It has no opposite among the int64s.
		return Number{large: big.NewInt(coefficient), scale: int32(scale)}
	}
	return Number{small: coefficient, scale: int32(scale)}
}

// FromBig is New for any coefficient, which the caller must not change afterwards.
func FromBig(coefficient *big.Int, scale int) Number {
	if coefficient.IsInt64() {
		return New(coefficient.Int64(), scale)
	}
	return Number{large: coefficient, scale: int32(scale)}
}

// Infinity returns the infinity that has a sign, which is 1 or -1.
func Infinity(sign int) Number { return Number{class: class(sign)} }

// IsFinite reports whether a is neither NaN nor infinite.
func (a Number) IsFinite() bool { return a.class == finite }

// IsNaN reports whether a is NaN.
func (a Number) IsNaN() bool { return a.class == notANumber }

// IsZero reports whether a is 0 at any scale.
func (a Number) IsZero() bool { return a.Sign() == 0 }

// Scale returns how many digits a shows after its point.
func (a Number) Scale() int { return int(a.scale) }

// Sign returns -1, 0 or 1. NaN counts as positive.
func (a Number) Sign() int {
	switch {
	case a.class != finite:
		return min(int(a.class), 1)
	case a.large != nil:
		return a.large.Sign()
	default:
		return cmp.Compare(a.small, 0)
	}
}

// Coefficient returns a×10^scale, which the caller must not change.
func (a Number) Coefficient() *big.Int {
	if a.large != nil {
		return a.large
	}
	return newInt().SetInt64(a.small)
}

// SmallCoefficient is Coefficient for a finite number whose coefficient fits a word.
func (a Number) SmallCoefficient() (_ int64, ok bool) { return a.small, a.isSmall() }

func (a Number) isSmall() bool { return a.large == nil && a.class == finite }

// Int64 rounds a to an integer, and reports whether there is one that fits.
func (a Number) Int64() (_ int64, ok bool) {
	whole := a.Round(0, HalfAway)
	if whole.large != nil {
		return whole.large.Int64(), whole.large.IsInt64()
	}
	return whole.small, whole.class == finite
}

// Rat returns a finite number as a fraction.
func (a Number) Rat() *big.Rat { return new(big.Rat).SetFrac(a.Coefficient(), bigPower(a.Scale())) }

// Digits returns how many digits the coefficient has. That of 0 has none.
func (a Number) Digits() int {
	length := bits.Len64(magnitude(a.small))
	if a.large != nil {
		length = a.large.BitLen()
	}
	// A length in bits leaves two choices.
	const digitsPerBit = math.Ln2 / math.Ln10
	fewer := int(float64(length) * digitsPerBit)
	if a.large == nil && magnitude(a.small) < powers[fewer] || a.large != nil && a.large.CmpAbs(bigPower(fewer)) < 0 {
		return fewer
	}
	return fewer + 1
}

// WholeDigits returns the least n for which |a| < 10^n, for a that is not 0. It is negative for 0.01.
func (a Number) WholeDigits() int { return a.Digits() - a.Scale() }

// checked refuses a result that is too large.
func (a Number) checked() (Number, error) {
	if a.large != nil && a.large.BitLen() > 3*MaxWholeDigits && a.WholeDigits() > MaxWholeDigits {
		return Number{}, ErrOverflow
	}
	return a, nil
}

// newInt returns 0 with room for a usual quotient, in one allocation.
func newInt() *big.Int {
	both := new(struct {
		n     big.Int
		words [3]big.Word
	})
	return both.n.SetBits(both.words[:0])
}

func magnitude(n int64) uint64 { return uint64(max(n, -n)) }

// powers holds the powers of ten that fit a word.
var powers = func() (all [20]uint64) {
	all[0] = 1
	for i := 1; i < len(all); i++ {
		all[i] = 10 * all[i-1]
	}
	return all
}()

var bigPowers = func() (all [128]*big.Int) {
	all[0] = big.NewInt(1)
	for i := 1; i < len(all); i++ {
		all[i] = new(big.Int).Mul(all[i-1], big.NewInt(10))
	}
	return all
}()

// bigPower returns 10^n, which the caller must not change.
func bigPower(n int) *big.Int {
	if n < len(bigPowers) {
		return bigPowers[n]
	}
	return new(big.Int).Exp(bigPowers[1], big.NewInt(int64(n)), nil)
}
