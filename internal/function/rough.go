package function

import (
	"math"

	"github.com/zarrowdb/zarrow/internal/numeric"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file estimates exact quotients and roots in floats, so that a comparison need not compute them unless its sides
// are close. An estimate is NaN if nothing is known, as where the exact function fails. Otherwise it is 0 just if the
// exact value is, and each step adds a relative error below 10^-8. The most comes from the root of a large variance,
// which is rounded to a whole number.

// Estimate names the function that estimates a numeric.
const Estimate = "rough value"

// Rough names the function that estimates another's result from estimates of its arguments. That of a comparison gives
// NULL where those cannot decide it.
func Rough(name string) string { return "rough " + name }

// MostRoughSteps keeps the error of an estimate below roughError.
const MostRoughSteps = 200

const roughError = 1e-5

// HasRough reports whether a function of numerics can be estimated.
func HasRough(name string) bool { return scalars[Rough(name)] != nil }

// trusted keeps estimates so far within a float's range that no step can overflow or underflow.
func trusted(x float64) float64 {
	const least, greatest = 1e-100, 1e100
	if size := math.Abs(x); size > greatest || (size < least && size != 0) {
		return math.NaN()
	}
	return x
}

func init() {
	define(Estimate, of(num), f8, CannotFail, func(_ []Arg, result types.Type) Kernel {
		return func(out *vector.Vector, args vectors, n int) error {
			estimate(vector.Make[float64](out, result, n), args[0])
			return nil
		}
	})
	define(Rough("*"), of(f8, f8), f8, CannotFail, roughStep(func(dst, x, y []float64) {
		for i := range dst {
			dst[i] = trusted(x[i] * y[i])
		}
	}))
	define(Rough("/"), of(f8, f8), f8, CannotFail, roughStep(func(dst, x, y []float64) {
		for i := range dst {
			dst[i] = trusted(x[i] / y[i])
		}
	}))
	define(Rough("abs"), of(f8), f8, CannotFail, mapFloats(math.Abs))
	define(Rough("sqrt"), of(f8), f8, CannotFail, mapFloats(math.Sqrt))
	for name, outcome := range Comparisons {
		define(Rough(name), of(f8, f8), types.Bool, CannotFail, compareRoughly(outcome))
	}
}

func estimate(dst []float64, v *vector.Vector) {
	unit := math.Pow10(-int(v.Type.Scale))
	switch v.Layout {
	case types.I64:
		for i, x := range vector.Values[int64](v)[:len(dst)] {
			dst[i] = float64(x) * unit
		}
	case types.I128:
		for i, x := range vector.Values[types.Int128](v)[:len(dst)] {
			// With the low word taken as signed, a small negative number does not cancel against the high one.
			dst[i] = ((float64(x.Hi)+float64(x.Lo>>63))*0x1p64 + float64(int64(x.Lo))) * unit
		}
	default:
		for i := range dst {
			dst[i] = math.NaN()
			if x, ok := numeric.DecodeShort(v.Bytes(i)); ok {
				dst[i] = trusted(x.Estimate())
			}
		}
	}
}

func roughStep(step func(dst, x, y []float64)) binder {
	return func(_ []Arg, result types.Type) Kernel {
		return func(out *vector.Vector, args vectors, n int) error {
			step(vector.Make[float64](out, result, n), vector.Values[float64](args[0]), vector.Values[float64](args[1]))
			return nil
		}
	}
}

func compareRoughly(outcome Outcome) binder {
	results := [2]uint8{uint8(vector.Bit(outcome&Less != 0)), uint8(vector.Bit(outcome&Greater != 0))}
	return func(_ []Arg, result types.Type) Kernel {
		return func(out *vector.Vector, args vectors, n int) error {
			dst, right := vector.Make[uint8](out, result, n), vector.Values[float64](args[1])
			for i, x := range vector.Values[float64](args[0])[:n] {
				y := right[i]
				dst[i] = results[math.Float64bits(y-x)>>63] // by the sign, since a branch would be mispredicted
				if isApart := (y-x)*(y-x) > roughError*roughError*(x*x+y*y); !isApart {
					out.SetNull(i)
				}
			}
			return nil
		}
	}
}

// defineRoughVariance estimates what defineExactly computes from a count and the two sums.
func defineRoughVariance(name string, spent int64, root bool) {
	// A difference that is a smaller share of its terms has lost too many of their digits.
	const leastSpread = 1e-5
	define(Rough(name), of(bigint, f8, f8), f8, CannotFail, func(_ []Arg, result types.Type) Kernel {
		return func(out *vector.Vector, args vectors, n int) error {
			dst := vector.Make[float64](out, result, n)
			sums, squares := vector.Values[float64](args[1]), vector.Values[float64](args[2])
			for i, count := range vector.Values[int64](args[0])[:n] {
				scaled := float64(count) * squares[i]
				spread := scaled - sums[i]*sums[i]
				dst[i] = trusted(spread / (float64(count) * float64(count-spent)))
				if count <= spent || spread <= leastSpread*scaled {
					dst[i] = math.NaN()
				} else if root {
					dst[i] = math.Sqrt(dst[i])
				}
			}
			return nil
		}
	})
}
