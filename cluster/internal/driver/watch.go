package driver

import (
	"fmt"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/history"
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
	// Queued counts those of them that wait to be admitted, and WaitingTasks the tasks that wait for a slot.
	Queued, WaitingTasks int
	// Saved counts the outputs that have been copied to the shuffle store.
	Saved int64
}

func (d *Driver) count(s *history.Statement, runs []*run) {
	t := &d.totals
	t.Time += s.Elapsed()
	switch s.State {
	case history.Finished:
		t.Finished++
	case history.Failed:
		t.Failed++
	default:
		t.Cancelled++
	}
	for _, run := range runs {
		for _, stage := range run.stages {
			t.Tasks += int64(stage.Computed)
			t.Retried += int64(stage.Retried)
			t.ReusedStages += int64(vector.Bit(stage.Reused))
			t.Local += stage.Read.LocalBytes
			t.Remote += stage.Read.RemoteBytes
			t.Spilled += stage.Spilled
		}
	}
}

// Totals returns them as of now.
func (d *Driver) Totals() Totals {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.totals.Running = int64(len(d.open))
	d.totals.WaitingTasks, d.totals.Queued = d.scheduler.Backlog()
	return d.totals
}

// History returns a reader of the statements that the viewer sees, running or ended. Of those that are running, only
// the one with the id detailed has its details.
func (d *Driver) History(viewer history.Viewer, detailed int64) *history.Reader {
	reader := &history.Reader{Log: d.config.History, Viewer: viewer}
	var runs [][]*run
	d.mu.Lock()
	for _, r := range d.open {
		s, its := r.copy()
		reader.Running, runs = append(reader.Running, s), append(runs, its)
	}
	d.mu.Unlock()
	for i, s := range reader.Running {
		for _, run := range runs[i] {
			if s.ID == detailed {
				s.Runs = append(s.Runs, run.describe())
			} else {
				s.Runs = append(s.Runs, run.summarize())
			}
		}
	}
	return reader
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
		m.Workers = append(m.Workers, Member{
			ID:      p.info.Id,
			Address: p.info.Address,
			State:   strings.ToLower(p.state().String()),
			Cores:   int(p.info.Cores),
			Slots:   p.slots,
			Memory:  p.info.Memory,
		})
	}
	applications := d.membership.GetApplications()
	if applications == nil {
		applications = []*pb.Application{d.Application}
	}
	for _, a := range applications {
		m.Coordinators = append(m.Coordinators, Member{
			ID:       fmt.Sprintf("%016x", a.Id),
			Address:  a.Address,
			IsMaster: d.membership != nil && a.Address == d.membership.Leader.Address,
		})
	}
	return m
}
