package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/scheduler"
	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/datarow"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Options are the settings that bear on running a query.
type Options struct {
	Manager     string
	MaxInFlight int64
	Compression exchange.Compression
	WorkerWait  time.Duration
	// Timeout, if positive, bounds how long it may go on working while nobody waits for it.
	Timeout time.Duration
	Reuse   bool
	// Analyze runs even a query whose result is known.
	Analyze bool
	// RowFormat, if set, lets the tasks of a large result encode its rows for the client.
	RowFormat func([]tabular.Field) datarow.Format
}

// Result is a running query. It belongs to one goroutine, which must Close it.
type Result struct {
	driver  *Driver
	id      exchange.QueryID
	options Options
	record  *Record
	run     *run
	// explanation is set when a query that was to be analyzed has closed.
	explanation    *plan.Explanation
	started, ended time.Time
	pending        *Pending
	// aborted is set once another goroutine has stopped the query.
	aborted atomic.Pointer[error]
	// unreadSince is the age of the driver when Next last returned, or 0 during a call.
	unreadSince atomic.Int64
	plan        *plan.Query
	// outgrown, once set, plans the query again. delivered is set once it is too late for that.
	outgrown  func() (*plan.Query, error)
	delivered bool
	unbounded func() (*plan.Query, error)

	encoded     map[*plan.Stage]func() []byte
	directories map[**exchange.Status][]byte
	news        chan struct{}

	// format is set if the tasks encode the rows.
	format  *datarow.Format
	columns []types.Type
	window  plan.Quota
	// chunks is the rest of the part that is being read, and release frees that part.
	chunks  exchange.Run
	release func()
	view    *vector.Batch
	closed  bool
	// constant is the one row of a query that needed no task, until it has been given.
	constant *vector.Batch
}

// NewTask gives the use of this process's memory and scratch folder.
func (d *Driver) NewTask(quota exchange.Quota) *exchange.Task {
	return d.config.Own.Node.NewTask(0, quota)
}

// Run starts a query that has been planned.
func (p *Pending) Run(q *plan.Query, options Options) *Result {
	d := p.record.driver
	// Pools and tools ask for these all the time, and a task would cost more than the rest.
	if row := q.ConstantRow(); row != nil && !options.Analyze {
		p.Drop()
		return &Result{constant: row, closed: true}
	}
	last := q.Stages[len(q.Stages)-1]
	r := &Result{
		driver:      d,
		options:     options,
		news:        make(chan struct{}, 1),
		release:     func() {},
		directories: map[**exchange.Status][]byte{},
		columns:     last.Columns.Types(last.Output),
		window:      plan.Quota{Offset: q.Offset, Count: q.Count},
		view:        vector.Blank(len(last.Output)),
	}
	const worthEncoding = 20_000 // rows, below which the messages' greater size costs more than encoding them here
	if options.RowFormat != nil && !q.CoordinatorOnly && last.Rows >= worthEncoding {
		r.format, r.columns, r.view = new(options.RowFormat(q.Fields)), plan.MessageColumns, vector.Blank(1)
	}
	r.unbounded, r.pending, r.record = q.Unbounded, p, p.record
	r.run, r.started = &run{maxInFlight: options.MaxInFlight, isLarge: p.isLarge()}, time.Now()
	r.unreadSince.Store(int64(time.Since(d.started)))
	q = r.forReuse(q)
	d.step(func() {
		r.record.isPlanning.Store(false)
		r.record.addRun(r.run)
		r.submit(q)
	})
	return r
}

// IsMessages reports whether the result has plan.MessageColumns in place of the query's.
func (r *Result) IsMessages() bool { return r.format != nil }

func (r *Result) submit(q *plan.Query) {
	d := r.driver
	d.lastRun++
	r.id = exchange.QueryID{App: d.Application.Id, Query: d.lastRun}
	r.plan, q.Stages[len(q.Stages)-1].RowFormat = q, r.format
	r.encoded = map[*plan.Stage]func() []byte{}
	r.run.start(r.id, q)
	d.active[r.id] = r
	sender, budget := r.record.sender, d.capacity().LeastMemory
	if sender.Quota.Role != "" {
		budget = budget / 100 * int64(sender.Quota.Memory)
	}
	d.scheduler.Submit(r.id, q, scheduler.Terms{
		Patience:   r.options.WorkerWait,
		Role:       sender.User,
		MaxRunning: sender.MaxRunning,
		Ordinary:   sender.Quota.Role != "",
		Memory:     budget,
	})
}

func (r *Result) withdraw() {
	r.driver.scheduler.Close(r.id)
	delete(r.driver.active, r.id)
}

// encoder leaves the work to whoever first sends the stage to another process.
func (r *Result) encoder(stage *plan.Stage) func() []byte {
	if r.encoded[stage] == nil {
		r.encoded[stage] = sync.OnceValue(func() []byte {
			data, err := stage.Encode()
			if err != nil { // the worker will refuse it
				slog.Error("cannot encode a stage", "query", r.record.ID(), "cause", err)
			}
			return data
		})
	}
	return r.encoded[stage]
}

func (r *Result) wake() {
	select {
	case r.news <- struct{}{}:
	default:
	}
}

