package session

import (
	"context"
	"fmt"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/planner"
)

func (s *Session) plan(ctx context.Context, statement planner.Statement, params []*plan.Expr) (*plan.Query, error) {
	options := planner.Options{Partitions: s.current.integer("shuffle_partitions"), BroadcastThreshold: s.current.size("broadcast_threshold")}
	const broadcastShare = 32 // of a worker's memory; the table takes several times as much
	capacity := s.engine.Driver.Capacity()
	options.Workers, options.Slots = capacity.Workers, capacity.Slots
	options.BroadcastThreshold = min(options.BroadcastThreshold, capacity.LeastMemory/broadcastShare+1)
	const bytesPerCollected = 100 // with the copies that finishing takes
	options.MaxCollected = capacity.LeastMemory / bytesPerCollected
	if s.runOptions().Reuse {
		const keptShare, mostKept = 16, 256 << 20
		options.KeepBytes = min(capacity.Memory/keptShare, mostKept)
	}
	return planner.Plan(statement, s.view(ctx), params, options)
}

func (s *Session) start(ctx context.Context, sql string, statement planner.Statement, params []*plan.Expr) (*plan.Query, *driver.Result, error) {
	received := time.Now()
	planned, err := s.plan(ctx, statement, params)
	if err != nil {
		s.engine.Driver.Note(s.request(sql, received), err)
		return nil, nil, err
	}
	return planned, s.engine.Driver.Run(s.request(sql, received), planned, s.runOptions()), nil
}

func (s *Session) runOptions() driver.Options {
	return driver.Options{
		Manager: s.current["shuffle_manager"], MaxInFlight: s.current.size("max_bytes_in_flight"), WorkerWait: s.current.duration("worker_wait"),
		Reuse: s.current["stage_reuse"] == "on",
	}
}

func (s *Session) request(sql string, received time.Time) driver.Request {
	return driver.Request{SQL: sql, Role: s.Role(), Started: received}
}

func (s *Session) query(ctx context.Context, sql string, query planner.Statement, params []*plan.Expr) (*Result, error) {
	planned, running, err := s.start(ctx, sql, query, params)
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

func (s *Session) explain(ctx context.Context, sql string, statement *ast.Explain, params []*plan.Expr) (*Result, error) {
	request := s.request(sql, time.Now())
	planned, err := s.plan(ctx, planner.Statement{Syntax: statement.Query}, params)
	if err != nil {
		return nil, err
	} else if statement.Analyze {
		return s.analyze(ctx, request, planned)
	}
	return explanation(planned.Explain(nil)), nil
}

func explanation(lines []string) *Result {
	rows := make([][]string, len(lines))
	for i := range lines {
		rows[i] = lines[i : i+1]
	}
	return textResult("EXPLAIN", explainFields, rows)
}

func (s *Session) analyze(ctx context.Context, request driver.Request, planned *plan.Query) (*Result, error) {
	options := s.runOptions()
	options.Analyze = true
	running := s.engine.Driver.Run(request, planned, options)
	var rows int64
	if err := running.Each(ctx, func(b *vector.Batch) error { rows += int64(b.Len); return nil }); err != nil {
		return nil, err
	}
	record := running.Record()

	return explanation(append(record.Explain(), fmt.Sprintf("Query %d: %s in %s, with the %s shuffle manager",
		record.ID, plan.Plural(rows, "row"), driver.Milliseconds(record.Elapsed()), s.current["shuffle_manager"]))), nil
}
