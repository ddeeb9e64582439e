package function

import (
	"math/big"

	"github.com/zarrowdb/zarrow/internal/numeric"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
)

func init() {
	define("sqrt", of(num), num, 0, ofNumber(number.Sqrt))
	define("exp", of(num), num, 0, ofNumber(number.Exp))
	define("ln", of(num), num, 0, ofNumber(number.Ln))
	for _, name := range []string{"log", "log10"} {
		define(name, of(num), num, 0, ofNumber(numeric.New(10, 0).Log))
	}
	define("log", of(num, num), num, 0, ofTwoNumbers(number.Log))
	for _, name := range []string{"power", "pow", "^"} {
		define(name, of(num, num), num, 0, ofTwoNumbers(number.Pow))
	}
	define("gcd", of(num, num), num, 0, ofTwoNumbers(number.GCD))
	define("lcm", of(num, num), num, 0, ofTwoNumbers(number.LCM))
	define("factorial", of(bigint), num, 0, ofNumber(factorial))
	define("sign", of(num), num, CannotFail, mapNumbers(signOf)).result = func(args []Arg) (types.Type, error) {
		if hasFree(args) {
			return types.Of(num), nil
		}
		return types.Decimal(1, 0), nil
	}
	define("trim_scale", of(num), num, CannotFail, mapNumbers(number.Trim))
	define("scale", of(num), int4, CannotFail, strict(func(r *row) (types.Value, error) {
		return scaleOf(r.number(0))
	}))
	define("min_scale", of(num), int4, CannotFail, strict(func(r *row) (types.Value, error) {
		return scaleOf(r.number(0).Trim())
	}))
}

// number returns an argument that is an integer or a numeric.
func (r *row) number(i int) number { return r.values[i].Number(r.typ(i)) }

func signOf(x number) number {
	if x.IsNaN() {
		return x
	}
	return numeric.New(int64(x.Sign()), 0)
}

func scaleOf(x number) (types.Value, error) {
	if !x.IsFinite() {
		return types.Null, nil
	}
	return intOf(x.Scale())
}

func factorial(x number) (number, error) {
	const greatest = 32177 // whose factorial a numeric can hold
	switch n, _ := x.Int64(); {
	case n < 0:
		return x, sqlerr.New(sqlerr.NumericOutOfRange, "factorial of a negative number is undefined")
	case n > greatest:
		return x, numeric.ErrOverflow
	default:
		return numeric.FromBig(new(big.Int).MulRange(1, n), 0), nil
	}
}