// checkSize has the query planned again as soon as a stage, such as a join's broadcast side, proves far larger than it
// may be.
func (r *Result) checkSize(stage int) {
	const small = 1 << 20
	bytes, fallback := r.run.stages[stage].Bytes, r.plan.Fallbacks[stage]
	if fallback.Plan != nil && r.outgrown == nil && !r.delivered && bytes/2 > max(fallback.Allowed, small) {
		r.outgrown = fallback.Plan
		r.run.changes = append(r.run.changes, fmt.Sprintf(
			"it was planned again %s reached %s where %s is allowed",
			fallback.Change,
			memory.Size(bytes),
			memory.Size(fallback.Allowed),
		))
		r.wake()
	}
}

// checkOverflow has the query planned again, and reports so, if it has failed for want of digits in a decimal.
func (r *Result) checkOverflow(err error) bool {
	if err == nil || r.unbounded == nil || r.delivered || sqlerr.From(err).Message != types.ErrDecimalOverflow.Message {
		return false
	}
	r.outgrown, r.unbounded = r.unbounded, nil
	r.run.changes = append(r.run.changes, "it was planned again with numerics of any size, since one outgrew 38 digits")
	return true
}

// replan starts the query again. It reuses the stages that have finished, if it may.
func (r *Result) replan(ctx context.Context) error {
	r.pending.ctx = ctx
	q, err := r.outgrown()
	if err != nil {
		return err
	}
	q = r.forReuse(q)
	// One plan may leave its limit to the driver, and another not.
	r.window = plan.Quota{Offset: q.Offset, Count: q.Count}
	r.driver.step(func() {
		r.outgrown = nil
		if r.abortCause() == nil {
			r.withdraw()
			r.submit(q)
		}
	})
	return nil
}

// Next returns more rows, good until the next call, or nil at the end. The end or an error closes the result.
func (r *Result) Next(ctx context.Context) (*vector.Batch, error) {
	r.unreadSince.Store(0)
	b, err := r.next(ctx)
	if err != nil { // An abort frees the blocks that are being read, which must not pass for the cause.
		err = cmp.Or(r.abortCause(), err)
	}
	if b == nil {
		r.Close()
	} else if r.driver != nil {
		r.unreadSince.Store(int64(time.Since(r.driver.started)))
	}
	return b, err
}

// Each emits all the rows, and closes the result.
func (r *Result) Each(ctx context.Context, emit vector.Emit) error {
	defer context.AfterFunc(ctx, func() { r.Abort(context.Cause(ctx)) })() // emit may be waiting for a client
	for {
		b, err := r.Next(ctx)
		if b == nil {
			return err
		}
		if err := emit(b); err != nil {
			r.Close()
			return err
		}
	}
}

func (r *Result) next(ctx context.Context) (*vector.Batch, error) {
	if row := r.constant; row != nil {
		r.constant = nil
		return row, nil
	}
	for r.window.Count != 0 && !r.closed {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if cause := r.abortCause(); cause != nil {
			return nil, cause
		}
		if len(r.chunks) == 0 {
			if done, err := r.nextPart(ctx); done || err != nil {
				return nil, err
			}
			continue
		}
		b, err := r.chunks[0]()
		r.chunks = r.chunks[1:]
		if err != nil {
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
// It may return with no chunks, to be called again.
func (r *Result) nextPart(ctx context.Context) (done bool, err error) {
	d := r.driver
	r.release()
	r.release = func() {}
	var part *exchange.Status
	outgrown := false
	d.step(func() {
		outgrown = r.outgrown != nil
		if !outgrown {
			part, done, err = d.scheduler.Next(r.id)
			r.delivered = r.delivered || part != nil
			outgrown = r.checkOverflow(err)
		}
	})
	if outgrown {
		return false, r.replan(ctx)
	} else if done || err != nil {
		return done, err
	}
	if part == nil {
		select {
		case <-r.news:
		case <-ctx.Done():
		}
		return false, nil
	}
	// However large the part, so that a result's size does not show in the coordinator's.
	const inMemory, inFlight = 16 << 20, 8 << 20
	task := d.config.Own.Node.NewTask(min(r.options.MaxInFlight, inFlight), r.record.sender.Quota)
	task.SetCompression(r.options.Compression)
	runs, release, err := task.Collect(ctx, part.AppendBlocks(nil, 0, 1), r.columns, inMemory)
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
				r.chunks = runs[0]
			}
		})
	}
	return false, nil
}

// Close ends the query and frees all that it holds. It may be called again.
func (r *Result) Close() {
	if r.closed {
		return
	}
	r.closed, r.ended = true, time.Now()
	r.release()
	r.pending.Drop()
	var figures *run
	r.driver.step(func() {
		r.withdraw()
		if r.options.Analyze {
			figures = r.run.copy()
		}
		r.run.stop()
	})
	if figures != nil {
		r.explanation = figures.explain()
	}
}

// Analysis returns the plan with its figures, and the time that it took. The query must have had the option Analyze,
// and must be closed.
func (r *Result) Analysis() (*plan.Explanation, time.Duration) {
	return r.explanation, r.ended.Sub(r.started)
}
