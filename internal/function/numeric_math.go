package function

import (
	"math"
	"math/big"
	"strings"

	"github.com/zarrowdb/zarrow/internal/types"
)

func init() {
	inexact := func(name string, params []types.Kind, f func(r *row) (*big.Rat, error)) {
		define(name, params, num, 0, strict(func(r *row) (types.Value, error) {
			x, err := f(r)
			if err != nil {
				return types.Null, err
			}
			return decimalOf(x, r.result)
		})).result = func(args []Arg) (types.Type, error) { return typeToHold(f, args), nil }
	}
	inexact("sqrt", of(num), func(r *row) (*big.Rat, error) {
		_, err := squareRoot(r.precise(0).hi)
		return r.precise(0).sqrt().exact(), err
	})
	inexact("exp", of(num), func(r *row) (*big.Rat, error) { return r.precise(0).exp().exact(), nil })
	inexact("ln", of(num), func(r *row) (*big.Rat, error) { return logarithmOver(r.precise(0), precise{1, 0}) })
	for _, name := range []string{"log", "log10"} {
		inexact(name, of(num), func(r *row) (*big.Rat, error) { return logarithmOver(r.precise(0), lnTen) })
	}
	inexact("log", of(num, num), func(r *row) (*big.Rat, error) {
		if _, err := logarithm(r.precise(0).hi); err != nil {
			return nil, err
		}
		return logarithmOver(r.precise(1), r.precise(0).ln())
	})
	for _, name := range []string{"power", "pow", "^"} {
		inexact(name, of(num, num), decimalPower)
	}
	define("sign", of(num), num, Total, mapDecimals(func(x types.Int128) types.Int128 { return types.Widen(int64(x.Cmp(types.Int128{}))) })).result = fixed(types.Decimal(1, 0))
	define("trim_scale", of(num), num, Total, relabel).result = func(args []Arg) (types.Type, error) {
		t := args[0].Type
		t.Free = true
		return t, nil
	}
	for name, dropped := range map[string]string{"scale": "", "min_scale": "0"} {
		define(name, of(num), int4, Total, strict(func(r *row) (types.Value, error) {
			_, fraction, _ := strings.Cut(r.text(0), ".")
			return intOf(len(strings.TrimRight(fraction, dropped)))
		}))
	}
}

// typeToHold is a numeric of no stated scale. That of a constant leaves room for its whole part, or for its leading zeros.
func typeToHold(f func(r *row) (*big.Rat, error), args []Arg) types.Type {
	t, r := types.Of(num), &row{args: args}
	for _, arg := range args {
		if arg.Const == nil || arg.Const.Null {
			return t
		}
		r.values = append(r.values, *arg.Const)
	}
	if x, err := f(r); err == nil && x.Sign() != 0 {
		size, _ := x.Float64()
		digits := int(min(max(math.Floor(math.Log10(math.Abs(size)))+1, -100), 100))
		t.Scale = uint8(min(max(min(types.FreeScale-min(digits, 0), types.MaxPrecision-digits), 0), types.MaxPrecision))
	}
	return t
}

func logarithmOver(x, divisor precise) (*big.Rat, error) {
	if _, err := logarithm(x.hi); err != nil {
		return nil, err
	} else if divisor.hi == 0 {
		return nil, errDivisionByZero
	}
	return x.ln().over(divisor).exact(), nil
}

func decimalPower(r *row) (*big.Rat, error) {
	base, exponent := r.precise(0), r.exact(1)
	if _, err := power(math.Copysign(min(math.Abs(base.hi)*1e300, 1), base.hi), r.precise(1).hi); err != nil {
		return nil, err
	}
	if n := exponent.Num(); exponent.IsInt() && n.BitLen() <= 8 {
		x := r.exact(0)
		if n.Sign() < 0 {
			x.Inv(x)
		}
		return x.SetFrac(new(big.Int).Exp(x.Num(), n.Abs(n), nil), new(big.Int).Exp(x.Denom(), n, nil)), nil
	}
	if base.hi == 0 {
		return new(big.Rat), nil
	}
	x := base.times(precise{math.Copysign(1, base.hi), 0}).ln().times(r.precise(1)).exp().exact()
	if base.hi < 0 && exponent.Num().Bit(0) == 1 {
		x.Neg(x)
	}
	return x, nil
}

