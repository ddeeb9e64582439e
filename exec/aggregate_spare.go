package exec

import (
	"sync"
	"weak"

	"github.com/zarrowdb/zarrow/exec/internal/hashtable"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file passes an aggregation's emptied tables on to the stage's next task. That needs much the same sizes, and
// so is spared growing them step by step.

// groupTables hold an aggregation's groups.
type groupTables struct {
	grouper      *hashtable.Grouper // nil without keys
	accumulators []function.Accumulator
	results      []vector.Vector
}

// spareTables holds them weakly, since nothing reserves for them between tasks.
type spareTables struct {
	mu   sync.Mutex
	left map[*plan.Aggregate][]weak.Pointer[groupTables]
}

func (s *spareTables) put(n *plan.Aggregate, tables *groupTables) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.left == nil {
		s.left = map[*plan.Aggregate][]weak.Pointer[groupTables]{}
	}
	s.left[n] = append(s.left[n], weak.Make(tables))
}

func (s *spareTables) take(n *plan.Aggregate) (tables *groupTables) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for left := s.left[n]; tables == nil && len(left) > 0; left = s.left[n] {
		tables, s.left[n] = left[len(left)-1].Value(), left[:len(left)-1]
	}
	return tables
}

// takeSpare reports whether the aggregator now has tables that an earlier task has left.
func (a *aggregator) takeSpare() bool {
	tables := a.pipeline.Shared.spare.take(a.Aggregate)
	if tables == nil {
		return false
	}
	a.groupTables = *tables
	return a.reservation.Fits(a.footprint())
}

func (a *aggregator) leaveSpare() {
	if a.grouper != nil && a.round == 0 && !a.hasLists && a.footprint() < maxPartialBytes {
		a.pipeline.Shared.spare.put(a.Aggregate, new(a.groupTables))
	}
}
