package driver

import (
	"context"
	"fmt"
	"slices"

	"github.com/zarrowdb/zarrow/cluster/internal/rpc"
	"github.com/zarrowdb/zarrow/cluster/internal/rpc/pb"
	"github.com/zarrowdb/zarrow/cluster/internal/scheduler"
	"github.com/zarrowdb/zarrow/cluster/internal/worker"
	"github.com/zarrowdb/zarrow/exchange"
)

// peer is a worker that a master has spoken of.
//
// The driver watches each worker itself. One that it is attached to stays in use whatever the master
// says or fails to say, which is why queries run on while the master changes.
type peer struct {
	info          *pb.Worker
	slots         int
	isCoordinator bool
	// listed is whether the present master knows the worker. attaching is set while a goroutine keeps it attached.
	listed, attaching bool
	// executor is 0 unless attached. cut is set when an attachment has ended and no new one has begun.
	executor      scheduler.ExecutorID
	draining, cut bool
}

// link is an attachment.
type link struct {
	worker.Link
	hangUp context.CancelFunc
	worker string // its address
	// onEnd has a function called when the attachment ends, unless stop is called first.
	onEnd func(func()) (stop func() bool)
}

// Update takes the master's news, or nil when there is no master. It does not block.
func (d *Driver) Update(m *pb.Membership) {
	d.step(func() {
		if d.store != nil && len(m.GetApplications()) < len(d.membership.GetApplications()) {
			d.store.Wake() // A coordinator may have died and left outputs there.
		}
		d.membership = m
		if m == nil {
			return
		}
		spare := d.config.MaxCores
		for _, p := range d.peers {
			p.listed = false
		}
		for _, info := range m.Workers {
			p := d.peer(info)
			p.info, p.slots, p.listed = info, int(m.Grants[info.Id]), true
			spare -= p.slots
		}
		d.peers = slices.DeleteFunc(d.peers, func(p *peer) bool { return !p.listed && p.executor == 0 && !p.attaching })
		for _, p := range d.peers {
			if !p.listed && d.config.MaxCores > 0 { // it has yet to find the new master
				p.slots = min(p.slots, max(spare, 0))
				spare -= p.slots
			}
			d.scheduler.Resize(p.executor, p.slots)
			if p.isWanted() && !p.attaching {
				d.keepAttached(p, d.config.Connect)
			}
		}
		const memoryPerQuery, leastAdmitted = 128 << 20, 4
		d.scheduler.MaxAdmitted = int(max(d.capacity().Memory/memoryPerQuery, leastAdmitted))
	})
}

func (d *Driver) peer(info *pb.Worker) *peer {
	if i := slices.IndexFunc(d.peers, func(p *peer) bool { return p.info.Id == info.Id }); i >= 0 {
		return d.peers[i]
	}
	d.peers = append(d.peers, new(peer))
	return d.peers[len(d.peers)-1]
}

func (p *peer) isWanted() bool { return (p.listed || p.isCoordinator) && p.slots > 0 && !p.draining }

// keepAttached attaches to a worker again and again, for as long as it is wanted.
func (d *Driver) keepAttached(p *peer, connect worker.Connector) {
	if d.ctx.Err() != nil {
		return
	}
	p.attaching = true
	info := p.info
	ctx, giveUp := context.WithCancel(d.ctx)
	d.group.Go(func() {
		defer giveUp()
		rpc.Persist(ctx, "not attached to worker "+info.Address, func(ctx context.Context) error {
			err := d.attach(ctx, p, info, connect)
			d.step(func() {
				p.attaching = p.isWanted()
				if !p.attaching {
					giveUp()
				}
			})
			return err
		})
	})
}

func (d *Driver) attach(ctx context.Context, p *peer, info *pb.Worker, connect worker.Connector) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	err := connect(ctx, info, worker.Events{
		Attached: func(l worker.Link) {
			d.step(func() {
				d.lastLink++
				p.executor, p.cut, d.links[d.lastLink] = d.lastLink, false, &link{
					Link: l, hangUp: hangUp, worker: info.Address,
					onEnd: func(f func()) func() bool { return context.AfterFunc(ctx, f) },
				}
				d.scheduler.AddExecutor(p.executor, p.slots, p.isCoordinator)
				if p.draining { // that news can come first
					d.scheduler.Drain(p.executor)
				}
			})
		},
		Draining: func() {
			d.step(func() {
				p.draining = true
				d.scheduler.Drain(p.executor)
			})
		},
		Ended:      func(o worker.Outcome) { d.step(func() { d.ended(o) }) },
		Progressed: d.progressed,
		Saved: func(id exchange.OutputID, address string, err error) {
			d.step(func() { d.saved(id, address, err) })
		},
		Cached: func(labels []exchange.Label, maker uint64) {
			d.step(func() { d.scheduler.Cached(p.executor, labels, maker) })
		},
	})
	d.step(func() {
		for _, r := range d.active {
			r.run.lose(p.executor, info.Address, p.draining)
		}
		d.scheduler.RemoveExecutor(p.executor, fmt.Errorf("worker %s was lost: %w", info.Address, rpc.Plain(err)))
		delete(d.links, p.executor)
		p.executor, p.cut = 0, true
	})
	return err
}

// state is the master's view of a worker, corrected by the driver's own.
func (p *peer) state() pb.Worker_State {
	switch {
	case p.cut && !p.draining && (p.slots > 0 || !p.listed), p.cut && p.draining && !p.listed:
		return pb.Worker_LOST
	case p.draining && p.info.State == pb.Worker_ALIVE:
		return pb.Worker_DRAINING
	default:
		return p.info.State
	}
}
