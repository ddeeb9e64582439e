package scheduler

import (
	"iter"
	"slices"

	"github.com/zarrowdb/zarrow/exchange"
)

// fillSlots offers idle slots one to each executor in turn, first only to tasks whose input is there, and then to any.
func (s *Scheduler) fillSlots() {
	for _, onlyLocal := range []bool{true, false} {
		for launched := true; launched && slices.ContainsFunc(s.queries, (*query).hasWaiting); {
			launched = false
			s.free = slices.DeleteFunc(s.free, func(e *executor) bool {
				e.isFree = e.busy < e.slots && !e.draining
				return !e.isFree
			})
			for _, e := range s.free {
				launched = (!s.isExcluded(e) && s.fillSlot(e, onlyLocal)) || launched
			}
		}
	}
}

// withWork yields the first few of a query's stages that have tasks to start. The others have their turn as those run
// out, so that filling a slot takes no longer in a query of a thousand stages.
func (q *query) withWork() iter.Seq[*stage] {
	const most = 32
	return func(yield func(*stage) bool) {
		count := 0
		for _, st := range q.active {
			if !st.hasWork() {
				continue
			}
			count++
			if !yield(st) || count == most {
				return
			}
		}
	}
}

// fillSlot serves the query that has the fewest tasks running, and within it the stage that has.
func (s *Scheduler) fillSlot(e *executor, onlyLocal bool) bool {
	var best *stage
	var number int32
	for _, q := range s.queries {
		for st := range q.withWork() {
			fairer := best == nil || q.busy < best.query.busy || (q == best.query && st.busy < best.busy)
			if !fairer || q.plan.CoordinatorOnly != e.isCoordinator || !q.admitted {
				continue
			}
			if i, ok := s.choose(st, e, onlyLocal); ok {
				best, number = st, i
			}
			if best == st && st.busy == 0 { // No later stage of this query can be fairer.
				break
			}
		}
	}
	if best != nil {
		_, command := s.compute(best, number, e)
		s.emit(command)
	}
	return best != nil
}

// choose returns the task that e should run of a stage.
func (s *Scheduler) choose(st *stage, e *executor, onlyLocal bool) (int32, bool) {
	if len(st.preferred[e]) > 0 {
		st.preferred[e] = st.trim(st.preferred[e])
		if len(st.preferred[e]) > 0 && s.isWanted(st, st.preferred[e][0]) {
			return st.preferred[e][0], true
		}
	}
	if onlyLocal {
		return 0, false
	}
	st.again = slices.DeleteFunc(st.again, func(i int32) bool { return !st.tasks[i].isWaiting() })
	for _, i := range st.again {
		if st.tasks[i].failedOn != e || !s.hasBetter(e) {
			return i, true
		}
	}
	st.queue = st.trim(st.queue)
	if len(st.queue) > 0 {
		return st.queue[0], s.isWanted(st, st.queue[0])
	}
	st.stragglers = slices.DeleteFunc(st.stragglers, func(i int32) bool {
		return st.tasks[i].output != nil || len(st.tasks[i].running) != 1
	})
	for _, i := range st.stragglers {
		if st.tasks[i].running[0].executor != e && st.tasks[i].failedOn != e {
			return i, true
		}
	}
	return 0, false
}

// trim drops the tasks at the front of a queue that have had their first attempt.
func (st *stage) trim(queue []int32) []int32 {
	for len(queue) > 0 && st.tasks[queue[0]].launched {
		queue = queue[1:]
	}
	return queue
}

// isWanted keeps the result from running far ahead of a slow client.
func (s *Scheduler) isWanted(st *stage, i int32) bool {
	return st != st.query.result() || int(i) < st.query.accepted+2*max(s.slots, 1)
}

// compute begins an attempt that runs the task.
func (s *Scheduler) compute(st *stage, number int32, e *executor) (*attempt, Launch) {
	retry := st.tasks[number].computed || (st.epoch > 0 && !st.reuseFailed)
	a, command := s.begin(st, number, e)
	command.Inputs, command.Source = st.inputs(number), st.source(number)
	command.Retry, command.Label = retry, st.label(number)
	st.tasks[number].computed = true
	return a, command
}

// begin records an attempt, and returns the command for the caller to finish and emit.
func (s *Scheduler) begin(st *stage, number int32, e *executor) (*attempt, Launch) {
	q, t := st.query, &st.tasks[number]
	q.attempts, q.lastServed = q.attempts+1, s.now
	id := exchange.OutputID{QueryID: q.id, Stage: int32(st.plan.ID), Task: number, Attempt: q.attempts}
	a := &attempt{id: id, stage: st, executor: e, started: s.now}
	if t.isWaiting() {
		st.waiting--
	}
	t.running, t.launched, s.attempts[id] = append(t.running, a), true, a
	e.busy, st.busy, q.busy = e.busy+1, st.busy+1, q.busy+1
	q.visit(e)
	return a, Launch{Executor: e.id, ID: id, Stage: st.plan, Epoch: st.epoch, Tasks: len(st.tasks), Changes: st.changes}
}
