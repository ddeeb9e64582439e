package function

import (
	"math"
	"strconv"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Cast returns the conversion from one type to another, and whether there is one.
func Cast(from, to types.Type) (Call, bool) {
	bind := castBinder(from, to)
	if bind == nil {
		return Call{}, false
	}
	return Call{kernel: bind([]Arg{{Type: from}}, to)}, true
}

// CastIsTotal reports whether every value of one type converts to the other.
func CastIsTotal(from, to types.Type) bool {
	switch to.Kind {
	case types.Numeric:
		source := from.AsDecimal()
		return from.Kind.IsNumber() && !from.Kind.IsFloat() && source.Scale <= to.Scale && source.WholeDigits() <= to.WholeDigits()
	case types.Text:
		return true
	default:
		return from.Kind != types.Unknown && Implicit(from.Kind, to.Kind)
	}
}

func castBinder(from, to types.Type) binder {
	f, t := from.Kind, to.Kind
	switch {
	case f == t && t != types.Numeric, f == types.Unknown && t == types.Text:
		return relabel
	case f == types.Bool && t == types.Text:
		return appending(func(dst []byte, args []*vector.Vector, i int) ([]byte, error) {
			return strconv.AppendBool(dst, args[0].Data[i] != 0), nil
		})
	case t == types.Text:
		return appending(func(dst []byte, args []*vector.Vector, i int) ([]byte, error) { return args[0].AppendText(dst, i), nil })
	case f == types.Text, f == types.Unknown:
		return valuewise(func(v types.Value) (types.Value, error) { return types.Parse(to, v.Str) })
	case f.IsNumber() && t.IsNumber():
		return numberCast(from, to)
	case f.IsInstant() && t.IsInstant():
		return instantCast(f, t)
	case f == types.Bool && t == types.Int4:
		return unary(func(b uint8) (int32, error) { return int32(b), nil })
	case f == types.Int4 && t == types.Bool:
		return unary(func(n int32) (uint8, error) { return truth(n != 0), nil })
	default:
		return nil
	}
}

// relabel passes its argument on under the result's type.
func relabel(_ []Arg, result types.Type) Kernel {
	return func(out *vector.Vector, args []*vector.Vector, n int) error {
		out.Slice(args[0], 0, n)
		out.Type = result
		return nil
	}
}

// valuewise is the slow way to write a cast, for those that parse or print anyway.
func valuewise(f func(types.Value) (types.Value, error)) binder {
	return func(_ []Arg, result types.Type) Kernel {
		return func(out *vector.Vector, args []*vector.Vector, n int) error {
			out.Reset(result)
			for i := range n {
				v := args[0].Value(i)
				if !v.Null {
					var err error
					if v, err = f(v); err != nil {
						return err
					}
				}
				out.AppendValue(v)
			}
			return nil
		}
	}
}

func instantCast(from, to types.Kind) binder {
	switch {
	case from == types.Date:
		return unary(func(days int32) (int64, error) { return int64(days) * types.MicrosPerDay, nil })
	case to == types.Date:
		return unary(func(micros int64) (int32, error) { return int32(types.FloorDiv(micros, types.MicrosPerDay)), nil })
	default:
		return relabel // sessions are in UTC
	}
}

func numberCast(from, to types.Type) binder {
	switch {
	case to.Kind.IsFloat():
		return rowwise(func(args []*vector.Vector, i int) (float64, error) { return toFloat(args[0], i, to.Kind) })
	case from.Kind.IsFloat() && to.Kind == types.Numeric:
		digits := map[types.Kind]int{types.Float4: 6, types.Float8: 15}[from.Kind]
		return valuewise(func(v types.Value) (types.Value, error) {
			return types.Parse(to, strconv.FormatFloat(v.Float(), 'e', digits-1, 64))
		})
	case to.Kind == types.Numeric:
		return bindRescale
	case to.Kind == types.Int8:
		return toInteger[int64](to.Kind)
	default:
		return toInteger[int32](to.Kind)
	}
}

func toFloat(v *vector.Vector, i int, to types.Kind) (float64, error) {
	var f float64
	switch {
	case v.Layout == types.F64:
		f = vector.Values[float64](v)[i]
	case v.Type.Kind == types.Numeric:
		f = types.DecimalToFloat(v.Wide(i), v.Type.Scale)
	default:
		f = float64(v.Rank(i))
	}
	if to == types.Float4 {
		return checkFloat(float64(float32(f)), f, f)
	}
	return f, nil
}

func toInteger[T vector.Word](to types.Kind) binder {
	lo, hi := types.IntRange(to)
	return rowwise(func(args []*vector.Vector, i int) (T, error) {
		n, ok := roundToInt64(args[0], i)
		if !ok || n < lo || n > hi {
			return 0, outOfRange(to)
		}
		return T(n), nil
	})
}

func roundToInt64(v *vector.Vector, i int) (int64, bool) {
	switch {
	case v.Layout == types.F64:
		f := math.RoundToEven(vector.Values[float64](v)[i])
		return int64(f), f >= math.MinInt64 && f < math.MaxInt64
	case v.Type.Kind == types.Numeric:
		x, _ := types.Shift(v.Wide(i), -int(v.Type.Scale))
		return int64(x.Lo), x.IsNarrow()
	default:
		return v.Rank(i), true
	}
}

// bindRescale converts an integer or a numeric to a numeric.
func bindRescale(bound []Arg, result types.Type) Kernel {
	shift := int(result.Scale) - int(bound[0].Type.Scale)
	exact := decimalwise(func(args []*vector.Vector, i int, _ types.Type) (types.Int128, bool, error) {
		x, ok := types.Shift(args[0].Value(i).Bits, shift)
		return x, ok, nil
	})(bound, result)
	keepsNarrow := result.Precision > types.NarrowPrecision || CastIsTotal(bound[0].Type, result)
	if shift < 0 || shift > types.NarrowPrecision || !keepsNarrow {
		return exact
	}
	var scratch []int64
	factor := int64(types.Pow10[shift].Lo)
	limit := math.MaxInt64 / factor
	return func(out *vector.Vector, args []*vector.Vector, n int) error {
		if args[0].Layout == types.I128 {
			return exact(out, args, n)
		}
		dst := vector.Make[int64](out, result, n)
		for i, x := range args[0].Int64s(&scratch) {
			if x > limit || x < -limit {
				return exact(out, args, n)
			}
			dst[i] = x * factor
		}
		return nil
	}
}
