// Package memory accounts for the bytes that operators and shuffle blocks hold against a worker's budget.
package memory

import (
	"sync/atomic"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// Pool is one budget. It is safe for concurrent use.
type Pool struct {
	limit  int64
	used   atomic.Int64
	parent *Pool
}

// NewPool returns a budget of limit bytes.
func NewPool(limit int64) *Pool { return &Pool{limit: limit} }

// Share returns a budget of 1/n of p, whose use also counts against p.
func (p *Pool) Share(n int) *Pool { return &Pool{limit: p.limit / int64(n), parent: p} }

// Limit returns the size of the budget.
func (p *Pool) Limit() int64 { return p.limit }

// Used returns the bytes now reserved.
func (p *Pool) Used() int64 { return p.used.Load() }

func (p *Pool) add(bytes int64) bool {
	if p == nil {
		return true
	}
	if (p.used.Add(bytes) > p.limit && bytes > 0) || !p.parent.add(bytes) {
		p.used.Add(-bytes)
		return false
	}
	return true
}

// Reserve opens an empty reservation for the named holder.
func (p *Pool) Reserve(holder string) *Reservation { return &Reservation{pool: p, holder: holder} }

// Reservation is the part of a pool that one holder has. The holder resizes it as it grows and releases it when done.
type Reservation struct {
	pool   *Pool
	holder string
	bytes  int64
}

// TryResize sets the reservation to bytes. When it reports false nothing has changed, and the holder should spill.
func (r *Reservation) TryResize(bytes int64) bool {
	if !r.pool.add(bytes - r.bytes) {
		return false
	}
	r.bytes = bytes
	return true
}

// TryGrow is TryResize by a difference.
func (r *Reservation) TryGrow(bytes int64) bool { return r.TryResize(r.bytes + bytes) }

// Resize is TryResize for a holder that cannot spill: a refusal fails its query.
func (r *Reservation) Resize(bytes int64) error {
	if r.TryResize(bytes) {
		return nil
	}
	return sqlerr.New(sqlerr.OutOfMemory, "out of memory: %s needs %s, and the worker's budget is %s",
		r.holder, Size(bytes), Size(r.pool.limit)).WithHint("Raise --memory or shuffle_partitions, or add workers.")
}

// Release returns everything to the pool.
func (r *Reservation) Release() { r.TryResize(0) }
