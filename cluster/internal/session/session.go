// Package session runs one client's statements, and keeps its settings and transaction state.
package session

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/parser"
	"github.com/zarrowdb/zarrow/parser/ast"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

// Engine is what all of a coordinator's sessions share.
type Engine struct {
	Driver   *driver.Driver
	Catalog  *storage.Catalog
	Defaults Settings
}

// Client is whoever sends a session its statements.
type Client interface {
	// CopyIn returns the data of COPY FROM STDIN.
	CopyIn(ctx context.Context, binary bool, columns int) io.Reader
	// CopyOut takes the data of COPY TO STDOUT, a row for each Write. It is closed only if all went well.
	CopyOut(binary bool, columns int) io.WriteCloser
	// Notice passes on something that is no error.
	Notice(*sqlerr.Error)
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
}

// NewSession starts a session with some defaults of its own.
func (e *Engine) NewSession(client Client, defaults map[string]string) (s *Session, err error) {
	all := e.Defaults
	for name, value := range defaults {
		if all, err = all.With(name, value); err != nil {
			return nil, err
		}
	}
	s = &Session{engine: e, client: client, status: Idle, defaults: all, before: all, lasting: all, current: all}
	s.store = e.Catalog.NewTransaction(s)
	return s, nil
}

// Close rolls back, and drops the temporary tables.
func (s *Session) Close(ctx context.Context) { s.store.Close(ctx) }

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

// Fail must be called after any error. It undoes the transaction.
func (s *Session) Fail(ctx context.Context) {
	s.store.Rollback(ctx)
	if s.status != Idle {
		s.status = Failed
	}
	s.lasting, s.current = s.before, s.before
}

// Sync commits, unless an explicit transaction is open. The transaction ends even if that fails.
func (s *Session) Sync(ctx context.Context) error {
	if s.status != Idle {
		return nil
	}
	err := s.store.Commit(ctx)
	if err != nil {
		s.lasting = s.before
	}
	s.before, s.current, s.began = s.lasting, s.lasting, time.Time{}
	return err
}

// WithTimeout applies statement_timeout.
func (s *Session) WithTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if timeout := s.current.duration("statement_timeout"); timeout > 0 {
		return context.WithTimeoutCause(ctx, timeout, sqlerr.New(sqlerr.QueryCanceled, "canceling statement due to statement timeout"))
	}
	return ctx, func() {}
}

// Dialect returns the grammar that the session reads.
func (s *Session) Dialect() parser.Dialect { return parser.Dialect(s.current["sql_dialect"]) }

// Parse reads statements in the session's dialect.
func (s *Session) Parse(sql string) ([]parser.Source, error) { return parser.Parse(s.Dialect(), sql) }

// Admit refuses a statement in a failed transaction, unless it ends it.
func (s *Session) Admit(statement ast.Statement) error {
	if s.status == Failed && statement != ast.Statement(ast.Commit) && statement != ast.Statement(ast.Rollback) {
		return sqlerr.New(sqlerr.InFailedTransaction, "current transaction is aborted, commands ignored until end of transaction block")
	}
	if s.began.IsZero() {
		s.began, s.current = time.Now(), s.current.withDefaultModes()
	}
	return nil
}

// Describe gives a statement's columns, nil if it returns no rows, and the kinds of its parameters, without running it.
func (s *Session) Describe(ctx context.Context, statement ast.Statement, declared []types.Kind) (fields []plan.Field, params []types.Kind, err error) {
	if err := s.Admit(statement); err != nil {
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
		if err != nil {
			return nil, nil, err
		}
		return result.Fields, declared, nil
	default:
		writes, err := s.planOf(ctx, statement)
		if err != nil || writes.Syntax == nil {
			return nil, declared, err
		}
		_, params, err = planner.Describe(writes, s.view(ctx), declared)
		return nil, params, err
	}
}

// planOf returns the part of a statement that can have parameters, if there is one.
func (s *Session) planOf(ctx context.Context, statement ast.Statement) (p planner.Statement, err error) {
	var target *storage.Target
	switch syntax := statement.(type) {
	case *ast.Insert:
		target, err = s.store.Target(ctx, storage.Name(syntax.Table))
	case *ast.Update:
		target, p.Rows, err = s.allRows(ctx, syntax)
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

// Execute starts a statement. params are constants of the kinds that Describe gave.
func (s *Session) Execute(ctx context.Context, source parser.Source, params []*plan.Expr) (result *Result, err error) {
	defer sqlerr.Recover(&err)
	if err := s.Admit(source.Statement); err != nil {
		return nil, err
	}
	defer s.store.NextStatement()
	switch statement := source.Statement.(type) {
	case *ast.Select:
		return s.query(ctx, source.SQL, statement, params)
	case *ast.Explain:
		return s.explain(ctx, source.SQL, statement, params)
	case *ast.Show:
		return s.show(statement.Name)
	case *ast.Set:
		return s.set(statement)
	case ast.Transaction:
		return s.transaction(ctx, statement)
	case *ast.SetModes:
		return s.setModes(statement)
	case ast.Write:
		tag, err := writing{s, source.SQL, params}.run(ctx, statement)
		return Done(tag), err
	default:
		return nil, sqlerr.Unsupported("DEALLOCATE outside a client connection")
	}
}

func (s *Session) transaction(ctx context.Context, statement ast.Transaction) (*Result, error) {
	if statement == ast.Begin {
		s.status = InTransaction
		return Done(string(statement)), nil
	}
	if statement == ast.Rollback || s.status == Failed {
		statement = ast.Rollback
		s.Fail(ctx)
	}
	s.status = Idle
	return Done(string(statement)), s.Sync(ctx)
}

func (s *Session) setModes(statement *ast.SetModes) (*Result, error) {
	for _, mode := range statement.Modes {
		if _, err := s.set(mode); err != nil {
			return nil, err
		}
	}
	if !statement.Begin {
		return Done("SET"), nil
	}
	s.status = InTransaction
	return Done(string(ast.Begin)), nil
}

func (s *Session) set(statement *ast.Set) (*Result, error) {
	if statement.Name == "" {
		s.lasting, s.current = s.defaults, s.defaults
		return Done("RESET"), nil
	}
	entry, err := findSetting(statement.Name)
	if err != nil {
		return nil, err
	}
	tag, value := "SET", statement.Value
	if statement.Reset {
		tag, value = "RESET", s.defaults[entry.name]
	}
	current, err := s.current.With(entry.name, value)
	if err != nil {
		return nil, err
	}
	if s.current = current; !statement.Local && !slices.Contains(modes, entry.name) {
		s.lasting, err = s.lasting.With(entry.name, value)
	}
	return Done(tag), err
}

func (s *Session) show(name string) (*Result, error) {
	if name == "all" {
		var rows [][]string
		for _, entry := range settings {
			rows = append(rows, []string{entry.name, s.current[entry.name], entry.description})
		}
		return textResult("SHOW", textFields("name", "setting", "description"), rows), nil
	}
	entry, err := findSetting(name)
	if err != nil {
		return nil, err
	}
	return textResult("SHOW", textFields(entry.name), [][]string{{s.current[entry.name]}}), nil
}
