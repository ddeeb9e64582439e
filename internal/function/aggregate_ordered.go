package function

import (
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
)

// DecidesPercentile takes a rank from 1, a count of values and the shares, and reports whether the percentiles need the
// value at that rank.
const DecidesPercentile = "decides a percentile"

func init() {
	orderedSet := func(name string, params []types.Kind, returns types.Kind, finish finisher) {
		defineRecipe(name, params, returns, Recipe{
			Pack: asArray.Pack, Inner: asArray.Inner, Finish: "finish " + name, WithinGroup: true,
			Faster: finishingWords(name, params, returns, finish),
		})
		last := len(params) - 1
		define("finish "+name, append(
			of(params[last].Array(), bigint), params[:last]...,
		), returns, SeesNulls, lenient(func(r *row) (types.Value, error) {
			if r.has(2) && r.values[2].Null {
				return types.Null, nil
			}
			return finish.orNull(r, rankedOf(r))
		}))
	}
	orderedSet("mode", of(Element), Element, mode)
	for _, k := range of(Element, f8, interval) {
		name, pick := "percentile_cont", interpolate
		if k == Element {
			name = "percentile_disc"
			//nolint:unparam // it stands in for one that can fail
			pick = func(_ types.Kind, sorted ranked, share float64) (types.Value, error) {
				return sorted.at(max(int(math.Ceil(share*float64(sorted.count)))-1, 0)), nil
			}
		}
		percentile := func(sorted ranked, share types.Value) (types.Value, error) {
			if err := checkShare(share.Float()); err != nil {
				return types.Null, err
			}
			return pick(k, sorted, share.Float())
		}
		orderedSet(name, of(f8, k), k, func(r *row, sorted ranked) (types.Value, error) {
			return percentile(sorted, r.values[2])
		})
		orderedSet(name, of(f8.Array(), k), k.Array(), func(r *row, sorted ranked) (types.Value, error) {
			return types.MapArray(types.Of(f8), r.result.Element(), r.values[2],
				func(share types.Value) (types.Value, error) {
					return percentile(sorted, share)
				})
		})
	}
	for _, shares := range of(f8, f8.Array()) {
		define(DecidesPercentile, of(bigint, bigint, shares), types.Bool, CannotFail, bindDeciding)
	}
	defineCollectingWords()
}

// finisher computes an ordered-set aggregate. Any shares are the row's argument 2.
type finisher func(r *row, sorted ranked) (types.Value, error)

func (finish finisher) orNull(r *row, sorted ranked) (types.Value, error) {
	if len(sorted.values) > 0 {
		return finish(r, sorted)
	}
	_, err := finish(r, ranked{values: []types.Value{{}}, count: 1}) // which checks the arguments
	return types.Null, err
}

// ranked is count values in order, none of them NULL. If places is set, it has only the values at those.
type ranked struct {
	values []types.Value
	count  int
	ranks  []int
}

// rankedOf takes an array, among how many values it is unless it has them all, and any shares.
func rankedOf(r *row) ranked {
	values := slices.DeleteFunc(r.elements(0), func(v types.Value) bool { return v.Null })
	if r.values[1].Null || !r.has(2) {
		return ranked{values: values, count: len(values)}
	}
	return ranked{values, int(r.int(1)), decidingRanks(r, r.int(1))}
}

func (s ranked) at(rank int) types.Value {
	if s.ranks != nil {
		rank, _ = slices.BinarySearch(s.ranks, rank)
	}
	return s.values[rank]
}

// decidingRanks lists the places on either side of each share. It reads the shares from argument 2.
func decidingRanks(r *row, count int64) []int {
	ranks := []int{0} // Without a value, a group with no shares would look like one with no rows.
	shares := r.values[2:]
	if r.typ(2).Kind.IsArray() {
		shares = r.elements(2)
	}
	for _, share := range shares {
		if !share.Null && checkShare(share.Float()) == nil {
			below := int(share.Float() * float64(count-1))
			ranks = append(ranks, below, below+1)
		}
	}
	slices.Sort(ranks)
	return slices.Compact(ranks)
}

// bindDeciding counts on the shares being constant.
func bindDeciding(bound []Arg, result types.Type) Kernel {
	count, ranks := int64(-1), []int(nil)
	return strict(func(r *row) (types.Value, error) {
		if r.int(1) != count {
			count, ranks = r.int(1), decidingRanks(r, r.int(1))
		}
		_, found := slices.BinarySearch(ranks, int(r.int(0))-1)
		return boolOf(found)
	})(bound, result)
}

func mode(r *row, all ranked) (types.Value, error) {
	isEqual := func(a, b types.Value) bool { return types.Compare(r.result, a, b) == 0 }
	return all.values[longestRun(all.values, isEqual)], nil
}

// longestRun returns where the first of the longest runs of equal values starts.
func longestRun[T any](sorted []T, isEqual func(a, b T) bool) (best int) {
	most := 0
	for start, end := 0, 0; start < len(sorted); start = end {
		for end < len(sorted) && isEqual(sorted[start], sorted[end]) {
			end++
		}
		if end-start > most {
			best, most = start, end-start
		}
	}
	return best
}

func interpolate(k types.Kind, sorted ranked, share float64) (types.Value, error) {
	rank, beyond := math.Modf(share * float64(sorted.count-1))
	low := sorted.at(int(rank))
	if beyond == 0 {
		return low, nil
	}
	high := sorted.at(int(rank) + 1)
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