// precise is a number as the sum of two floats, which gives about 31 digits at a small part of a big number's cost.
type precise struct{ hi, lo float64 }

var (
	lnTwo = precise{math.Ln2, 2.319046813846299558e-17}
	lnTen = precise{math.Ln10, -2.170756223382249351e-16}
)

func preciseOf(x types.Int128) precise {
	const part = 1 << 32
	if x.Hi == 0 && x.Lo < 1<<62 {
		hi := float64(int64(x.Lo))
		return precise{hi, float64(int64(x.Lo) - int64(hi))}
	}
	var sum precise
	for _, digit := range [...]int64{x.Hi >> 32, x.Hi & (part - 1), int64(x.Lo >> 32), int64(x.Lo & (part - 1))} {
		sum = precise{sum.hi * part, sum.lo * part}.plus(precise{float64(digit), 0})
	}
	return sum
}

func (r *row) precise(i int) precise {
	return preciseOf(r.values[i].Bits).over(preciseOf(types.Pow10[r.typ(i).Scale]))
}

// exact rounds to the digits that can be trusted.
func (a precise) exact() *big.Rat {
	const digits = 28
	if a.hi == 0 || math.IsNaN(a.hi) {
		return new(big.Rat)
	}
	sum := new(big.Float).SetPrec(128).SetFloat64(a.hi)
	x, _ := new(big.Rat).SetString(sum.Add(sum, big.NewFloat(a.lo)).Text('e', digits-1))
	return x
}

// rounded returns the nearest integer to a number that is not negative.
func (a precise) rounded() types.Int128 {
	whole := math.Floor(a.hi)
	high := math.Floor(whole / 0x1p64)
	return types.Int128{Hi: int64(high), Lo: uint64(whole - high*0x1p64)}.Add(types.Widen(int64(math.Floor(a.hi - whole + a.lo + 0.5))))
}

func twoSum(a, b float64) precise {
	sum := a + b
	part := sum - a
	return precise{sum, (a - (sum - part)) + (b - part)}
}

func (a precise) plus(b precise) precise {
	sum := twoSum(a.hi, b.hi)
	return twoSum(sum.hi, sum.lo+a.lo+b.lo)
}

func (a precise) minus(b precise) precise { return a.plus(precise{-b.hi, -b.lo}) }

func (a precise) times(b precise) precise {
	product := float64(a.hi * b.hi) // the conversion forbids fusing
	return twoSum(product, math.FMA(a.hi, b.hi, -product)+a.hi*b.lo+a.lo*b.hi)
}

func (a precise) over(b precise) precise {
	first := a.hi / b.hi
	return twoSum(first, a.minus(b.times(precise{first, 0})).hi/b.hi)
}

func (a precise) sqrt() precise {
	if a.hi <= 0 {
		return precise{}
	}
	root := precise{math.Sqrt(a.hi), 0}
	return twoSum(root.hi, a.minus(root.times(root)).hi/(2*root.hi))
}

func (a precise) exp() precise {
	const limit, terms = 300, 22 // the limit is beyond any numeric
	if math.Abs(a.hi) > limit {
		a = precise{math.Copysign(limit, a.hi), 0}
	}
	twos := math.Round(a.hi / math.Ln2)
	rest, sum := a.minus(lnTwo.times(precise{twos, 0})), precise{1, 0}
	for n := float64(terms); n > 0; n-- {
		sum = sum.times(rest).over(precise{n, 0}).plus(precise{1, 0})
	}
	return precise{math.Ldexp(sum.hi, int(twos)), math.Ldexp(sum.lo, int(twos))}
}

// ln takes one step of Newton's method from the float's.
func (a precise) ln() precise {
	guess := precise{math.Log(a.hi), 0}
	if math.Abs(guess.hi) > 200 {
		return guess
	}
	return guess.plus(a.over(guess.exp()).minus(precise{1, 0}))
}
