package driver

import (
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/history"
	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// Limits on what is recorded of one statement.
const (
	maxSQL   = 32 << 10
	maxError = 4 << 10
	maxRuns  = 20
	maxTasks = 5000
)

// Request is a statement's text and who sent it.
type Request struct {
	SQL                 string
	Role, RoleID        string
	Client, Application string
	Sender
}

// Sender is the session that sent a statement, and the limits of the role that logged in there.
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

// Record follows a statement until it ends and goes into the history. It belongs to its session's goroutine,
// which must End or Forget it.
type Record struct {
	driver *Driver
	sender Sender
	// isPlanning is set from Plan until the plan runs or fails, and isAttended while the session works on it.
	isPlanning, isAttended atomic.Bool

	// The driver's lock guards these. The statement gets its Runs when it ends.
	statement history.Statement
	runs      []*run
}

// Begin starts the record of a statement that is Parsing or Running.
func (d *Driver) Begin(request Request, state history.State) *Record {
	r := &Record{driver: d, sender: request.Sender, statement: history.Statement{
		ID: d.config.History.NextID(), SQL: shortened(request.SQL, maxSQL), IsCut: len(request.SQL) > maxSQL,
		Role: request.Role, RoleID: request.RoleID,
		Client: request.Client, Application: request.Application, Coordinator: d.config.Name,
		State: state, Started: time.Now(),
	}}
	r.isAttended.Store(true)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.open[r.statement.ID] = r
	return r
}

// shortened copies the text, which may be a small part of a large one.
func shortened(text string, most int) string {
	return strings.Clone(strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), most)], "\x00", " "), ""))
}

// ID returns the statement's number.
func (r *Record) ID() int64 { return r.statement.ID }

// Leave notes that the session goes on to other work, as it does after opening a cursor. Cancelling this statement
// must then not interrupt the session's next one.
func (r *Record) Leave() { r.isAttended.Store(false) }

// Outcome is how a statement has ended.
type Outcome struct {
	Tag        string
	Err        error
	ClientWait time.Duration
}

// End puts the statement in the history. Only the first call counts. Any goroutine may make it.
func (r *Record) End(outcome Outcome) {
	d := r.driver
	d.mu.Lock()
	if r.statement.HasEnded() {
		d.mu.Unlock()
		return
	}
	r.statement.Ended = time.Now()
	r.statement.ClientWait = outcome.ClientWait
	r.statement.State, r.statement.Tag = history.Finished, outcome.Tag
	if outcome.Err != nil {
		r.fail(sqlerr.From(outcome.Err))
	}
	ended, runs := r.copy()
	d.count(ended, runs)
	d.mu.Unlock()

	usedWorkers := false
	for _, run := range runs {
		ended.Runs = append(ended.Runs, run.describe())
		usedWorkers = usedWorkers || run.usesWorkers
	}
	d.config.History.Append(ended)
	r.Forget()
	if d.config.Logs && (usedWorkers || outcome.Err != nil) {
		logEnd(ended)
	}
}

func (r *Record) fail(cause *sqlerr.Error) {
	s := &r.statement
	s.State, s.Tag = history.Failed, ""
	if cause.Code == sqlerr.QueryCanceled {
		s.State = history.Cancelled
	}
	s.Error, s.Code, s.Hint = shortened(cause.Message, maxError), string(cause.Code), shortened(cause.Hint, maxError)
}

func logEnd(s *history.Statement) {
	facts := []any{"query", s.ID, "role", s.Role, "state", s.State, "elapsed", s.Elapsed(), "client", s.Client}
	if s.Error != "" {
		facts = append(facts, "code", s.Code, "error", s.Error)
	}
	slog.Info("query ended", facts...)
}

// Forget drops the record, as for a text whose statements will each have their own.
func (r *Record) Forget() {
	r.driver.mu.Lock()
	defer r.driver.mu.Unlock()
	delete(r.driver.open, r.statement.ID)
	r.runs = nil
}

// copy returns the statement and its runs as of now. It needs the lock, and they do not.
func (r *Record) copy() (*history.Statement, []*run) {
	s := r.statement
	if !s.HasEnded() && r.isPlanning.Load() {
		s.State = history.Planning
	}
	var runs []*run
	for _, run := range r.runs {
		runs = append(runs, run.copy())
		if !s.HasEnded() && r.driver.active[run.id] != nil && r.driver.scheduler.IsQueued(run.id) {
			s.State = history.Queued
		}
	}
	return &s, runs
}

// addRun needs the lock. A statement that is run again and again keeps its latest runs.
func (r *Record) addRun(added *run) {
	if !r.statement.HasEnded() {
		r.runs = append(r.runs[max(len(r.runs)+1-maxRuns, 0):], added)
	}
}
