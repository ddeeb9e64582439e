package exec

import (
	"context"
	"sync"

	"github.com/zarrowdb/zarrow/internal/memory"
)

// Shared holds what a worker builds once for all its tasks of a stage: broadcast tables, runtime filters and range bounds.
// The zero value is ready for use.
type Shared struct {
	mu        sync.Mutex
	entries   map[any]*sharedEntry
	threshold threshold
}

type sharedEntry struct {
	// turn is held by the task that is building or looking.
	turn        chan struct{}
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

// once returns the value for key, which is a part of the stage's plan. If the task that builds it fails, the next one tries.
func once[T any](p *pipeline, key any, holder string, build func(*memory.Reservation) (T, error)) (value T, err error) {
	s := p.Shared
	s.mu.Lock()
	if s.entries == nil {
		s.entries = map[any]*sharedEntry{}
	}
	e := s.entries[key]
	if e == nil {
		e = &sharedEntry{turn: make(chan struct{}, 1), reservation: p.shuffle.Reserve(holder)}
		s.entries[key] = e
	}
	s.mu.Unlock()

	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-p.ctx.Done():
		return value, context.Cause(p.ctx)
	}
	if built, ok := e.value.(T); ok {
		return built, nil
	}
	if value, err = build(e.reservation); err != nil {
		e.reservation.Release()
		return value, err
	}
	e.value = value
	return value, nil
}
