package window

import (
	"math"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// slide computes the commonest aggregates in one pass, or returns nil. It needs frames without holes.
func (f *framer) slide(call plan.AggCall, arg *vector.Vector) *vector.Vector {
	switch isSum := call.Func == function.Sum; {
	case f.WithoutPeers || f.WithoutRow:
		return nil
	case call.Func == function.Count:
		counts := counted(arg)
		return fill(f.Functions, plan.WindowCall{AggCall: call}, func(i int32, _ span) int64 {
			s := f.at(i)[0]
			return int64(counts[s.to] - counts[s.from])
		})
	case call.Func == "min" || call.Func == "max":
		return f.extremes(arg, vector.Direction(call.Func == "min"))
	case isSum && (arg.Layout == types.I32 || arg.Layout == types.I64):
		return f.exactSums(call.Type, arg)
	case isSum && arg.Type.Kind == types.Float8 && !f.Start.Bounded:
		return f.runningSums(arg)
	default:
		return nil
	}
}

// counted returns how many values that are not NULL come before each row, and before the end.
func counted(v *vector.Vector) []int32 {
	if v.Valid == nil {
		return vector.Identity(v.Len + 1)
	}
	counts := make([]int32, v.Len+1)
	for i := range v.Len {
		counts[i+1] = counts[i] + int32(vector.Bit(!v.IsNull(i)))
	}
	return counts
}

// exactSums takes differences of running totals, unless those leave 63 bits.
func (f *framer) exactSums(result types.Type, arg *vector.Vector) *vector.Vector {
	const limit = 1 << 62
	totals, counts := make([]int64, arg.Len+1), counted(arg)
	for i, x := range arg.Int64s(new([]int64)) {
		x *= int64(counts[i+1] - counts[i])
		totals[i+1] = totals[i] + x
		if max(x, totals[i+1]) >= limit || min(x, totals[i+1]) <= -limit {
			return nil
		}
	}
	sums, out := make([]int64, arg.Len), new(vector.Vector)
	out.Wrap(result, types.I64, vector.Raw(sums))
	for i := range sums {
		s := f.at(int32(i))[0]
		sums[i] = totals[s.to] - totals[s.from]
		if counts[s.to] == counts[s.from] {
			out.SetNull(i)
		}
	}
	return out
}

// runningSums is for frames that start with their partition, since differences of floats would lose digits. It leaves
// overflow to the general way.
func (f *framer) runningSums(arg *vector.Vector) *vector.Vector {
	values, counts, out := vector.Values[float64](arg), counted(arg), new(vector.Vector)
	sums := vector.Make[float64](out, arg.Type, arg.Len)
	added, sum := span{from: -1}, 0.0
	for i := range sums {
		s := f.at(int32(i))[0]
		if counts[s.to] == counts[s.from] {
			out.SetNull(i)
			continue
		} else if s.from != added.from || s.to < added.to {
			added, sum = span{s.from, s.from}, math.Copysign(0, -1)
		}
		for ; added.to < s.to; added.to++ {
			if !arg.IsNull(int(added.to)) {
				sum += values[added.to]
			}
		}
		sums[i] = sum
		if math.IsInf(sum, 0) {
			return nil
		}
	}
	return out
}

// extremes keeps a queue of the rows that no later one beats. sign is 1 for the greatest, and -1 for the least.
func (f *framer) extremes(arg *vector.Vector, sign int) *vector.Vector {
	best, queue := make([]int32, arg.Len), make([]int32, 0, arg.Len)
	var seen span
	for i := range best {
		best[i] = int32(arg.Len) // which is NULL
		s := f.at(int32(i))[0]
		if s.from == s.to {
			continue
		} else if s.from < seen.from || s.to < seen.to { // as an offset in months can, around a month's end
			return nil
		}
		for next := max(seen.to, s.from); next < s.to; next++ {
			if arg.IsNull(int(next)) {
				continue
			}
			for len(queue) > 0 && sign*vector.Compare(arg, int(next), arg, int(queue[len(queue)-1])) > 0 {
				queue = queue[:len(queue)-1]
			}
			queue = append(queue, next)
		}
		for len(queue) > 0 && queue[0] < s.from {
			queue = queue[1:]
		}
		seen = s
		if len(queue) > 0 {
			best[i] = queue[0]
		}
	}
	return picked(best, arg)
}
