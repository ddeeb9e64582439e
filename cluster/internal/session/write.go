package session

import (
	"context"
	"fmt"
	"slices"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

// writing is one statement that changes a table, the catalog or a file.
type writing struct {
	*Session
	sql    string
	params []*plan.Expr
}

// run returns the command tag.
func (w writing) run(ctx context.Context, statement ast.Write) (tag string, err error) {
	if c, isCopy := statement.(*ast.Copy); w.isReadOnly() && (!isCopy || c.In || c.Path != "") {
		return "", sqlerr.New(sqlerr.ReadOnlyTransaction, "cannot execute %s in a read-only transaction", statement.Command())
	}
	var rows int64
	switch s := statement.(type) {
	case *ast.Insert:
		rows, err = w.insert(ctx, s)
		return fmt.Sprint("INSERT 0 ", rows), err
	case *ast.Update:
		rows, err = w.update(ctx, s)
	case *ast.Merge:
		rows, err = w.merge(ctx, s)
	case *ast.Copy:
		rows, err = w.copy(ctx, s)
	case *ast.CreateTable:
		return w.createTable(ctx, s)
	case *ast.Vacuum:
		return w.vacuum(ctx, s)
	default:
		return statement.Command(), w.define(ctx, statement)
	}
	return fmt.Sprint(statement.Command(), " ", rows), err
}

// rewrite runs a statement whose files take the place of those chosen in target, and returns its count of rows.
func (w writing) rewrite(ctx context.Context, target *storage.Target, operation string, syntax ast.Statement, rows *tabular.Table) (count int64, err error) {
	_, running, err := w.start(ctx, w.sql, planner.Statement{Syntax: syntax, Sink: &target.Sink, Rows: rows}, w.params)
	if err != nil {
		return 0, err
	}
	var files []string
	err = running.Each(ctx, func(b *vector.Batch) error {
		for i := range b.Len {
			if count += b.Cols[1].Value(i).Int(); !b.Cols[0].IsNull(i) {
				files = append(files, b.Cols[0].Value(i).Str)
			}
		}
		return nil
	})
	if err != nil {
		target.Abandon(ctx)
		return 0, err
	}
	return count, target.Replace(operation, files)
}

func (w writing) insert(ctx context.Context, s *ast.Insert) (int64, error) {
	target, err := w.store.Target(ctx, storage.Name(s.Table), storage.Insert)
	if err != nil {
		return 0, err
	}
	return w.rewrite(ctx, target, "WRITE", s, nil)
}

func neededToUpdate(u *ast.Update) storage.Privileges {
	switch {
	case u.Set != nil:
		return storage.Update + storage.Select
	case u.Where != nil || u.From != nil:
		return storage.Delete + storage.Select
	default:
		return storage.Delete
	}
}

func neededToMerge(m *ast.Merge) storage.Privileges {
	needed, byVerb := storage.Select, map[ast.Verb]storage.Privileges{ast.DoInsert: storage.Insert, ast.DoUpdate: storage.Update, ast.DoDelete: storage.Delete}
	for _, a := range slices.Concat(m.Matched, m.Unmatched) {
		needed += byVerb[a.Verb]
	}
	return needed
}

// allRows returns a table that is to be changed, with all its files chosen.
func (s *Session) allRows(ctx context.Context, table *ast.Named, needed storage.Privileges) (*storage.Target, *tabular.Table, error) {
	target, err := s.store.Target(ctx, storage.Name{Schema: table.Schema, Name: table.Name}, needed)
	if err != nil {
		return nil, nil, sqlerr.From(err).At(table.Pos)
	}
	target.ChooseAll()
	rows, err := target.Chosen(ctx)
	return target, rows, err
}

// update first finds the files that hold a row to be changed, and then writes only those again.
func (w writing) update(ctx context.Context, s *ast.Update) (int64, error) {
	target, rows, err := w.allRows(ctx, s.Table, neededToUpdate(s))
	if err == nil && (s.Where != nil || s.From != nil) {
		rows, err = w.narrow(ctx, s, target, rows)
	}
	if err != nil {
		return 0, err
	}
	return w.rewrite(ctx, target, s.Command(), s, rows)
}

// merge writes again the files that hold a matched row, unless it has no action for those.
func (w writing) merge(ctx context.Context, s *ast.Merge) (int64, error) {
	target, rows, err := w.allRows(ctx, s.Table, neededToMerge(s))
	if err == nil && s.Matched == nil {
		target.Choose(nil)
	} else if err == nil {
		rows, err = w.narrow(ctx, s, target, rows)
	}
	if err != nil {
		return 0, err
	}
	return w.rewrite(ctx, target, s.Command(), s, rows)
}

func (w writing) narrow(ctx context.Context, s ast.Statement, target *storage.Target, rows *tabular.Table) (*tabular.Table, error) {
	_, running, err := w.start(ctx, w.sql, planner.Statement{Syntax: s, Rows: rows}, w.params)
	if err != nil {
		return nil, err
	}
	paths := map[string]bool{}
	err = running.Each(ctx, func(b *vector.Batch) error {
		for i := range b.Len {
			paths[b.Cols[0].Value(i).Str] = true
		}
		return nil
	})
	if target.Choose(paths); err != nil {
		return nil, err
	}
	return target.Chosen(ctx)
}

func (w writing) truncate(ctx context.Context, s *ast.Truncate) error {
	for _, name := range s.Names {
		target, err := w.store.Target(ctx, storage.Name(name), storage.Truncate)
		if err != nil {
			return err
		}
		target.ChooseAll()
		if err := target.Replace("TRUNCATE", nil); err != nil {
			return err
		}
	}
	return nil
}

// selectFrom reads some columns of a table, or with none all of them. With no name the table is the statement's Rows.
func selectFrom(table ast.Name, columns ...string) *ast.Select {
	q := &ast.Select{From: []ast.Table{&ast.Named{Schema: table.Schema, Name: table.Name}}}
	for _, name := range columns {
		q.Targets = append(q.Targets, ast.Target{Expr: &ast.Column{Name: name}})
	}
	if columns == nil {
		q.Targets = []ast.Target{{Expr: &ast.Column{Star: true}}}
	}
	return q
}

func names(fields []tabular.Field) (all []string) {
	for _, f := range fields {
		all = append(all, f.Name)
	}
	return all
}
