package gateway

import (
	"context"
	"time"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

var errShutdown = sqlerr.New(sqlerr.AdminShutdown, "terminating connection because the server is shutting down")

// Drain refuses new sessions and ends each of the others when it is next outside a transaction.
// It returns when none is left, or ctx ends.
func (s *Server) Drain(ctx context.Context) error {
	const pause = 20 * time.Millisecond
	s.isDraining.Store(true)
	for s.endResting() > 0 {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// endResting returns how many sessions there were.
func (s *Server) endResting() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.conns {
		if c.phase.CompareAndSwap(resting, dismissed) {
			c.end(errShutdown)
		}
	}
	return len(s.conns)
}

// The phases of a connection. It rests while it waits for its client outside a transaction.
const (
	working int32 = iota
	resting
	dismissed
)

// wake is called for each message. It fails if the server has ended the session or wants to, so that no statement
// starts that could not finish.
func (c *conn) wake() error {
	phase := c.phase.Swap(working)
	if phase == dismissed || (phase == resting && c.server.isDraining.Load()) {
		return errShutdown
	}
	return nil
}
