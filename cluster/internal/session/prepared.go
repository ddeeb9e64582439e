package session

import (
	"context"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/query"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/parser"
	"github.com/zarrowdb/zarrow/planner"
)

const maxPrepared = 10_000

// Prepared is a prepared statement, of the protocol's or of SQL's. It is planned anew for each execution, with its
// parameters as constants.
type Prepared struct {
	// Source has no Statement if the text was empty. Positions count from the start of Text.
	Source parser.Source
	Text   string
	Fields []tabular.Field
	Params []types.Type

	// memory is reserved for as long as it is kept, if it has a name or a long text.
	memory  *memory.Reservation
	created time.Time
	fromSQL bool
}

// Prepare describes a statement and keeps it under a name. declared holds the types that the client has stated for
// parameters, or Unknown.
func (s *Session) Prepare(ctx context.Context, name string, p *Prepared, declared []types.Type) (err error) {
	if name != "" && s.prepared[name] != nil {
		return sqlerr.New(sqlerr.DuplicateStatement, `prepared statement "%s" already exists`, name)
	}
	s.Forget(name)
	if len(s.prepared) >= maxPrepared {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a session can have at most %d prepared statements", maxPrepared)
	}
	p.Params = declared
	if p.Source.Statement != nil {
		p.Fields, p.Params, err = s.describe(ctx, p.Source.Statement, declared)
		if err != nil {
			return err
		}
	}
	if name != "" || IsLong(p.Text) {
		_, kept := parser.Memory(s.Dialect(), p.Text)
		p.memory = s.Reserve("a prepared statement")
		if err := p.memory.Insist(kept); err != nil {
			return err
		}
	}
	s.prepared[name], p.created = p, time.Now()
	return nil
}

// Prepared returns a statement by its name.
func (s *Session) Prepared(name string) (*Prepared, error) {
	if p := s.prepared[name]; p != nil {
		return p, nil
	}
	return nil, sqlerr.New(sqlerr.InvalidStatementName, `prepared statement "%s" does not exist`, name)
}

// Forget drops a prepared statement, if there is one.
func (s *Session) Forget(name string) {
	if p := s.prepared[name]; p != nil && p.memory != nil {
		p.memory.Release()
	}
	delete(s.prepared, name)
}

func (s *Session) forgetAll() {
	for name := range s.prepared {
		s.Forget(name)
	}
}

func (s *Session) deallocate(name string) (*Result, error) {
	if name == "" {
		s.forgetAll()
		return done("DEALLOCATE ALL"), nil
	}
	_, err := s.Prepared(name)
	s.Forget(name)
	return done("DEALLOCATE"), err
}

func (s *Session) prepareBySQL(ctx context.Context, sql string, statement *ast.Prepare) (err error) {
	declared := make([]types.Type, len(statement.Types))
	for i, name := range statement.Types {
		declared[i], err = types.Named(name.Name)
		if err != nil {
			return err
		}
	}
	return s.Prepare(ctx,
		statement.Name,
		&Prepared{Source: parser.Source{Statement: statement.Statement, SQL: sql}, Text: sql, fromSQL: true},
		declared,
	)
}

func (s *Session) executePrepared(
	ctx context.Context, sql string, statement *ast.Execute, params []*plan.Expr, portal *Portal,
) (*Result, error) {
	p, err := s.Prepared(statement.Name)
	switch {
	case err != nil:
		return nil, err
	case len(statement.Args) != len(p.Params):
		return nil,
			sqlerr.New(sqlerr.SyntaxError, `wrong number of parameters for prepared statement "%s"`, statement.Name)
	}
	if _, again := p.Source.Statement.(*ast.Execute); again || p.Source.Statement == nil {
		return nil, sqlerr.Unsupported("EXECUTE of this statement")
	}
	params, err = s.evaluate(ctx, sql, statement.Args, p.Params, params)
	if err != nil {
		return nil, err
	}
	result, err := s.dispatch(ctx, p.Source, params, portal)
	if err != nil {
		unplaced := *sqlerr.From(err) // its position is in another text
		unplaced.Pos = 0
		return nil, &unplaced
	}
	return result, nil
}

// evaluate computes expressions as constants of some types.
func (s *Session) evaluate(
	ctx context.Context, sql string, exprs []ast.Expr, as []types.Type, params []*plan.Expr,
) (values []*plan.Expr, err error) {
	if exprs == nil {
		return nil, nil
	}
	q := new(ast.Select)
	for i, e := range exprs {
		name := as[i].Element().Short() + strings.Repeat("[]", vector.Bit(as[i].Kind.IsArray()))
		q.Targets = append(q.Targets, ast.Target{Expr: &ast.Cast{At: ast.At(e.Pos()), Expr: e, Type: name}})
	}
	statement := planner.Statement{Syntax: q, IsBinary: func(int) bool { return true }}
	planned, running, err := s.runner(sql, params).Start(ctx, statement, query.Reading{})
	if err != nil {
		return nil, err
	}
	err = running.Each(ctx, func(b *vector.Batch) error {
		if values != nil || b.Len > 1 {
			return sqlerr.Unsupported("a function that gives rows, as a parameter,")
		}
		for i, f := range planned.Fields {
			values = append(values, plan.Const(f.Type, b.Cols[i].Value(0)))
		}
		return nil
	})
	return values, err
}
