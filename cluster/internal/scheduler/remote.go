package scheduler

import (
	"cmp"

	"github.com/zeebo/xxh3"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file serves the stages that scan an object store.

// aheadPerSlot is how many of their tasks an executor gets for each slot, beside the one that holds it.
// They ask for their data and give up their cores until it has come.
const aheadPerSlot = 3

func (s *Scheduler) launchAhead() {
	for _, q := range s.queries {
		for st := range q.withWork() {
			if !st.plan.Remote || !q.admitted || st.plan.MayStopEarly() {
				continue
			}
			for _, onlyLocal := range []bool{true, false} {
				for launched := true; launched; {
					launched = false
					for _, e := range s.executors {
						launched = s.launchOneAhead(st, e, onlyLocal) || launched
					}
				}
			}
		}
	}
}

func (s *Scheduler) launchOneAhead(st *stage, e *executor, onlyLocal bool) bool {
	if !e.serves(st.query.plan.CoordinatorOnly) || e.ahead >= aheadPerSlot*e.slots || st.waiting == 0 ||
		s.isExcluded(e) {
		return false
	}
	number, ok := s.choose(st, e, onlyLocal)
	if ok {
		a, command := s.compute(st, number, e)
		a.ahead = true
		e.ahead++
		e.busy--
		s.emit(command)
	}
	return ok
}

// cacheHomes gives each task the executor that its first split hashes to.
func (s *Scheduler) cacheHomes(st *stage, sources []plan.Source) []*executor {
	if !st.plan.Remote || st.plan.MayStopEarly() {
		return nil
	}
	homes := make([]*executor, len(sources))
	for i, source := range sources {
		homes[i] = s.cacheHome(source.Splits[0].Path, source.Splits[0].Group)
	}
	return homes
}

// cacheHome is rendezvous hashing: a worker's cache is found again by later queries, and a new worker takes only its
// own share of the splits. It gives nil if there is no worker.
func (s *Scheduler) cacheHome(path string, group int) (home *executor) {
	hash, highest := xxh3.HashStringSeed(path, uint64(group)), uint64(0)
	for _, e := range s.executors {
		if weight := vector.Rehash(hash, uint64(e.id)); e.serves(false) && weight >= highest {
			home, highest = e, weight
		}
	}
	return home
}

// HomeOf returns the executor that a file's first split hashes to, or 0 if there is none.
func (s *Scheduler) HomeOf(path string) ExecutorID {
	return cmp.Or(s.cacheHome(path, 0), new(executor)).id
}
