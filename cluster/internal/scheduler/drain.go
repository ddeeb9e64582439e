package scheduler

import (
	"slices"
	"time"
)

// handOver moves what draining executors have elsewhere, and dismisses those that are left with nothing.
func (s *Scheduler) handOver() {
	s.draining = slices.DeleteFunc(s.draining, func(e *executor) bool {
		if s.byID[e.id] == nil {
			return true
		}
		s.moveTasks(e)
		if s.moveOutputs(e) || e.busy+e.express+e.ahead > 0 {
			return false
		}
		s.remove(e)
		s.emit(Dismiss{e.id})
		return true
	})
}

// moveTasks gives up the tasks that keep a draining executor from leaving. Without a store they may finish, since
// the executor must stay for its outputs to be copied anyway.
func (s *Scheduler) moveTasks(e *executor) {
	const grace = time.Second
	if s.store == nil || s.now-e.drainingSince < grace {
		return
	}
	for _, q := range s.queries {
		for _, a := range q.running() {
			if a.executor == e && !a.abandoned {
				a.abandon()
				s.kill(a)
				s.refresh(q)
			}
		}
	}
}

// moveOutputs reports whether e holds any. It prefers the store's copy, and then another worker.
func (s *Scheduler) moveOutputs(e *executor) (holds bool) {
	for _, q := range s.queries {
		for _, st := range q.stages {
			for i := 0; q.hasVisited[e] && i < len(st.tasks); i++ {
				t := &st.tasks[i]
				if t.holder != e || s.turnToStore(st, t) {
					continue
				}
				holds = true
				heir := s.leastBusy()
				if heir == nil && s.canSave(q) {
					s.save(st, int32(i))
				}
				if heir != nil && len(t.running) == 0 {
					a, command := s.begin(st, int32(i), heir)
					a.adopts, command.Adopt = true, t.output
					s.emit(command)
				}
			}
		}
	}
	return holds
}

func (s *Scheduler) leastBusy() (best *executor) {
	for _, e := range s.executors {
		if e.serves(false) && !s.isExcluded(e) && (best == nil || e.busy < best.busy) {
			best = e
		}
	}
	return best
}
