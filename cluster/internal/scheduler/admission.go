package scheduler

import (
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file keeps queries from crowding one another out.

// Terms says whose a query is, and how it may wait.
type Terms struct {
	// Patience is how long it waits when there is no worker.
	Patience time.Duration
	// Role may have MaxRunning queries at work at once, if that is positive.
	Role       string
	MaxRunning int
	// Ordinary is set unless the role is a superuser, whose queries never wait for those of others.
	Ordinary bool
	// Memory is the most that it may take of any one worker's, or 0 if that is not known.
	Memory int64
}

// admit lets waiting queries start, in order, while few enough are at work.
func (s *Scheduler) admit() {
	if !slices.ContainsFunc(s.queries, func(q *query) bool { return !q.admitted }) {
		return
	}
	var all, ofSuperusers int
	byRole := map[string]int{}
	count := func(q *query) {
		if !q.admitted || !q.isAtWork() {
			return
		}
		byRole[q.Role]++
		if !q.plan.CoordinatorOnly {
			all++
			ofSuperusers += vector.Bit(!q.Ordinary)
		}
	}
	for _, q := range s.queries {
		count(q)
	}
	for _, q := range s.queries {
		rivals := ofSuperusers
		if q.Ordinary {
			rivals = all
		}
		hasRoom := q.plan.CoordinatorOnly || s.MaxAdmitted <= 0 || rivals < s.MaxAdmitted
		if !q.admitted && hasRoom && (q.MaxRunning <= 0 || byRole[q.Role] < q.MaxRunning) {
			q.admitted = true
			count(q)
		}
	}
}

// isAtWork is false for a query that only waits for its client.
func (q *query) isAtWork() bool {
	result := q.result()
	hasNoResult := result.tasks == nil || (q.accepted == 0 && result.missing == len(result.tasks))
	return q.err == nil && (q.busy > 0 || hasNoResult)
}

// IsQueued reports whether a query is waiting to be admitted.
func (s *Scheduler) IsQueued(id exchange.QueryID) bool { return !s.query(id).admitted }

// HasFailed reports whether a query has an error.
func (s *Scheduler) HasFailed(id exchange.QueryID) bool { return s.query(id).err != nil }

// IsBusy reports whether a query has tasks running.
func (s *Scheduler) IsBusy(id exchange.QueryID) bool { return s.query(id).busy > 0 }

// youth is how long a query counts as short.
const youth = 500 * time.Millisecond

// runExpress launches tasks beside those that hold the slots. Young queries get as many again as there are slots,
// or each stage of a short query would wait for some long task to end. A superuser's get as many more while an
// ordinary role has tasks running, whatever their age.
func (s *Scheduler) runExpress() {
	isYoung := func(q *query) bool { return s.now-q.submitted < youth }
	if !slices.ContainsFunc(s.queries, func(q *query) bool { return !isYoung(q) && q.busy > 0 }) {
		return
	}
	ordinaryBusy := slices.ContainsFunc(s.queries, func(q *query) bool { return q.Ordinary && q.busy > 0 })
	for _, q := range s.queries {
		switch {
		case !q.hasWaiting() || (!q.admitted && (q.MaxRunning > 0 || !isYoung(q))):
		case !q.Ordinary && ordinaryBusy:
			s.launchExpress(q, 2)
		case isYoung(q):
			s.launchExpress(q, 1)
		}
	}
}

// launchExpress lets each executor run so many express tasks for each of its slots.
func (s *Scheduler) launchExpress(q *query, perSlot int) {
	for _, e := range s.executors {
		for st := range q.withWork() {
			for e.serves(q.plan.CoordinatorOnly) && e.express < perSlot*e.slots && st.hasWork() && !s.isExcluded(e) {
				number, ok := s.choose(st, e, false)
				if !ok {
					break
				}
				a, command := s.compute(st, number, e)
				a.express, command.Express = true, true
				e.express++
				e.busy--
				s.emit(command)
			}
		}
	}
}

// Backlog returns how many tasks could start if there were slots for them, and how many queries wait to be admitted.
func (s *Scheduler) Backlog() (tasks, queries int) {
	for _, q := range s.queries {
		queries += vector.Bit(!q.admitted)
		for _, st := range q.stages {
			if st.state == runnable && !q.plan.CoordinatorOnly && q.isAtWork() {
				tasks += st.waiting
			}
		}
	}
	return tasks, queries
}
