package function

import (
	"math"
	"math/rand/v2"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

var (
	errFloatOverflow  = sqlerr.New(sqlerr.NumericOutOfRange, "value out of range: overflow")
	errFloatUnderflow = sqlerr.New(sqlerr.NumericOutOfRange, "value out of range: underflow")
)

func init() {
	for _, k := range of(types.Float4, types.Float8) {
		define("+", of(k, k), k, 0, floatArithmetic('+'))
		define("-", of(k, k), k, 0, floatArithmetic('-'))
		define("*", of(k, k), k, 0, floatArithmetic('*'))
		define("/", of(k, k), k, 0, floatArithmetic('/'))
		define("-", of(k), k, CannotFail, mapFloats(func(x float64) float64 { return -x }))
		define("+", of(k), k, CannotFail, relabel)
		define("abs", of(k), k, CannotFail, mapFloats(math.Abs))
	}
	for name, f := range map[string]func(float64) float64{
		"round": math.RoundToEven, "trunc": math.Trunc, "floor": math.Floor, "ceil": math.Ceil, "ceiling": math.Ceil,
	} {
		define(name, of(f8), f8, CannotFail, mapFloats(f))
	}
	define("sqrt", of(f8), f8, 0, unary(squareRoot))
	define("ln", of(f8), f8, 0, unary(logarithm))
	define("exp", of(f8), f8, 0, unary(func(x float64) (float64, error) { return checkFloat(math.Exp(x), x, x) }))
	for _, name := range []string{"power", "pow", "^"} {
		define(name, of(f8, f8), f8, 0, binary(power))
	}
	define("random", nil, f8, Volatile|CannotFail, rowwise(func([]*vector.Vector, int) (float64, error) {
		return rand.Float64(), nil
	}))
}

func mapFloats(f func(float64) float64) binder {
	return unary(func(x float64) (float64, error) { return f(x), nil })
}

//go:noinline
func floatArithmetic(op byte) binder {
	return func(_ []Arg, result types.Type) Kernel {
		return func(out *vector.Vector, args []*vector.Vector, n int) error {
			dst := vector.Make[float64](out, result, n)
			a, b := vector.Values[float64](args[0])[:len(dst)], vector.Values[float64](args[1])[:len(dst)]
			for i := range dst {
				r := applyFloats(op, a[i], b[i])
				if result.Kind == types.Float4 {
					r = float64(float32(r))
				}
				if r == 0 || r-r != 0 { // zero, infinite or NaN
					if err := checkArithmetic(op, r, a[i], b[i]); err != nil {
						return err
					}
				}
				dst[i] = r
			}
			return nil
		}
	}
}

func applyFloats(op byte, a, b float64) float64 {
	switch op {
	case '+':
		return a + b
	case '-':
		return a - b
	case '*':
		return a * b
	default:
		return a / b
	}
}

func checkArithmetic(op byte, r, a, b float64) error {
	switch {
	case op == '/' && b == 0 && !math.IsNaN(a):
		return errDivisionByZero
	case r == 0 && (op == '+' || op == '-' || a == 0 || b == 0):
		return nil
	}
	_, err := checkFloat(r, a, b)
	return err
}

// checkFloat refuses a result r of finite arguments that is infinite, or zero where it should not be.
func checkFloat(r, a, b float64) (float64, error) {
	switch {
	case math.IsInf(a, 0) || math.IsInf(b, 0):
	case math.IsInf(r, 0):
		return 0, errFloatOverflow
	case r == 0 && a != 0:
		return 0, errFloatUnderflow
	}
	return r, nil
}

func squareRoot(x float64) (float64, error) {
	if x < 0 {
		return 0, sqlerr.New(sqlerr.InvalidPower, "cannot take square root of a negative number")
	}
	return math.Sqrt(x), nil
}

func logarithm(x float64) (float64, error) {
	if x <= 0 {
		return 0, sqlerr.New(sqlerr.InvalidLogarithm, "cannot take logarithm of zero or a negative number")
	}
	return math.Log(x), nil
}

func power(a, b float64) (float64, error) {
	switch {
	case b == 2: // The commonest, which needs no loop.
		return checkFloat(a*a, a, b)
	case a == 0 && b < 0:
		return 0, sqlerr.New(sqlerr.InvalidPower, "zero raised to a negative power is undefined")
	case a < 0 && math.Abs(b-math.Trunc(b)) > 0:
		return 0,
			sqlerr.New(sqlerr.InvalidPower, "a negative number raised to a non-integer power yields a complex result")
	}
	return checkFloat(math.Pow(a, b), a, b)
}
