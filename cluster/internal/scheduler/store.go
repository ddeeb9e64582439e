package scheduler

import (
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/exchange"
)

// This file has outputs copied to the shuffle store, and turns to those copies when workers are gone.

// StoreID names the shuffle store. It is an executor with no slots: it holds outputs, and gives out cached ones.
const StoreID ExecutorID = -1

// A query's outputs are saved once it is this old and its finished tasks have taken this long together.
const (
	ageWorthSaving  = time.Second
	workWorthSaving = 250 * time.Millisecond
	// After so many failures the query does without the store.
	maxSaveFailures = 8
)

// AddStore reports that there is a shuffle store.
func (s *Scheduler) AddStore() {
	s.store = &executor{id: StoreID}
	s.byID[StoreID] = s.store
}

func (s *Scheduler) canSave(q *query) bool { return s.store != nil && q.saveFailures < maxSaveFailures }

// saveCostly saves the outputs that unfinished stages will read, if the query has cost enough.
func (s *Scheduler) saveCostly(q *query) {
	if !s.canSave(q) || q.plan.CoordinatorOnly || s.now-q.submitted < ageWorthSaving || q.work < workWorthSaving {
		return
	}
	willRead := func(child *stage) bool { return child.state != unneeded && !child.isComplete() }
	for _, st := range q.stages {
		if !slices.ContainsFunc(st.children, willRead) {
			continue
		}
		for i := range st.tasks {
			s.save(st, int32(i))
		}
	}
}

// save does nothing unless a worker has the task's output and the store has not.
func (s *Scheduler) save(st *stage, number int32) {
	t := &st.tasks[number]
	if t.holder == nil || t.holder == s.store || t.stored != nil || t.isSaving {
		return
	}
	t.isSaving = true
	st.query.visit(s.store)
	s.emit(Save{Executor: t.holder.id, ID: t.output.ID, Label: st.label(number)})
}

// Saved reports the address at which the store has an output, or with none that saving it has failed.
// It returns whether the copy is of use.
func (s *Scheduler) Saved(id exchange.OutputID, address string) bool {
	q := s.query(id.QueryID)
	t := q.current(id)
	if t == nil || !t.isSaving {
		return false
	}
	t.isSaving = false
	if address == "" {
		q.saveFailures++
		return false
	}
	stored := *t.output
	stored.Address = address
	t.stored = &stored
	return true
}

// turnToStore puts a task's stored copy in the place of its output, and reports whether it has one.
// The copy has the same rows and the same id, so nothing that has read the original is affected.
func (s *Scheduler) turnToStore(st *stage, t *task) bool {
	if t.stored == nil {
		return false
	}
	s.killRunning(t) // Another worker may be copying it.
	st.setOutput(t, t.stored, s.store)
	return true
}
