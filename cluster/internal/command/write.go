package command

import (
	"context"

	"github.com/zarrowdb/zarrow/cluster/internal/query"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

// This file holds what all commands that write rows have in common.

// write runs a statement whose files take the place of those chosen in target, and returns its count of rows.
func (env *Env) write(
	ctx context.Context, target *storage.Target, operation string, statement planner.Statement, reading query.Reading,
) (count int64, err error) {
	statement.Sink, reading.Purpose = &target.Sink, target.Purpose()
	_, running, err := env.Start(ctx, statement, reading)
	if err != nil {
		return 0, err
	}
	var files []*storage.File
	err = running.Each(ctx, func(b *vector.Batch) error {
		for i := range b.Len {
			count += b.Cols[1].Value(i).Int()
			if b.Cols[0].IsNull(i) {
				continue
			}
			file, err := storage.DecodeFile(b.Cols[0].Value(i).Str)
			if err != nil {
				return err
			}
			files = append(files, file)
		}
		return nil
	})
	if err != nil {
		target.Abandon(ctx)
		return 0, err
	}
	return count, target.Replace(ctx, operation, files)
}

// insert runs an INSERT, whose query may read rows as its table with no name.
func (env *Env) insert(
	ctx context.Context, target *storage.Target, operation string, s *ast.Insert, rows *tabular.Table,
) (int64, error) {
	return env.write(ctx, target, operation, planner.Statement{Syntax: s, Rows: rows}, query.Reading{})
}

// reinsert replaces the chosen files by what a query makes of their rows.
func (env *Env) reinsert(ctx context.Context, target *storage.Target, operation string, q *ast.Select) error {
	rows, err := target.Chosen(ctx)
	if err == nil {
		_, err = env.insert(ctx, target, operation, &ast.Insert{Query: q}, rows)
	}
	return err
}

// requireColumns refuses a role that lacks a privilege on any of the named columns, or with nil on any at all.
func (env *Env) requireColumns(ctx context.Context, target *storage.Target, p storage.Privileges, columns []string) error {
	resolver := env.Store.Names
	relation := resolver.RelationOf(target.Entry)
	if resolver.Require(ctx, relation, p) == nil {
		return nil
	}
	if columns == nil {
		columns = names(target.Fields)
	}
	for _, name := range columns {
		i, err := tabular.FindField(target.Fields, target.Name, name)
		if err == nil {
			err = resolver.RequireColumn(ctx, relation, p, target.Fields[i].ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// insertTarget finds a table to which the role may add values for some columns.
func (env *Env) insertTarget(ctx context.Context, name ast.Name, columns []string) (*storage.Target, error) {
	target, err := env.Store.Names.Target(ctx, storage.Name(name), storage.Insert)
	if err != nil {
		return nil, err
	}
	return target, env.requireColumns(ctx, target, storage.Insert, columns)
}
