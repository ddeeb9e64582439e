package session

import (
	"context"
	"fmt"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/parser/ast"
	"github.com/zarrowdb/zarrow/planner"
)

// view is the session as the planner sees it.
type view struct{ *Session }

func (v view) Table(schema, name string) (*plan.Table, error) {
	switch schema {
	case "", "public":
		return v.engine.Catalog.Table(name)
	case "zarrow":
		return v.engine.Driver.SystemTable(name), nil
	default:
		return nil, nil
	}
}

func (v view) Setting(name string) (string, error) {
	entry, err := findSetting(name)
	if err != nil {
		return "", err
	}
	return v.current[entry.name], nil
}

func (v view) Now() time.Time { return v.began }

func (s *Session) plan(query *ast.Select, params []*plan.Expr) (*plan.Query, error) {
	options := planner.Options{Partitions: s.current.integer("shuffle_partitions"), BroadcastThreshold: s.current.size("broadcast_threshold")}
	options.Workers, options.Slots = s.engine.Driver.Capacity()
	return planner.Plan(query, view{s}, params, options)
}

func (s *Session) start(sql string, query *ast.Select, params []*plan.Expr) (*plan.Query, *driver.Result, error) {
	received := time.Now()
	planned, err := s.plan(query, params)
	if err != nil {
		s.engine.Driver.Reject(sql, received, err)
		return nil, nil, err
	}
	return planned, s.engine.Driver.Run(sql, received, planned, driver.Options{
		Manager: s.current["shuffle_manager"], MaxInFlight: s.current.size("max_bytes_in_flight"), WorkerWait: s.current.duration("worker_wait"),
	}), nil
}

func (s *Session) query(sql string, query *ast.Select, params []*plan.Expr) (*Result, error) {
	planned, running, err := s.start(sql, query, params)
	if err != nil {
		return nil, err
	}
	return &Result{Fields: append([]plan.Field{}, planned.Fields...), running: running}, nil
}

var explainFields = textFields("QUERY PLAN")

func (s *Session) explain(ctx context.Context, sql string, statement *ast.Explain, params []*plan.Expr) (*Result, error) {
	if statement.Analyze {
		return s.analyze(ctx, sql, statement.Query, params)
	}
	planned, err := s.plan(statement.Query, params)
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
	planned, running, err := s.start(sql, query, params)
	if err != nil {
		return nil, err
	}
	var rows int64
	for {
		b, err := running.Next(ctx)
		if err != nil {
			return nil, err
		}
		if b == nil {
			break
		}
		rows += int64(b.Len)
	}
	record := running.Record()
	lines := planned.Explain(func(stage *plan.Stage) []string { return describeStage(&record.Stages[stage.ID]) })
	return explanation(append(lines, fmt.Sprintf("Query %d: %s in %s, with the %s shuffle manager",
		record.ID, plan.Plural(rows, "row"), milliseconds(record.Elapsed()), s.current["shuffle_manager"]))), nil
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

func describeStage(s *driver.StageRecord) []string {
	work := fmt.Sprintf("%s in %s wrote %s (%s)", plan.Plural(s.Tasks, "task"), milliseconds(s.Elapsed()), plan.Plural(s.Rows, "row"), memory.Size(s.Bytes))
	if s.Spilled > 0 {
		work += fmt.Sprintf(", spilled %s", memory.Size(s.Spilled))
	}
	if s.Retried > 0 {
		work += fmt.Sprintf(", %d retried", s.Retried)
	}
	read := s.Read
	if read.LocalBlocks+read.RemoteBlocks == 0 {
		return []string{work}
	}
	return []string{work, fmt.Sprintf("read %s (%s) and %s (%s), fetch wait %s, peak in flight %s",
		plan.Plural(read.LocalBlocks, "local block"), memory.Size(read.LocalBytes), plan.Plural(read.RemoteBlocks, "remote block"),
		memory.Size(read.RemoteBytes), milliseconds(read.Wait), memory.Size(read.PeakInFlight))}
}
