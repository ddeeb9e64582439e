// Package driver runs an application's queries. It feeds the scheduler events, and carries out its commands on
// executors.
package driver

import (
	"context"
	"log/slog"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/history"
	"github.com/zarrowdb/zarrow/cluster/internal/rpc/pb"
	"github.com/zarrowdb/zarrow/cluster/internal/scheduler"
	"github.com/zarrowdb/zarrow/cluster/internal/shufflestore"
	"github.com/zarrowdb/zarrow/cluster/internal/worker"
	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/exec"
	"github.com/zarrowdb/zarrow/internal/cache"
)

// Config describes a driver.
type Config struct {
	// Address is the coordinator's, and MaxCores caps its grants if positive.
	Address  string
	MaxCores int
	// Own is the coordinator's own worker. It runs coordinator-only queries, and holds results on their way to the
	// client.
	Own     *worker.Worker
	Connect worker.Connector
	// Dial is set if the workers are in other processes.
	Dial  exchange.Dialer
	Store Store
	// History takes the statements that have ended, and Name stands for this coordinator there.
	History *history.Log
	Name    string
	// Logs is set if a statement that has used workers or has failed is to be logged.
	Logs bool
}

// Driver is safe for concurrent use.
type Driver struct {
	// Application is what the master is told.
	Application *pb.Application

	config  Config
	started time.Time
	ctx     context.Context //nolint:containedctx // the lifetime of the driver's goroutines
	stop    context.CancelFunc
	group   sync.WaitGroup
	store   *shufflestore.Keeper // nil if there is none
	layers  *cache.Cache[chainKey, []layer]

	mu         sync.Mutex
	scheduler  *scheduler.Scheduler
	links      map[scheduler.ExecutorID]*link
	lastLink   scheduler.ExecutorID
	peers      []*peer
	membership *pb.Membership
	active     map[exchange.QueryID]*Result
	// open holds the statements that have not ended, by their ids.
	open   map[int64]*Record
	totals Totals
	// aborted holds the queries whose statements are to be ended once the lock is free.
	aborted []*Result
	// pendingOutcomes holds those of the attempts that ended as they were launched.
	pendingOutcomes []worker.Outcome
	// lastRun numbers the plans that have been submitted.
	lastRun int64
	patrol  *time.Timer // set while a query runs
}

// New returns a driver that has only its own worker, until Update tells it of others.
func New(config Config) *Driver {
	d := &Driver{
		Application: &pb.Application{Id: rand.Uint64(), Address: config.Address, MaxCores: int32(config.MaxCores)},
		config:      config, started: time.Now(), scheduler: scheduler.New(),
		links: map[scheduler.ExecutorID]*link{}, active: map[exchange.QueryID]*Result{}, open: map[int64]*Record{},
		layers: cache.New[chainKey, []layer](layerMemory),
	}
	d.ctx, d.stop = context.WithCancel(context.Background())
	own := &peer{info: config.Own.State(), isCoordinator: true}
	own.slots = int(own.info.Cores)
	d.step(func() { d.keepAttached(own, config.Own.Connect) })
	if config.Store.Root != "" {
		d.openStore(config.Store)
	}
	return d
}

// Close detaches from every worker, which then frees what it holds for this application.
func (d *Driver) Close() {
	d.stop()
	d.group.Wait()
}

// step reports an event to the scheduler, and carries out what follows from it.
func (d *Driver) step(event func()) {
	for _, r := range d.stepLocked(event) {
		r.record.End(Outcome{Err: r.abortCause()})
	}
}

func (d *Driver) stepLocked(event func()) (aborted []*Result) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.scheduler.Tick(time.Since(d.started))
	event()
	for {
		for _, command := range d.scheduler.Commands() {
			d.carryOut(command)
		}
		if d.pendingOutcomes == nil {
			break
		}
		for _, outcome := range d.pendingOutcomes {
			d.ended(outcome)
		}
		d.pendingOutcomes = nil
	}
	const patrolEvery = 200 * time.Millisecond
	if d.patrol == nil && len(d.active) > 0 {
		d.patrol = time.AfterFunc(patrolEvery, func() {
			d.step(func() {
				d.patrol = nil
				d.timeOutCursors()
				d.scheduler.Patrol()
			})
		})
	}
	aborted, d.aborted = d.aborted, nil
	return aborted
}

