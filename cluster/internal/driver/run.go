package driver

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/history"
	"github.com/zarrowdb/zarrow/cluster/internal/scheduler"
	"github.com/zarrowdb/zarrow/cluster/internal/worker"
	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/exec"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// run gathers the figures of one plan's execution. The driver's lock guards it.
type run struct {
	id          exchange.QueryID
	changes     []string
	maxInFlight int64
	hiddenBy    string
	usesWorkers bool
	// isLarge is set if the plan takes too much memory to be kept unreserved.
	isLarge bool

	// plan has the stages as they ran.
	plan   *plan.Query
	stages []stageFigures
	tasks  []history.Task

	attempts map[exchange.OutputID]*attempt
	// executors holds those that have had a task.
	executors map[scheduler.ExecutorID]bool
}

type stageFigures struct {
	history.Stage
	partitions []int64
	operators  []exec.OperatorMetrics
	// hasWon marks the tasks that have been counted. One that runs again after a loss must not count twice.
	hasWon map[int32]bool
}

// attempt is one that is running.
type attempt struct {
	executor scheduler.ExecutorID
	started  time.Time
	// index is where the attempt stands in the run's tasks, or -1 if there were too many.
	index int
	// sofar is its last report.
	sofar exec.Metrics
}

// start begins the figures anew, for a first plan or one that replaces it.
func (r *run) start(id exchange.QueryID, q *plan.Query) {
	r.id, r.hiddenBy, r.usesWorkers = id, q.HiddenBy, !q.CoordinatorOnly
	r.plan = &plan.Query{Stages: slices.Clone(q.Stages), Offset: q.Offset, Count: q.Count}
	r.stages, r.tasks = make([]stageFigures, len(q.Stages)), nil
	r.attempts, r.executors = map[exchange.OutputID]*attempt{}, map[scheduler.ExecutorID]bool{}
}

func (r *run) launched(c scheduler.Launch, worker string) {
	r.executors[c.Executor] = true
	if c.Adopt != nil {
		return
	}
	s, now := &r.stages[c.ID.Stage], time.Now()
	r.plan.Stages[c.ID.Stage] = c.Stage
	s.Tasks, s.Changes = c.Tasks, c.Changes
	if s.Started.IsZero() {
		s.Started = now
	}
	s.Retried += vector.Bit(c.Retry)
	s.Computed += vector.Bit(!c.FromCache)
	s.Reused = s.Computed == 0
	a := &attempt{executor: c.Executor, started: now, index: -1}
	if len(r.tasks) < maxTasks {
		a.index = len(r.tasks)
		r.tasks = append(r.tasks, history.Task{Stage: c.ID.Stage, Task: c.ID.Task, Worker: worker, Started: now})
	}
	r.attempts[c.ID] = a
}

func (r *run) progressed(o worker.Outcome) {
	if a := r.attempts[o.ID]; a != nil {
		a.sofar = o.Metrics
	}
}

// endAttempt returns the attempt's entry among the tasks, or one that is not kept.
func (r *run) endAttempt(id exchange.OutputID, now time.Time) *history.Task {
	a, task := r.attempts[id], new(history.Task)
	if a == nil {
		return task
	}
	delete(r.attempts, id)
	r.stages[id.Stage].TaskTime += now.Sub(a.started)
	if a.index >= 0 {
		task = &r.tasks[a.index]
	}
	task.Ended = now
	return task
}

func (r *run) ended(o worker.Outcome, won bool) {
	s, now := &r.stages[o.ID.Stage], time.Now()
	r.endAttempt(o.ID, now).Won = won
	if !won {
		return
	}
	s.Ended = now
	if s.hasWon[o.ID.Task] {
		return
	}
	if s.hasWon == nil {
		s.hasWon = map[int32]bool{}
		s.partitions = make([]int64, max(r.plan.Stages[o.ID.Stage].Partitioning.Count, 1))
	}
	s.hasWon[o.ID.Task] = true
	s.Done++
	s.Rows += o.Output.Rows
	s.add(o.Metrics)
	for i, size := range o.Output.Sizes {
		s.partitions[o.Output.Partitions[i]] += int64(size)
		s.Bytes += int64(size)
	}
}

