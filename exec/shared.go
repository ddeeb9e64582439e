package exec

import (
	"context"
	"sync"
	"time"

	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/team"
)

// Shared holds what a worker builds once for all its tasks of a stage: broadcast tables, runtime filters and range
// bounds. The zero value is ready for use.
type Shared struct {
	mu        sync.Mutex
	entries   map[any]*sharedEntry
	threshold threshold
	spare     spareTables
	// yields are the rows that the last two tasks wrote for each unit of their input.
	yields [2]float64
}

type sharedEntry struct {
	// turn is held by the task that is building or looking.
	turn chan struct{}
	// team is the tasks that are waiting for it, and so can help to build it.
	team        *team.Team
	value       any
	reservation *memory.Reservation
}

// Release frees everything. No task may be using it.
func (s *Shared) Release() {
	for _, e := range s.entries {
		e.reservation.Release()
	}
	s.entries = nil
}

// expectedRows guesses what a task will write. It errs low, since room that is not filled stays with the block.
func (s *Shared) expectedRows(input float64) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return int64(input * min(s.yields[0], s.yields[1]))
}

func (s *Shared) noteYield(input float64, rows int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.yields = [2]float64{s.yields[1], float64(rows) / max(input, 1)}
}

// once returns the value for key, which is a part of the stage's plan. If the task that builds it fails, the next one
// tries.
func once[T any](
	p *pipeline, key any, holder string, build func(*memory.Reservation, *team.Team) (T, error),
) (value T, err error) {
	s := p.Shared
	s.mu.Lock()
	if s.entries == nil {
		s.entries = map[any]*sharedEntry{}
	}
	e := s.entries[key]
	if e == nil {
		e = &sharedEntry{turn: make(chan struct{}, 1), team: team.New(p.Cores), reservation: p.shuffle.Reserve(holder)}
		s.entries[key] = e
	}
	s.mu.Unlock()

	if err := e.awaitTurn(p.ctx); err != nil {
		return value, err
	}
	defer func() { <-e.turn }()
	if built, ok := e.value.(T); ok {
		return built, nil
	}
	began := time.Now()
	e.team.Shared = 0
	value, err = build(e.reservation, e.team)
	p.sharedTime += time.Since(began)
	p.sharedPath += time.Since(began) - e.team.Shared
	if err != nil {
		e.reservation.Release()
		return value, err
	}
	e.value = value
	return value, nil
}

// awaitTurn helps the task that is building, for as long as there is one.
func (e *sharedEntry) awaitTurn(ctx context.Context) error {
	for {
		select {
		case e.turn <- struct{}{}:
			return nil
		case work := <-e.team.Offers():
			work.Help()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
