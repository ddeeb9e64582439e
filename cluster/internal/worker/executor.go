package worker

import (
	"cmp"
	"context"
	"sync"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/exec"
)

// Task is an attempt that a driver has launched.
type Task struct {
	exec.Task
	// Epoch tells the stage's tasks from those before a rollback, with which they share nothing.
	Epoch int
	// ListBlocks, in the driver's own process, gives Inputs. Each task calls it, so that all cores share that work.
	ListBlocks func() [][]exchange.Block
	// Wide holds, by index, the inputs whose blocks only their holders list.
	Wide map[int]WideInput
	// Adopt, if set, is an output to copy here in place of running anything.
	Adopt *exchange.Status
	// Label, if it has a fingerprint, is what to cache the output under.
	Label exchange.Label
	// FromCache has the output taken from the stage cache, in place of running anything.
	FromCache bool
	// Express lets it run without waiting for a core.
	Express bool
}

// Outcome is how an attempt ended: with Output or with Err.
type Outcome struct {
	ID      exchange.OutputID
	Output  *exchange.Status
	Err     error
	Metrics exec.Metrics
}

// Executor is what a worker does and holds for one application. None of its methods but Close waits.
type Executor struct {
	worker *Worker
	events Events

	mu       sync.Mutex
	queries  map[exchange.QueryID]*query
	cleaning sync.WaitGroup
}

type query struct {
	kills   map[exchange.OutputID]context.CancelFunc
	shared  map[stageEpoch]*shared
	saves   map[exchange.OutputID]context.CancelFunc
	running sync.WaitGroup
}

// shared is what a stage's tasks have in common. It is freed once the stage is retired and no task uses it.
type shared struct {
	exec.Shared
	blocks  commonBlocks
	users   int
	retired bool
}

func (s *shared) releaseIfDone() {
	if s.retired && s.users == 0 {
		s.Release()
	}
}

type stageEpoch struct {
	stage int32
	epoch int
}

// Attach starts an executor. It calls neither Attached nor Draining, and the other events on its tasks' goroutines.
// Cached is called for each output that any application's task leaves.
func (w *Worker) Attach(events Events) *Executor {
	e := &Executor{worker: w, events: events, queries: map[exchange.QueryID]*query{}}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.executors[e] = true
	return e
}

// Launch runs a task as soon as there is a core for it.
func (e *Executor) Launch(task *Task) {
	e.mu.Lock()
	defer e.mu.Unlock()
	q := e.queries[task.ID.QueryID]
	if q == nil {
		q = &query{
			kills:  map[exchange.OutputID]context.CancelFunc{},
			saves:  map[exchange.OutputID]context.CancelFunc{},
			shared: map[stageEpoch]*shared{},
		}
		e.queries[task.ID.QueryID] = q
	}
	key := stageEpoch{task.ID.Stage, task.Epoch}
	if q.shared[key] == nil {
		q.shared[key] = new(shared)
	}
	common := q.shared[key]
	common.users, common.retired = common.users+1, false
	env := exec.Env{
		Node: e.worker.Node, Files: e.worker.config.Files, Shared: &common.Shared, Cores: e.worker.config.Cores,
	}
	env.Progress = func(m exec.Metrics) { e.events.Progressed(Outcome{ID: task.ID, Metrics: m}) }
	ctx, kill := context.WithCancel(context.Background())
	q.kills[task.ID] = kill
	e.worker.tasks.Add(1)
	q.running.Go(func() {
		defer e.worker.tasks.Add(-1)
		defer kill()
		outcome := e.run(ctx, env, task, &common.blocks)
		e.mu.Lock()
		delete(q.kills, task.ID)
		common.users--
		common.releaseIfDone()
		e.mu.Unlock()
		e.events.Ended(outcome)
	})
}

func (e *Executor) run(ctx context.Context, env exec.Env, task *Task, blocks *commonBlocks) Outcome {
	o := Outcome{ID: task.ID}
	if task.FromCache {
		o.Output, o.Err = env.Node.GetCached(task.Label, task.ID)
		return o
	}
	core := coreUse{cores: e.worker.cores, app: task.ID.App, isNeeded: !task.Express}
	o.Err = core.take(ctx)
	if o.Err != nil {
		return o
	}
	defer core.give()
	env.Idle = func(wait func()) error {
		core.give()
		wait()
		return core.take(ctx)
	}
	if task.Adopt != nil {
		o.Output, o.Err = env.Node.Adopt(ctx, task.ID, task.Adopt)
	} else {
		o.Err = task.locate(ctx, env.Node, blocks)
		if o.Err == nil {
			o.Output, o.Metrics, o.Err = exec.Run(ctx, env, &task.Task)
		}
	}
	if o.Err == nil && task.Label.Fingerprint != "" {
		e.worker.putCached(task.ID, task.Label)
	}
	return o
}

// Save copies an output to the shuffle store, in the background and without taking a core.
func (e *Executor) Save(id exchange.OutputID, label exchange.Label, path string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	q := e.queries[id.QueryID]
	if q == nil {
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	q.saves[id] = stop
	q.running.Go(func() {
		defer stop()
		address, err := e.worker.save(ctx, id, label, path)
		e.mu.Lock()
		delete(q.saves, id)
		e.mu.Unlock()
		e.events.Saved(id, address, err)
	})
}

// Kill stops a task, if it is still running.
func (e *Executor) Kill(id exchange.OutputID) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if q := e.queries[id.QueryID]; q != nil && q.kills[id] != nil {
		q.kills[id]()
	}
}

// Discard frees one output.
func (e *Executor) Discard(id exchange.OutputID) { e.worker.Node.RemoveOutput(id) }

// Retire frees what the tasks of a finished stage shared.
func (e *Executor) Retire(stage exchange.OutputID) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for key, common := range cmp.Or(e.queries[stage.QueryID], new(query)).shared {
		if key.stage == stage.Stage {
			common.retired = true
			common.releaseIfDone()
		}
	}
}

// Release stops a query's tasks and then frees all that it has here.
func (e *Executor) Release(id exchange.QueryID) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.release(id)
}

func (e *Executor) release(id exchange.QueryID) {
	q := e.queries[id]
	if q == nil {
		return
	}
	delete(e.queries, id)
	for _, kill := range q.kills {
		kill()
	}
	for _, stop := range q.saves {
		stop()
	}
	e.cleaning.Go(func() {
		q.running.Wait() // a task may yet commit
		for _, shared := range q.shared {
			shared.Release()
		}
		e.worker.Node.Remove(id)
	})
}

// Close releases every query, and waits until that is done. Nothing may be launched after it.
func (e *Executor) Close() {
	e.mu.Lock()
	for id := range e.queries {
		e.release(id)
	}
	e.mu.Unlock()
	e.cleaning.Wait()
	e.worker.detach(e)
}
