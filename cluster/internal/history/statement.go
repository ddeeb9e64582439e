// Package history keeps the record of every statement, in a folder that all the coordinators of a warehouse share.
package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/plan"
)

// The types in this file are stored with encoding/gob, which matches fields by their names. A field may be added or
// removed, but it must keep its name and its kind of type.

// State says how far a statement has come, or how it has ended.
type State string

// The states, in the order in which a statement can pass through them.
const (
	Parsing   State = "parsing"
	Planning  State = "planning"
	Queued    State = "queued"
	Running   State = "running"
	Finished  State = "finished"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// Statement is the record of one statement. Nothing changes it once it has been handed out.
type Statement struct {
	ID int64
	// SQL holds no password. IsCut is set if it is only the start of the text.
	SQL   string
	IsCut bool
	// RoleID decides who sees the statement, since a later role may have the same name.
	Role, RoleID string
	// Client is the address that the statement came from, and Coordinator the one at which it arrived.
	Client, Application, Coordinator string

	State State
	// Tag is the command tag, such as "UPDATE 3". The next three are set if the statement has failed.
	Tag               string
	Error, Code, Hint string

	Started, Ended time.Time
	// ClientWait is the time spent waiting for the client to send or to read.
	ClientWait time.Duration
	// Runs holds the plans that the statement ran. A query has one, and a write may have several.
	Runs []Run
}

// Run is the execution of one plan.
type Run struct {
	// Changes tells of new plans and lost workers.
	Changes     []string
	Stages      []Stage
	MaxInFlight int64
	// HiddenBy names a view whose rows the role may not read. If it is set, only a superuser sees the run.
	HiddenBy string
	// Details is nil in a listing.
	Details *Details
}

// Stage sums the work of a stage. Each task counts once, however often it ran.
type Stage struct {
	Tasks, Done, Retried int
	// Computed counts the attempts that ran, as against those that took their output from the stage cache.
	Computed int
	// Saved counts the outputs that were copied to the shuffle store.
	Saved int
	// Reused is set if nothing was computed, because the stage's output or that of its readers was cached.
	Reused bool
	// Underway is how much the running tasks have done, in tasks.
	Underway float64

	Rows, Bytes, Spilled int64
	Read                 exchange.ReadMetrics
	// TaskTime is the time of all the attempts together.
	TaskTime       time.Duration
	Started, Ended time.Time
	// Changes says how the stage differs from what was planned, and why.
	Changes []string
}

// Details is the part of a Run that only its own page shows.
type Details struct {
	// Plan is nil if it was too large to keep.
	Plan   *plan.Explanation
	Stages []StageDetails
	Tasks  []Task
}

// StageDetails is the part of a Stage that only its statement's page shows.
type StageDetails struct {
	// Work names the main operators, and Inputs lists the stages whose rows flow into this one.
	Work   string
	Inputs []int
	// Partitions holds the bytes of each.
	Partitions []int64
}

// Task is one attempt at a task.
type Task struct {
	Stage, Task    int32
	Worker         string
	Started, Ended time.Time
	// Won is set if its output was used, and Lost if its worker went away while it ran.
	Won, Lost bool
}

// HasEnded reports whether the statement has its outcome.
func (s *Statement) HasEnded() bool { return !s.Ended.IsZero() }

// Elapsed returns how long the statement has taken so far.
func (s *Statement) Elapsed() time.Duration {
	if !s.HasEnded() {
		return time.Since(s.Started)
	}
	return s.Ended.Sub(s.Started)
}

// Progress returns the share of the latest run that is done. Its stages count alike.
func (s *Statement) Progress() (share float64) {
	if len(s.Runs) == 0 {
		return 0
	}
	stages := s.Runs[len(s.Runs)-1].Stages
	for _, stage := range stages {
		share += stage.Progress() / float64(len(stages))
	}
	return share
}

// Cost is what all the stages of a statement have used.
type Cost struct {
	TaskTime          time.Duration
	Shuffled, Spilled int64
}

// Cost sums the stages of all runs.
func (s *Statement) Cost() (all Cost) {
	for _, run := range s.Runs {
		for _, stage := range run.Stages {
			all.TaskTime += stage.TaskTime
			all.Shuffled += stage.Bytes
			all.Spilled += stage.Spilled
		}
	}
	return all
}

// withoutDetails returns the statement as a listing has it.
func (s *Statement) withoutDetails() *Statement {
	if len(s.Runs) == 0 {
		return s
	}
	brief := *s
	brief.Runs = slices.Clone(s.Runs)
	for i := range brief.Runs {
		brief.Runs[i].Details = nil
	}
	return &brief
}

// Size estimates the bytes that the statement takes in memory.
func (s *Statement) Size() int64 {
	const perStatement, perStage, perPlannedStage, perTask = 320, 260, 1500, 90
	size := perStatement + len(s.SQL) + len(s.Error)
	for _, run := range s.Runs {
		size += perStage * len(run.Stages)
		if run.Details != nil {
			size += perPlannedStage*len(run.Stages) + perTask*len(run.Details.Tasks) + 4*len(s.SQL)
		}
	}
	return int64(size)
}

// Progress returns the share of the stage that is done. A running task counts by the rows that it has read.
func (s Stage) Progress() float64 {
	return min((float64(s.Done)+s.Underway)/float64(max(s.Tasks, 1)), 1)
}

// Elapsed returns the time from the stage's first launch to its last commit, or to now while it runs.
func (s Stage) Elapsed() time.Duration { return max(s.Ended.Sub(s.Started), 0) }

// Viewer is who asks about statements. A role sees its own.
type Viewer struct {
	RoleID  string
	SeesAll bool
	// Asking is the statement by which the viewer asks, if there is one. That is left out.
	Asking int64
}

// View returns as much of a statement as the viewer may see, or nil.
func (v Viewer) View(s *Statement) *Statement {
	isHidden := func(r Run) bool { return r.HiddenBy != "" }
	switch {
	case s.ID == v.Asking:
		return nil
	case v.SeesAll:
		return s
	case s.RoleID != v.RoleID:
		return nil
	case !slices.ContainsFunc(s.Runs, isHidden):
		return s
	}
	shown := *s
	shown.Runs = nil
	return &shown
}

func byID(a, b *Statement) int { return cmp.Compare(a.ID, b.ID) }
