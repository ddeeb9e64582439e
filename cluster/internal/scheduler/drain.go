package scheduler

import "slices"

// handOver has other executors copy the outputs of draining ones, and dismisses those that are left with nothing.
func (s *Scheduler) handOver() {
	s.draining = slices.DeleteFunc(s.draining, func(e *executor) bool {
		if s.byID[e.id] == nil {
			return true
		}
		if s.moveOutputs(e) || e.busy+e.express+e.ahead > 0 {
			return false
		}
		s.remove(e)
		s.emit(Dismiss{e.id})
		return true
	})
}

// moveOutputs reports whether e holds any.
func (s *Scheduler) moveOutputs(e *executor) (holds bool) {
	for _, q := range s.queries {
		for _, st := range q.stages {
			for i := 0; q.hasVisited[e] && i < len(st.tasks); i++ {
				t := &st.tasks[i]
				if t.holder != e {
					continue
				}
				holds = true
				if heir := s.leastBusy(); heir != nil && len(t.running) == 0 {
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