func (s *stageFigures) add(m exec.Metrics) {
	s.Spilled += m.Spilled
	s.Read.Add(m.Read)
	if len(s.operators) == 0 {
		s.operators = make([]exec.OperatorMetrics, len(m.Operators))
	}
	for i := range min(len(s.operators), len(m.Operators)) {
		s.operators[i].Add(m.Operators[i])
	}
}

// lose ends the attempts of an executor that has gone. One that was draining and had none has left in peace.
func (r *run) lose(executor scheduler.ExecutorID, worker string, wasDraining bool) {
	isNews := r.executors[executor] && !wasDraining
	for id, a := range r.attempts {
		if a.executor == executor {
			r.endAttempt(id, time.Now()).Lost = true
			isNews = true
		}
	}
	if isNews {
		r.changes = append(r.changes, fmt.Sprintf("worker %s was lost", worker))
	}
}

// stop fixes the figures, with what the running attempts have reported.
func (r *run) stop() {
	*r = *r.copy()
	if r.isLarge {
		r.plan = nil
	}
}

// copy returns the figures as of now, with those of the running attempts added in. It needs the lock, and they do not.
func (r *run) copy() *run {
	if r.attempts == nil { // It has stopped.
		return r
	}
	c, now := *r, time.Now()
	c.plan = &plan.Query{Stages: slices.Clone(r.plan.Stages), Offset: r.plan.Offset, Count: r.plan.Count}
	c.stages, c.tasks, c.attempts = slices.Clone(r.stages), slices.Clone(r.tasks), nil
	for i, s := range c.stages {
		c.stages[i].partitions, c.stages[i].operators = slices.Clone(s.partitions), slices.Clone(s.operators)
	}
	counted := map[[2]int32]bool{}
	for id, a := range r.attempts {
		s := &c.stages[id.Stage]
		s.Ended = now
		s.TaskTime += now.Sub(a.started)
		task := [2]int32{id.Stage, id.Task}
		if !s.hasWon[id.Task] && !counted[task] {
			counted[task] = true
			s.Underway += a.sofar.ShareDone
			s.add(a.sofar)
		}
	}
	for i := len(c.stages) - 1; i >= 0; i-- {
		for _, input := range c.plan.Stages[i].Inputs {
			parent := &c.stages[input.Stage]
			parent.Reused = parent.Reused || (c.stages[i].Reused && parent.Tasks == 0)
		}
	}
	return &c
}

// summarize returns a copy's figures without the details.
func (r *run) summarize() history.Run {
	summary := history.Run{Changes: r.changes, MaxInFlight: r.maxInFlight, HiddenBy: r.hiddenBy}
	for _, s := range r.stages {
		summary.Stages = append(summary.Stages, s.Stage)
	}
	return summary
}

// describe returns all of a copy's figures.
func (r *run) describe() history.Run {
	described := r.summarize()
	details := &history.Details{Tasks: r.tasks, Stages: make([]history.StageDetails, len(r.stages))}
	described.Details = details
	if r.plan != nil && !r.isLarge {
		details.Plan = r.explain()
		for i, s := range r.plan.Stages {
			details.Stages[i] = outline(s)
		}
	}
	for i, s := range r.stages {
		details.Stages[i].Partitions = s.partitions
	}
	return described
}

// outline names what a stage does, from its source on, and the stages whose rows it reads. It leaves out those that
// only feed a runtime filter.
func outline(s *plan.Stage) (details history.StageDetails) {
	var steps []string
	plan.Walk(s.Root, func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Read:
			details.Inputs = append(details.Inputs, n.Input.Stage)
		case *plan.Scan:
			steps = append(steps, "scan "+n.Name)
		case *plan.Join, *plan.Aggregate, *plan.Sort, *plan.Window, *plan.Write, *plan.Series, *plan.Recursion:
			steps = append(steps, strings.ToLower(reflect.TypeOf(n).Elem().Name()))
		}
	})
	slices.Reverse(steps)
	details.Work = cmp.Or(strings.Join(slices.Compact(steps), ", "), "pass on")
	return details
}
