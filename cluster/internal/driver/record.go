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

// Record is what is kept of a query. The driver's lock guards it until the query ends.
type Record struct {
	ID             int64
	SQL            string
	State          string
	Error          string
	Started, Ended time.Time
	Stages         []StageRecord
}

// StageRecord sums a stage's winning attempts.
type StageRecord struct {
	Tasks, Retried       int
	Rows, Bytes, Spilled int64
	Read                 exchange.ReadMetrics
	Started, Ended       time.Time
}

func (d *Driver) newRecord(sql string, started time.Time, stages int) *Record {
	d.lastQuery++
	sql = strings.Clone(strings.ToValidUTF8(sql[:min(len(sql), maxSQL)], ""))
	r := &Record{ID: d.lastQuery, SQL: sql, State: "running", Started: started, Stages: make([]StageRecord, stages)}
	d.history = append(d.history[max(len(d.history)+1-maxRecords, 0):], r)
	return r
}

// Reject records a query that failed before it could run.
func (d *Driver) Reject(sql string, received time.Time, cause error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.newRecord(sql, received, 0).end(cause)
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
