package object

import (
	"context"
	"sync/atomic"
)

// Counters counts what is done for the files that are opened with one context. A nil one counts nothing.
type Counters struct{ Requests, CacheHits atomic.Int64 }

type countersKey struct{}

// WithCounters returns a context whose reads are counted.
func WithCounters(ctx context.Context, c *Counters) context.Context {
	return context.WithValue(ctx, countersKey{}, c)
}

func countersOf(ctx context.Context) *Counters {
	c, _ := ctx.Value(countersKey{}).(*Counters)
	return c
}

func (c *Counters) countRequest() {
	if c != nil {
		c.Requests.Add(1)
	}
}

func (c *Counters) countHit() {
	if c != nil {
		c.CacheHits.Add(1)
	}
}
