package command

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/cluster/internal/query"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/parser"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

// This file holds what all commands that write rows have in common.

// change is what one statement does to one table.
type change struct {
	env    *Env
	target *storage.Target
	// operation is for the table's history.
	operation string
	// inserts and deletes say what it may do, and assigned names the columns that it may update.
	inserts, deletes bool
	assigned         []string
	returning        returning
	// cause is the enforcement of which it is a step, if a foreign key has caused it.
	cause *enforcement

	// These are known once it has written. changes holds the files of the sink's Changes.
	added, removed, changes []*storage.File
}

func (env *Env) newInsert(target *storage.Target, operation string) *change {
	return &change{env: env, target: target, operation: operation, inserts: true, deletes: len(target.Chosen()) > 0}
}

// produce runs a statement that writes files for a sink, and returns those and its count of rows.
func (env *Env) produce(
	ctx context.Context, sink *tabular.Sink, statement planner.Statement, reading query.Reading,
) (files []*storage.File, count int64, err error) {
	statement.Sink = sink
	_, running, err := env.Start(ctx, statement, reading)
	if err != nil {
		return nil, 0, err
	}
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
		env.Warehouse.Sweep(ctx, *sink, nil)
	}
	return files, count, err
}

// write runs a statement whose files take the place of those chosen in the target, and returns its count of rows.
func (c *change) write(ctx context.Context, statement planner.Statement, reading query.Reading) (int64, error) {
	reading.Purpose = cmp.Or(reading.Purpose, c.target.Purpose())
	files, count, err := c.env.produce(ctx, &c.target.Sink, statement, reading)
	if err != nil {
		return 0, err
	}
	return count, c.finish(ctx, files)
}

// finish puts new files in the place of the chosen ones, and does all that follows from that.
func (c *change) finish(ctx context.Context, files []*storage.File) (err error) {
	for _, f := range files {
		if f.OfChanges {
			c.changes = append(c.changes, f)
		} else {
			c.added = append(c.added, f)
		}
	}
	c.target.Stage(files)
	var kept []*storage.File
	if c.target.OnlyChanged {
		kept, err = c.target.DeleteRows(ctx, c.changes)
		if err != nil {
			return err
		}
	}
	c.removed = c.target.Chosen()
	if c.target.HasFeed() {
		if err := c.writeFeed(ctx); err != nil {
			return err
		}
	}
	if err := c.target.Replace(ctx, c.operation, slices.Concat(kept, c.added)); err != nil {
		return err
	}
	if err := c.enforce(ctx); err != nil {
		return err
	}
	return c.collectReturned(ctx)
}

// newRows returns the rows that the statement has written, which unless it tracked its changes are all that it added.
// A deleted row has its old values there.
func (c *change) newRows(ctx context.Context) (*tabular.Table, error) {
	if c.target.Changes == nil {
		return c.target.RowsOf(ctx, c.added)
	}
	return c.env.Store.Scan(ctx, *c.target.Changes, c.changes)
}

// oldRows returns at least the rows that it has changed or deleted, as they were.
func (c *change) oldRows(ctx context.Context) (*tabular.Table, error) {
	if c.target.Changes == nil {
		return c.target.RowsOf(ctx, c.removed)
	}
	rows, err := c.newRows(ctx)
	if err != nil {
		return nil, err
	}
	old := *rows
	old.Fields = slices.Clone(rows.Fields[:len(c.target.Fields)])
	for i := range old.Fields {
		old.Fields[i].Source = storage.OldColumn(i)
	}
	return &old, nil
}

// writeFeed lists the changed rows as Delta's change data feed has them.
func (c *change) writeFeed(ctx context.Context) error {
	columns, action := strings.Join(quoted(names(c.target.Fields)), ", "), types.QuoteName(storage.ActionColumn)
	sql := fmt.Sprintf(
		`select %[1]s, 'insert' from "new rows" union all select %[1]s, 'delete' from "old rows"`, columns,
	)
	if c.target.Changes != nil {
		var old []string
		for i := range c.target.Fields {
			old = append(old, storage.OldColumn(i))
		}
		sql = fmt.Sprintf(`select %s, replace(%s, 'update', 'update_postimage') from "new rows"
			union all select %s, 'update_preimage' from "new rows" where %[2]s = 'update'`, columns, action,
			strings.Join(quoted(old), ", "))
	}
	q, err := parser.ParseQuery(parser.Postgres, sql)
	if err != nil {
		return err
	}
	added, err := c.newRows(ctx)
	removed, failure := c.oldRows(ctx)
	err = cmp.Or(err, failure)
	if err != nil {
		return err
	}
	statement := planner.Statement{
		Syntax: &ast.Insert{Query: q}, Tables: tables{"new rows": added, "old rows": removed},
	}
	files, _, err := c.env.quiet().produce(ctx, new(c.target.FeedSink()), statement, query.Reading{})
	if err != nil {
		return err
	}
	return c.target.AddFeed(ctx, files)
}

// tables are the ones that a statement of ours reads, by the names that it has for them.
type tables = map[string]*tabular.Table

func quoted(names []string) []string {
	all := make([]string, len(names))
	for i, name := range names {
		all[i] = types.QuoteName(name)
	}
	return all
}

// quiet returns the surroundings of a query that is no part of what EXPLAIN ANALYZE shows.
func (env *Env) quiet() *Env {
	copied, runner := *env, *env.Runner
	copied.Runner, runner.Started = &runner, nil
	return &copied
}

// reinsert replaces the chosen files by what a query makes of their rows. Those have met the table's constraints
// before.
func (env *Env) reinsert(ctx context.Context, target *storage.Target, operation string, q *ast.Select) error {
	if target.HasFeed() && operation != storage.Compaction && len(target.Chosen()) > 0 {
		return sqlerr.Unsupported("a change of columns that rewrites a table with a change data feed")
	}
	rows, err := target.RowsOf(ctx, target.Chosen())
	if err != nil {
		return err
	}
	statement := planner.Statement{Syntax: &ast.Insert{Query: q, Overriding: ast.Verbatim}, Rows: rows}
	files, _, err := env.produce(ctx, &target.Sink, statement, query.Reading{Purpose: target.Purpose()})
	if err != nil {
		return err
	}
	return target.Replace(ctx, operation, files)
}

// requireColumns refuses a role that lacks a privilege on any of the named columns, or with nil on any at all.
func (env *Env) requireColumns(
	ctx context.Context, target *storage.Target, p storage.Privileges, columns []string,
) error {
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
