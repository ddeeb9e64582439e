// Package query plans and starts the queries of one statement, and tells its transaction what they read.
package query

import (
	"context"
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/exec"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/invariants"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

// Host is what a session lends its statements.
type Host interface {
	// SystemTable returns one of the tables that storage knows only by name.
	SystemTable(ctx context.Context, name storage.Name) (*tabular.Table, error)
	// Functions returns the overloads of a name that only the coordinator can run.
	Functions(ctx context.Context, name string) ([]*function.Scalar, error)
}

// Runner is one statement's surroundings. It belongs to the session's goroutine.
type Runner struct {
	Store  *storage.Transaction
	Files  *storage.Files
	Driver *driver.Driver
	Host   Host
	// Notice, if set, passes one on to the client.
	Notice func(*sqlerr.Error)

	// Started, if set, is told of each query that starts.
	Started func(*plan.Query, *driver.Result)

	// Record is the statement's entry in the history. It may be nil if nothing is to be planned.
	Record    *driver.Record
	Sender    driver.Sender
	SQL, Role string
	Params    []*plan.Expr
	// Began is when the transaction did. Setting gives the values that were in force when the statement did.
	Began   time.Time
	Setting func(name string) (string, error)
	// Planning has what the settings say. The rest of it comes from the cluster.
	Planning planner.Options
	Running  driver.Options
}

// Freeze returns a runner that sees what this one sees now, whatever the session does later. It serves only for
// reading.
func (r *Runner) Freeze() *Runner {
	frozen := *r
	frozen.Store, frozen.Notice, frozen.Started = r.Store.Fork(), nil, nil
	return &frozen
}

// Reserve opens a reservation in the coordinator's memory, which counts for the statement's role.
func (r *Runner) Reserve(holder string) *memory.Reservation {
	return r.Driver.NewTask(r.Sender.Quota).Reserve(holder)
}

// Fields returns a statement's columns, without planning it.
func (r *Runner) Fields(ctx context.Context, statement planner.Statement) (fields []tabular.Field, err error) {
	err = r.Store.Names.Resampling(func() (err error) {
		session, release := r.Session(ctx)
		defer release()
		fields, err = planner.Fields(statement, session, r.Params)
		return err
	})
	return fields, err
}

// Describe returns a statement's columns and the types of its parameters, of which some may be declared.
func (r *Runner) Describe(
	ctx context.Context, statement planner.Statement, declared []types.Type,
) (fields []tabular.Field, params []types.Type, err error) {
	err = r.Store.Names.Resampling(func() (err error) {
		session, release := r.Session(ctx)
		defer release()
		fields, params, err = planner.Describe(statement, session, declared)
		return err
	})
	return fields, params, err
}

// Plan plans a statement that is not to be run.
func (r *Runner) Plan(ctx context.Context, statement planner.Statement) (*plan.Query, error) {
	pending := r.Record.Plan(ctx)
	defer pending.Drop()
	return r.plan(ctx, statement, pending)
}

// plan plans a statement for the cluster as it is.
func (r *Runner) plan(ctx context.Context, statement planner.Statement, pending *driver.Pending) (*plan.Query, error) {
	const (
		broadcastShare    = 32  // of a worker's memory; the table takes several times as much
		bytesPerCollected = 100 // with the copies that finishing takes
		keptShare         = 16
		mostKept          = 256 << 20
	)
	options, capacity := r.Planning, r.Driver.Capacity()
	options.Workers, options.Slots, options.Memory = capacity.Workers, capacity.Slots, capacity.Memory
	options.BroadcastThreshold = min(options.BroadcastThreshold, capacity.LeastMemory/broadcastShare+1)
	options.MaxCollected = capacity.LeastMemory / bytesPerCollected
	if r.Running.Reuse {
		options.KeepBytes = min(capacity.Memory/keptShare, mostKept)
	}
	if options.NoDataCache {
		ctx = object.WithoutCache(ctx)
	}
	if r.Store.Names.Lake.HasRemoteData() {
		r.Store.Names.Prefetch(ctx, tablesOf(statement.Syntax))
	}
	options.Validate = invariants.Enabled
	var planned *plan.Query
	err := r.Store.Names.Resampling(func() (err error) {
		session := r.session(ctx, &planner.Budget{Cancelled: pending.Cancelled, Reserve: pending.Reserve})
		planned, err = planner.Plan(statement, session, r.Params, options)
		return err
	})
	return planned, err
}

// Reading says how a query's reads count when its transaction commits.
type Reading struct {
	Purpose storage.Purpose
	// MatchesRows, if set, is the Matches of the statement's Rows, in place of what their scan's filters say.
	MatchesRows func(ctx context.Context, files *tabular.Table) (bool, error)
}

// Start plans a statement and starts it.
func (r *Runner) Start(
	ctx context.Context, statement planner.Statement, reading Reading,
) (*plan.Query, *driver.Result, error) {
	pending := r.Record.Plan(ctx)
	planned, err := r.plan(ctx, statement, pending)
	if err != nil {
		pending.Drop()
		return nil, nil, err
	}
	var told []string
	for _, scan := range planned.Scans {
		for _, notice := range scan.Table().Notices {
			if r.Notice != nil && planned.HiddenBy == "" && !slices.Contains(told, notice) {
				told = append(told, notice)
				r.Notice(sqlerr.New("00000", "%s", notice))
			}
		}
		if scan.Table().ID == "" {
			continue
		}
		read := storage.Read{
			Table:             scan.Table().ID,
			Purpose:           reading.Purpose,
			PruningPredicates: append(scan.PruningPredicates(), scan.Table().Within...),
		}
		if reading.MatchesRows != nil && scan.Table().IsGiven {
			read.Matches = reading.MatchesRows
		} else if len(scan.Filters) > 0 {
			read.Matches = r.matcher(scan)
		}
		r.Store.NoteRead(read)
	}
	running := pending.Run(planned, r.Running)
	if r.Started != nil {
		r.Started(planned, running)
	}
	return planned, running, nil
}

// matcher holds on to a scan's conditions, and not to its table, which lists every file.
func (r *Runner) matcher(scan *plan.Scan) func(context.Context, *tabular.Table) (bool, error) {
	files, conditions := r.Files, &plan.Scan{Cols: scan.Cols, Fields: scan.Fields, Filters: scan.Filters}
	d, quota := r.Driver, r.Sender.Quota
	return func(ctx context.Context, table *tabular.Table) (bool, error) {
		splits, err := table.Splits(conditions.PruningPredicates())
		if err != nil {
			return false, err
		}
		return exec.HasMatch(ctx, files, d.NewTask(quota).Memory, conditions, splits)
	}
}
