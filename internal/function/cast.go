package function

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/numeric"
	"github.com/zarrowdb/zarrow/internal/simd"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// FitLength applies its result's Length as storing a value does: what is too long is an error, where a cast would cut
// it.
const FitLength = "fit length"

func init() {
	define(FitLength, of(Any), Any, 0, strict(func(r *row) (types.Value, error) {
		return types.Fit(r.result, r.values[0], false)
	}))
}

// casts holds those that the files of single types define, by the kinds that they go from and to.
var casts = map[[2]types.Kind]binder{}

func defineCast(from, to types.Kind, f rowFunc) { casts[[2]types.Kind{from, to}] = strict(f) }

// Cast returns the conversion from one type to another, and whether there is one.
func Cast(from, to types.Type, locale types.Locale) (Call, bool) {
	bind := castBinder(from, to, locale)
	if bind == nil {
		return Call{}, false
	}
	return Call{kernel: bind([]Arg{{Type: from, Locale: locale}}, to), copies: !keepsBytes(from, to)}, true
}

// CastIsTotal reports whether every value of one type converts to the other.
func CastIsTotal(from, to types.Type) bool {
	switch {
	case from.Kind.IsArray() && to.Kind.IsArray():
		return CastIsTotal(from.Element(), to.Element())
	case to.Kind == types.Numeric && to.Free:
		return from.Kind.IsNumber() && to.Length == 0
	case from.Kind == types.Numeric && from.Free && to.Kind.IsFloat():
		return false
	case to.Kind == types.Numeric:
		source := from.AsDecimal()
		return !source.Free && source.Scale <= to.Scale && source.WholeDigits() <= to.WholeDigits()
	default:
		return to.Kind.IsString() || (from.Kind != types.Unknown && types.Implicit(from.Kind, to.Kind))
	}
}

// Assignable reports whether a value of kind from may be stored, uncast, in a column of kind to.
func Assignable(from, to types.Kind) bool {
	if from.IsArray() && to.IsArray() {
		from, to = from.Element(), to.Element()
	}
	from, to = from.InMicros(), to.InMicros()
	if slices.Contains([][2]types.Kind{
		{types.Inet, types.CIDR}, {types.TimeTZ, types.Time}, {types.Timestamptz, types.TimeTZ},
	}, [2]types.Kind{from, to}) {
		return true
	}
	return types.Implicit(from, to) || to.IsString() || (from.IsNumber() && to.IsNumber()) ||
		(from.IsInstant() && to.IsInstant()) ||
		(from.IsJSON() && to.IsJSON()) ||
		(to == types.Time && (from == types.Timestamp || from == types.Timestamptz || from == types.Interval))
}

// keepsBytes reports whether a cast changes only a value's type.
func keepsBytes(from, to types.Type) bool {
	f, t := from.Kind, to.Kind
	return !t.IsArray() && to.Length <= 0 && to.Alias != types.InternalChar &&
		((f == t && (t != types.Numeric || (from.Free && to.Free))) ||
			((f == types.Unknown || f == types.Text || f.IsJSON()) && t.IsString()) ||
			(f == types.JSONB && t == types.JSON))
}

func castBinder(from, to types.Type, locale types.Locale) binder {
	switch f, t := from.Kind, to.Kind; {
	case from.Enum != "" && to.Enum != "" && from.EnumID() != to.EnumID():
		return nil
	case f == t && f.IsArray() && to == types.Of(t) && (from.Free || !to.Free):
		return relabel
	case f.IsArray() && t.IsArray():
		return arrayCast(from.Element(), to.Element(), locale)
	case f.IsInteger() && f != types.Int2 && t == types.Bit:
		return strict(integerToBits)
	case to.Length > 0:
		return inSeries(castBinder(from, types.Of(t), locale), types.Of(t), strict(cutToLength))
	case to.Alias == types.InternalChar && (f.IsString() || f == types.Unknown):
		return parsing(to, locale)
	case keepsBytes(from, to):
		return relabel
	case casts[[2]types.Kind{f, t}] != nil:
		return casts[[2]types.Kind{f, t}]
	case t.IsString():
		return appending(func(dst []byte, args vectors, i int) ([]byte, error) {
			return appendCastText(dst, args[0], i, locale), nil
		})
	case f.IsString(), f == types.Unknown, f == types.JSON && t == types.JSONB:
		return parsing(to, locale)
	default:
		return valueCast(from, to, locale)
	}
}

