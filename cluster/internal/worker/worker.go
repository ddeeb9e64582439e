// Package worker runs tasks for applications, on a fixed number of cores and within a memory budget.
package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/zarrowdb/zarrow/cluster/internal/rpc/pb"
	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/storage"
)

// Config describes a worker.
type Config struct {
	// Address is where its blocks are served. It may be empty if nobody fetches them from outside the process.
	Address string
	Cores   int
	// Memory is its budget, which also counts against Process, and Disk is the one for its files in Scratch.
	Memory, Disk int64
	Process      *memory.Pool
	Scratch      string
	Files        *storage.Files
	Dial         exchange.Dialer
}

// Worker is safe for concurrent use.
type Worker struct {
	// Node holds its blocks.
	Node *exchange.Node
	// Draining is done once Drain has been called.
	Draining context.Context //nolint:containedctx // a signal that many wait for, not a call's scope

	id      string
	config  Config
	memory  *memory.Pool
	cores   *cores
	scratch *scratch
	drain   context.CancelFunc
	tasks   atomic.Int64
	saves   *semaphore.Weighted

	mu        sync.Mutex
	executors map[*Executor]bool
	vacated   chan struct{} // closed and replaced when the last executor leaves
}

// New makes a worker's scratch folder, and clears what dead workers left beside it.
func New(config Config) (*Worker, error) {
	const idLength, savesAtOnce = 8, 8
	scratch, err := newScratch(config.Scratch)
	if err != nil {
		return nil, err
	}
	if config.Disk == 0 {
		config.Disk, err = scratch.room()
		if err != nil {
			return nil, errors.Join(err, scratch.remove())
		}
	}
	w := &Worker{
		id: strings.ToLower(rand.Text()[:idLength]), config: config, memory: config.Process.Part(config.Memory),
		cores: newCores(config.Cores), scratch: scratch, vacated: make(chan struct{}), executors: map[*Executor]bool{},
		saves: semaphore.NewWeighted(savesAtOnce),
	}
	if w.config.Address == "" {
		w.config.Address = "in-process/" + w.id
	}
	w.Node = exchange.NewNode(
		w.config.Address, scratch.path, w.memory, memory.NewPool(config.Disk), config.Dial, config.Files.Store,
	)
	w.Draining, w.drain = context.WithCancel(context.Background())
	return w, nil
}

// State describes the worker to the master.
func (w *Worker) State() *pb.Worker {
	state := &pb.Worker{Id: w.id, Address: w.config.Address, Cores: int32(w.config.Cores), Memory: w.config.Memory}
	if w.Draining.Err() != nil {
		state.State = pb.Worker_DRAINING
	}
	return state
}

// Reserved returns the bytes that running queries hold.
func (w *Worker) Reserved() int64 {
	idle, _ := w.Node.IdleBytes()
	return max(w.memory.Used()-idle, 0)
}

// IsSafeToStop reports whether no query has a task or an output here, so that stopping the worker would cost no work.
func (w *Worker) IsSafeToStop() bool { return w.Tasks() == 0 && !w.Node.HasOutputs() }

// Tasks returns how many are running or waiting for a core, those of queries that have ended included.
func (w *Worker) Tasks() int64 { return w.tasks.Load() }

// Drain tells every application to take its work elsewhere, and waits until all have let go or ctx ends.
func (w *Worker) Drain(ctx context.Context) error {
	w.drain()
	w.mu.Lock()
	occupied, vacated := len(w.executors) > 0, w.vacated
	w.mu.Unlock()
	if !occupied {
		return nil
	}
	select {
	case <-vacated:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (w *Worker) detach(e *Executor) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.executors, e)
	if len(w.executors) == 0 {
		close(w.vacated)
		w.vacated = make(chan struct{})
	}
}

// putCached keeps an output for other queries, and tells every application.
func (w *Worker) putCached(id exchange.OutputID, label exchange.Label) {
	w.Node.PutCached(id, label)
	w.mu.Lock()
	listeners := slices.Collect(maps.Keys(w.executors))
	w.mu.Unlock()
	for _, e := range listeners {
		e.events.Cached([]exchange.Label{label}, id.App)
	}
}

// save waits its turn, since each save has buffers of some megabytes.
func (w *Worker) save(ctx context.Context, id exchange.OutputID, label exchange.Label, path string) (string, error) {
	if err := w.saves.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer w.saves.Release(1)
	return w.Node.Save(ctx, id, label, path)
}

// Close removes the scratch folder. Every executor must be closed first.
func (w *Worker) Close() error { return w.scratch.remove() }
