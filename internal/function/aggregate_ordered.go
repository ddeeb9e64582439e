package function

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func init() {
	orderedSet := func(name string, params []types.Kind, returns types.Kind, finish func(r *row, sorted []types.Value) (types.Value, error)) {
		defineRecipe(name, params, returns, Recipe{Inner: Collect, Finish: "finish " + name, WithinGroup: true})
		last := len(params) - 1
		define("finish "+name, append(of(params[last].Array()), params[:last]...), returns, SeesNulls, lenient(func(r *row) (types.Value, error) {
			sorted := slices.DeleteFunc(r.elements(0), func(v types.Value) bool { return v.Null })
			if r.has(1) && r.values[1].Null {
				return types.Null, nil
			} else if len(sorted) > 0 {
				return finish(r, sorted)
			}
			_, err := finish(r, []types.Value{{}}) // which checks the arguments
			return types.Null, err
		}))
	}
	orderedSet("mode", of(Element), Element, mode)
	for _, k := range of(Element, f8, interval) {
		name, pick := "percentile_cont", interpolate
		if k == Element {
			name, pick = "percentile_disc", func(_ types.Kind, sorted []types.Value, share float64) (types.Value, error) { //nolint:unparam // it stands in for one that can fail
				return sorted[max(int(math.Ceil(share*float64(len(sorted))))-1, 0)], nil
			}
		}
		percentile := func(sorted []types.Value, share types.Value) (types.Value, error) {
			if err := checkShare(share.Float()); err != nil {
				return types.Null, err
			}
			return pick(k, sorted, share.Float())
		}
		orderedSet(name, of(f8, k), k, func(r *row, sorted []types.Value) (types.Value, error) { return percentile(sorted, r.values[1]) })
		orderedSet(name, of(f8.Array(), k), k.Array(), func(r *row, sorted []types.Value) (types.Value, error) {
			return types.MapArray(types.Of(f8), r.result.Element(), r.values[1], func(share types.Value) (types.Value, error) { return percentile(sorted, share) })
		})
	}
	definePercentileOfFloats()
}

func mode(r *row, sorted []types.Value) (types.Value, error) {
	best, most := sorted[0], 0
	for start, end := 0, 0; start < len(sorted); start = end {
		for end < len(sorted) && types.Compare(r.result, sorted[start], sorted[end]) == 0 {
			end++
		}
		if end-start > most {
			best, most = sorted[start], end-start
		}
	}
	return best, nil
}

func interpolate(k types.Kind, sorted []types.Value, share float64) (types.Value, error) {
	place, beyond := math.Modf(share * float64(len(sorted)-1))
	low := sorted[int(place)]
	if beyond == 0 {
		return low, nil
	}
	high := sorted[int(place)+1]
	if k == f8 {
		return floatOf(low.Float() + beyond*(high.Float()-low.Float()))
	}
	step, err := types.UnpackSpan(high.Bits).Plus(types.UnpackSpan(low.Bits).Neg()).Times(beyond)
	if err != nil {
		return types.Null, err
	}
	return spanOf(types.UnpackSpan(low.Bits).Plus(step))
}

func checkShare(share float64) error {
	if !(0 <= share && share <= 1) {
		return sqlerr.New(sqlerr.NumericOutOfRange, "percentile value %g is not between 0 and 1", share)
	}
	return nil
}

// definePercentileOfFloats spares the commonest case its sort, and all but eight bytes for a value.
func definePercentileOfFloats() {
	const collect, finish = "collect floats", "percentile of floats"
	defineStates(collect, f8, func(state []byte, arg *vector.Vector, i int) []byte {
		return littleEndian.AppendUint64(state, vector.Values[uint64](arg)[i])
	}, func(state, other []byte) []byte { return append(state, other...) })
	define(finish, of(bytea, f8), f8, SeesNulls, lenient(func(r *row) (types.Value, error) {
		if err := checkShare(r.float(1)); err != nil || r.values[0].Null || r.values[1].Null {
			return types.Null, err
		}
		values := make([]float64, len(r.str(0))/8)
		copy(vector.Raw(values), r.str(0))
		place, beyond := math.Modf(r.float(1) * float64(len(values)-1))
		low := selectNth(values, int(place))
		if beyond == 0 {
			return floatOf(low)
		}
		return floatOf(low + beyond*(selectNth(values[int(place)+1:], 0)-low))
	}))
	FindAggregate("percentile_cont", []Arg{{Type: types.Of(f8)}, {Type: types.Of(f8)}}).Recipe.Faster = &Recipe{Inner: collect, Finish: finish}
}

// selectNth returns the value that sorting would put at n, and leaves none greater before it and none less after.
func selectNth(values []float64, n int) float64 {
	for {
		pivot := types.FloatRank(values[rand.IntN(len(values))])
		if less := moveUpTo(values, pivot-1); n < less {
			values = values[:less]
		} else if through := less + moveUpTo(values[less:], pivot); n >= through {
			values, n = values[through:], n-through
		} else {
			return values[n]
		}
	}
}

// moveUpTo puts first the values up to a rank, without a branch, and returns how many they are.
func moveUpTo(values []float64, rank int64) (n int) {
	for i, x := range values {
		values[i], values[n] = values[n], x
		n += vector.Bit(types.FloatRank(x) <= rank)
	}
	return n
}
