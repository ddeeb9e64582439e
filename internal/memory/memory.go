// Package memory accounts for the bytes that operators and shuffle blocks hold against a worker's budget.
package memory

import (
	"math"
	"sync/atomic"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// Pool is one budget. It is safe for concurrent use.
type Pool struct {
	limit int64
	used  atomic.Int64
	peak  atomic.Int64
	// Use also counts against parent and quota. Either may be nil.
	parent, quota *Pool
	relieve       func() bool
}

// NewPool returns a budget of limit bytes.
func NewPool(limit int64) *Pool { return &Pool{limit: limit} }

// Share returns a budget of 1/n of p, whose use also counts against p.
func (p *Pool) Share(n int) *Pool { return &Pool{limit: p.limit / int64(n), parent: p} }

// Part returns a budget of limit bytes whose use also counts against p, which may be nil.
func (p *Pool) Part(limit int64) *Pool { return &Pool{limit: limit, parent: p} }

// Under returns a budget whose use counts against both p and a quota, which may be nil.
func (p *Pool) Under(quota *Pool) *Pool {
	limit := p.limit
	if quota != nil {
		limit = min(limit, quota.limit)
	}
	return &Pool{limit: limit, parent: p, quota: quota}
}

// Peak returns the most bytes that have been reserved at once.
func (p *Pool) Peak() int64 { return p.peak.Load() }

// OnPressure names what frees some of the pool's memory before a holder is refused, and reports whether it could. Call
// it before p is used.
func (p *Pool) OnPressure(relieve func() bool) { p.relieve = relieve }

// isRelieved frees memory only for a pool that lacks it, so that a holder who is at its quota empties no cache.
func (p *Pool) isRelieved(bytes int64) bool {
	if p == nil || !p.quota.hasRoom(bytes) {
		return false
	}
	// The process's own cache goes first, but only if it is the process that lacks the memory.
	if p.relieve != nil {
		return (!p.parent.hasRoom(bytes) && p.parent.isRelieved(bytes)) || p.relieve()
	}
	return p.parent.isRelieved(bytes)
}

func (p *Pool) hasRoom(bytes int64) bool {
	return p == nil || (p.Used()+bytes <= p.limit && p.parent.hasRoom(bytes))
}

// Limit returns the size of the budget.
func (p *Pool) Limit() int64 { return p.limit }

// Used returns the bytes now reserved.
func (p *Pool) Used() int64 { return p.used.Load() }

// add lets the use pass the limit by overdraft.
func (p *Pool) add(bytes, overdraft int64) bool {
	if p == nil {
		return true
	}
	used := p.used.Add(bytes)
	if (used-overdraft <= p.limit || bytes <= 0) && p.quota.add(bytes, overdraft) {
		if p.parent.add(bytes, overdraft) {
			if used > p.peak.Load() { // Two that race may leave the lower, which is near enough for a report.
				p.peak.Store(used)
			}
			return true
		}
		p.quota.add(-bytes, 0)
	}
	p.used.Add(-bytes)
	return false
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
func (r *Reservation) TryResize(bytes int64) bool { return r.set(bytes, 0) }

func (r *Reservation) set(bytes, overdraft int64) bool {
	for !r.pool.add(bytes-r.bytes, overdraft) {
		if !r.pool.isRelieved(bytes - r.bytes - overdraft) {
			return false
		}
	}
	collectBefore(bytes - r.bytes)
	r.bytes = bytes
	return true
}

// overdraft is how far all holders together may pass the limit, with what they cannot do without.
func (p *Pool) overdraft() int64 { return max(p.limit/8, int64(64*MB)) }

// Fits is TryResize for an operator that would spill. It grants a small share even when others hold the rest, since
// spilling in crumbs is slow.
func (r *Reservation) Fits(bytes int64) bool {
	const smallShare = 32
	return r.TryResize(bytes) || (bytes <= r.pool.limit/smallShare && r.set(bytes, r.pool.overdraft()))
}

// TakeIfFree is TryResize for a cache, which makes nothing else give way.
func (r *Reservation) TakeIfFree(bytes int64) bool {
	if !r.pool.add(bytes-r.bytes, 0) {
		return false
	}
	r.bytes = bytes
	return true
}

// TryGrow is TryResize by a difference.
func (r *Reservation) TryGrow(bytes int64) bool { return r.TryResize(r.bytes + bytes) }

// Resize is TryResize for a holder that cannot spill. It may overdraw the budget a little, and a refusal fails its
// query.
func (r *Reservation) Resize(bytes int64) error { return r.demand(bytes, r.pool.overdraft()) }

// Insist is Resize for working buffers, which no query can do without. It may overdraw further, so that it
// succeeds even when others have taken all that Resize grants.
func (r *Reservation) Insist(bytes int64) error { return r.demand(bytes, 2*r.pool.overdraft()) }

func (r *Reservation) demand(bytes, overdraft int64) error {
	if r.TryResize(bytes) || r.set(bytes, overdraft) {
		return nil
	}
	const message = "out of memory: %s needs %s, and the worker's budget is %s"
	return sqlerr.New(sqlerr.OutOfMemory, message, r.holder, Size(bytes), Size(r.pool.limit)).
		WithHint("That much must be in memory at once. Raise --memory, or the role's max_memory_percent.")
}

// Move has what is reserved count against another pool, whether or not that has room.
func (r *Reservation) Move(to *Pool) {
	r.pool.add(-r.bytes, 0)
	to.add(r.bytes, math.MaxInt64)
	r.pool = to
}

// Limit returns the size of the budget that the reservation draws on.
func (r *Reservation) Limit() int64 { return r.pool.limit }

// Bytes returns how many are reserved.
func (r *Reservation) Bytes() int64 { return r.bytes }

// Release returns everything to the pool.
func (r *Reservation) Release() { r.TryResize(0) }
