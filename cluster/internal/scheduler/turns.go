package scheduler

import (
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/exchange"
)

// This file keeps queries from crowding one another out.

// seat lets waiting queries start, in order, while few enough are at work. One that only waits for its client is not.
func (s *Scheduler) seat() {
	atWork := 0
	for _, q := range s.queries {
		q.seated = q.seated || q.plan.Light || s.Seats <= 0 || atWork < s.Seats
		if q.seated && !q.plan.Light && q.err == nil && (q.busy > 0 || q.result().tasks == nil || q.accepted == 0 && q.result().missing == len(q.result().tasks)) {
			atWork++
		}
	}
}

// IsQueued reports whether a query is waiting for its turn.
func (s *Scheduler) IsQueued(id exchange.QueryID) bool { return !s.query(id).seated }

// youth is how long a query counts as short.
const youth = 500 * time.Millisecond

// overtake runs young queries' tasks beside those of an old one, as many again as there are slots. Otherwise each
// stage of a short query would wait for some long task to end.
func (s *Scheduler) overtake() {
	isYoung := func(q *query) bool { return s.now-q.submitted < youth }
	if !slices.ContainsFunc(s.queries, func(q *query) bool { return !isYoung(q) && q.busy > 0 }) {
		return
	}
	for _, q := range s.queries {
		if !isYoung(q) || !q.hasWaiting() {
			continue
		}
		for _, e := range s.executors {
			for _, st := range q.stages {
				for e.serves(q.plan.Light) && e.express < e.slots && st.hasWork() && !s.isExcluded(e) {
					number, ok := s.choose(st, e, false)
					if !ok {
						break
					}
					a, command := s.compute(st, number, e)
					a.express, command.Express, e.express, e.busy = true, true, e.express+1, e.busy-1
					s.emit(command)
				}
			}
		}
	}
}
