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

// A worker shelves the output of each task whose stage has a fingerprint, and tells every driver. A stage that finds its
// outputs there claims them, which gives them a name in its own query and keeps them from eviction; from then on they are like any other.
// Nobody is told of an eviction: the claim fails, and the task is computed.

const (
	maxKeptStages = 10_000
	// patienceWithOthers is how long another application's stage is waited for after it last finished a task.
	patienceWithOthers = 2 * time.Second
)

// shelves is what the workers are believed to keep.
type shelves struct {
	kept map[string]map[uint64]*keptRun // by fingerprint and run
	// stirred is set when something that a stage follows may have ended.
	stirred bool
}

// keptRun is the outputs of one division of a stage into tasks.
type keptRun struct {
	tasks   int32
	holders map[int32]ExecutorID
	// maker is the application that last added one, at the time grown.
	maker uint64
	grown time.Duration
}

// Shelved reports outputs that an executor keeps. maker is the application that has just made them, or 0.
func (s *Scheduler) Shelved(id ExecutorID, labels []exchange.Label, maker uint64) {
	for _, label := range labels {
		if s.kept[label.Fingerprint] == nil {
			for other := range s.kept { // forgets at random
				if len(s.kept) < maxKeptStages {
					break
				}
				delete(s.kept, other)
			}
			s.kept[label.Fingerprint] = map[uint64]*keptRun{}
		}
		runs := s.kept[label.Fingerprint]
		if runs[label.Run] == nil {
			maps.DeleteFunc(runs, func(_ uint64, old *keptRun) bool { return s.now-old.grown > time.Hour })
			runs[label.Run] = &keptRun{tasks: label.Tasks, holders: map[int32]ExecutorID{}}
		}
		run := runs[label.Run]
		run.holders[label.Task], run.maker, run.grown = id, maker, s.now
		s.stirred = s.stirred || len(run.holders) == int(run.tasks)
	}
}

// isDrawnAlike reports whether every query divides the stage into the same tasks.
func (st *stage) isDrawnAlike() bool {
	return !slices.ContainsFunc(st.plan.Inputs, func(in plan.Input) bool { return in.Access != plan.Everything && in.Access != plan.TheSample })
}

// isShareable leaves out a stage whose readers go by its tasks, unless those can be drawn again.
func (st *stage) isShareable() bool {
	scheme := st.plan.Partitioning.Scheme
	return st.plan.Fingerprint != "" && !st.void && (st.isDrawnAlike() || (scheme != plan.Kept && scheme != plan.Sampled))
}

// label is empty if the task's output is not to be shelved.
func (st *stage) label(number int32) exchange.Label {
	if !st.isShareable() {
		return exchange.Label{}
	}
	label := exchange.Label{Fingerprint: st.plan.Fingerprint, Task: number, Tasks: int32(len(st.tasks))}
	if !st.isDrawnAlike() {
		label.Run = xxh3.HashString(fmt.Sprint(st.query.id, st.plan.ID, st.epoch)) | 1
	}
	return label
}

// reuse takes what is kept of a stage that has no tasks yet, or waits for a query that is computing it.
func (s *Scheduler) reuse(st *stage) {
	if !st.isShareable() || st.spurned {
		return
	}
	runs := s.kept[st.plan.Fingerprint]
	for _, id := range slices.Sorted(maps.Keys(runs)) {
		run := runs[id]
		maps.DeleteFunc(run.holders, func(_ int32, e ExecutorID) bool { return s.byID[e] == nil || s.byID[e].draining })
		if len(run.holders) == int(run.tasks) {
			s.claim(st, id, run)
			return
		}
		st.following = st.following || (run.maker != 0 && run.maker != st.query.id.App && len(run.holders) > 0 && s.now-run.grown < patienceWithOthers)
	}
	if st.following = st.following || s.isUnderWay(st); !st.following && runs[0] != nil {
		s.claim(st, 0, runs[0])
	}
}

// isUnderWay looks only at earlier queries, so that no two wait for each other.
func (s *Scheduler) isUnderWay(st *stage) bool {
	return slices.ContainsFunc(s.queries[:slices.Index(s.queries, st.query)], func(q *query) bool {
		return slices.ContainsFunc(q.stages, func(other *stage) bool {
			return other.plan.Fingerprint == st.plan.Fingerprint && other.needed && !other.isComplete() && !other.void
		})
	})
}

func (s *Scheduler) claim(st *stage, id uint64, run *keptRun) {
	st.following, st.borrowed = false, id != 0
	st.setTasks(make([]task, run.tasks), nil)
	for _, number := range slices.Sorted(maps.Keys(run.holders)) {
		a, command := s.begin(st, number, s.byID[run.holders[number]])
		a.claims, command.Claim, command.Label = true, true, exchange.Label{Fingerprint: st.plan.Fingerprint, Run: id, Task: number, Tasks: run.tasks}
		s.emit(command)
	}
}

// disclaim follows a claim that has failed. Most likely the stage's other outputs have been evicted too.
func (s *Scheduler) disclaim(a *attempt) {
	delete(s.kept, a.stage.plan.Fingerprint)
	a.abandon()
	s.refresh(a.stage.query)
}

// reconsider looks again at the stages that follow others.
func (s *Scheduler) reconsider() {
	if !s.stirred {
		return
	}
	s.stirred = false
	for _, q := range s.queries {
		if slices.ContainsFunc(q.stages, func(st *stage) bool { return st.following }) {
			s.refresh(q)
		}
	}
}
