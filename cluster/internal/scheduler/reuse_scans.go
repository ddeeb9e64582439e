package scheduler

import (
	"cmp"
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
)

// This file reuses the output of single map tasks, when files have been added to a table or removed from it.

// splitGroup is the splits of one task, and its output if that is cached.
type splitGroup struct {
	source plan.Source
	first  int
	cached *cachedOutput
}

// reuseScans gives a stage one task for each cached output whose splits it reads, and reports whether there was any.
// Its other splits stay together as the planner grouped them.
func (s *Scheduler) reuseScans(st *stage) bool {
	known := slices.DeleteFunc(s.scans[st.plan.Base], s.isGone)
	if len(known) == 0 {
		delete(s.scans, st.plan.Base)
		return false
	}
	left := plan.NewSplitSet(st.plan.Sources)
	var groups []splitGroup
	var useless []*cachedOutput
	for _, output := range slices.Backward(known) {
		if !left.Has(output.label.Splits) {
			useless = append(useless, output)
			continue
		}
		source, first := left.Take(output.label.Splits)
		groups = append(groups, splitGroup{source, first, output})
	}
	s.scans[st.plan.Base] = forgetOldest(known, useless)
	if groups == nil {
		return false
	}
	for _, source := range st.plan.Sources {
		if rest, first := left.Take(source.Digests); rest.Splits != nil {
			groups = append(groups, splitGroup{source: rest, first: first})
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
