package function

import (
	"math/big"
	"slices"

	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/numeric"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file has the arithmetic of numerics. Where the arguments are decimals and the result has one scale, it is
// done in 64 or 128 bits. Otherwise the result is a Free numeric, and is computed number by number.

type number = numeric.Number

func init() {
	arithmetic := func(name string, traits Trait, result typer, decimal binder, free binder) {
		define(name, of(num, num), num, traits, decimalOr(decimal, free)).result = result
	}
	arithmetic("+", Aligned, sumType, narrowFirst(addWords, addDecimals), shortFirst(numeric.Short.Add, number.Add))
	arithmetic(
		"-", Aligned, sumType, narrowFirst(subtractWords, subtractDecimals), shortFirst(numeric.Short.Sub, number.Sub),
	)
	arithmetic(
		"*", 0, productType, narrowFirst(multiplyWords, multiplyDecimals), shortFirst(numeric.Short.Mul, number.Mul),
	)
	arithmetic("%", Aligned, sumType, decimalwise(decimalRemainder), ofTwoNumbers(number.Mod))
	arithmetic("mod", Aligned, sumType, decimalwise(decimalRemainder), ofTwoNumbers(number.Mod))
	define("/", of(num, num), num, 0, shortFirst(numeric.Short.Div, number.Div))
	define("div", of(num, num), num, 0, ofTwoNumbers(number.DivWhole))
	define("+", of(num), num, CannotFail, relabel).result = sameType
	define(
		"-", of(num), num, CannotFail, decimalOr(mapDecimals(types.Int128.Neg), mapNumbers(number.Neg)),
	).result = sameType
	define(
		"abs", of(num), num, CannotFail, decimalOr(mapDecimals(types.Int128.Abs), mapNumbers(number.Abs)),
	).result = sameType

	for name, mode := range map[string]numeric.Rounding{
		"round": numeric.HalfAway, "trunc": numeric.TowardZero,
		"floor": numeric.Floor, "ceil": numeric.Ceiling, "ceiling": numeric.Ceiling,
	} {
		define(name, of(num), num, 0, rounded(mode)).result = roundedType
		if mode == numeric.HalfAway || mode == numeric.TowardZero {
			define(name, of(num, types.Int4), num, 0, rounded(mode)).result = roundedType
		}
	}
}

func sameType(args []Arg) (types.Type, error) { return args[0].Type, nil }

func hasFree(args []Arg) bool {
	return slices.ContainsFunc(args, func(a Arg) bool { return a.Type.Free })
}

// A result that may need more than 38 digits is still a decimal, since few values come near their type's limit.
// If one does overflow, the query is planned again with Free numerics.

func sumType(args []Arg) (types.Type, error) {
	a, b := args[0].Type, args[1].Type
	if hasFree(args) {
		return types.Of(num), nil
	}
	return types.Decimal(int(max(a.Precision, b.Precision))+1, int(a.Scale)), nil
}

func productType(args []Arg) (types.Type, error) {
	// Beyond this scale there is so little room for a whole part that overflow would be the rule.
	const roomyScale = 24
	a, b := args[0].Type, args[1].Type
	precision, scale := int(a.Precision+b.Precision), int(a.Scale+b.Scale)
	if hasFree(args) || (precision > types.MaxPrecision && scale > roomyScale) {
		return types.Of(num), nil
	}
	return types.Decimal(precision, scale), nil
}

func roundedType(args []Arg) (types.Type, error) {
	scale := 0
	if len(args) == 2 {
		if args[1].Const == nil { // The scale differs from row to row.
			return types.Of(num), nil
		}
		scale = int(args[1].Const.Int())
	}
	precision := args[0].Type.WholeDigits() + 1 + max(scale, 0)
	if hasFree(args) || (precision > types.MaxPrecision && scale > int(args[0].Type.Scale)) {
		return types.Of(num), nil
	}
	return types.Decimal(precision, max(scale, 0)), nil
}

// decimalOr picks a kernel by the type of the result.
func decimalOr(decimal, free binder) binder {
	return func(args []Arg, result types.Type) Kernel {
		if result.Free {
			return free(args, result)
		}
		return decimal(args, result)
	}
}

func ofNumber(f func(number) (number, error)) binder {
	return numberwise(func(args vectors, i int) (number, error) { return f(args[0].Number(i)) })
}

func ofTwoNumbers(f func(a, b number) (number, error)) binder {
	return numberwise(func(args vectors, i int) (number, error) { return f(args[0].Number(i), args[1].Number(i)) })
}

// shortsOf returns an argument's values, or nil unless all are short. A constant's stay in scratch from call to call.
func shortsOf(scratch *[]numeric.Short, arg Arg, v *vector.Vector) []numeric.Short {
	if arg.Const != nil && len(*scratch) >= v.Len {
		return *scratch
	}
	*scratch = vector.Resize(*scratch, v.Len)
	if !v.Shorts(*scratch) {
		*scratch = (*scratch)[:0]
		return nil
	}
	return *scratch
}

// shortFirst computes a Free result without allocating where it can.
//
//go:noinline
func shortFirst(short func(a, b numeric.Short) (numeric.Short, bool), exact func(a, b number) (number, error)) binder {
	return func(bound []Arg, result types.Type) Kernel {
		account := accountOf(bound)
		var scratch [2][]numeric.Short
		return func(out *vector.Vector, args vectors, n int) error {
			out.Reset(result)
			out.Reserve(n, n*numeric.LongestShort)
			left, right := shortsOf(&scratch[0], bound[0], args[0]), shortsOf(&scratch[1], bound[1], args[1])
			for i := range n {
				if left != nil && right != nil {
					if x, ok := short(left[i], right[i]); ok {
						out.AppendShort(x)
						continue
					}
				}
				account.Work(meter.CostlyRow)
				x, err := exact(args[0].Number(i), args[1].Number(i))
				if err != nil {
					return err
				}
				out.AppendNumber(x)
			}
			return nil
		}
	}
}

func mapNumbers(f func(number) number) binder {
	return numberwise(func(args vectors, i int) (number, error) { return f(args[0].Number(i)), nil })
}

func rounded(mode numeric.Rounding) binder {
	return numberwise(func(args vectors, i int) (number, error) {
		if len(args) == 1 {
			return args[0].Number(i).Round(0, mode), nil
		}
		return args[0].Number(i).Round(int4At(args[1], i), mode), nil
	})
}

// decimalFunc computes one row, and reports whether the result fits 128 bits.
type decimalFunc = func(args vectors, i int) (types.Int128, bool, error)

// narrowFirst computes a batch in 64 bits, and again in 128 only if that overflows.
//
//go:noinline
func narrowFirst(narrow wordLoop[int64], wide decimalFunc) binder {
	return func(bound []Arg, result types.Type) Kernel {
		exact := decimalwise(wide)(bound, result)
		return func(out *vector.Vector, args []*vector.Vector, n int) error {
			a, b := args[0], args[1]
			if a.Layout == types.I64 && b.Layout == types.I64 &&
				narrow(vector.Make[int64](out, result, n), vector.Values[int64](a), vector.Values[int64](b)) {
				return nil
			}
			return exact(out, args, n)
		}
	}
}

// Two values of 38 digits can wrap around 128 bits, but only to another of more than 38, which decimalwise refuses.
func addDecimals(args vectors, i int) (types.Int128, bool, error) {
	return args[0].Wide(i).Add(args[1].Wide(i)), true, nil
}

func subtractDecimals(args vectors, i int) (types.Int128, bool, error) {
	return args[0].Wide(i).Add(args[1].Wide(i).Neg()), true, nil
}

func multiplyDecimals(args vectors, i int) (types.Int128, bool, error) {
	product, ok := args[0].Wide(i).Mul(args[1].Wide(i))
	return product, ok, nil
}

func decimalRemainder(args vectors, i int) (types.Int128, bool, error) {
	a, b := args[0].Wide(i), args[1].Wide(i)
	switch {
	case b.IsZero():
		return b, false, numeric.ErrDivisionByZero
	case a.IsNarrow() && b.IsNarrow():
		return types.Widen(int64(a.Lo) % int64(b.Lo)), true, nil
	default:
		remainder, ok := types.FromBig(new(big.Int).Rem(a.Big(), b.Big()))
		return remainder, ok, nil
	}
}

func mapDecimals(f func(types.Int128) types.Int128) binder {
	return decimalwise(func(args vectors, i int) (types.Int128, bool, error) { return f(args[0].Wide(i)), true, nil })
}
