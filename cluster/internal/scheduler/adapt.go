package scheduler

import (
	"fmt"
	"slices"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file changes a stage to suit the exact sizes of its inputs.

func (st *stage) note(format string, args ...any) {
	if change := fmt.Sprintf(format, args...); !slices.Contains(st.changes, change) {
		st.changes = append(slices.Clip(st.changes), change)
	}
}

func (st *stage) isEmpty() bool {
	return st.isComplete() &&
		!slices.ContainsFunc(st.snapshot(), func(output *exchange.Status) bool { return len(output.Sizes) > 0 })
}

// dropIfEmpty gives a stage that can write nothing one task, which reads nothing. Its other parents are then not
// needed.
func (s *Scheduler) dropIfEmpty(st *stage) bool {
	i := slices.IndexFunc(st.vital, (*stage).isEmpty)
	if i < 0 {
		return false
	}
	st.origin = empty
	st.setTasks(make([]task, 1), nil)
	st.note("dropped its inputs, since stage %d has no rows", st.vital[i].plan.ID)
	return true
}

// adaptJoin builds a shuffled join's table on the smaller side, and broadcasts that if it then moves fewer bytes.
// It decides once, since workers keep the plan that they were sent.
func (s *Scheduler) adaptJoin(st *stage) {
	const worthwhile = 256 << 10
	if st.isPlanFinal {
		return
	}
	st.isPlanFinal = true
	join, l, r := st.plan.ShuffledJoin()
	if join == nil {
		return
	}
	_, left := sizes(st.parents[l])
	_, right := sizes(st.parents[r])
	if join.MaySwap() && right > max(2*left, worthwhile) {
		st.note("swapped the join's sides, to build on %s and not %s", memory.Size(left), memory.Size(right))
		st.plan = st.plan.Replacing(join, join.Swap())
		join, l, _ = st.plan.ShuffledJoin()
		left, right = right, left
	}
	workers, slots := s.Capacity()
	probe := st.parents[l]
	others := slices.DeleteFunc(slices.Clone(st.plan.Inputs), func(in plan.Input) bool {
		return in.Access != plan.OwnPartitions
	})
	possible := st.plan.Divisible() == l && len(others) == 2 && probe.origin != borrowed &&
		!probe.plan.Partitioning.Fixed && len(probe.tasks) >= slots
	threshold := st.query.plan.BroadcastThreshold
	if possible && threshold > 0 && right <= threshold && left > max(4*right*int64(workers), worthwhile) {
		st.note(
			"broadcast the join's build side, since it is only %s, and left the other %s where it lies",
			memory.Size(right),
			memory.Size(left),
		)
		st.plan = st.plan.Broadcasting(join)
	}
}

// hasLargeBroadcast reports whether a join's broadcast side may well outgrow a worker's memory. Tasks then cannot share
// it, and each sorts it anew. So there must be no more of them than run at once, or the work would grow with the
// product of the sides' sizes.
func (st *stage) hasLargeBroadcast() bool {
	const indexBytesPerRow = 256
	if st.query.Memory == 0 {
		return false
	}
	for _, inputs := range st.plan.KeylessBuilds() {
		var bytes, rows int64
		for _, i := range inputs {
			_, size := sizes(st.parents[i])
			bytes += size
			for _, output := range st.parents[i].snapshot() {
				rows += output.Rows
			}
		}
		if rows > vector.BatchSize && bytes+indexBytesPerRow*rows > st.query.Memory/2 {
			st.note("made its tasks few, since a join's broadcast side of %s may not fit in memory", memory.Size(bytes))
			return true
		}
	}
	return false
}

// splitSkewed shares each partition that is far larger than the usual among several tasks, each of which takes it from
// some of the maps.
func (st *stage) splitSkewed(tasks []task, slots int) (split []task) {
	index := st.plan.Divisible()
	if index < 0 {
		return tasks
	}
	parent := st.parents[index]
	if how := parent.plan.Partitioning; how.Scheme != plan.Hash || how.Fixed || parent.origin == borrowed {
		return tasks
	}
	each, total := sizes(parent)
	usual := max(slices.Sorted(slices.Values(each))[(len(each)-1)/2], total/int64(8*slots), maxTaskBytes)
	beside := st.sizesBeside(index)
	for _, t := range tasks {
		size := slices.Max(each[t.from:t.to])
		// Each share reads the other inputs' partitions again. If those are large, it only pays to fill the slots.
		target := max(usual, min(slices.Max(beside[t.from:t.to]), total/int64(2*slots)))
		if size < 2*target {
			split = append(split, t)
			continue
		}
		before := len(split)
		var bytes int64
		for i, output := range parent.snapshot() {
			for _, b := range output.AppendBlocks(nil, t.from, t.to) {
				bytes += b.Bytes()
			}
			t.maps[1] = i + 1
			if bytes >= target || i == len(parent.tasks)-1 {
				split, t.maps[0], bytes = append(split, t), i+1, 0
			}
		}
		if len(split) > before+1 {
			st.note(
				"split a partition of %s among %d tasks, since all %d hold %s",
				memory.Size(size),
				len(split)-before,
				len(each),
				memory.Size(total),
			)
		}
	}
	return split
}

// sizesBeside returns the bytes of each partition in all the partitioned inputs but one.
func (st *stage) sizesBeside(index int) []int64 {
	var others []*stage
	for i, input := range st.plan.Inputs {
		if i != index && input.Access == plan.OwnPartitions {
			others = append(others, st.parents[i])
		}
	}
	if others == nil {
		return make([]int64, st.parents[index].plan.Partitioning.Count)
	}
	each, _ := sizes(others...)
	return each
}

// stopAtLimit counts a stage's remaining tasks as done, and empty, once its leading ones have all the rows that its
// reader needs.
func (s *Scheduler) stopAtLimit(st *stage, like *exchange.Status) {
	var rows int64
	for i := 0; i < len(st.tasks) && st.tasks[i].output != nil; i++ {
		rows += st.tasks[i].output.Rows
	}
	if rows < st.plan.PushedLimit {
		return
	}
	for i := range st.tasks {
		if t := &st.tasks[i]; t.output == nil {
			st.waiting, st.missing = st.waiting-vector.Bit(t.isWaiting()), st.missing-1
			t.output = &exchange.Status{
				ID:      exchange.OutputID{QueryID: like.ID.QueryID, Stage: like.ID.Stage, Task: int32(i)},
				Address: like.Address,
			}
			t.launched = true
			s.killRunning(t)
		}
	}
}