// valueCast converts between two types of which neither is text.
func valueCast(from, to types.Type, locale types.Locale) binder {
	switch f, t := from.Kind, to.Kind; {
	case f.IsNano() || t.IsNano():
		return nanosCast(from, to, locale)
	case f.IsNumber() && t.IsNumber():
		return numberCast(from, to)
	case f == types.JSONB && (t.IsNumber() || t == types.Bool):
		return strict(jsonToScalar)
	case f == types.Bool && t == types.Int4:
		return unary(func(b uint8) (int32, error) { return int32(b), nil })
	case f == types.Int4 && t == types.Bool:
		return unary(func(n int32) (uint8, error) { return truth(n != 0), nil })
	}
	convert := timeCast(from.Kind, to.Kind, locale.Zone)
	if convert == nil || !from.Kind.IsInstant() {
		return convert
	}
	return orInfinite(staysInfinite, convert)
}

func parsing(to types.Type, locale types.Locale) binder {
	parse := func(r *row) (types.Value, error) { return locale.Parse(to, r.str(0)) }
	if !to.Kind.IsInteger() {
		return strict(parse)
	}
	lo, hi := types.IntRange(to.Kind)
	return strict(func(r *row) (types.Value, error) {
		if n, err := strconv.Atoi(r.str(0)); err == nil && lo <= int64(n) && int64(n) <= hi {
			return intOf(n)
		}
		return parse(r) // which takes spaces, and says what is wrong
	})
}

func appendCastText(dst []byte, v *vector.Vector, i int, locale types.Locale) []byte {
	switch v.Type.Kind {
	case types.Bool:
		return strconv.AppendBool(dst, v.Data[i] != 0)
	case types.Char:
		return append(dst, bytes.TrimRight(v.Bytes(i), " ")...)
	default:
		return v.AppendText(dst, i, locale)
	}
}

// inSeries runs one conversion, to a type between, and then another. It is nil if either is.
func inSeries(first binder, between types.Type, second binder) binder {
	if first == nil || second == nil {
		return nil
	}
	return func(bound []Arg, result types.Type) Kernel {
		var halfway vector.Vector
		before, after := first(bound, between), second([]Arg{{Type: between, Locale: bound[0].Locale}}, result)
		return func(out *vector.Vector, args vectors, n int) error {
			if err := before(&halfway, args, n); err != nil {
				return err
			}
			return after(out, vectors{&halfway}, n)
		}
	}
}

// cutToLength applies the result's Length.
func cutToLength(r *row) (types.Value, error) { return types.Fit(r.result, r.values[0], true) }

func arrayCast(from, to types.Type, locale types.Locale) binder {
	if castBinder(from, to, locale) == nil {
		return nil
	}
	return func(bound []Arg, result types.Type) Kernel {
		var before, after vector.Vector
		each, _ := Cast(from, to, locale)
		return strict(func(r *row) (types.Value, error) {
			before.Reset(from)
			for v := range types.Elements(from, r.values[0]) {
				before.AppendValue(v)
			}
			err := each.Run(&after, vectors{&before}, before.Len)
			var array []byte
			for i := 0; err == nil && i < before.Len; i++ {
				array = types.AppendElement(array, to, after.Peek(i))
			}
			return types.ShapedLike(r.values[0], types.TextValue(vector.String(array))), err
		})(bound, result)
	}
}

