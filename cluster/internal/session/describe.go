package session

import (
	"cmp"
	"context"

	"github.com/zarrowdb/zarrow/cluster/internal/command"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner"
)

// parameterised returns the part of a statement that can have parameters. That has no Syntax if there is none.
func (s *Session) parameterised(ctx context.Context, statement ast.Statement) (planner.Statement, error) {
	switch syntax := statement.(type) {
	case *ast.Declare:
		return planner.Statement{Syntax: syntax.Query}, nil
	case ast.Write:
		c, err := command.For(syntax)
		if err != nil {
			return planner.Statement{}, err
		}
		return c.Describe(ctx, s.env("", nil))
	default:
		return planner.Statement{}, nil
	}
}

// describe gives a statement's columns, nil if it returns no rows, and the types of its parameters, without running it.
func (s *Session) describe(
	ctx context.Context, statement ast.Statement, declared []types.Type,
) (fields []tabular.Field, params []types.Type, err error) {
	if err := s.admit(statement); err != nil {
		return nil, nil, err
	}
	switch statement := statement.(type) {
	case *ast.Select:
		fields, params, err = s.runner("", nil).Describe(ctx, planner.Statement{Syntax: statement}, declared)
		return append([]tabular.Field{}, fields...), params, err
	case *ast.Explain:
		_, params, err = s.describe(ctx, statement.Statement, declared)
		return explainFields(statement), params, err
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
		writes, err := s.parameterised(ctx, statement)
		if err != nil || writes.Syntax == nil {
			return nil, declared, err
		}
		returning, err := s.returning(ctx, statement)
		if last := cmp.Or(writes.Then, &writes); returning.Syntax != nil {
			last.Then = &returning
		}
		if err == nil {
			fields, params, err = s.runner("", nil).Describe(ctx, writes, declared)
		}
		if returning.Syntax == nil {
			fields = nil
		}
		return fields, params, err
	}
}

// returning returns a statement's RETURNING clause as a query. That has no Syntax if there is none.
func (s *Session) returning(ctx context.Context, statement ast.Statement) (planner.Statement, error) {
	if write, ok := statement.(ast.Write); ok {
		c, _ := command.For(write) // It has just been described.
		if returner, ok := c.(command.Returner); ok {
			return returner.Returning(ctx, s.env("", nil))
		}
	}
	return planner.Statement{}, nil
}
