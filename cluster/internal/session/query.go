package session

import (
	"context"
	"fmt"

	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/cluster/internal/query"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/planner"
)

// runner returns the surroundings of a statement that starts now.
func (s *Session) runner(sql string, params []*plan.Expr) *query.Runner {
	settings := s.current
	return &query.Runner{
		Store: s.store, Files: s.engine.Warehouse.Files, Driver: s.engine.Driver, Host: s, Notice: s.Notice,
		SQL: sql, Role: s.Role(), Params: params, Began: s.began, Setting: settings.get,
		Planning: planner.Options{
			Partitions: settings.integer("shuffle_partitions"), BroadcastThreshold: settings.size("broadcast_threshold"),
		},
		Running: driver.Options{
			Manager: settings["shuffle_manager"], MaxInFlight: settings.size("max_bytes_in_flight"),
			WorkerWait: settings.duration("worker_wait"), Reuse: settings["stage_reuse"] == "on",
		},
	}
}

func (s *Session) query(ctx context.Context, sql string, statement planner.Statement, params []*plan.Expr) (*Result, error) {
	planned, running, err := s.runner(sql, params).Start(ctx, statement, query.Reading{})
	if err != nil {
		return nil, err
	}
	scope := s.scope
	next := func(ctx context.Context) (*vector.Batch, error) {
		b, err := running.Next(ctx)
		if err == nil {
			err = scope.settle(ctx)
		}
		return b, err
	}
	return &Result{Fields: append([]tabular.Field{}, planned.Fields...), tag: "SELECT", counted: true, next: next, close: running.Close}, nil
}

var explainFields = textFields("QUERY PLAN")

func explanation(lines []string) *Result {
	rows := make([][]string, len(lines))
	for i := range lines {
		rows[i] = lines[i : i+1]
	}
	return textResult("EXPLAIN", explainFields, rows)
}

func (s *Session) explain(ctx context.Context, sql string, statement *ast.Explain, params []*plan.Expr) (*Result, error) {
	runner, explained := s.runner(sql, params), planner.Statement{Syntax: statement.Query}
	if statement.Analyze {
		return analyze(ctx, runner, explained)
	}
	planned, err := runner.Plan(ctx, explained)
	switch {
	case err != nil:
		return nil, err
	case planned.HiddenBy != "":
		return withheld(planned), nil
	default:
		return explanation(planned.Explain(nil)), nil
	}
}

// withheld stands for a plan, since its estimates, its shape and its counts all derive from the hidden rows.
func withheld(planned *plan.Query) *Result {
	const message = `The plan is not shown, because view "%s" reads rows that this role may not.`
	return explanation([]string{fmt.Sprintf(message, planned.HiddenBy)})
}

func analyze(ctx context.Context, runner *query.Runner, statement planner.Statement) (*Result, error) {
	runner.Running.Analyze = true
	planned, running, err := runner.Start(ctx, statement, query.Reading{})
	if err != nil {
		return nil, err
	}
	var rows int64
	err = running.Each(ctx, func(b *vector.Batch) error {
		rows += int64(b.Len)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if planned.HiddenBy != "" {
		return withheld(planned), nil
	}
	record := running.Record()
	return explanation(append(record.Explain(), fmt.Sprintf("Query %d: %s in %s, with the %s shuffle manager",
		record.ID, plan.Plural(rows, "row"), driver.Milliseconds(record.Elapsed()), runner.Running.Manager))), nil
}
