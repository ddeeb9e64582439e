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

func (s *Session) declare(ctx context.Context, sql string, d *ast.Declare, params []*plan.Expr) error {
	p := &Portal{
		Prepared: &Prepared{Source: parser.Source{Statement: d.Query, SQL: sql}, Text: sql, created: time.Now()},
		Values:   params,
		hold:     d.Hold,
		binary:   d.Binary,
	}
	var err error = sqlerr.New(sqlerr.NoActiveTransaction, "DECLARE CURSOR can only be used in transaction blocks")
	if s.status != Idle || d.Hold {
		err = s.admit(d)
	}
	if err == nil {
		err = s.AddPortal(d.Name, p)
	}
	if err != nil {
		s.RecordRefusal(sql, err)
		return err
	}
	result, err := s.Start(ctx, p)
	if err != nil {
		return err
	}
	p.Fields = result.Fields
	if d.Scroll {
		p.scroll = newScroller(result, s.engine.Driver.NewTask(s.quota()))
	}
	return nil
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
	own := s.record
	_, err = s.Start(ctx, p)
	s.record = own
	if err != nil {
		return nil, err
	}
	seek := p.advance
	if p.scroll != nil {
		seek = p.scroll.seek
	}
	rows, err := seek(ctx, f)
	if err != nil {
		return nil, err
	}
	next := func(ctx context.Context) (*vector.Batch, error) {
		b, err := rows(ctx)
		if err != nil {
			s.ClosePortal(f.Name, err)
		}
		return b, err
	}
	if !f.Move {
		return &Result{
			Fields: p.Fields, Binary: p.binary, tag: "FETCH", counted: true, next: next, abort: p.result.abort,
		}, nil
	}
	moved, err := drain(ctx, next)
	return done(fmt.Sprint("MOVE ", moved)), err
}

// advance gives the rows of a FETCH from a cursor that keeps none.
func (p *Portal) advance(ctx context.Context, f *ast.Fetch) (rowSource, error) {
	left := f.Count
	if f.Absolute {
		left -= p.taken
	}
	if left < 0 || (left == 0 && p.taken > 0 && !f.Move) {
		return nil, sqlerr.New(sqlerr.NotInPrerequisiteState,
			"cursor can only scan forward").WithHint("Declare it with SCROLL option to enable backward scan.")
	}
	next := func(ctx context.Context) (b *vector.Batch, err error) {
		if left == 0 {
			return nil, nil
		}
		b, err = p.Take(ctx, left)
		if b != nil {
			left -= int64(b.Len)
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
	return next, nil
}

func drain(ctx context.Context, next rowSource) (rows int, err error) {
	for {
		b, err := next(ctx)
		if b == nil {
			return rows, err
		}
		rows += b.Len
	}
}
