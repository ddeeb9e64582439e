package scheduler

import (
	"slices"
	"time"
)

// An executor that fails strikesToExclude tasks, with less than exclusion between them, gets none for that long.
const (
	strikesToExclude = 2
	exclusion        = 30 * time.Second
)

// executor is the slots that the application has on one worker.
type executor struct {
	id ExecutorID
	// busy counts the attempts that hold slots, and express those that run beside them.
	slots, busy, express int
	// ahead counts the attempts that wait for their data, or for a core, beyond the slots.
	ahead int
	// isCoordinator marks the coordinator's own, which takes the coordinator-only queries and no others.
	isCoordinator, draining bool
	drainingSince           time.Duration
	isFree                  bool // whether it is in Scheduler.free
	strikes                 int
	lastStrike              time.Duration
}

// AddExecutor makes slots available.
func (s *Scheduler) AddExecutor(id ExecutorID, slots int, isCoordinator bool) {
	e := &executor{id: id, isCoordinator: isCoordinator}
	s.executors, s.byID[id] = append(s.executors, e), e
	s.Resize(id, slots)
}

// Resize changes an executor's grant. Running tasks finish.
func (s *Scheduler) Resize(id ExecutorID, slots int) {
	if e := s.byID[id]; e != nil {
		if !e.isCoordinator {
			s.slots += slots - e.slots
		}
		e.slots = slots
		s.offer(e)
	}
}

// Drain gives an executor no more tasks, and moves its outputs to others.
func (s *Scheduler) Drain(id ExecutorID) {
	if e := s.byID[id]; e != nil && !e.draining {
		e.draining, e.drainingSince = true, s.now
		s.draining = append(s.draining, e)
	}
}

// RemoveExecutor reports that an executor is gone, with its tasks and outputs. Later reports from it are ignored.
func (s *Scheduler) RemoveExecutor(id ExecutorID, cause error) {
	e := s.byID[id]
	if e == nil {
		return
	}
	s.remove(e)
	for _, q := range s.queries {
		s.loseAll(q, e, cause)
		for _, a := range q.running() {
			switch {
			case a.executor != e || a.abandoned:
			case a.cached != nil:
				s.cacheMissed(a)
			default:
				s.retry(a, cause)
			}
		}
		s.refresh(q)
	}
	for id, a := range s.attempts {
		if a.executor == e {
			delete(s.attempts, id)
		}
	}
}

func (s *Scheduler) remove(e *executor) {
	s.Resize(e.id, 0)
	delete(s.byID, e.id)
	s.executors = slices.DeleteFunc(s.executors, func(other *executor) bool { return other == e })
}

// Capacity returns how many workers and slots can take tasks.
func (s *Scheduler) Capacity() (workers, slots int) {
	for _, e := range s.executors {
		if e.serves(false) {
			workers, slots = workers+1, slots+e.slots
		}
	}
	return workers, slots
}

func (s *Scheduler) offer(e *executor) {
	if !e.isFree {
		e.isFree, s.free = true, append(s.free, e)
	}
}

func (e *executor) serves(isCoordinator bool) bool {
	return e.isCoordinator == isCoordinator && !e.draining && e.slots > 0
}

func (s *Scheduler) hasExecutorFor(q *query) bool {
	return slices.ContainsFunc(s.executors, func(e *executor) bool { return e.serves(q.plan.CoordinatorOnly) })
}

func (s *Scheduler) strike(e *executor) {
	if s.now-e.lastStrike >= exclusion {
		e.strikes = 0
	}
	e.strikes, e.lastStrike = e.strikes+1, s.now
}

func (s *Scheduler) isSuspect(e *executor) bool {
	return e.strikes >= strikesToExclude && s.now-e.lastStrike < exclusion
}

// hasBetter reports whether some executor besides e, and not suspect, could do its work. If none can, e is used
// whatever it has done.
func (s *Scheduler) hasBetter(e *executor) bool {
	return slices.ContainsFunc(s.executors, func(other *executor) bool {
		return other != e && other.serves(e.isCoordinator) && !s.isSuspect(other)
	})
}

func (s *Scheduler) isExcluded(e *executor) bool { return s.isSuspect(e) && s.hasBetter(e) }
