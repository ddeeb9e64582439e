// Package gate lets one goroutine at a time work on a log, and lets those that only want its news share a request.
package gate

import (
	"context"
	"sync/atomic"
)

// Gate is a lock that may be held during I/O, since waiting for it ends with the context.
type Gate struct {
	token chan struct{}
	// begun numbers the refreshes. succeeded is the last that has, and belongs to the holder of the token.
	begun     atomic.Int64
	succeeded int64
}

// New returns an open gate.
func New() *Gate { return &Gate{token: make(chan struct{}, 1)} }

// Do runs work while no other work of this gate runs.
func (g *Gate) Do(ctx context.Context, work func() error) error {
	select {
	case g.token <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	defer func() { <-g.token }()
	return work()
}

// Refresh is Do, except that it skips the work if a refresh that began after this call has succeeded meanwhile.
// That one has seen everything that happened before the call.
func (g *Gate) Refresh(ctx context.Context, work func() error) error {
	before := g.begun.Load()
	return g.Do(ctx, func() error {
		if g.succeeded > before {
			return nil
		}
		number := g.begun.Add(1)
		if err := work(); err != nil {
			return err
		}
		g.succeeded = number
		return nil
	})
}