func jsonToScalar(r *row) (types.Value, error) {
	want := jsonb.Number
	if r.result.Kind == types.Bool {
		want = jsonb.Boolean
	}
	if kind := jsonb.KindOf(r.str(0)); kind != want {
		return invalid("cannot cast jsonb %s to type %s", kind, r.result.Kind)
	}
	if !r.result.Kind.IsInteger() {
		return types.Parse(r.result, r.str(0))
	}
	v, err := types.Parse(types.Decimal(types.MaxPrecision, 0), r.str(0))
	if lo, hi := types.IntRange(r.result.Kind); err != nil || !v.Bits.IsNarrow() || v.Int() < lo || v.Int() > hi {
		return types.Null, outOfRange(r.result.Kind)
	}
	return v, nil
}

// relabel passes its argument on under the result's type.
func relabel(_ []Arg, result types.Type) Kernel {
	return func(out *vector.Vector, args []*vector.Vector, n int) error {
		out.Slice(args[0], 0, n)
		out.Type = result
		return nil
	}
}

func timeCast(from, to types.Kind, zone types.Zone) binder {
	local, instant := types.UTC.Local, types.UTC.Local
	if from == types.Timestamptz {
		local = zone.Local
	} else if to == types.Timestamptz {
		instant = zone.Instant
	}
	switch {
	case from == types.Time && to == types.Interval:
		return unary(func(clock int64) (packedSpan, error) { return types.Span{Micros: clock}.Pack() })
	case from == types.Interval && to == types.Time:
		return unary(func(s packedSpan) (int64, error) { return clockOf(s.Hi), nil })
	case from.IsInstant() && from != types.Date && to == types.Time:
		return unary(func(micros int64) (int64, error) { return clockOf(local(micros)), nil })
	case !from.IsInstant() || !to.IsInstant():
		return nil
	case from == types.Date:
		return unary(func(days int32) (int64, error) { return instant(int64(days) * types.MicrosPerDay), nil })
	case to == types.Date:
		return unary(func(micros int64) (int32, error) {
			return int32(types.FloorDiv(local(micros), types.MicrosPerDay)), nil
		})
	default:
		return unary(func(micros int64) (int64, error) { return instant(local(micros)), nil })
	}
}

func numberCast(from, to types.Type) binder {
	switch {
	case to.Kind.IsFloat():
		return bindToFloat
	case from.Kind.IsFloat() && to.Kind == types.Numeric:
		digits := map[types.Kind]int{types.Float4: 6, types.Float8: 15}[from.Kind]
		return numberwise(func(args vectors, i int) (number, error) {
			return numeric.FromFloat(vector.Values[float64](args[0])[i], digits), nil
		})
	case to.Kind == types.Numeric && (from.Free || to.Free):
		return bindToNumber
	case to.Kind == types.Numeric:
		return bindRescale
	case to.Kind == types.Int8:
		return toInteger[int64](to.Kind)
	default:
		return toInteger[int32](to.Kind)
	}
}

// bindToNumber converts to a Free numeric, or from one.
func bindToNumber(bound []Arg, result types.Type) Kernel {
	general := numberwise(func(args vectors, i int) (number, error) { return args[0].Number(i), nil })(bound, result)
	return func(out *vector.Vector, args vectors, n int) error {
		if args[0].Layout != types.I64 || slices.Contains(vector.Values[int64](args[0]), math.MinInt64) {
			return general(out, args, n)
		}
		out.Reset(result)
		out.Data, out.Offsets, out.Len = vector.Resize(out.Data, n*numeric.SmallSize), vector.Resize(out.Offsets, n+1),
			n
		for i, x := range vector.Values[int64](args[0]) {
			numeric.PutSmall(out.Data[i*numeric.SmallSize:], x, args[0].Type.Scale)
			out.Offsets[i+1] = int64((i + 1) * numeric.SmallSize)
		}
		return nil
	}
}

