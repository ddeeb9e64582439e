package driver

import (
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/scheduler"
	"github.com/zarrowdb/zarrow/cluster/internal/worker"
	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// Limits on the history.
const (
	maxRecords = 1000
	maxSQL     = 32 << 10
)

// Request is a query's text, who sent it, and when.
type Request struct {
	SQL, Role string
	Started   time.Time
}

// Viewer is who asks about queries. A role sees its own.
type Viewer struct {
	Role    string
	SeesAll bool
}

func (v Viewer) sees(r *Record) bool { return v.SeesAll || r.Role == v.Role }

// Record is what is kept of a query. The driver's lock guards it until the query ends.
type Record struct {
	ID int64
	Request
	State  string
	Error  string
	Ended  time.Time
	Stages []StageRecord
}

// StageRecord sums a stage's winning attempts.
type StageRecord struct {
	Tasks, Retried       int
	Rows, Bytes, Spilled int64
	Read                 exchange.ReadMetrics
	Started, Ended       time.Time
}

func (d *Driver) newRecord(request Request, stages int) *Record {
	d.lastQuery++
	request.SQL = strings.Clone(strings.ToValidUTF8(request.SQL[:min(len(request.SQL), maxSQL)], ""))
	r := &Record{ID: d.lastQuery, Request: request, State: "running", Stages: make([]StageRecord, stages)}
	d.history = append(d.history[max(len(d.history)+1-maxRecords, 0):], r)
	return r
}

// Note records a query that has ended without running a stage.
func (d *Driver) Note(request Request, cause error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.newRecord(request, 0).end(cause)
}

func (r *Record) end(cause error) {
	if r.State, r.Ended = "finished", time.Now(); cause == nil {
		return
	}
	if r.State, r.Error = "failed", cause.Error(); sqlerr.From(cause).Code == sqlerr.QueryCanceled {
		r.State = "cancelled"
	}
}

func (s *StageRecord) launched(c scheduler.Launch) {
	if s.Tasks = c.Tasks; s.Started.IsZero() {
		s.Started = time.Now()
	}
	if c.Retry {
		s.Retried++
	}
}

func (s *StageRecord) succeeded(o worker.Outcome) {
	s.Rows, s.Spilled, s.Ended = s.Rows+o.Output.Rows, s.Spilled+o.Metrics.Spilled, time.Now()
	s.Bytes += exchange.Block{Sizes: o.Output.Sizes}.Bytes()
	s.Read.Add(o.Metrics.Read)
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
