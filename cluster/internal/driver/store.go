package driver

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/rpc/pb"
	"github.com/zarrowdb/zarrow/cluster/internal/scheduler"
	"github.com/zarrowdb/zarrow/cluster/internal/shufflestore"
	"github.com/zarrowdb/zarrow/cluster/internal/worker"
	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/object"
)

// This file joins the scheduler to the shuffle store.

// Store says where the shuffle store is. There is none if Root is empty.
type Store struct {
	Root    string
	Objects object.Store
	// Retention is how long the objects of a dead coordinator's query wait for it to be sent again.
	Retention time.Duration
}

// openStore looks for orphans before it returns, since a client may send its query again as soon as it can connect.
func (d *Driver) openStore(store Store) {
	const patience = 5 * time.Second
	d.store = shufflestore.New(shufflestore.Config{
		Root: store.Root, Objects: store.Objects, Retention: store.Retention,
		App: d.Application.Id, Describe: d.config.Own.Node.Describe, IsAlive: d.isAlive,
		Offer: func(labels []exchange.Label) {
			d.step(func() { d.scheduler.Cached(scheduler.StoreID, labels, 0) })
		},
	})
	d.step(func() {
		d.scheduler.AddStore()
		d.links[scheduler.StoreID] = &link{Link: storeLink{d}, worker: "shuffle store"}
	})
	ctx, stop := context.WithTimeout(d.ctx, patience)
	defer stop()
	if err := d.store.Sweep(ctx); err != nil {
		slog.Warn("cannot read the shuffle store", "cause", err)
	}
	d.group.Go(func() { d.store.Run(d.ctx) })
}

func (d *Driver) isAlive(app uint64) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.ContainsFunc(d.membership.GetApplications(), func(a *pb.Application) bool { return a.Id == app })
}

// saved needs the lock.
func (d *Driver) saved(id exchange.OutputID, address string, err error) {
	r := d.active[id.QueryID]
	if r == nil || d.scheduler.HasFailed(r.id) {
		d.store.Release(id.QueryID)
		return
	}
	if err != nil {
		slog.Warn("cannot save to the shuffle store", "query", r.record.ID(), "cause", err)
		address = ""
	}
	if d.scheduler.Saved(id, address) {
		r.run.stages[id.Stage].Saved++
		d.totals.Saved++
	}
}

// storeLink is the shuffle store as an executor. Its only tasks are those that take a cached output.
type storeLink struct{ driver *Driver }

func (l storeLink) Launch(order worker.Order) {
	d, task := l.driver, order.Task
	outcome := worker.Outcome{ID: task.ID}
	outcome.Output, outcome.Err = d.store.Take(task.Label, task.ID)
	d.pendingOutcomes = append(d.pendingOutcomes, outcome)
}

func (l storeLink) Release(query exchange.QueryID) { l.driver.store.Release(query) }

// The store runs nothing, and keeps all of a query's objects until it is released.

func (storeLink) Save(exchange.OutputID, exchange.Label, string) {}
func (storeLink) Kill(exchange.OutputID)                         {}
func (storeLink) Discard(exchange.OutputID)                      {}
func (storeLink) Retire(exchange.OutputID)                       {}
