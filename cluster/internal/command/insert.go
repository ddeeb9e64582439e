package command

import (
	"context"
	"slices"

	"github.com/zarrowdb/zarrow/cluster/internal/query"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

type insert struct{ *ast.Insert }

func (c insert) clause() returning { return returning{c.Insert.Returning, c.With, c.Alias} }

func (c insert) Returning(ctx context.Context, env *Env) (planner.Statement, error) {
	return c.clause().describe(ctx, env, c.Table)
}

func (c insert) Describe(ctx context.Context, env *Env) (planner.Statement, error) {
	target, err := env.insertTarget(ctx, c.Table, c.Columns)
	if err != nil {
		return planner.Statement{}, err
	}
	statement := planner.Statement{Syntax: c.Insert, Sink: &target.Sink}
	if c.OnConflict == nil || c.OnConflict.Set == nil {
		return statement, nil
	}
	none, err := target.RowsOf(ctx, nil)
	statement.Then = &planner.Statement{
		Syntax: c.asMerge(target, &ast.Literal{Kind: ast.Boolean, Text: "true"}),
		Sink:   &target.Sink, Rows: none, Tables: tables{proposedRows: none},
	}
	return statement, err
}

func (c insert) Run(ctx context.Context, env *Env) (string, error) {
	target, err := env.insertTarget(ctx, c.Table, c.Columns)
	if err != nil {
		return "", err
	}
	if c.Overwrite {
		if _, err := env.Store.Names.Target(ctx, storage.Name(c.Table), storage.Delete); err != nil {
			return "", err
		}
		target.ChooseAll()
	}
	var count int64
	switch {
	case c.Restores:
		return "CALL", c.restore(ctx, env, target)
	case c.OnConflict != nil:
		count, err = c.upsert(ctx, env, target)
	default:
		adding := env.newInsert(target, "WRITE")
		adding.returning = c.clause()
		count, err = adding.write(ctx, planner.Statement{Syntax: c.Insert}, query.Reading{})
	}
	return counted("INSERT 0", count), err
}

// restore writes a version's rows anew, so that they outlive the retention of its files.
func (c insert) restore(ctx context.Context, env *Env, target *storage.Target) error {
	past, err := env.Fields(ctx, planner.Statement{Syntax: c.Query})
	if err != nil {
		return err
	}
	if !slices.EqualFunc(past, target.Fields, func(a, b tabular.Field) bool {
		return a.Name == b.Name && a.Type == b.Type
	}) {
		return sqlerr.Unsupported("restoring a version that has other columns").
			WithHint("Use INSERT OVERWRITE with a query FOR VERSION AS OF it.")
	}
	_, err = env.newInsert(target, "RESTORE").write(ctx, planner.Statement{Syntax: c.Insert}, query.Reading{})
	return err
}

type refresh struct {
	noParameters
	*ast.Refresh
}

func (c refresh) Run(ctx context.Context, env *Env) (string, error) {
	resolver := env.Store.Names
	r, err := resolver.Changeable(ctx, "materialized view", storage.Name(c.Name), storage.Ownership)
	if err != nil {
		return "", err
	}
	if r.Entry.Unpopulated != c.NoData {
		r.Entry = new(*r.Entry)
		r.Entry.Unpopulated = c.NoData
		env.Store.Put(r.Entry)
	}
	target, err := resolver.Writable(ctx, r.Entry)
	if err != nil {
		return "", err
	}
	target.ChooseAll()
	if c.NoData {
		return c.Command(), env.newInsert(target, "REFRESH").finish(ctx, nil)
	}
	session, release := env.Session(ctx)
	defer release()
	view, err := session.Complete(resolver.Definition(ctx, r.Entry))
	if err == nil { // It shows its tables as of the snapshot, whatever they have gained since.
		statement := planner.Statement{Syntax: &ast.Insert{Query: query.SelectFrom(ast.Name{})}, Rows: view}
		_, err = env.newInsert(target, "REFRESH").write(ctx, statement, query.Reading{Purpose: storage.ForOwnTable})
	}
	return c.Command(), err
}
