package scheduler

import (
	"cmp"
	"slices"
)

// This file decides which of a query's stages can run.

// refresh works back from the result to find the stages that must run, and submits the tasks of those that can.
func (s *Scheduler) refresh(q *query) {
	for _, st := range slices.Backward(q.stages) {
		st.state = unneeded
		if q.err != nil || (st != q.result() && !slices.ContainsFunc(st.children, (*stage).needsParents)) {
			continue
		}
		st.state = blocked
		switch {
		case st.isIndeterminate:
			s.rollBack(st)
			s.refresh(q)
			return
		case st.origin == borrowed && st.waiting > 0:
			// Its tasks are drawn anew. Each partition will hold the same rows, so its readers' work stands.
			st.reset(s.kill)
			st.reuseFailed = true
		case st.tasks == nil && !s.dropIfEmpty(st):
			s.reuse(st)
		}
	}
	q.active, q.isFollowing = nil, false
	for _, st := range q.stages {
		q.isFollowing = q.isFollowing || st.state == following
		if st.isUnblocked() {
			s.activate(st)
		}
	}
}

// advance follows a stage's completion. As a rule that affects only its children, which spares a query of many stages
// from being refreshed once for each.
func (s *Scheduler) advance(done *stage) {
	q := done.query
	isVitalTo := func(child *stage) bool { return slices.Contains(child.vital, done) }
	emptiesChild := done.isEmpty() && slices.ContainsFunc(done.children, isVitalTo)
	if emptiesChild || !done.hasInput() { // Other stages may no longer be needed.
		s.refresh(q)
		return
	}
	if i, found := q.findActive(done); found {
		q.active = slices.Delete(q.active, i, i+1)
	}
	for _, child := range done.children {
		if !child.isUnblocked() {
			continue
		}
		if child.tasks == nil {
			s.reuse(child)
		}
		if child.tasks != nil || child.state == following { // It does not simply start from its parents.
			s.refresh(q)
			return
		}
		s.activate(child)
	}
}

// activate makes a stage runnable.
func (s *Scheduler) activate(st *stage) {
	st.state = runnable
	if st.tasks == nil {
		s.drawTasks(st)
	}
	if i, found := st.query.findActive(st); !found && !st.isComplete() {
		st.query.active = slices.Insert(st.query.active, i, st)
	}
}

func (q *query) findActive(st *stage) (int, bool) {
	return slices.BinarySearchFunc(q.active, st, func(a, b *stage) int { return cmp.Compare(a.plan.ID, b.plan.ID) })
}

// isUnblocked reports whether a blocked stage has nothing more to wait for.
func (st *stage) isUnblocked() bool {
	return st.state == blocked && st.origin != borrowed && (st.origin == empty || st.hasInput())
}

// hasInput looks at the last parent first, since that one tends to finish last.
func (st *stage) hasInput() bool {
	for _, parent := range slices.Backward(st.parents) {
		if !parent.isComplete() {
			return false
		}
	}
	return true
}

func (st *stage) needsParents() bool {
	return st.state >= blocked && st.origin != empty && (st.tasks == nil || st.waiting > 0)
}
