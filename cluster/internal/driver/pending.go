package driver

import (
	"context"

	"github.com/zarrowdb/zarrow/internal/memory"
)

// Pending is a query that is being planned. It can be seen and cancelled, and its memory is reserved.
// It belongs to one goroutine, which must end it with Drop or Run.
type Pending struct {
	record *Record
	// ctx is that of the statement which is planning. A cursor's later FETCH may plan again.
	ctx    context.Context //nolint:containedctx // see above
	memory *memory.Reservation
}

// Plan notes that the statement has begun to plan one of its queries.
func (r *Record) Plan(ctx context.Context) *Pending {
	r.isPlanning.Store(true)
	return &Pending{record: r, ctx: ctx}
}

// Cancelled returns why planning must stop, or nil.
func (p *Pending) Cancelled() error {
	if p.ctx.Err() == nil {
		return nil
	}
	return context.Cause(p.ctx)
}

// Reserve sets how many bytes the plan takes. They stay reserved until the query ends.
func (p *Pending) Reserve(bytes int64) error {
	if p.memory == nil {
		p.memory = p.record.driver.NewTask(p.record.sender.Quota).Reserve("planning the statement")
	}
	return p.memory.Resize(bytes)
}

func (p *Pending) isLarge() bool {
	const large = 1 << 20
	return p.memory != nil && p.memory.Bytes() > large
}

// Drop frees the plan's memory.
func (p *Pending) Drop() {
	p.record.isPlanning.Store(false)
	if p.memory != nil {
		p.memory.Release()
	}
}
