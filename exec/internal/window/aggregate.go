package window

import (
	"cmp"
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// aggregate computes each different frame once, where it cannot slide. If they overlap little it adds up their rows,
// and otherwise the few nodes of a segment tree that cover each.
func (f *framer) aggregate(call plan.AggCall, arg *vector.Vector) (*vector.Vector, error) {
	if !f.Start.Bounded && !f.End.Bounded && !f.WithoutPeers && !f.WithoutRow && arg.Layout != types.Bytes {
		return f.wholePartitions(call, arg)
	}
	if results := f.slide(call, arg); results != nil {
		return results, nil
	}
	var frames []frame
	frameOf, covered := make([]int32, arg.Len), 0
	for i := range frameOf {
		if next := f.at(int32(i)); i == 0 || next != frames[len(frames)-1] {
			frames, covered = append(frames, next), covered+next.size()
		}
		frameOf[i] = int32(len(frames) - 1)
	}
	nodes := vector.New(arg.Type)
	nodes.Append(arg)
	t := &tree{nodes: nodes, starts: []int32{0}, cancelled: f.cancelled, account: f.account}
	const littleOverlap = 12
	if covered > littleOverlap*arg.Len {
		var err error
		call, err = t.grow(call, slices.MaxFunc(frames, func(a, b frame) int { return a.size() - b.size() }).size())
		if err != nil {
			return nil, err
		}
	}
	results, err := t.combine(call, len(frames), func(rows []int32, i int) []int32 {
		for _, part := range frames[i] {
			rows = t.cover(rows, part, 0)
		}
		return rows
	})
	if err != nil {
		return nil, err
	}
	out := new(vector.Vector)
	out.Pick(results, frameOf)
	return out, nil
}

// wholePartitions is aggregate for the frame that has all of a partition's rows.
func (f *framer) wholePartitions(call plan.AggCall, arg *vector.Vector) (*vector.Vector, error) {
	results, out := new(vector.Vector), new(vector.Vector)
	accumulator := call.Aggregate().New(call.Type)
	groups := function.Groups{Of: f.partitionOf, Count: len(f.partitions) - 1}
	err := cmp.Or(accumulator.Add(arg, groups), accumulator.Result(results, groups.Count))
	if err == nil {
		out.Pick(results, f.partitionOf)
	}
	return out, err
}

// tree has levels of nodes, laid end to end from starts. Each node of a level sums up two of the level below.
type tree struct {
	nodes     *vector.Vector
	starts    []int32
	cancelled func() error
	account   *meter.Account
}

// grow turns the rows into partial results, and adds levels for frames of up to some size. It returns the call that
// merges nodes.
func (t *tree) grow(call plan.AggCall, largest int) (merge plan.AggCall, err error) {
	merge = call.Merged()
	t.nodes, err = t.combine(call, t.nodes.Len, func(rows []int32, i int) []int32 { return append(rows, int32(i)) })
	if err != nil {
		return merge, err
	}
	for width := t.nodes.Len / 2; largest > 1; width, largest = width/2, largest/2 {
		below := t.starts[len(t.starts)-1]
		level, err := t.combine(merge, width, func(rows []int32, i int) []int32 {
			return append(rows, below+int32(2*i), below+int32(2*i+1))
		})
		if err != nil {
			return merge, err
		}
		if err := t.account.Hold(3*t.nodes.Footprint() + level.Footprint()); err != nil {
			return merge, err
		}
		t.starts = append(t.starts, int32(t.nodes.Len))
		t.nodes.Append(level)
	}
	return merge, nil
}

// cover appends, in order, the fewest nodes that make up a span of a level.
func (t *tree) cover(rows []int32, s span, level int) []int32 {
	start := t.starts[level]
	if level == len(t.starts)-1 || s.to-s.from <= 2 {
		for i := s.from; i < s.to; i++ {
			rows = append(rows, start+i)
		}
		return rows
	}
	if s.from%2 == 1 {
		rows = append(rows, start+s.from)
	}
	rows = t.cover(rows, span{(s.from + 1) / 2, s.to / 2}, level+1)
	if s.to%2 == 1 {
		rows = append(rows, start+s.to-1)
	}
	return rows
}

// combine aggregates n groups of nodes, which members appends.
func (t *tree) combine(
	call plan.AggCall, n int, members func(rows []int32, group int) []int32,
) (*vector.Vector, error) {
	null := int32(t.nodes.Len) // which stands in an empty group
	t.nodes.AppendValue(types.Null)
	accumulator, results := call.Aggregate().New(call.Type), vector.New(call.Type)
	var rows, groups []int32
	var values, some vector.Vector
	for first, next := 0, 0; first < n; first = next {
		rows, groups = rows[:0], groups[:0]
		var bytes int64
		for ; next < n && len(rows) < 4*vector.BatchSize && bytes < vector.MaxBatchBytes; next++ {
			rows = members(rows, next)
			if len(rows) == len(groups) {
				rows = append(rows, null)
			}
			for len(groups) < len(rows) {
				if t.nodes.Layout == types.Bytes {
					bytes += int64(len(t.nodes.Bytes(int(rows[len(groups)]))))
				}
				groups = append(groups, int32(next-first))
			}
		}
		// The results are copied into twice their room as they grow, and an accumulator copies its rows twice.
		if err := t.account.Hold(t.nodes.Footprint() + 3*results.Size() + 4*bytes); err != nil {
			return nil, err
		}
		values.Pick(t.nodes, rows)
		if err := cmp.Or(
			t.cancelled(),
			accumulator.Add(&values, function.Groups{Of: groups, Count: next - first}),
			accumulator.Result(&some, next-first),
		); err != nil {
			return nil, err
		}
		results.Append(&some)
		if results.Size() > 1<<31 {
			return nil, sqlerr.New(sqlerr.ProgramLimitExceeded,
				"an aggregate's results exceed 2GB in one partition of a window")
		}
	}
	return results, nil
}
