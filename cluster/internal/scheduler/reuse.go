package scheduler

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/plan"
)

// A worker puts the output of each task whose stage has a fingerprint in its stage cache, and tells every driver.
// A stage that finds its outputs there gets them, which gives them a name in its own query and keeps them from
// eviction. From then on they are like any other. Nobody is told of an eviction: getting the output fails, and the
// task is computed.

const (
	maxCachedStages = 10_000
	// patienceWithOthers is how long another application's stage is waited for after it last finished a task.
	patienceWithOthers = 2 * time.Second
)

// cacheIndex is what the stage caches are believed to hold.
type cacheIndex struct {
	// runs is keyed by fingerprint and then by run.
	runs map[string]map[uint64]*cachedRun
	// scans holds the outputs of tasks that scanned, by their stage's Base and with the oldest first.
	scans map[string][]*cachedOutput
	// stirred is set when something that a stage follows may have ended.
	stirred bool
}

// cachedRun is the outputs of one division of a stage into tasks.
type cachedRun struct {
	tasks   int32
	outputs map[int32]*cachedOutput
	// maker is the application that last added one, at the time grown.
	maker uint64
	grown time.Duration
}

type cachedOutput struct {
	label exchange.Label
	// holders has the shuffle store last, if it is there, since a worker's copy is quicker to read.
	holders []ExecutorID
}

// Cached reports outputs that an executor keeps. maker is the application that has just made them, or 0.
func (s *Scheduler) Cached(id ExecutorID, labels []exchange.Label, maker uint64) {
	for _, label := range labels {
		run := s.runOf(label)
		output := run.outputs[label.Task]
		if output == nil {
			output = &cachedOutput{label: label}
			run.outputs[label.Task] = output
		}
		if label.Base != "" && len(output.holders) == 0 {
			makeRoom(s.scans, label.Base)
			s.scans[label.Base] = append(s.scans[label.Base], output)
		}
		switch {
		case slices.Contains(output.holders, id):
		case id == StoreID:
			output.holders = append(output.holders, id)
		default:
			output.holders = slices.Insert(output.holders, 0, id)
		}
		run.maker, run.grown = maker, s.now
		s.stirred = s.stirred || len(run.outputs) == int(run.tasks)
	}
}

func (s *Scheduler) runOf(label exchange.Label) *cachedRun {
	makeRoom(s.runs, label.Fingerprint)
	if s.runs[label.Fingerprint] == nil {
		s.runs[label.Fingerprint] = map[uint64]*cachedRun{}
	}
	runs := s.runs[label.Fingerprint]
	if runs[label.Run] == nil {
		maps.DeleteFunc(runs, func(_ uint64, old *cachedRun) bool { return s.now-old.grown > time.Hour })
		runs[label.Run] = &cachedRun{tasks: label.Tasks, outputs: map[int32]*cachedOutput{}}
	}
	return runs[label.Run]
}

// makeRoom forgets a stage at random, if the index is full and does not have the key.
func makeRoom[T any](index map[string]T, key string) {
	_, isKnown := index[key]
	for other := range index {
		if isKnown || len(index) < maxCachedStages {
			return
		}
		delete(index, other)
	}
}

// isGone forgets the holders that can no longer give an output, and reports whether that leaves none.
func (s *Scheduler) isGone(output *cachedOutput) bool {
	output.holders = slices.DeleteFunc(output.holders, func(e ExecutorID) bool {
		return s.byID[e] == nil || s.byID[e].draining
	})
	return len(output.holders) == 0
}

// IsCached reports whether all the output of a stage is believed to be kept.
func (s *Scheduler) IsCached(fingerprint string) bool {
	for _, run := range s.runs[fingerprint] {
		if s.isWhole(run) {
			return true
		}
	}
	return false
}

// isWhole forgets the outputs that are gone, and reports whether a run still has all.
func (s *Scheduler) isWhole(run *cachedRun) bool {
	maps.DeleteFunc(run.outputs, func(_ int32, output *cachedOutput) bool { return s.isGone(output) })
	return len(run.outputs) == int(run.tasks)
}

