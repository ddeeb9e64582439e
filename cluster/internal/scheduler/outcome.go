package scheduler

import (
	"errors"
	"slices"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// A task fails its query when this many of its attempts have failed, or this many of its outputs have been lost.
const (
	maxFailures = 4
	maxLosses   = 8
)

// end frees an attempt's slot, and returns it if its outcome still matters.
func (s *Scheduler) end(id exchange.OutputID) *attempt {
	a := s.attempts[id]
	if a == nil {
		return nil
	}
	delete(s.attempts, id)
	switch {
	case a.express:
		a.executor.express--
	case a.ahead:
		a.executor.ahead--
	default:
		a.executor.busy--
	}
	s.offer(a.executor)
	if a.abandoned {
		return nil
	}
	return a
}

// Succeeded reports a committed output. The first attempt to commit wins, and this reports whether it did.
func (s *Scheduler) Succeeded(output *exchange.Status) bool {
	a := s.end(output.ID)
	if a == nil {
		return false
	}
	st, t := a.stage, a.task()
	st.missing -= vector.Bit(!a.adopts)
	if !a.adopts && a.cached == nil {
		st.durations = append(st.durations, s.now-a.started)
		st.query.work += s.now - a.started
	}
	if !a.adopts || t.holder != nil {
		st.setOutput(t, output, a.executor)
	}
	a.abandon()
	s.killRunning(t)
	if st.plan.PushedLimit > 0 && st.missing > 0 {
		s.stopAtLimit(st, output)
	}
	if st == st.query.result() {
		s.emit(Wake{st.query.id})
	} else if st.missing == 0 {
		s.stirred = true
		s.advance(st)
	}
	return !a.adopts
}

func (s *Scheduler) kill(a *attempt) {
	if s.byID[a.executor.id] != nil {
		s.emit(Kill{a.executor.id, a.id})
	}
}

func (s *Scheduler) killRunning(t *task) {
	for _, a := range slices.Clone(t.running) {
		a.abandon()
		s.kill(a)
	}
}

// Failed reports an attempt's error. Lost input is computed again, and a fault of the worker is retried on another.
// Anything else would only happen again, and fails the query.
func (s *Scheduler) Failed(id exchange.OutputID, err error) {
	a := s.end(id)
	if a == nil {
		return
	}
	q := a.stage.query
	if a.cached != nil {
		s.cacheMissed(a)
		return
	}
	if lost, ok := errors.AsType[*exchange.FetchError](err); ok {
		a.abandon()
		// The holder is blamed first. If the output is out of reach again once recomputed, the fault may be at this
		// end.
		if t := q.current(lost.Output); lost.Unreachable && t != nil && t.losses > 0 {
			s.strike(a.executor)
		}
		s.FetchFailed(lost)
		return
	}
	if !errors.As(err, new(exchange.DiskError)) {
		s.fail(q, err)
		return
	}
	s.strike(a.executor)
	s.retry(a, err)
	s.refresh(q)
}

func (s *Scheduler) retry(a *attempt, cause error) {
	t := a.task()
	a.abandon()
	t.failedOn, t.failures = a.executor, t.failures+1
	if t.failures >= maxFailures {
		s.giveUp(a.stage.query, a.id, "has failed", t.failures, cause)
	}
}

func (s *Scheduler) giveUp(q *query, id exchange.OutputID, what string, times int, cause error) {
	code := sqlerr.SystemError
	if known, ok := errors.AsType[*sqlerr.Error](cause); ok {
		code = known.Code
	}
	s.fail(q, sqlerr.New(code, "%s %s %d times, last because: %v", id, what, times, cause))
}

// FetchFailed reports that a task or the driver could not read an output.
func (s *Scheduler) FetchFailed(err *exchange.FetchError) {
	q := s.query(err.Output.QueryID)
	t := q.current(err.Output)
	// A reader may have tried the worker after the output was moved to the store.
	if t != nil && t.holder != nil && t.output.Address == err.Address {
		holder := t.holder
		s.strike(holder)
		s.lose(q.stages[err.Output.Stage], err.Output.Task, err)
		if err.Unreachable {
			s.loseAll(q, holder, err)
		}
	}
	s.refresh(q)
}

func (s *Scheduler) loseAll(q *query, e *executor, cause error) {
	for _, st := range q.stages {
		for i := 0; i < len(st.tasks); i++ { // giving up empties st.tasks
			if st.tasks[i].holder == e {
				s.lose(st, int32(i), cause)
			}
		}
	}
}

// lose forgets an output, unless the store has it. It is computed again only if refresh finds that something still
// needs it.
func (s *Scheduler) lose(st *stage, number int32, cause error) {
	t := &st.tasks[number]
	if s.turnToStore(st, t) {
		return
	}
	id := t.output.ID
	s.killRunning(t) // Another worker may be copying it.
	t.failedOn = t.holder
	t.losses++
	st.setOutput(t, nil, nil)
	st.missing++
	st.requeue(number)
	seen := slices.ContainsFunc(st.children, func(child *stage) bool { return child.tasks != nil })
	st.isIndeterminate = st.isIndeterminate || (seen && !st.plan.Repeatable)
	if t.losses >= maxLosses {
		s.giveUp(st.query, id, "has lost its output", t.losses, cause)
	}
}

// rollBack starts a stage afresh, with everything downstream, since its old and new output cannot be mixed.
func (s *Scheduler) rollBack(from *stage) {
	q := from.query
	switch {
	case q.accepted > 0:
		s.fail(q,
			sqlerr.New(sqlerr.SerializationFailure, "output of stage %d was lost and may not come out the same again, "+
				"and rows that depend on it have already been sent", from.plan.ID).WithHint("Run the query again."))
		return
	case from.epoch >= maxLosses:
		s.fail(q, sqlerr.New(sqlerr.SystemError, "stage %d has been rolled back %d times", from.plan.ID, from.epoch))
		return
	}
	affected := []*stage{from}
	for _, st := range q.stages[from.plan.ID:] {
		if st == from ||
			slices.ContainsFunc(st.parents, func(parent *stage) bool { return slices.Contains(affected, parent) }) {
			affected = append(affected, st)
			if st.tasks != nil {
				st.reset(s.kill)
			}
		}
	}
}