func bindToFloat(bound []Arg, result types.Type) Kernel {
	const exactWords, exactPowers = 1 << 53, 22 // within these both operands are exact, so the quotient rounds once
	general := rowwise(func(args []*vector.Vector, i int) (float64, error) {
		return toFloat(args[0], i, result.Kind)
	})(bound, result)
	scale := bound[0].Type.Scale
	if result.Kind == types.Float4 || bound[0].Type.Kind.IsFloat() || bound[0].Type.Free || scale > exactPowers {
		return general
	}
	var scratch []int64
	return func(out *vector.Vector, args vectors, n int) error {
		if args[0].Layout == types.I128 {
			return general(out, args, n)
		}
		dst, unit := vector.Make[float64](out, result, n), math.Pow10(int(scale))
		for i, x := range args[0].Int64s(&scratch) {
			dst[i] = float64(x)
			if scale == 0 {
				continue
			} else if uint64(x+exactWords) > 2*exactWords {
				return general(out, args, n)
			}
			dst[i] /= unit
		}
		return nil
	}
}

func toFloat(v *vector.Vector, i int, to types.Kind) (float64, error) {
	var f float64
	switch {
	case v.Layout == types.F64:
		f = vector.Values[float64](v)[i]
	case v.Type.Kind == types.Numeric:
		return numberToFloat(v.Number(i), to)
	default:
		f = float64(v.Rank(i))
	}
	if to == types.Float4 {
		return checkFloat(float64(float32(f)), f, f)
	}
	return f, nil
}

func numberToFloat(x number, to types.Kind) (float64, error) {
	f := x.Float(8 * int(to.WireSize()))
	if (math.IsInf(f, 0) && x.IsFinite()) || (f == 0 && !x.IsZero()) {
		return 0, sqlerr.New(sqlerr.NumericOutOfRange, `"%s" is out of range for type %s`, x, to)
	}
	return f, nil
}

func toInteger[T vector.Word](to types.Kind) binder {
	lo, hi := types.IntRange(to)
	rounding := rowwise(func(args []*vector.Vector, i int) (T, error) {
		n, ok := roundToInt64(args[0], i)
		if !ok && args[0].Type.Free && !args[0].Number(i).IsFinite() {
			return 0, sqlerr.New(sqlerr.FeatureNotSupported, "cannot convert %s to %s", args[0].Number(i), to)
		}
		if !ok || n < lo || n > hi {
			return 0, outOfRange(to)
		}
		return T(n), nil
	})
	return func(bound []Arg, result types.Type) Kernel {
		if !bound[0].Type.Kind.IsInteger() || !CastIsTotal(bound[0].Type, result) {
			return rounding(bound, result)
		}
		return func(out *vector.Vector, args []*vector.Vector, n int) error {
			dst := vector.Make[T](out, result, n)
			if args[0].Layout == types.I32 {
				widenAll(dst, vector.Values[int32](args[0]))
			} else {
				widenAll(dst, vector.Values[int64](args[0]))
			}
			return nil
		}
	}
}

func widenAll[T, U vector.Word](dst []T, src []U) {
	if wide, ok := any(dst).([]int64); ok {
		if narrow, ok := any(src).([]int32); ok {
			simd.Widen(wide, narrow[:len(dst)])
			return
		}
	}
	for i, x := range src[:len(dst)] {
		dst[i] = T(x)
	}
}

func roundToInt64(v *vector.Vector, i int) (int64, bool) {
	switch {
	case v.Layout == types.F64:
		f := math.RoundToEven(vector.Values[float64](v)[i])
		return int64(f), f >= math.MinInt64 && f < math.MaxInt64
	case v.Type.Kind == types.Numeric:
		return v.Number(i).Int64()
	default:
		return v.Rank(i), true
	}
}

// bindRescale converts an integer or a decimal to a decimal.
func bindRescale(bound []Arg, result types.Type) Kernel {
	shift := int(result.Scale) - int(bound[0].Type.Scale)
	exact := decimalwise(func(args []*vector.Vector, i int) (types.Int128, bool, error) {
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
