package function

import (
	"cmp"

	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Series is the function that the planner shares among tasks where its arguments are constants.
const Series = "generate_series"

// ErrZeroStep refuses a series that would not end.
var ErrZeroStep = sqlerr.New(sqlerr.InvalidParameterValue, "step size cannot equal zero")

func init() {
	for _, k := range of(int4, bigint, num) {
		f := define(Series, of(k, k, k), k, Set|Aligned, strict(func(r *row) (types.Value, error) {
			step := types.Pow10[r.typ(0).Scale]
			if r.has(2) {
				step = r.values[2].Bits
			}
			return r.series(step.Cmp(types.Int128{}), func(x types.Int128) (types.Int128, error) { return x.Add(step), nil })
		}))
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

func (r *row) series(direction int, next func(types.Int128) (types.Int128, error)) (_ types.Value, err error) {
	if direction == 0 {
		return types.Null, ErrZeroStep
	}
	var array []byte
	for x := r.values[0].Bits; err == nil && x.Cmp(r.values[1].Bits) != direction; x, err = next(x) {
		if array = types.AppendElement(array, r.typ(0), types.Value{Bits: x}); len(array) > maxText()/4 {
			return failure(sqlerr.ProgramLimitExceeded, "generate_series of a row's values, or in steps of months, gives at most %s of values", memory.Size(maxText()/4))
		}
	}
	return types.TextValue(vector.String(array)), err
}
