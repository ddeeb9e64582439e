package function

import (
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func init() {
	define("+", of(num, num), num, Aligned, narrowFirst(addWords, addDecimals)).result = sumType
	define("-", of(num, num), num, Aligned, narrowFirst(subtractWords, subtractDecimals)).result = sumType
	define("*", of(num, num), num, 0, bindMultiply).result = productType
	define("/", of(num, num), num, 0, decimalwise(divideDecimals)).result = quotientType
	define("%", of(num, num), num, Aligned, decimalwise(decimalRemainder)).result = sumType
	define("mod", of(num, num), num, Aligned, decimalwise(decimalRemainder)).result = sumType
	define("div", of(num, num), num, Aligned, decimalwise(wholeQuotient)).result = fixed(types.Decimal(types.MaxPrecision, 0))
	define("+", of(num), num, Total, relabel).result = sameType
	define("-", of(num), num, Total, mapDecimals(types.Int128.Neg)).result = sameType
	define("abs", of(num), num, Total, mapDecimals(types.Int128.Abs)).result = sameType
	for name, mode := range map[string]rounding{"round": toNearest, "trunc": toZero, "floor": toFloor, "ceil": toCeiling, "ceiling": toCeiling} {
		define(name, of(num), num, 0, decimalwise(mode.apply)).result = roundedType
		if mode == toNearest || mode == toZero {
			define(name, of(num, types.Int4), num, 0, decimalwise(mode.apply)).result = roundedType
		}
	}
}

func sameType(args []Arg) (types.Type, error) { return args[0].Type, nil }

func fixed(t types.Type) func([]Arg) (types.Type, error) {
	return func([]Arg) (types.Type, error) { return t, nil }
}

func sumType(args []Arg) (types.Type, error) {
	t := types.CommonDecimal(args[0].Type, args[1].Type)
	t.Precision = min(t.Precision+1, types.MaxPrecision)
	return t, nil
}

func productType(args []Arg) (types.Type, error) {
	a, b := args[0].Type, args[1].Type
	scale := a.Scale + b.Scale
	if a.Free || b.Free {
		scale = max(min(scale, types.FreeScale), a.Scale, b.Scale)
	}
	if scale > types.MaxPrecision {
		return a, sqlerr.New(sqlerr.NumericOutOfRange, "the product would have more than %d fractional digits", types.MaxPrecision).
			WithHint("Round a factor first.")
	}
	t := types.Decimal(a.WholeDigits()+b.WholeDigits()+int(scale), int(scale))
	t.Free = a.Free || b.Free
	return t, nil
}

func quotientType(args []Arg) (types.Type, error) {
	t := types.Of(types.Numeric)
	t.Scale = max(t.Scale, args[0].Type.Scale)
	if args[0].Const != nil && args[1].Const != nil { // the integer part's room is known
		a, b := args[0].Const.Bits.Digits()-int(args[0].Type.Scale), args[1].Const.Bits.Digits()-int(args[1].Type.Scale)
		t.Scale = uint8(max(min(int(t.Scale), types.MaxPrecision-(a-b+1)), 0))
	}
	return t, nil
}

func roundedType(args []Arg) (types.Type, error) {
	t := args[0].Type
	switch {
	case len(args) == 1:
		return types.Decimal(t.WholeDigits()+1, 0), nil
	case args[1].Const == nil: // the scale differs from row to row
		t.Precision, t.Free = types.MaxPrecision, true
		return t, nil
	}
	scale := max(int(args[1].Const.Int()), 0)
	return types.Decimal(t.WholeDigits()+1+scale, scale), nil
}

type decimalFunc = func(args []*vector.Vector, i int, result types.Type) (types.Int128, bool, error)

// narrowFirst computes a batch in 64 bits, and again in 128 only if that overflows.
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
func addDecimals(args []*vector.Vector, i int, _ types.Type) (types.Int128, bool, error) {
	return args[0].Wide(i).Add(args[1].Wide(i)), true, nil
}

func subtractDecimals(args []*vector.Vector, i int, _ types.Type) (types.Int128, bool, error) {
	return args[0].Wide(i).Add(args[1].Wide(i).Neg()), true, nil
}

func bindMultiply(args []Arg, result types.Type) Kernel {
	dropped := args[0].Type.Scale + args[1].Type.Scale - result.Scale
	if dropped == 0 {
		return narrowFirst(multiplyWords, func(args []*vector.Vector, i int, _ types.Type) (types.Int128, bool, error) {
			product, ok := args[0].Wide(i).Mul(args[1].Wide(i))
			return product, ok, nil
		})(args, result)
	}
	return decimalwise(func(args []*vector.Vector, i int, _ types.Type) (types.Int128, bool, error) {
		product, ok := types.MulDiv(args[0].Wide(i), args[1].Wide(i), types.Pow10[dropped])
		return product, ok, nil
	})(args, result)
}

func divideDecimals(args []*vector.Vector, i int, result types.Type) (types.Int128, bool, error) {
	divisor := args[1].Wide(i)
	if divisor.IsZero() {
		return divisor, false, errDivisionByZero
	}
	shift := int(result.Scale) + int(args[1].Type.Scale) - int(args[0].Type.Scale)
	quotient, ok := types.ShiftDiv(args[0].Wide(i), shift, divisor)
	return quotient, ok, nil
}

// divideWhole divides towards zero. b is not 0.
func divideWhole(a, b types.Int128) (quotient, remainder types.Int128) {
	if a.Fits(types.NarrowPrecision) && b.IsNarrow() {
		return types.Widen(int64(a.Lo) / int64(b.Lo)), types.Widen(int64(a.Lo) % int64(b.Lo))
	}
	q, r := a.Big(), b.Big()
	q.QuoRem(q, b.Big(), r)
	quotient, _ = types.FromBig(q)
	remainder, _ = types.FromBig(r)
	return quotient, remainder
}

func wholeQuotient(args []*vector.Vector, i int, _ types.Type) (types.Int128, bool, error) {
	if args[1].Wide(i).IsZero() {
		return types.Int128{}, false, errDivisionByZero
	}
	quotient, _ := divideWhole(args[0].Wide(i), args[1].Wide(i))
	return quotient, true, nil
}

func decimalRemainder(args []*vector.Vector, i int, _ types.Type) (types.Int128, bool, error) {
	if args[1].Wide(i).IsZero() {
		return types.Int128{}, false, errDivisionByZero
	}
	_, remainder := divideWhole(args[0].Wide(i), args[1].Wide(i))
	return remainder, true, nil
}

func mapDecimals(f func(types.Int128) types.Int128) binder {
	return decimalwise(func(args []*vector.Vector, i int, _ types.Type) (types.Int128, bool, error) {
		return f(args[0].Wide(i)), true, nil
	})
}

type rounding uint8

const (
	toNearest rounding = iota
	toZero
	toFloor
	toCeiling
)

// apply rounds the first argument to as many fractional digits as the second says, or to none.
func (r rounding) apply(args []*vector.Vector, i int, result types.Type) (types.Int128, bool, error) {
	x, keep := args[0].Wide(i), int(args[0].Type.Scale)
	if len(args) == 1 {
		keep = 0
	} else {
		keep = min(keep, int4At(args[1], i))
	}
	x, ok := types.Shift(r.dropDigits(x, int(args[0].Type.Scale)-keep), int(result.Scale)-keep)
	return x, ok, nil
}

func (r rounding) dropDigits(x types.Int128, digits int) types.Int128 {
	if r == toNearest || digits > types.MaxPrecision {
		x, _ = types.Shift(x, -digits)
		return x
	}
	quotient, remainder := divideWhole(x, types.Pow10[digits])
	if sign := remainder.Cmp(types.Int128{}); (r == toFloor && sign < 0) || (r == toCeiling && sign > 0) {
		return quotient.Add(types.Widen(int64(sign)))
	}
	return quotient
}
