package function

import (
	"cmp"
	"slices"

	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/numeric"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Series is the function that the planner shares among tasks where its arguments are constants.
const Series = "generate_series"

// ErrZeroStep refuses a series that would not end.
var ErrZeroStep = sqlerr.New(sqlerr.InvalidParameterValue, "step size cannot equal zero")

func init() {
	bind := map[types.Kind]binder{int4: integerSeries[int32], bigint: integerSeries[int64], num: strict(decimalSeries)}
	for _, k := range of(int4, bigint, num) {
		f := define(Series, of(k, k, k), k, Set|Aligned|ScaleOfFirst, bind[k])
		f.result = func(args []Arg) (types.Type, error) {
			t, _ := types.Common(args[0].Type, args[1].Type)
			return t, nil
		}
		f.optional(1)
	}
	for _, k := range of(types.Timestamptz, types.Timestamp) {
		define(Series, of(k, k, interval), k, Set, strict(func(r *row) (types.Value, error) {
			return r.series(cmp.Compare(r.values[2].Bits.Hi, 0), func(x types.Int128) (types.Int128, error) {
				next, err := addSpan(zoneOf(r.args[0]), int64(x.Lo), r.span(2))
				return types.Widen(next), err
			})
		}))
	}
}

// integerSeries puts the values in a child vector, from which they are picked as they are.
func integerSeries[T vector.Word](bound []Arg, _ types.Type) Kernel {
	const bytesEach = 8
	account, most := accountOf(bound), uint64(maxText()/4/bytesEach)
	return func(out *vector.Vector, args vectors, n int) error {
		out.Nest(args[0].Type.Array())
		values, starts, stops := out.Children.Vectors[0], vector.Values[T](args[0]), vector.Values[T](args[1])
		for i := range n {
			step := T(1)
			if len(args) > 2 {
				step = vector.Values[T](args[2])[i]
			}
			steps, isEmpty := CountSteps(int64(starts[i]), int64(stops[i]), int64(step))
			switch {
			case slices.ContainsFunc(args, func(v *vector.Vector) bool { return v.IsNull(i) }):
			case step == 0:
				return ErrZeroStep
			case isEmpty:
			case steps >= most:
				return errLongSeries()
			default:
				if bytes := bytesEach * (values.Len + int(steps)); bytes > smallText {
					if err := makeRoom(account, bytes, n); err != nil {
						return err
					}
				}
				series := vector.Extend[T](values, int(steps)+1)
				for at := range series {
					series[at] = starts[i] + T(at)*step
				}
			}
			out.EndNested()
		}
		return nil
	}
}

// CountSteps returns how many steps of a series fit from start to stop. Distances are unsigned, so that they cannot
// overflow.
func CountSteps(start, stop, step int64) (steps uint64, isEmpty bool) {
	switch {
	case step == 1:
		return uint64(stop - start), stop < start
	case step > 0:
		return uint64(stop-start) / uint64(step), stop < start
	case step < 0:
		return uint64(start-stop) / uint64(-step), start < stop
	default:
		return 0, true
	}
}

func decimalSeries(r *row) (types.Value, error) {
	if r.typ(0).Free {
		return r.numberSeries()
	}
	step := types.Pow10[r.typ(0).Scale]
	if r.has(2) {
		step = r.values[2].Bits
	}
	return r.series(step.Cmp(types.Int128{}), func(x types.Int128) (types.Int128, error) { return x.Add(step), nil })
}

func (r *row) series(direction int, next func(types.Int128) (types.Int128, error)) (_ types.Value, err error) {
	if direction == 0 {
		return types.Null, ErrZeroStep
	}
	var array []byte
	for x := r.values[0].Bits; err == nil && x.Cmp(r.values[1].Bits) != direction; x, err = next(x) {
		array = types.AppendElement(array, r.typ(0), types.Value{Bits: x})
		if len(array) > maxText()/4 {
			return types.Null, errLongSeries()
		}
	}
	return types.TextValue(vector.String(array)), err
}

func (r *row) numberSeries() (_ types.Value, err error) {
	start, stop, step := r.number(0), r.number(1), numeric.New(1, 0)
	if r.has(2) {
		step = r.number(2)
	}
	if !start.IsFinite() || !stop.IsFinite() || !step.IsFinite() {
		return invalid("the start, stop and step of a series must be finite")
	} else if step.IsZero() {
		return types.Null, ErrZeroStep
	}
	var array []byte
	for x := start; err == nil && x.Cmp(stop) != step.Sign(); x, err = x.Add(step) {
		array = types.AppendElement(array, r.typ(0), types.FreeValue(x))
		if len(array) > maxText()/4 {
			return types.Null, errLongSeries()
		}
	}
	return types.TextValue(vector.String(array)), err
}

func errLongSeries() error {
	const message = "generate_series of a row's values, or in steps of months or of another scale than its start's, " +
		"gives at most %s of values"
	return sqlerr.New(sqlerr.ProgramLimitExceeded, message, memory.Size(maxText()/4))
}
