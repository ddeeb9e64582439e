package session

import (
	"context"
	"fmt"
	"time"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/parser"
)

const maxPortals = 1000

// Portal is a statement with its parameters, and how far its rows have been taken. A cursor is one too.
type Portal struct {
	*Prepared
	Values []*plan.Expr
	// Formats is the protocol's, and nil for text.
	Formats []int16

	name string
	// hold lets it outlast its transaction, if that commits.
	hold, committed bool

	result *Result
	// taken counts the rows given. The next is at place in batch.
	taken       int64
	batch, view *vector.Batch
	place       int
}

// AddPortal keeps a portal until its transaction ends. The empty name may be used again.
func (s *Session) AddPortal(name string, p *Portal) error {
	if name != "" && s.portals[name] != nil {
		return sqlerr.New(sqlerr.DuplicateCursor, `cursor "%s" already exists`, name)
	}
	if s.ClosePortal(name, nil); len(s.portals) >= maxPortals {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a session can have at most %d open portals and cursors", maxPortals)
	}
	s.portals[name], p.name = p, name
	return nil
}

// Portal returns one by its name.
func (s *Session) Portal(name string) (*Portal, error) {
	if p := s.portals[name]; p != nil {
		return p, nil
	}
	if err := s.admit(nil); err != nil { // the failure has closed it
		return nil, err
	}
	return nil, sqlerr.New(sqlerr.InvalidCursorName, `cursor "%s" does not exist`, name)
}

// ClosePortal drops one, if there is one. cause says why, if it is an error.
func (s *Session) ClosePortal(name string, cause error) {
	if p := s.portals[name]; p != nil {
		p.Close(cause)
	}
	delete(s.portals, name)
}

func (s *Session) closePortals(cause error, chosen func(*Portal) bool) {
	for name, p := range s.portals {
		if chosen(p) {
			s.ClosePortal(name, cause)
		}
	}
}

// Close stops the portal's statement if it is still running.
func (p *Portal) Close(cause error) {
	if p.result != nil {
		p.result.Close(cause)
	}
}

// Start runs a portal's statement, unless it has been started, and returns its result, whose rows only Take may read.
func (s *Session) Start(ctx context.Context, p *Portal) (*Result, error) {
	if p.result != nil {
		s.noteStatement(p.Source.SQL)
		return p.result, s.admit(p.Source.Statement)
	}
	result, err := s.Execute(ctx, p.Source, p.Values)
	if err != nil {
		return nil, err
	}
	p.result, p.view = result, vector.Blank(len(result.Fields))
	return result, nil
}

// Take returns at most a positive number of rows, good until the next call, or nil at the end.
func (p *Portal) Take(ctx context.Context, most int64) (_ *vector.Batch, err error) {
	for p.batch == nil || p.place == p.batch.Len {
		if p.batch, err = p.result.Next(ctx); p.batch == nil || err != nil {
			p.batch = nil
			return nil, err
		}
		p.place = 0
	}
	p.view.Slice(p.batch, p.place, p.place+int(min(most, int64(p.batch.Len-p.place))))
	p.place, p.taken = p.place+p.view.Len, p.taken+int64(p.view.Len)
	return p.view, nil
}

func (s *Session) declare(ctx context.Context, sql string, d *ast.Declare, params []*plan.Expr) error {
	if s.status == Idle && !d.Hold {
		return sqlerr.New(sqlerr.NoActiveTransaction, "DECLARE CURSOR can only be used in transaction blocks")
	}
	p := &Portal{Prepared: &Prepared{Source: parser.Source{Statement: d.Query, SQL: sql}, Text: sql, created: time.Now()}, Values: params, hold: d.Hold}
	if err := s.AddPortal(d.Name, p); err != nil {
		return err
	}
	result, err := s.Start(ctx, p)
	if err == nil {
		p.Fields = result.Fields
	}
	return err
}

func (s *Session) closeCursor(name string) (*Result, error) {
	if name == "" {
		s.closePortals(nil, func(p *Portal) bool { return p.result != nil })
		return done("CLOSE CURSOR ALL"), nil
	}
	_, err := s.Portal(name)
	s.ClosePortal(name, nil)
	return done("CLOSE CURSOR"), err
}

func (s *Session) fetch(ctx context.Context, f *ast.Fetch) (*Result, error) {
	p, err := s.Portal(f.Name)
	if err != nil {
		return nil, err
	}
	if _, isQuery := p.Source.Statement.(*ast.Select); !isQuery {
		return nil, sqlerr.Unsupported("FETCH from a portal that is not a query's")
	}
	if _, err := s.Start(ctx, p); err != nil {
		return nil, err
	}
	left := f.Count - p.taken*int64(vector.Bit(f.Absolute))
	if left < 0 || (left == 0 && p.taken > 0 && !f.Move) {
		return nil, sqlerr.New(sqlerr.NotInPrerequisiteState, "cursor can only scan forward")
	}
	next := func(ctx context.Context) (b *vector.Batch, err error) {
		if left == 0 {
			return nil, nil
		}
		if b, err = p.Take(ctx, left); b != nil {
			left -= int64(b.Len)
		} else if err != nil {
			s.ClosePortal(f.Name, err)
		}
		return b, err
	}
	if f.Single && left > 0 {
		left--
		if _, err := drain(ctx, next); err != nil {
			return nil, err
		}
		left = 1
	}
	if !f.Move {
		return &Result{Fields: p.Fields, tag: "FETCH", counted: true, next: next}, nil
	}
	moved, err := drain(ctx, next)
	return done(fmt.Sprint("MOVE ", moved)), err
}

func drain(ctx context.Context, next func(context.Context) (*vector.Batch, error)) (rows int, err error) {
	for {
		b, err := next(ctx)
		if b == nil {
			return rows, err
		}
		rows += b.Len
	}
}
