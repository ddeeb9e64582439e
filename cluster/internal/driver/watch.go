package driver

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/rpc/pb"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file is what others may see of the driver, and do to its queries.

// Totals counts the work of the queries that have ended.
type Totals struct {
	Finished, Failed, Cancelled  int64
	Tasks, Retried, ReusedStages int64
	Local, Remote, Spilled       int64 // bytes
	Time                         time.Duration
	// Running counts those that have not.
	Running int64
}

func (d *Driver) count(r *Record) {
	t := &d.totals
	switch t.Time += r.Elapsed(); r.State {
	case "finished":
		t.Finished++
	case "failed":
		t.Failed++
	default:
		t.Cancelled++
	}
	for _, s := range r.Stages {
		t.Tasks, t.Retried, t.ReusedStages = t.Tasks+int64(s.Computed), t.Retried+int64(s.Retried), t.ReusedStages+int64(vector.Bit(s.Reused))
		t.Local, t.Remote, t.Spilled = t.Local+s.Read.LocalBytes, t.Remote+s.Read.RemoteBytes, t.Spilled+s.Spilled
	}
}

// Totals returns them as of now.
func (d *Driver) Totals() Totals {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.totals.Running = int64(len(d.active) + len(d.pending))
	return d.totals
}

// seenBy needs the lock. It includes running queries that the history has dropped.
func (d *Driver) seenBy(viewer Viewer) []*Record {
	all := slices.Clone(d.history)
	addDropped := func(r *Record) {
		if len(d.history) == 0 || r.ID < d.history[0].ID {
			all = slices.Insert(all, 0, r)
		}
	}
	for id, r := range d.active {
		switch {
		case !r.record.Ended.IsZero():
		case d.scheduler.IsQueued(id):
			r.record.State = "queued"
		default:
			r.record.State = "running"
		}
		addDropped(r.record)
	}
	for r := range d.pending {
		addDropped(r)
	}
	all = slices.DeleteFunc(all, func(r *Record) bool {
		return !viewer.sees(r) || (d.pending[r] && r.Session == viewer.Session)
	})
	for i, r := range all {
		if r.HiddenBy != "" && !viewer.SeesAll {
			all[i] = &Record{ID: r.ID, Request: r.Request, State: r.State, Error: r.Error, Ended: r.Ended, HiddenBy: r.HiddenBy}
		}
	}
	return all
}

// Queries returns the running queries and then the latest others, newest first, without their plans and tasks.
func (d *Driver) Queries(viewer Viewer, latest int) []*Record {
	d.mu.Lock()
	defer d.mu.Unlock()
	var running, ended []*Record
	for _, r := range slices.Backward(d.seenBy(viewer)) {
		brief := &Record{ID: r.ID, Request: r.Request, State: r.State, Ended: r.Ended}
		if r.Ended.IsZero() {
			brief.Stages, running = slices.Clone(r.Stages), append(running, brief)
		} else if len(ended) < latest {
			ended = append(ended, brief)
		}
	}
	return append(running, ended...)
}

// Query returns nil if the viewer sees none with the id.
func (d *Driver) Query(viewer Viewer, id int64) *Record {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, r := range d.seenBy(viewer) {
		if r.ID == id {
			return r.clone()
		}
	}
	return nil
}

// Progress returns the share of the query's stages that is done, where a running stage counts by its tasks.
func (r *Record) Progress() (share float64) {
	for _, s := range r.Stages {
		share += float64(s.Done) / float64(max(s.Tasks, 1)*len(r.Stages))
	}
	return share
}

// Member is a worker or a coordinator.
type Member struct {
	ID, Address, State string
	Cores, Slots       int
	Memory             int64
	IsMaster           bool
}

// Members is the cluster as the driver knows it.
type Members struct{ Workers, Coordinators []Member }

// Members returns it as of now.
func (d *Driver) Members() (m Members) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, p := range d.peers {
		m.Workers = append(m.Workers, Member{ID: p.info.Id, Address: p.info.Address, State: strings.ToLower(p.state().String()), Cores: int(p.info.Cores), Slots: p.slots, Memory: p.info.Memory})
	}
	applications := d.membership.GetApplications()
	if applications == nil {
		applications = []*pb.Application{d.Application}
	}
	for _, a := range applications {
		m.Coordinators = append(m.Coordinators, Member{ID: fmt.Sprintf("%016x", a.Id), Address: a.Address, IsMaster: d.membership != nil && a.Address == d.membership.Leader.Address})
	}
	return m
}
