package function

import (
	"fmt"
	"math"
	"strconv"

	"github.com/zarrowdb/zarrow/internal/numeric"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

const radiansPerDegree = math.Pi / 180

func init() {
	for name, f := range map[string]func(float64) float64{
		"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
		"cot": func(x float64) float64 { return 1 / math.Tan(x) },
	} {
		define(name, of(f8), f8, 0, withinDomain(f))
		if name != "tan" && name != "cot" {
			define(name+"d", of(f8), f8, 0, withinDomain(inDegrees(f, name[0] == 'a')))
		}
	}
	for name, f := range map[string]func(float64) float64{
		"sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh, "asinh": math.Asinh, "acosh": math.Acosh,
		"atanh": math.Atanh, "cbrt": math.Cbrt,
		"degrees": func(x float64) float64 { return x / radiansPerDegree },
		"radians": func(x float64) float64 { return x * radiansPerDegree },
		"sign":    func(x float64) float64 { return float64(vector.Bit(x > 0) - vector.Bit(x < 0)) },
	} {
		define(name, of(f8), f8, 0, withinDomain(f))
	}
	sine, cosine := inDegrees(math.Sin, false), inDegrees(math.Cos, false)
	define("tand", of(f8), f8, 0, withinDomain(quotientOf(sine, cosine)))
	define("cotd", of(f8), f8, 0, withinDomain(quotientOf(cosine, sine)))
	alias("cbrt", "||/")
	define("|/", of(f8), f8, 0, unary(squareRoot))
	define("atan2", of(f8, f8), f8, CannotFail, binary(func(y, x float64) (float64, error) {
		return math.Atan2(y, x), nil
	}))
	define("atan2d", of(f8, f8), f8, CannotFail, binary(func(y, x float64) (float64, error) {
		return math.Atan2(y, x) / radiansPerDegree, nil
	}))
	define("pi", nil, f8, CannotFail, strict(func(*row) (types.Value, error) { return floatOf(math.Pi) }))
	for _, name := range []string{"log", "log10"} {
		define(name, of(f8), f8, 0, unary(commonLogarithm))
	}
	define("width_bucket", of(f8, f8, f8, int4), int4, 0, strict(floatBucket))
	define("width_bucket", of(num, num, num, int4), int4, 0, strict(numberBucket))
	defineBitwise[int32](types.Int2)
	defineBitwise[int32](int4)
	defineBitwise[int64](bigint)
	for _, k := range of(int4, bigint) {
		define("to_hex", of(k), text, CannotFail, strict(func(r *row) (types.Value, error) {
			return textOf(strconv.FormatUint(uint64(r.int(0))&(math.MaxUint64>>(64-8*k.WireSize())), 16))
		}))
	}
	for _, k := range of(int4, bigint) {
		define("gcd", of(k, k), k, 0, ofIntegers(number.GCD))
		define("lcm", of(k, k), k, 0, ofIntegers(number.LCM))
	}
	for _, k := range of(bigint, num) {
		define("pg_size_pretty", of(k), text, CannotFail, strict(prettySize))
	}
}

func withinDomain(f func(float64) float64) binder {
	return unary(func(x float64) (float64, error) {
		if y := f(x); !math.IsNaN(y) || math.IsNaN(x) {
			return y, nil
		}
		return 0, sqlerr.New(sqlerr.NumericOutOfRange, "input is out of range")
	})
}

// inDegrees is exact at the angles whose functions are round numbers.
func inDegrees(f func(float64) float64, inverse bool) func(float64) float64 {
	return func(x float64) float64 {
		y := f(x) / radiansPerDegree
		if !inverse {
			y = f(math.Mod(x, 360) * radiansPerDegree)
		}
		switch round := math.Round(2*y) / 2; {
		case math.Mod(x, 0.5) != 0:
		case math.Abs(y-round) < 1e-13:
			return round + 0
		}
		return y
	}
}

// quotientOf is exact where the two are alike, and gives a pole the sign of its numerator.
func quotientOf(numerator, denominator func(float64) float64) func(float64) float64 {
	return func(x float64) float64 {
		y := numerator(x) / denominator(x)
		if math.Mod(x, 45) == 0 {
			y = math.Round(y)
		}
		return y + 0
	}
}

func commonLogarithm(x float64) (float64, error) {
	if _, err := logarithm(x); err != nil || x-x != 0 {
		return x, err
	}
	return numeric.Log10(x), nil
}

func checkedInt(n int64, k types.Kind) (types.Value, error) {
	if lo, hi := types.IntRange(k); n < lo || n > hi {
		return types.Null, outOfRange(k)
	}
	return intOf(n)
}

func defineBitwise[T vector.Word](k types.Kind) {
	spare, shifts := 64-8*k.WireSize(), int32(max(8*k.WireSize(), 32)-1)
	define("&", of(k, k), k, CannotFail, binary(func(a, b T) (T, error) { return a & b, nil }))
	define("|", of(k, k), k, CannotFail, binary(func(a, b T) (T, error) { return a | b, nil }))
	define("#", of(k, k), k, CannotFail, binary(func(a, b T) (T, error) { return a ^ b, nil }))
	define("~", of(k), k, CannotFail, unary(func(a T) (T, error) { return ^a, nil }))
	define("<<", of(k, int4), k, CannotFail, binary(func(a T, n int32) (T, error) {
		return T(int64(a) << (n & shifts) << spare >> spare), nil
	}))
	define(">>", of(k, int4), k, CannotFail, binary(func(a T, n int32) (T, error) { return a >> (n & shifts), nil }))
}

// ofIntegers applies a function of numerics to two integers.
func ofIntegers(f func(a, b number) (number, error)) binder {
	return strict(func(r *row) (types.Value, error) {
		x, err := f(r.number(0), r.number(1))
		n, ok := x.Int64()
		if err != nil || !ok {
			return types.Null, outOfRange(r.result.Kind)
		}
		return checkedInt(n, r.result.Kind)
	})
}

func prettySize(r *row) (types.Value, error) {
	size := r.number(0).Float(64)
	if math.Abs(size) < 10<<10 {
		return textOf(r.text(0) + " bytes")
	}
	units := []string{"kB", "MB", "GB", "TB", "PB"}
	for size /= 1024; math.Abs(math.Round(size)) >= 10<<10 && len(units) > 1; size /= 1024 {
		units = units[1:]
	}
	return textOf(fmt.Sprintf("%.0f %s", math.Round(size), units[0]))
}
