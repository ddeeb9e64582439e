package session

import (
	"context"
	"fmt"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/parser/ast"
	"github.com/zarrowdb/zarrow/planner"
)

func (s *Session) plan(ctx context.Context, statement planner.Statement, params []*plan.Expr) (*plan.Query, error) {
	options := planner.Options{Partitions: s.current.integer("shuffle_partitions"), BroadcastThreshold: s.current.size("broadcast_threshold")}
	const broadcastShare = 32 // of a worker's memory; the table takes several times as much
	capacity := s.engine.Driver.Capacity()
	options.Workers, options.Slots = capacity.Workers, capacity.Slots
	options.BroadcastThreshold = min(options.BroadcastThreshold, capacity.LeastMemory/broadcastShare+1)
	return planner.Plan(statement, s.view(ctx), params, options)
}

func (s *Session) start(ctx context.Context, sql string, statement planner.Statement, params []*plan.Expr) (*plan.Query, *driver.Result, error) {
	received := time.Now()
	planned, err := s.plan(ctx, statement, params)
	if err != nil {
		s.engine.Driver.Note(s.request(sql, received), err)
		return nil, nil, err
	}
	return planned, s.engine.Driver.Run(s.request(sql, received), planned, driver.Options{
		Manager: s.current["shuffle_manager"], MaxInFlight: s.current.size("max_bytes_in_flight"), WorkerWait: s.current.duration("worker_wait"),
		Reuse: s.current["stage_reuse"] == "on",
	}), nil
}

func (s *Session) request(sql string, received time.Time) driver.Request {
	return driver.Request{SQL: sql, Role: s.Role(), Started: received}
}

func (s *Session) query(ctx context.Context, sql string, query *ast.Select, params []*plan.Expr) (*Result, error) {
	planned, running, err := s.start(ctx, sql, planner.Statement{Syntax: query}, params)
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
	return &Result{Fields: append([]plan.Field{}, planned.Fields...), tag: "SELECT", counted: true, next: next, close: running.Close}, nil
}

var explainFields = textFields("QUERY PLAN")

func (s *Session) explain(ctx context.Context, sql string, statement *ast.Explain, params []*plan.Expr) (*Result, error) {
	if statement.Analyze {
		return s.analyze(ctx, sql, statement.Query, params)
	}
	planned, err := s.plan(ctx, planner.Statement{Syntax: statement.Query}, params)
	if err != nil {
		return nil, err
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

func (s *Session) analyze(ctx context.Context, sql string, query *ast.Select, params []*plan.Expr) (*Result, error) {
	_, running, err := s.start(ctx, sql, planner.Statement{Syntax: query}, params)
	if err != nil {
		return nil, err
	}
	var rows int64
	if err := running.Each(ctx, func(b *vector.Batch) error { rows += int64(b.Len); return nil }); err != nil {
		return nil, err
	}
	record := running.Record()
	lines := record.Plan.Explain(func(stage *plan.Stage) []string { return describeStage(&record.Stages[stage.ID]) })
	for _, change := range record.Changes {
		lines = append(lines, "Changed: "+change)
	}
	return explanation(append(lines, fmt.Sprintf("Query %d: %s in %s, with the %s shuffle manager",
		record.ID, plan.Plural(rows, "row"), milliseconds(record.Elapsed()), s.current["shuffle_manager"]))), nil
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

func describeStage(s *driver.StageRecord) (lines []string) {
	for _, change := range s.Changes {
		lines = append(lines, "changed: "+change)
	}
	switch {
	case s.Tasks == 0:
		return []string{map[bool]string{true: "not run, since its reader was reused", false: "not run, since nothing needed it"}[s.Reused]}
	case s.Reused:
		return []string{fmt.Sprintf("reused %s (%s)", plan.Plural(s.Rows, "row"), memory.Size(s.Bytes))}
	case s.Computed < s.Tasks:
		lines = append(lines, fmt.Sprintf("computed only %d of its tasks, since the others were kept or not needed", s.Computed))
	}
	work := fmt.Sprintf("%s in %s wrote %s (%s)", plan.Plural(s.Tasks, "task"), milliseconds(s.Elapsed()), plan.Plural(s.Rows, "row"), memory.Size(s.Bytes))
	if s.Spilled > 0 {
		work += fmt.Sprintf(", spilled %s", memory.Size(s.Spilled))
	}
	if s.Retried > 0 {
		work += fmt.Sprintf(", %d retried", s.Retried)
	}
	read := s.Read
	if read.LocalBlocks+read.RemoteBlocks == 0 {
		return append(lines, work)
	}
	return append(lines, work, fmt.Sprintf("read %s (%s) and %s (%s), fetch wait %s, peak in flight %s",
		plan.Plural(read.LocalBlocks, "local block"), memory.Size(read.LocalBytes), plan.Plural(read.RemoteBlocks, "remote block"),
		memory.Size(read.RemoteBytes), milliseconds(read.Wait), memory.Size(read.PeakInFlight)))
}
