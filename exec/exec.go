// Package exec runs one task of a stage: a pipeline that pushes batches from a scan or a shuffle read to a shuffle
// write.
package exec

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage"
)

// Task is one attempt at one part of a stage.
type Task struct {
	ID     exchange.OutputID
	Stage  *plan.Stage
	Source plan.Source
	// Inputs holds the task's blocks for each of the stage's inputs.
	Inputs [][]exchange.Block
	// These are the session's settings.
	Manager     string
	MaxInFlight int64
	Compression exchange.Compression
	// Quota holds the limits of the role that has sent the query.
	Quota exchange.Quota
}

// Env is what a worker lends a task.
type Env struct {
	Node  *exchange.Node
	Files *storage.Files
	// Shared is common to the worker's tasks of this stage.
	Shared *Shared
	// Idle lends the task's core to others while it waits. It fails only if the task is cancelled meanwhile.
	Idle func(wait func()) error
	// Cores is how many tasks the worker runs at once.
	Cores int
	// Progress, if set, is given the metrics of a long task a few times a second.
	Progress func(Metrics)
}

// Metrics counts a task's work.
type Metrics struct {
	Read    exchange.ReadMetrics
	Spilled int64
	// Operators is in the order in which plan.Walk visits the stage's.
	Operators []OperatorMetrics
	// ShareDone is how much of its input the task has passed on, from 0 to 1.
	ShareDone float64
	// SharedTime is the part of Time that went into building what the stage's tasks share. SharedPath is how long
	// that would have taken with a core for every job.
	Time, SharedTime, SharedPath time.Duration
}

// Run runs a task and commits its output. A panic within it becomes its error.
func Run(ctx context.Context, env Env, task *Task) (status *exchange.Status, metrics Metrics, err error) {
	if task.Stage.NoCache {
		ctx = object.WithoutCache(ctx)
	}
	p := &pipeline{ctx: ctx, Env: env, Task: task, columns: task.Stage.Columns, rounds: map[plan.ColID]feed{}}
	p.shuffle = env.Node.NewTask(task.MaxInFlight, task.Quota)
	p.shuffle.Cancelled = ctx.Err
	p.shuffle.SetCompression(task.Compression)
	p.longRow = p.shuffle.Reserve("passing on a long row")
	p.makeOperators()
	p.input.total = p.inputSize()
	defer func() { metrics = p.metrics() }()
	defer sqlerr.Recover(&err)
	p.manager, err = exchange.Lookup(task.Manager)
	if err == nil {
		status, err = p.write()
	}
	return status, metrics, err
}

// pipeline is a running task.
type pipeline struct {
	Env
	*Task
	ctx     context.Context //nolint:containedctx // a pipeline lives for one call of Run
	columns plan.Columns
	shuffle *exchange.Task
	manager exchange.Manager
	// rounds holds the previous round of each running recursion.
	rounds  map[plan.ColID]feed
	longRow *memory.Reservation
	progress
	operators
}

// run emits n's rows with the columns want, in that order. No batch is empty, and none is longer than vector.BatchSize
// or, unless it is one row, larger than vector.MaxBatchBytes.
//
// Each operator runs its inputs with an emit function of its own. One that must see all its input does its work when
// that returns.
func (p *pipeline) run(n plan.Node, want []plan.ColID, emit vector.Emit) error {
	return p.lend(n, want, p.forKeeping(emit))
}

// forKeeping prepares batches for an emit that may copy their rows.
func (p *pipeline) forKeeping(emit vector.Emit) vector.Emit {
	return bounded(p.checked(p.reservingLongRows(emit)))
}

func bounded(emit vector.Emit) vector.Emit {
	return func(b *vector.Batch) error { return b.Bounded(emit) }
}

// reservingLongRows makes room for what emit may copy of a row that is far larger than a batch should be.
// As the row passes from operator to operator, it is counted only once.
func (p *pipeline) reservingLongRows(emit vector.Emit) vector.Emit {
	return func(b *vector.Batch) error {
		if b.Len > 1 {
			return emit(b)
		}
		before, bytes := p.longRow.Bytes(), 2*b.CopiedBytes() // a copy, and its encoding
		if bytes > max(before, 2*maxPartialBytes) {
			if err := p.longRow.Resize(bytes); err != nil {
				return err
			}
			defer p.longRow.TryResize(before)
		}
		return emit(b)
	}
}

// dispatch runs an operator that is open.
func (p *pipeline) dispatch(n plan.Node, want []plan.ColID, emit vector.Emit) error {
	switch n := n.(type) {
	case *plan.Scan:
		return p.scan(n, want, emit)
	case *plan.Values:
		return p.values(n, want, emit)
	case *plan.Series:
		return p.series(n, want, emit)
	case *plan.Read:
		return p.read(n, want, emit)
	case *plan.Filter:
		return p.filter(n, want, emit)
	case *plan.Project:
		return p.project(n, want, emit)
	case *plan.Aggregate:
		return p.aggregate(n, want, emit)
	case *plan.Join:
		return p.join(n, want, emit)
	case *plan.Sort:
		return p.sort(n, want, emit)
	case *plan.Limit:
		return p.limit(n, want, emit)
	case *plan.Write:
		return p.store(n, want, emit)
	case *plan.Union:
		return p.union(n, want, emit)
	case *plan.Recursion:
		return p.recursion(n, want, emit)
	case *plan.Previous:
		return p.previous(n, want, emit)
	case *plan.Unnest:
		return p.unnest(n, want, emit)
	case *plan.Window:
		return p.window(n, want, emit)
	default:
		return fmt.Errorf("cannot run a %T", n)
	}
}

// layoutFor returns the columns that an operator needs of its input: those wanted of it and those that it reads itself.
func layoutFor(n plan.Node, want []plan.ColID) []plan.ColID {
	return plan.SetOf(want...).Union(n.Uses()).IDs()
}

// checked makes emit stop once the task is cancelled, for rows that do not come straight from an operator.
func (p *pipeline) checked(emit vector.Emit) vector.Emit {
	return func(b *vector.Batch) error {
		if err := p.ctx.Err(); err != nil {
			return err
		}
		return emit(b)
	}
}

func (p *pipeline) blocks(input plan.Input) []exchange.Block {
	return p.Inputs[slices.Index(p.Stage.Inputs, input)]
}

// bytesOf returns the size of the task's blocks of an input.
func (p *pipeline) bytesOf(input plan.Input) (bytes int64) {
	for _, b := range p.blocks(input) {
		bytes += b.Bytes()
	}
	return bytes
}
