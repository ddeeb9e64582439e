package session

import (
	"cmp"
	"context"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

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
func (s *Session) describe(ctx context.Context, statement ast.Statement, declared []types.Type) (fields []tabular.Field, params []types.Type, err error) {
	if err := s.admit(statement); err != nil {
		return nil, nil, err
	}
	switch statement := statement.(type) {
	case *ast.Select:
		fields, params, err = planner.Describe(planner.Statement{Syntax: statement}, s.view(ctx), declared)
		return append([]tabular.Field{}, fields...), params, err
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
