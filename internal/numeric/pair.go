package numeric

import (
	"math"
	"sync"
)

// pair is a number as the sum of two floats, which gives about 31 digits at a small part of a big number's cost.
// Whatever it cannot compute well is NaN, which spreads to the result.
type pair struct{ hi, lo float64 }

var (
	lnTwo   = pair{math.Ln2, 2.319046813846299558e-17}
	lnTen   = pair{math.Ln10, -2.170756223382249351e-16}
	unknown = pair{math.NaN(), 0}
)

// maxPairScale is the greatest power of ten that a float holds exactly.
const maxPairScale = 22

// Log10 returns the common logarithm of a positive float, rounded correctly, which math.Log10 is not.
func Log10(x float64) float64 {
	if y := (pair{x, 0}).ln().over(lnTen).hi; !math.IsNaN(y) {
		return y
	}
	return math.Log10(x)
}

func pairOf(a Number) pair {
	if !a.isSmall() || a.scale > maxPairScale {
		return unknown
	}
	const lowBits = 1<<32 - 1
	return twoSum(float64(a.small&^lowBits), float64(a.small&lowBits)).over(pair{math.Pow10(a.Scale()), 0})
}

// round reports false unless the result is short, and so far from a tie that no error could have moved it across.
func (a pair) round(scale int) (_ Number, ok bool) {
	const margin = 1e-4
	if scale > maxPairScale {
		return Number{}, false
	}
	x := a.times(pair{math.Pow10(scale), 0})
	whole := math.Floor(x.hi)
	fraction := x.hi - whole + x.lo
	step := math.Round(fraction)
	return New(int64(whole)+int64(step), scale), math.Abs(whole) < 0x1p62 && math.Abs(fraction-step) < 0.5-margin
}

func twoSum(a, b float64) pair {
	sum := a + b
	part := sum - a
	return pair{sum, (a - (sum - part)) + (b - part)}
}

func (a pair) plus(b pair) pair {
	sum := twoSum(a.hi, b.hi)
	return twoSum(sum.hi, sum.lo+a.lo+b.lo)
}

func (a pair) minus(b pair) pair { return a.plus(pair{-b.hi, -b.lo}) }

func (a pair) times(b pair) pair {
	product := float64(a.hi * b.hi) // The conversion forbids fusing.
	return twoSum(product, math.FMA(a.hi, b.hi, -product)+a.hi*b.lo+a.lo*b.hi)
}

func (a pair) over(b pair) pair {
	first := a.hi / b.hi
	return twoSum(first, a.minus(b.times(pair{first, 0})).hi/b.hi)
}

func (a pair) sqrt() pair {
	root := pair{math.Sqrt(a.hi), 0}
	return twoSum(root.hi, a.minus(root.times(root)).hi/(2*root.hi))
}

// expSteps is how many parts each doubling is cut into, so that a few terms of the series serve for the rest.
const expSteps = 256

// expTables holds 2^(i/expSteps), and the reciprocals of the factorials.
var expTables = sync.OnceValues(func() (powers *[expSteps]pair, reciprocals *[10]pair) {
	const terms = 28
	powers, reciprocals = new([expSteps]pair), &[10]pair{{1, 0}}
	for i := range powers {
		x, sum := lnTwo.times(pair{float64(i) / expSteps, 0}), pair{1, 0}
		for n := float64(terms); n > 0; n-- {
			sum = sum.times(x).over(pair{n, 0}).plus(pair{1, 0})
		}
		powers[i] = sum
	}
	for n := 1; n < len(reciprocals); n++ {
		reciprocals[n] = reciprocals[n-1].over(pair{float64(n), 0})
	}
	return powers, reciprocals
})

func (a pair) exp() pair {
	const limit, pairTerms = 300, 5
	if math.IsNaN(a.hi) || math.Abs(a.hi) > limit {
		return unknown
	}
	powers, reciprocals := expTables()
	steps := int(math.Round(a.hi * (expSteps / math.Ln2)))
	rest := a.minus(lnTwo.times(pair{float64(steps) / expSteps, 0}))
	var sum pair
	for n := len(reciprocals) - 1; n >= pairTerms; n-- { // These terms are below 10^-16, so one float holds them.
		sum.hi = sum.hi*rest.hi + reciprocals[n].hi
	}
	for n := pairTerms - 1; n >= 0; n-- {
		sum = sum.times(rest).plus(reciprocals[n])
	}
	step := steps & (expSteps - 1)
	sum = sum.times(powers[step])
	twos := math.Ldexp(1, (steps-step)/expSteps)
	return pair{sum.hi * twos, sum.lo * twos}
}

// ln takes one step of Newton's method from the float's. Its error does not shrink with the result, so it gives up near
// 1.
func (a pair) ln() pair {
	const least = 1e-6
	guess := pair{math.Log(a.hi), 0}
	if a != (pair{1, 0}) && math.Abs(guess.hi) < least {
		return unknown
	}
	return guess.plus(a.over(guess.exp()).minus(pair{1, 0}))
}
