package session

import (
	"context"

	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/cluster/internal/query"
	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/datarow"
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
		Record: s.record, Sender: s.sender(), SQL: sql, Role: s.Role(), Params: params, Began: s.began,
		Setting: settings.get,
		Planning: planner.Options{
			Partitions:         settings.integer("shuffle_partitions"),
			BroadcastThreshold: settings.size("broadcast_threshold"),
			NoDataCache:        settings["data_cache"] == "off",
		},
		Running: driver.Options{
			Manager: settings["shuffle_manager"], MaxInFlight: settings.size("max_bytes_in_flight"),
			Compression: exchange.Compressions[settings["shuffle_compression"]],
			WorkerWait:  settings.duration("worker_wait"), Reuse: settings["stage_reuse"] == "on", Timeout: s.timeout(),
		},
	}
}

func (s *Session) query(
	ctx context.Context, sql string, syntax *ast.Select, params []*plan.Expr, portal *Portal,
) (*Result, error) {
	runner := s.runner(sql, params)
	if portal.TakesMessages {
		runner.Running.RowFormat = func(fields []tabular.Field) datarow.Format { return s.RowFormat(portal, fields) }
	}
	statement := planner.Statement{Syntax: syntax, IsBinary: portal.isBinary}
	planned, running, err := runner.Start(ctx, statement, query.Reading{})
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
	return &Result{
		Fields: append([]tabular.Field{}, planned.Fields...), tag: "SELECT", counted: true,
		next: next, close: running.Close, abort: running.Abort, IsMessages: running.IsMessages(),
	}, nil
}