// isDrawnAlike reports whether every query divides the stage into the same tasks.
func (st *stage) isDrawnAlike() bool {
	return st.origin != regrouped && !slices.ContainsFunc(st.plan.Inputs, func(in plan.Input) bool {
		return in.Access != plan.Everything && in.Access != plan.TheSample
	})
}

// isShareable leaves out a stage whose readers go by its tasks, unless those can be drawn again.
func (st *stage) isShareable() bool {
	isReadByTask := st.plan.Partitioning.Scheme == plan.Kept || st.plan.Partitioning.Scheme == plan.Sampled
	canBeRedrawn := st.isDrawnAlike() || (st.origin == regrouped && st.plan.Base != "")
	return st.plan.Fingerprint != "" && st.origin != empty && (canBeRedrawn || !isReadByTask)
}

// label is empty if the task's output is not to be cached.
func (st *stage) label(number int32) exchange.Label {
	if !st.isShareable() {
		return exchange.Label{}
	}
	label := exchange.Label{Fingerprint: st.plan.Fingerprint, Task: number, Tasks: int32(len(st.tasks))}
	if !st.isDrawnAlike() {
		label.Run = xxh3.HashString(fmt.Sprint(st.query.id, st.plan.ID, st.epoch)) | 1
	}
	if st.plan.Base != "" {
		label.Base, label.Splits = st.plan.Base, st.source(number).Digests
	}
	return label
}

// reuse takes what is cached of a stage that has no tasks yet, or has it follow a query that is computing it.
func (s *Scheduler) reuse(st *stage) {
	if !st.isShareable() || st.reuseFailed {
		return
	}
	runs := s.runs[st.plan.Fingerprint]
	isBeingMade := false
	for _, id := range slices.Sorted(maps.Keys(runs)) {
		run := runs[id]
		isWhole := s.isWhole(run)
		if id != 0 && st.plan.Base != "" { // Such outputs are found by their splits.
			continue
		}
		if isWhole {
			s.takeRun(st, id, run)
			return
		}
		isOfAnother := run.maker != 0 && run.maker != st.query.id.App
		isBeingMade = isBeingMade || (isOfAnother && len(run.outputs) > 0 && s.now-run.grown < patienceWithOthers)
	}
	switch {
	case isBeingMade || s.isUnderWay(st):
		st.state = following
	case s.reuseScans(st):
	case runs[0] != nil:
		s.takeRun(st, 0, runs[0])
	}
}

// isUnderWay looks only at earlier queries, so that no two wait for each other.
func (s *Scheduler) isUnderWay(st *stage) bool {
	return slices.ContainsFunc(s.queries[:slices.Index(s.queries, st.query)], func(q *query) bool {
		return slices.ContainsFunc(q.stages, func(other *stage) bool {
			isAtWork := other.state != unneeded && !other.isComplete() && other.origin != empty
			return other.plan.Fingerprint == st.plan.Fingerprint && isAtWork
		})
	})
}

func (s *Scheduler) takeRun(st *stage, id uint64, run *cachedRun) {
	st.setTasks(make([]task, run.tasks), nil)
	if id != 0 {
		st.origin = borrowed
	}
	for _, number := range slices.Sorted(maps.Keys(run.outputs)) {
		s.getCached(st, number, run.outputs[number])
	}
}

// getCached begins an attempt that only takes an output from its first holder.
func (s *Scheduler) getCached(st *stage, number int32, output *cachedOutput) {
	a, command := s.begin(st, number, s.byID[output.holders[0]])
	a.cached = output
	command.FromCache, command.Label = true, output.label
	s.emit(command)
}

// cacheMissed follows an attempt that did not find its output. Another holder is tried, or else the task is computed.
func (s *Scheduler) cacheMissed(a *attempt) {
	a.cached.holders = slices.DeleteFunc(a.cached.holders, func(e ExecutorID) bool { return e == a.executor.id })
	a.abandon()
	if !s.isGone(a.cached) {
		s.getCached(a.stage, a.id.Task, a.cached)
	}
	s.refresh(a.stage.query)
}

// reconsider looks again at the stages that follow others.
func (s *Scheduler) reconsider() {
	if !s.stirred {
		return
	}
	s.stirred = false
	for _, q := range s.queries {
		if q.isFollowing {
			s.refresh(q)
		}
	}
}
