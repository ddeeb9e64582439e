package scheduler

import (
	"cmp"
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/tabular"
)

// This file reuses the output of single map tasks, when files have been added to a table or removed from it.

// splitSet holds the splits of a stage that no task has yet, by their digests. A query may read one split twice.
type splitSet map[string][]placedSplit

type placedSplit struct {
	tabular.Split
	// index counts all of the stage's splits, in the planner's order.
	index int
}

// splitGroup is the splits of one task, and its output if that is cached.
type splitGroup struct {
	source plan.Source
	first  int
	cached *cachedOutput
}

func digestAt(digests string, i int) string { return digests[i*plan.DigestBytes:][:plan.DigestBytes] }

func newSplitSet(sources []plan.Source) splitSet {
	set, index := splitSet{}, 0
	for _, source := range sources {
		for i, split := range source.Splits {
			digest := digestAt(source.Digests, i)
			set[digest] = append(set[digest], placedSplit{split, index})
			index++
		}
	}
	return set
}

// has reports whether the set holds all of some splits.
func (set splitSet) has(digests string) bool {
	wanted := map[string]int{}
	for i := range len(digests) / plan.DigestBytes {
		digest := digestAt(digests, i)
		wanted[digest]++
		if wanted[digest] > len(set[digest]) {
			return false
		}
	}
	return digests != ""
}

// take removes those of some splits that the set holds.
func (set splitSet) take(digests string) (group splitGroup) {
	var taken []byte
	for i := range len(digests) / plan.DigestBytes {
		digest := digestAt(digests, i)
		if len(set[digest]) == 0 {
			continue
		}
		split := set[digest][0]
		set[digest] = set[digest][1:]
		if taken == nil {
			group.first = split.index
		}
		group.source.Splits = append(group.source.Splits, split.Split)
		taken = append(taken, digest...)
	}
	group.source.Digests = string(taken)
	return group
}

// reuseScans gives a stage one task for each cached output whose splits it reads, and reports whether there was any.
// Its other splits stay together as the planner grouped them.
func (s *Scheduler) reuseScans(st *stage) bool {
	known := slices.DeleteFunc(s.scans[st.plan.Base], s.isGone)
	if len(known) == 0 {
		delete(s.scans, st.plan.Base)
		return false
	}
	left := newSplitSet(st.plan.Sources)
	var groups []splitGroup
	var useless []*cachedOutput
	for _, output := range slices.Backward(known) {
		if !left.has(output.label.Splits) {
			useless = append(useless, output)
			continue
		}
		group := left.take(output.label.Splits)
		group.cached = output
		groups = append(groups, group)
	}
	s.scans[st.plan.Base] = forgetOldest(known, useless)
	if groups == nil {
		return false
	}
	for _, source := range st.plan.Sources {
		group := left.take(source.Digests)
		if group.source.Splits != nil {
			groups = append(groups, group)
		}
	}
	s.regroup(st, groups)
	return true
}

// forgetOldest bounds how many outputs are remembered that the latest query could not use. useless has the newest
// first.
func forgetOldest(known, useless []*cachedOutput) []*cachedOutput {
	const mostUseless = 1000
	for _, output := range useless[min(len(useless), mostUseless):] {
		output.holders = nil
	}
	return slices.DeleteFunc(known, func(output *cachedOutput) bool { return output.holders == nil })
}

func (s *Scheduler) regroup(st *stage, groups []splitGroup) {
	slices.SortFunc(groups, func(a, b splitGroup) int { return cmp.Compare(a.first, b.first) })
	st.origin = regrouped
	for _, group := range groups {
		st.sources = append(st.sources, group.source)
	}
	st.setTasks(make([]task, len(groups)), s.cacheHomes(st, st.sources))
	for i, group := range groups {
		if group.cached != nil {
			s.getCached(st, int32(i), group.cached)
		}
	}
}

// source returns the part of the stage's scan or series that a task takes.
func (st *stage) source(number int32) plan.Source {
	switch {
	case st.origin == regrouped:
		return st.sources[number]
	case st.origin == empty || len(st.plan.Sources) == 0:
		return plan.Source{}
	default:
		return st.plan.Sources[number]
	}
}
