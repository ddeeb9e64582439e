package driver

import (
	"context"
	"slices"

	"github.com/zarrowdb/zarrow/internal/memory"
)

// The states of a query that has no plan yet.
const (
	Parsing  = "parsing"
	Planning = "planning"
)

// Pending is a query that is being parsed or planned. It can be seen and cancelled, and its memory is reserved.
// It belongs to one goroutine, which must end it with End, Forget or Run.
type Pending struct {
	driver *Driver
	record *Record
	// ctx is that of the statement which is planning. A cursor's later FETCH may plan again.
	ctx    context.Context //nolint:containedctx // see above
	memory *memory.Reservation
}

// Begin records a query in one of those states.
func (d *Driver) Begin(ctx context.Context, request Request, state string) *Pending {
	d.mu.Lock()
	defer d.mu.Unlock()
	p := &Pending{driver: d, record: d.newRecord(request), ctx: ctx}
	p.record.State, d.pending[p.record] = state, true
	return p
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
		p.memory = p.driver.NewTask(p.record.Quota).Reserve("planning the statement")
	}
	return p.memory.Resize(bytes)
}

// release frees the plan's memory, and reports whether that was much.
func (p *Pending) release() (wasLarge bool) {
	const large = 1 << 20
	if p.memory == nil {
		return false
	}
	defer p.memory.Release()
	return p.memory.Bytes() > large
}

// End ends a query that has run no stage, with cause if it has failed.
func (p *Pending) End(cause error) {
	p.release()
	d := p.driver
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.pending, p.record)
	p.record.end(cause)
	d.count(p.record)
}

// Forget removes the record, as for a text whose statements will each have their own.
func (p *Pending) Forget() {
	p.release()
	d := p.driver
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.pending, p.record)
	d.history = slices.DeleteFunc(d.history, func(r *Record) bool { return r == p.record })
}
