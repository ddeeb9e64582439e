package driver

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Options are the settings that bear on running a query.
type Options struct {
	Manager     string
	MaxInFlight int64
	WorkerWait  time.Duration
}

// Result is a running query. It belongs to one goroutine, which must Close it.
type Result struct {
	driver      *Driver
	id          exchange.QueryID
	options     Options
	record      *Record
	encoded     []func() []byte // by stage
	directories map[**exchange.Status][]byte
	news        chan struct{}

	columns []types.Type
	window  plan.Quota
	// pieces is the rest of the part that is being read, and release frees that part.
	pieces  exchange.Run
	release func()
	view    *vector.Batch
	closed  bool
}

// Run starts a query.
func (d *Driver) Run(request Request, q *plan.Query, options Options) *Result {
	last := q.Stages[len(q.Stages)-1]
	r := &Result{
		driver: d, options: options, news: make(chan struct{}, 1), release: func() {}, directories: map[**exchange.Status][]byte{},
		columns: last.Columns.Types(last.Output), window: plan.Quota{Offset: q.Offset, Count: q.Count}, view: vector.Blank(len(last.Output)),
	}
	for _, stage := range q.Stages {
		r.encoded = append(r.encoded, sync.OnceValue(func() []byte {
			data, err := stage.Encode()
			if err != nil { // the worker will refuse it
				slog.Error("cannot encode a stage", "cause", err)
			}
			return data
		}))
	}
	d.step(func() {
		r.record = d.newRecord(request, len(q.Stages))
		r.id = exchange.QueryID{App: d.Application.Id, Query: r.record.ID}
		d.active[r.id] = r
		d.scheduler.Submit(r.id, q, options.WorkerWait)
	})
	return r
}

// Next returns more rows, good until the next call, or nil at the end. The end or an error closes the result.
func (r *Result) Next(ctx context.Context) (*vector.Batch, error) {
	b, err := r.next(ctx)
	if b == nil {
		r.Close(err)
	}
	return b, err
}

// Each emits all the rows, and closes the result.
func (r *Result) Each(ctx context.Context, emit vector.Emit) error {
	for {
		b, err := r.Next(ctx)
		if b == nil {
			return err
		}
		if err := emit(b); err != nil {
			r.Close(err)
			return err
		}
	}
}

func (r *Result) next(ctx context.Context) (*vector.Batch, error) {
	for r.window.Count != 0 && !r.closed {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if len(r.pieces) == 0 {
			if done, err := r.nextPart(ctx); done || err != nil {
				return nil, err
			}
			continue
		}
		b, err := r.pieces[0]()
		if r.pieces = r.pieces[1:]; err != nil {
			return nil, err
		}
		if from, to := r.window.Take(b.Len); from < to {
			r.view.Slice(b, from, to)
			return r.view, nil
		}
	}
	return nil, nil
}

// nextPart waits for the next task's output and fetches all of it, so that no failure can leave the client with half.
// It may return with no pieces, to be called again.
func (r *Result) nextPart(ctx context.Context) (done bool, err error) {
	d := r.driver
	r.release()
	r.release = func() {}
	var part *exchange.Status
	if d.step(func() { part, done, err = d.scheduler.Next(r.id) }); done || err != nil {
		return done, err
	}
	if part == nil {
		select {
		case <-r.news:
		case <-ctx.Done():
		}
		return false, nil
	}
	runs, release, err := d.config.Own.Node.NewTask(r.options.MaxInFlight).Collect(ctx, part.AppendBlocks(nil, 0, 1), r.columns)
	lost, isLost := errors.AsType[*exchange.FetchError](err)
	switch {
	case ctx.Err() != nil && err != nil:
	case isLost:
		d.step(func() { d.scheduler.FetchFailed(lost) })
	case err != nil:
		return false, err
	default:
		r.release = release
		d.step(func() {
			if d.scheduler.Accept(part.ID) && len(runs) > 0 {
				r.pieces = runs[0]
			}
		})
	}
	return false, nil
}

// Close ends the query, with cause if it failed, and frees all that it holds. It may be called again.
func (r *Result) Close(cause error) {
	if r.closed {
		return
	}
	r.closed = true
	r.release()
	d := r.driver
	d.step(func() {
		d.scheduler.Close(r.id)
		delete(d.active, r.id)
		r.record.end(cause)
	})
}

// Record returns what is known of the query. It must have been closed.
func (r *Result) Record() *Record { return r.record }