func (d *Driver) carryOut(command scheduler.Command) {
	switch c := command.(type) {
	case scheduler.Launch:
		d.launch(c)
	case scheduler.Save:
		d.links[c.Executor].Save(c.ID, c.Label, d.store.PathFor(c.ID))
	case scheduler.Kill:
		d.links[c.Executor].Kill(c.ID)
	case scheduler.Discard:
		if l := d.links[c.Executor]; l != nil {
			l.Discard(c.ID)
		}
	case scheduler.Release:
		d.links[c.Executor].Release(c.Query)
	case scheduler.Dismiss:
		d.links[c.Executor].hangUp()
	case scheduler.Wake:
		if r := d.active[c.Query]; r != nil {
			r.wake()
		}
	}
}

func (d *Driver) launch(c scheduler.Launch) {
	r := d.active[c.ID.QueryID]
	r.run.launched(c, d.links[c.Executor].worker)
	wide := r.wideInputs(c.Inputs)
	listBlocks := func() [][]exchange.Block {
		inputs := make([][]exchange.Block, len(c.Inputs))
		for i, input := range c.Inputs {
			if _, isWide := wide[i]; !isWide {
				inputs[i] = input.Blocks()
			}
		}
		return inputs
	}
	task := &worker.Task{
		Epoch: c.Epoch, ListBlocks: listBlocks, Wide: wide, Adopt: c.Adopt, Label: c.Label, FromCache: c.FromCache,
		Express: c.Express,
		Task: exec.Task{
			ID: c.ID, Stage: c.Stage, Source: c.Source, Manager: r.options.Manager, MaxInFlight: r.options.MaxInFlight,
			Quota: r.record.sender.Quota, Compression: r.options.Compression,
		},
	}
	d.links[c.Executor].Launch(worker.Order{Task: task, Stage: r.encoder(c.Stage)})
}

// wideInputs makes one directory for each of the scheduler's lists of outputs, which never change.
func (r *Result) wideInputs(inputs []scheduler.Input) map[int]worker.WideInput {
	wide := map[int]worker.WideInput{}
	for i, input := range inputs {
		isWide := input.Partitioned && len(input.Outputs) >= worker.WideFrom
		if !isWide && (!input.IsCommon || len(input.Outputs)*int(input.To-input.From) < worker.WideFrom) {
			continue
		}
		list := &input.Outputs[0]
		if r.directories[list] == nil {
			r.directories[list] = worker.Directory(input.Outputs)
		}
		wide[i] = worker.WideInput{Directory: r.directories[list], From: input.From, To: input.To}
	}
	return wide
}

func (d *Driver) ended(o worker.Outcome) {
	r, won := d.active[o.ID.QueryID], false
	if o.Err != nil {
		if r != nil {
			slog.Debug("task failed", "query", r.record.ID(), "task", o.ID, "cause", o.Err)
		}
		d.scheduler.Failed(o.ID, o.Err)
	} else {
		won = d.scheduler.Succeeded(o.Output)
	}
	if r != nil {
		r.run.ended(o, won)
	}
	if won {
		r.checkSize(int(o.ID.Stage))
		for _, e := range d.scheduler.Finished(o.ID) {
			d.links[e].Retire(o.ID)
		}
	}
}

func (d *Driver) progressed(o worker.Outcome) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if r := d.active[o.ID.QueryID]; r != nil {
		r.run.progressed(o)
	}
}

// Capacity is what the application has been granted.
type Capacity struct {
	Workers, Slots int
	// Memory is the workers' in all, and LeastMemory the smallest one's.
	Memory, LeastMemory int64
}

// Capacity returns the workers and slots that the driver has now.
func (d *Driver) Capacity() Capacity {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.capacity()
}

func (d *Driver) capacity() Capacity {
	c := Capacity{LeastMemory: math.MaxInt64}
	for _, p := range d.peers {
		if p.info.State == pb.Worker_ALIVE && p.slots > 0 {
			c = Capacity{c.Workers + 1, c.Slots + p.slots, c.Memory + p.info.Memory, min(c.LeastMemory, p.info.Memory)}
		}
	}
	return c
}
