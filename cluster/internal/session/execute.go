package session

import (
	"context"

	"github.com/zarrowdb/zarrow/cluster/internal/history"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/parser"
)

// Execute starts a statement that has no parameters, and whose rows are shown as text.
func (s *Session) Execute(ctx context.Context, source parser.Source) (*Result, error) {
	return s.execute(ctx, source, nil, new(Portal))
}

// execute takes params as constants of the types that the statement was prepared with. Its rows go to
// portal.
func (s *Session) execute(
	ctx context.Context, source parser.Source, params []*plan.Expr, portal *Portal,
) (*Result, error) {
	if s.record != nil {
		s.record.Leave()
	}
	// It has the record of its query, which ends with the cursor.
	if declare, ok := source.Statement.(*ast.Declare); ok {
		return done("DECLARE CURSOR"), s.declare(ctx, source.SQL, declare, params)
	}
	recording := s.beginRecord(source.SQL, history.Running)
	s.record = recording.Record
	result, err := s.dispatch(ctx, source, params, portal)
	if err != nil {
		recording.end(err)
		return nil, err
	}
	recording.result, result.recording = result, recording
	return result, nil
}

func (s *Session) dispatch(
	ctx context.Context, source parser.Source, params []*plan.Expr, portal *Portal,
) (result *Result, err error) {
	defer sqlerr.Recover(&err)
	if err := s.admit(source.Statement); err != nil {
		return nil, err
	}
	if _, isIndirect := source.Statement.(*ast.Execute); !isIndirect {
		s.statements++
	}
	s.runAgain = nil
	s.noteStatement(source.SQL)
	switch statement := source.Statement.(type) {
	case *ast.Select:
		return s.query(ctx, source.SQL, statement, params, portal)
	case *ast.Explain:
		return s.explain(ctx, source.SQL, statement, params)
	case *ast.Show:
		return s.show(statement.Name)
	case *ast.Set:
		return s.set(ctx, statement)
	case ast.Transaction:
		return s.transaction(ctx, statement)
	case *ast.SetModes:
		return s.setModes(ctx, statement)
	case *ast.Savepoint:
		return done(statement.Command), s.savepoint(ctx, statement)
	case *ast.Prepare:
		return done("PREPARE"), s.prepareBySQL(ctx, source.SQL, statement)
	case *ast.Execute:
		return s.executePrepared(ctx, source.SQL, statement, params, portal)
	case *ast.Deallocate:
		return s.deallocate(statement.Name)
	case *ast.Declare:
		return nil, sqlerr.Unsupported("EXECUTE of DECLARE")
	case *ast.Fetch:
		return s.fetch(ctx, statement)
	case *ast.Close:
		return s.closeCursor(statement.Name)
	case *ast.Discard:
		return done("DISCARD " + statement.What), s.discard(ctx, statement.What)
	case *ast.Unlisten:
		return done("UNLISTEN"), nil
	case ast.Write:
		return s.write(ctx, source.SQL, statement, params)
	default:
		return nil, sqlerr.Unsupported("%T", statement)
	}
}

func (s *Session) discard(ctx context.Context, what string) error {
	if what == "ALL" {
		if s.status != Idle {
			return sqlerr.New(sqlerr.ActiveTransaction, "DISCARD ALL cannot run inside a transaction block")
		}
		s.closePortals(nil, func(p *Portal) bool { return p.result != nil })
		s.forgetAll()
		s.lasting, s.current = s.defaults, s.defaults
	}
	if what == "ALL" || what == "SEQUENCES" {
		s.counts.Reset()
	}
	if what == "ALL" || what == "TEMP" {
		return s.store.DDL.DropTemporary(ctx)
	}
	return nil // no plan is kept
}
