// Package session runs one client's statements, and keeps its settings and transaction state.
package session

import (
	"cmp"
	"context"
	"io"
	"sync"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/pgcatalog"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/parser"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

// Client is whoever sends a session its statements.
type Client interface {
	// CopyIn returns the data of COPY FROM STDIN.
	CopyIn(ctx context.Context, binary bool, columns int) io.Reader
	// CopyOut takes the data of COPY TO STDOUT, a row for each Write. It is closed only if all went well.
	CopyOut(binary bool, columns int) io.WriteCloser
	// Notice passes on something that is no error.
	Notice(*sqlerr.Error)
	// Terminate ends the connection. Any goroutine may call it.
	Terminate(cause error)
}

// Status is a session's transaction state, as the protocol spells it.
type Status byte

// The transaction states.
const (
	Idle          Status = 'I'
	InTransaction Status = 'T'
	Failed        Status = 'E'
)

// Session belongs to one goroutine, which must Close it.
//
// Statements run in a transaction: an explicit one, or else one that ends at the next call of Sync.
type Session struct {
	engine *Engine
	client Client
	store  *storage.Transaction
	status Status
	began  time.Time // zero between transactions

	// Settings as RESET restores them, as a rollback does, as a commit leaves them, and as they are.
	defaults, before, lasting, current Settings

	savepoints []savepoint
	prepared   map[string]*Prepared
	portals    map[string]*Portal
	// scope is the latest statement's, once it has needed one.
	scope *scope

	mu       sync.Mutex
	activity pgcatalog.Backend
	cancel   context.CancelCauseFunc
}

// Close rolls back, and drops the temporary tables.
func (s *Session) Close(ctx context.Context) {
	s.closePortals(context.Canceled, func(*Portal) bool { return true })
	s.store.Close(ctx)
	s.engine.forget(s)
}

// Role returns the one whose privileges count.
func (s *Session) Role() string { return s.current.role() }

// Notice implements storage.Session.
func (s *Session) Notice(e *sqlerr.Error) { s.client.Notice(e) }

// Zone returns the session's time zone.
func (s *Session) Zone() types.Zone {
	zone, _ := types.LoadZone(s.current["TimeZone"]) // SET has checked it
	return zone
}

func (s *Session) isReadOnly() bool { return s.current["transaction_read_only"] == "on" }

// Status returns the transaction state.
func (s *Session) Status() Status { return s.status }

// HasChanges reports whether the transaction has written anything.
func (s *Session) HasChanges() bool { return s.store.HasChanges() }

// Settings returns the present values.
func (s *Session) Settings() Settings { return s.current }

// Dialect returns the grammar that the session reads.
func (s *Session) Dialect() parser.Dialect { return parser.Dialect(s.current["sql_dialect"]) }

// Parse reads statements in the session's dialect.
func (s *Session) Parse(sql string) ([]parser.Source, error) { return parser.Parse(s.Dialect(), sql) }

// planOf returns the part of a statement that can have parameters, if there is one.
func (s *Session) planOf(ctx context.Context, statement ast.Statement) (p planner.Statement, err error) {
	var target *storage.Target
	switch syntax := statement.(type) {
	case *ast.Insert:
		target, err = s.store.Target(ctx, storage.Name(syntax.Table), storage.Insert)
	case *ast.Update:
		target, p.Rows, err = s.allRows(ctx, syntax.Table, neededToUpdate(syntax))
	case *ast.Merge:
		target, p.Rows, err = s.allRows(ctx, syntax.Table, neededToMerge(syntax))
	case *ast.Declare:
		p.Syntax = syntax.Query
	case *ast.CreateTable:
		if syntax.Query != nil {
			p.Syntax = syntax.Query
		}
	}
	if target != nil {
		p.Syntax, p.Sink = statement, &target.Sink
	}
	return p, err
}

// describe gives a statement's columns, nil if it returns no rows, and the types of its parameters, without running it.
func (s *Session) describe(ctx context.Context, statement ast.Statement, declared []types.Type) (fields []plan.Field, params []types.Type, err error) {
	if err := s.admit(statement); err != nil {
		return nil, nil, err
	}
	switch statement := statement.(type) {
	case *ast.Select:
		fields, params, err = planner.Describe(planner.Statement{Syntax: statement}, s.view(ctx), declared)
		return append([]plan.Field{}, fields...), params, err
	case *ast.Explain:
		_, params, err = planner.Describe(planner.Statement{Syntax: statement.Query}, s.view(ctx), declared)
		return explainFields, params, err
	case *ast.Show:
		result, err := s.show(statement.Name)
		return cmp.Or(result, new(Result)).Fields, declared, err
	case *ast.Execute:
		return cmp.Or(s.prepared[statement.Name], new(Prepared)).Fields, declared, nil
	case *ast.Fetch:
		if p := s.portals[statement.Name]; p != nil && !statement.Move {
			fields = p.Fields
		}
		return fields, declared, nil
	default:
		writes, err := s.planOf(ctx, statement)
		if err != nil || writes.Syntax == nil {
			return nil, declared, err
		}
		_, params, err = planner.Describe(writes, s.view(ctx), declared)
		return nil, params, err
	}
}

// Execute starts a statement that has no parameters, and whose rows are shown as text.
func (s *Session) Execute(ctx context.Context, source parser.Source) (*Result, error) {
	return s.execute(ctx, source, nil, nil)
}

// execute takes params as constants of the types that the statement was prepared with. For isBinary, see planner.Statement.
func (s *Session) execute(ctx context.Context, source parser.Source, params []*plan.Expr, isBinary func(int) bool) (result *Result, err error) {
	defer sqlerr.Recover(&err)
	if err := s.admit(source.Statement); err != nil {
		return nil, err
	}
	defer s.store.NextStatement()
	s.noteStatement(source.SQL)
	switch statement := source.Statement.(type) {
	case *ast.Select:
		return s.query(ctx, source.SQL, planner.Statement{Syntax: statement, IsBinary: isBinary}, params)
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
		return s.executePrepared(ctx, source.SQL, statement, params, isBinary)
	case *ast.Deallocate:
		return s.deallocate(statement.Name)
	case *ast.Declare:
		return done("DECLARE CURSOR"), s.declare(ctx, source.SQL, statement, params)
	case *ast.Fetch:
		return s.fetch(ctx, statement)
	case *ast.Close:
		return s.closeCursor(statement.Name)
	case *ast.Discard:
		return done("DISCARD " + statement.What), s.discard(ctx, statement.What)
	case *ast.Unlisten:
		return done("UNLISTEN"), nil
	case ast.Write:
		tag, err := writing{s, source.SQL, params}.run(ctx, statement)
		return done(tag), cmp.Or(err, s.scope.settle(ctx))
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
		clear(s.prepared)
		s.lasting, s.current = s.defaults, s.defaults
	}
	if what == "ALL" || what == "TEMP" {
		return s.store.DropTemporary(ctx)
	}
	return nil // no plan or sequence is kept
}
