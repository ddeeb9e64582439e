package command

import (
	"context"

	"github.com/zarrowdb/zarrow/cluster/internal/query"
	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

// This file computes a RETURNING clause, from the rows that a statement has written.

// returning is such a clause, with what it can see of its statement.
type returning struct {
	targets []ast.Target
	with    []ast.CTE
	alias   string
}

// over returns the clause as a query of some of a table's rows. It has no Syntax if there is no clause.
func (r returning) over(ctx context.Context, env *Env, target *storage.Target, rows *tabular.Table) planner.Statement {
	if r.targets == nil {
		return planner.Statement{}
	}
	shown := *rows
	shown.Fields = rows.Fields[:len(target.Fields)]
	env.Store.Names.Restrict(ctx, env.Store.Names.RelationOf(target.Entry), &shown)
	from := &ast.Named{Alias: ast.Alias{Name: r.alias}}
	return planner.Statement{
		Syntax: &ast.Select{With: r.with, Targets: r.targets, From: []ast.Table{from}}, Rows: &shown,
	}
}

// describe implements Returner.
func (r returning) describe(ctx context.Context, env *Env, table ast.Name) (planner.Statement, error) {
	if r.targets == nil {
		return planner.Statement{}, nil
	}
	target, err := env.Store.Names.Target(ctx, storage.Name(table), "")
	if err != nil {
		return planner.Statement{}, err
	}
	rows, err := target.RowsOf(ctx, nil)
	if err != nil {
		return planner.Statement{}, err
	}
	return r.over(ctx, env, target, rows), nil
}

// Rows is a result that is kept whole, since its files may go when the transaction commits.
type Rows struct {
	Fields []tabular.Field
	// first holds the leading rows, and spill the others.
	first *vector.Batch
	spill *exchange.Spill
	given int
}

func (c *change) collectReturned(ctx context.Context) error {
	if c.returning.targets == nil {
		return nil
	}
	rows, err := c.newRows(ctx)
	if err != nil {
		return err
	}
	env := c.env
	planned, running, err := env.quiet().Start(ctx, c.returning.over(ctx, env, c.target, rows), query.Reading{})
	if err != nil {
		return err
	}
	if env.Returned == nil {
		env.Returned = &Rows{Fields: planned.Fields}
	}
	task := env.Driver.NewTask(env.Sender.Quota)
	return running.Each(ctx, func(b *vector.Batch) error { return env.Returned.add(task, b) })
}

func (r *Rows) add(task *exchange.Task, b *vector.Batch) error {
	const inMemory = 256 << 10
	if r.first == nil {
		r.first = vector.NewBatch(b.Types())
	}
	if r.spill == nil && r.first.Len+b.Len <= vector.BatchSize && r.first.Size()+b.Size() <= inMemory {
		r.first.Append(b)
		return nil
	}
	if r.spill == nil {
		r.spill = task.NewSpill(b.Types(), 1)
	}
	if err := r.spill.Write(0, b, vector.Identity(b.Len)); err != nil {
		return err
	}
	return r.spill.Flush()
}

// Next returns more rows, or nil at the end.
func (r *Rows) Next(context.Context) (b *vector.Batch, _ error) {
	b, r.first = r.first, nil
	if b != nil || r.spill == nil || r.given == len(r.spill.Part(0)) {
		return b, nil
	}
	r.given++
	return r.spill.Part(0)[r.given-1]()
}

// Close frees the rows. r may be nil.
func (r *Rows) Close() {
	if r != nil && r.spill != nil {
		r.spill.Close()
		r.spill = nil
	}
}
