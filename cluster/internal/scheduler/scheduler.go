// Package scheduler decides which task runs where, and what to do when work is lost.
//
// It is a state machine with no goroutine, I/O or clock of its own. The driver reports each event by
// calling a method, and then carries out what Commands returns. It is not safe for concurrent use.
package scheduler

import (
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// ExecutorID names one attachment to a worker. A worker that is lost and comes back has a new one.
type ExecutorID int

// Command is one of the types below.
type Command interface{ command() }

// Launch starts an attempt at a task. Whatever becomes of it, the executor must report its end or be removed.
type Launch struct {
	Executor ExecutorID
	ID       exchange.OutputID
	Stage    *plan.Stage
	Source   plan.Source
	Inputs   []Input
	// Epoch rises when the stage is rolled back, and what its tasks shared is then no longer good.
	Epoch int
	// Tasks is how many the stage has. Retry is set unless this is the task's first attempt.
	Tasks int
	Retry bool
	// Adopt, if set, is the task's output on a draining worker. The attempt copies that and computes nothing.
	Adopt *exchange.Status
	// Label, if it has a fingerprint, is what the output is to be cached under.
	Label exchange.Label
	// FromCache says that it is there already, and the attempt only takes it.
	FromCache bool
	// Express lets it run beside the tasks that hold the worker's cores.
	Express bool
	// Changes says how the stage differs from what was planned, and why.
	Changes []string
}

// Input is the partitions from From up to To of some outputs. Outputs does not change, so it may be read on any
// goroutine.
type Input struct {
	Outputs  []*exchange.Status
	From, To int32
	// Partitioned is set if the stage's other tasks read other partitions of the same outputs.
	Partitioned bool
	// IsCommon is set if they all read these same blocks.
	IsCommon bool
}

// Blocks lists the input's blocks.
func (in Input) Blocks() []exchange.Block {
	blocks := make([]exchange.Block, 0, len(in.Outputs))
	for _, output := range in.Outputs {
		blocks = output.AppendBlocks(blocks, in.From, in.To)
	}
	return blocks
}

// Save asks an executor to copy an output to the shuffle store, and to report that to Saved.
type Save struct {
	Executor ExecutorID
	ID       exchange.OutputID
	Label    exchange.Label
}

// Kill asks an executor to stop an attempt.
type Kill struct {
	Executor ExecutorID
	ID       exchange.OutputID
}

// Discard frees an output that nothing will read again.
type Discard Kill

// Release stops a query's tasks on an executor and frees all its outputs there.
type Release struct {
	Executor ExecutorID
	Query    exchange.QueryID
}

// Dismiss says that a draining executor holds nothing more, and has been removed.
type Dismiss struct{ Executor ExecutorID }

// Wake says that Next has something new for a query.
type Wake struct{ Query exchange.QueryID }

func (Launch) command()  {}
func (Save) command()    {}
func (Kill) command()    {}
func (Discard) command() {}
func (Release) command() {}
func (Dismiss) command() {}
func (Wake) command()    {}

// Scheduler is the state of one application's queries and executors.
type Scheduler struct {
	now       time.Duration
	executors []*executor
	byID      map[ExecutorID]*executor
	// free holds the executors that may have an idle slot.
	free     []*executor
	draining []*executor
	slots    int // on workers
	queries  []*query
	attempts map[exchange.OutputID]*attempt
	commands []Command

	// MaxAdmitted, if positive, is how many queries may be at work on the workers at once. The others wait their turn.
	MaxAdmitted int
	// store is nil unless there is a shuffle store. It is in byID, and not in executors.
	store *executor
	cacheIndex
}

// New returns a scheduler with no executors.
func New() *Scheduler {
	return &Scheduler{
		byID:       map[ExecutorID]*executor{},
		attempts:   map[exchange.OutputID]*attempt{},
		cacheIndex: cacheIndex{runs: map[string]map[uint64]*cachedRun{}, scans: map[string][]*cachedOutput{}},
	}
}

// Commands fills idle slots, and returns all that must be done since it was last called.
func (s *Scheduler) Commands() []Command {
	s.handOver()
	s.reconsider()
	s.admit()
	s.fillSlots()
	s.runExpress()
	s.launchAhead()
	commands := s.commands
	s.commands = nil
	return commands
}

func (s *Scheduler) emit(c Command) { s.commands = append(s.commands, c) }

// Tick moves the clock, which counts from any fixed moment. Call it before each event, and now and then while a query
// runs.
func (s *Scheduler) Tick(now time.Duration) { s.now = now }

// Patrol does what depends on time alone: it saves costly outputs, finds stragglers, and gives up on queries that
// have no worker.
func (s *Scheduler) Patrol() {
	s.stirred = true
	for _, q := range s.queries {
		s.saveCostly(q)
		switch {
		case q.err != nil:
		case s.hasExecutorFor(q) || !q.hasWaiting():
			q.lastServed = s.now
			s.speculate(q)
		case s.now-q.lastServed >= q.Patience:
			s.fail(q, sqlerr.New(sqlerr.InsufficientResources, "no worker is available: waited %s", q.Patience).
				WithHint("Start one with zarrow worker, or raise worker_wait."))
		}
	}
}

// Submit starts a query. It stays until Close.
func (s *Scheduler) Submit(id exchange.QueryID, p *plan.Query, terms Terms) {
	q := newQuery(id, p)
	q.Terms, q.lastServed, q.submitted = terms, s.now, s.now
	s.queries = append(s.queries, q)
	s.refresh(q)
}

func (s *Scheduler) query(id exchange.QueryID) *query {
	return s.queries[slices.IndexFunc(s.queries, func(q *query) bool { return q.id == id })]
}

// Next returns the next part of a query's result, or nil if it is not ready or the result is done.
// The driver fetches the whole part, and calls Accept before any of it reaches the client.
func (s *Scheduler) Next(id exchange.QueryID) (part *exchange.Status, done bool, err error) {
	q := s.query(id)
	tasks := q.result().tasks
	if q.read != nil { // asking for more means that the last part has been used up
		s.emit(*q.read)
		q.read = nil
	}
	if q.err != nil || q.accepted == len(tasks) {
		return nil, q.err == nil && tasks != nil, q.err
	}
	return tasks[q.accepted].output, false, nil
}

// Accept reports whether a part that Next gave is still good. If so it will never be computed again.
func (s *Scheduler) Accept(part exchange.OutputID) bool {
	q := s.query(part.QueryID)
	t := q.current(part)
	if t == nil || q.err != nil {
		return false
	}
	q.accepted, q.read = q.accepted+1, &Discard{Executor: t.holder.id, ID: part}
	t.holder = nil
	return true
}

// Finished returns the executors that may hold what a stage's tasks shared, if all of those have succeeded.
func (s *Scheduler) Finished(id exchange.OutputID) (executors []ExecutorID) {
	if q := s.query(id.QueryID); q.stages[id.Stage].isComplete() && len(q.stages[id.Stage].parents) > 0 {
		for _, e := range q.visited {
			if s.byID[e.id] != nil {
				executors = append(executors, e.id)
			}
		}
	}
	return executors
}

// Close ends a query, however far it has come, and frees all that it has on every executor.
func (s *Scheduler) Close(id exchange.QueryID) {
	q := s.query(id)
	s.release(q)
	s.queries = slices.DeleteFunc(s.queries, func(other *query) bool { return other == q })
}

// Cancel fails a query, which stays until Close.
func (s *Scheduler) Cancel(id exchange.QueryID, cause error) { s.fail(s.query(id), cause) }

func (s *Scheduler) fail(q *query, err error) {
	q.err = err
	s.release(q)
	s.emit(Wake{q.id})
}

func (s *Scheduler) release(q *query) {
	for _, st := range q.stages {
		st.reset(func(*attempt) {})
	}
	for _, e := range q.visited {
		if s.byID[e.id] != nil {
			s.emit(Release{e.id, q.id})
		}
	}
	q.visited, q.read, s.stirred = nil, nil, true
	clear(q.hasVisited)
}
