package driver

import (
	"slices"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/scheduler"
	"github.com/zarrowdb/zarrow/cluster/internal/worker"
	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/exec"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Limits on the history. Only the latest queries keep their plans and tasks.
const (
	maxRecords  = 1000
	maxDetailed = 100
	maxTasks    = 5000
	maxSQL      = 32 << 10
)

// Request is a query's text, who sent it, and when.
type Request struct {
	SQL, Role string
	Started   time.Time
	Sender
}

// Sender is the session that sent a query, and the limits of the role that logged in there.
type Sender struct {
	Session int32
	// Interrupt, if set, ends the session's running statement. It must not call the driver.
	Interrupt func(cause error)
	// User may have MaxRunning queries at work at once, if that is positive.
	User       string
	MaxRunning int
	// Quota is zero for a superuser.
	Quota exchange.Quota
}

// Viewer is who asks about queries. A role sees its own.
type Viewer struct {
	Role    string
	SeesAll bool
	// Session, if set, is the one that asks. It does not see the query by which it does so.
	Session int32
}

func (v Viewer) sees(r *Record) bool { return v.SeesAll || r.Role == v.Role }

// Record is what is kept of a query. The driver's lock guards it.
type Record struct {
	ID int64
	Request
	State string
	Error string
	Ended time.Time
	// Changes says why it was planned again, if it was.
	Changes     []string
	Stages      []StageRecord
	MaxInFlight int64
	// HiddenBy is the plan's. If it is set, only a superuser sees the stages.
	HiddenBy string

	// These are dropped from an old record. Plan's stages are as they ran.
	Plan  *plan.Query
	Tasks []TaskRecord
	// attempts holds each running attempt's place in Tasks.
	attempts map[exchange.OutputID]int
}

// StageRecord sums a stage's winning attempts.
type StageRecord struct {
	Tasks, Done, Retried int
	// Computed counts the attempts that ran, and did not claim a kept output.
	Computed int
	// Reused is set if none did, because its output or that of its readers was kept.
	Reused               bool
	Rows, Bytes, Spilled int64
	Read                 exchange.ReadMetrics
	Started, Ended       time.Time
	// Changes says how it differs from what was planned, and why.
	Changes []string
	// Partitions holds the bytes of each, and Operators is as in exec.Metrics. Both are dropped from an old record.
	Partitions []int64
	Operators  []exec.OperatorMetrics
}

// TaskRecord is one attempt.
type TaskRecord struct {
	Stage, Task       int32
	Worker            string
	Started, Ended    time.Time
	Retry, Claim, Won bool
}

func (d *Driver) newRecord(request Request) *Record {
	d.lastQuery++
	request.SQL = strings.Clone(strings.ToValidUTF8(request.SQL[:min(len(request.SQL), maxSQL)], ""))
	r := &Record{ID: d.lastQuery, Request: request, State: "running"}
	d.history = append(d.history[max(len(d.history)-maxRecords, 0):], r)
	if len(d.history) > maxDetailed {
		d.history[len(d.history)-maxDetailed-1].dropDetails()
	}
	return r
}

func (r *Record) dropDetails() {
	if r.Ended.IsZero() {
		return
	}
	r.Plan, r.Tasks = nil, nil
	for i := range r.Stages {
		r.Stages[i].Partitions, r.Stages[i].Operators = nil, nil
	}
}

func (r *Record) plan(q *plan.Query) {
	r.Plan = &plan.Query{Stages: slices.Clone(q.Stages), Offset: q.Offset, Count: q.Count}
	r.Stages, r.Tasks, r.attempts = make([]StageRecord, len(q.Stages)), nil, map[exchange.OutputID]int{}
}

func (r *Record) end(cause error) {
	if !r.Ended.IsZero() {
		return
	}
	r.State, r.Ended, r.attempts, r.Interrupt = "finished", time.Now(), nil, nil
	for i, s := range slices.Backward(r.Stages) {
		for _, input := range r.Plan.Stages[i].Inputs {
			parent := &r.Stages[input.Stage]
			parent.Reused = parent.Reused || (s.Reused && parent.Tasks == 0)
		}
	}
	if cause == nil {
		return
	}
	if r.State, r.Error = "failed", cause.Error(); sqlerr.From(cause).Code == sqlerr.QueryCanceled {
		r.State = "cancelled"
	}
}

func (r *Record) launched(c scheduler.Launch, worker string) {
	if c.Adopt != nil {
		return
	}
	s, now := &r.Stages[c.ID.Stage], time.Now()
	if s.Tasks, s.Changes, r.Plan.Stages[c.ID.Stage] = c.Tasks, c.Changes, c.Stage; s.Started.IsZero() {
		s.Started = now
	}
	s.Retried, s.Computed = s.Retried+vector.Bit(c.Retry), s.Computed+vector.Bit(!c.Claim)
	if s.Reused = s.Computed == 0; len(r.Tasks) < maxTasks {
		r.attempts[c.ID] = len(r.Tasks)
		r.Tasks = append(r.Tasks, TaskRecord{Stage: c.ID.Stage, Task: c.ID.Task, Worker: worker, Started: now, Retry: c.Retry, Claim: c.Claim})
	}
}

func (r *Record) ended(o worker.Outcome, won bool) {
	s, now := &r.Stages[o.ID.Stage], time.Now()
	if i, ok := r.attempts[o.ID]; ok {
		r.Tasks[i].Ended, r.Tasks[i].Won = now, won
		delete(r.attempts, o.ID)
	}
	if !won {
		return
	}
	s.Done, s.Rows, s.Spilled, s.Ended = min(s.Done+1, s.Tasks), s.Rows+o.Output.Rows, s.Spilled+o.Metrics.Spilled, now
	if s.Read.Add(o.Metrics.Read); s.Partitions == nil {
		s.Partitions = make([]int64, max(r.Plan.Stages[o.ID.Stage].Partitioning.Count, 1))
	}
	if len(s.Operators) == 0 {
		s.Operators = make([]exec.OperatorMetrics, len(o.Metrics.Operators))
	}
	for i := range min(len(s.Operators), len(o.Metrics.Operators)) {
		s.Operators[i].Add(o.Metrics.Operators[i])
	}
	for i, size := range o.Output.Sizes {
		s.Partitions[o.Output.Partitions[i]] += int64(size)
		s.Bytes += int64(size)
	}
}

// clone returns a copy that needs no lock.
func (r *Record) clone() *Record {
	c := *r
	c.Stages, c.Tasks, c.attempts = slices.Clone(r.Stages), slices.Clone(r.Tasks), nil
	for i := range c.Stages {
		c.Stages[i].Partitions = slices.Clone(c.Stages[i].Partitions)
		c.Stages[i].Operators = slices.Clone(c.Stages[i].Operators)
	}
	if r.Plan != nil {
		c.Plan = &plan.Query{Stages: slices.Clone(r.Plan.Stages), Offset: r.Plan.Offset, Count: r.Plan.Count}
	}
	return &c
}

// Elapsed returns the time from the stage's first launch to its last commit.
func (s *StageRecord) Elapsed() time.Duration { return max(s.Ended.Sub(s.Started), 0) }

// Elapsed returns how long the query has taken so far.
func (r *Record) Elapsed() time.Duration {
	if r.Ended.IsZero() {
		return time.Since(r.Started)
	}
	return r.Ended.Sub(r.Started)
}
