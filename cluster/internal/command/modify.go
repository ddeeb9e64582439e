package command

import (
	"context"
	"slices"

	"github.com/zarrowdb/zarrow/cluster/internal/query"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

// This file holds the commands that add, change and delete rows.

type insert struct{ *ast.Insert }

func (c insert) Describe(ctx context.Context, env *Env) (planner.Statement, error) {
	target, err := env.insertTarget(ctx, c.Table, c.Columns)
	if err != nil {
		return planner.Statement{}, err
	}
	return planner.Statement{Syntax: c.Insert, Sink: &target.Sink}, nil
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
	if c.Restores {
		return "CALL", c.restore(ctx, env, target)
	}
	count, err := env.insert(ctx, target, "WRITE", c.Insert, nil)
	return counted("INSERT 0", count), err
}

// restore writes a version's rows anew, so that they outlive the retention of its files.
func (c insert) restore(ctx context.Context, env *Env, target *storage.Target) error {
	past, err := env.Fields(ctx, planner.Statement{Syntax: c.Query})
	if err != nil {
		return err
	}
	if !slices.EqualFunc(past, target.Fields, func(a, b tabular.Field) bool { return a.Name == b.Name && a.Type == b.Type }) {
		return sqlerr.Unsupported("restoring a version that has other columns").
			WithHint("Use INSERT OVERWRITE with a query FOR VERSION AS OF it.")
	}
	_, err = env.insert(ctx, target, "RESTORE", c.Insert, nil)
	return err
}

// rewrite is a statement that changes some rows of a table, by writing again the files that hold them.
type rewrite struct {
	env    *Env
	syntax ast.Write
	target *storage.Target
	// all is the table's rows.
	all *tabular.Table
}

func (env *Env) newRewrite(ctx context.Context, s ast.Write, table *ast.Named, needed storage.Privileges) (*rewrite, error) {
	target, err := env.Store.Names.Target(ctx, storage.Name{Schema: table.Schema, Name: table.Name}, needed)
	if err != nil {
		return nil, sqlerr.From(err).At(table.Pos)
	}
	r := &rewrite{env: env, syntax: s, target: target}
	if r.all, err = target.Rows(ctx); err != nil {
		return nil, err
	}
	r.give(ctx, r.all)
	return r, nil
}

// give prepares some of the table's rows to be the statement's.
func (r *rewrite) give(ctx context.Context, rows *tabular.Table) {
	resolver := r.env.Store.Names
	resolver.Restrict(ctx, resolver.RelationOf(r.target.Entry), rows)
	rows.IsGiven = true
}

func (r *rewrite) describe() planner.Statement {
	return planner.Statement{Syntax: r.syntax, Sink: &r.target.Sink, Rows: r.all}
}

// reading lets a commit ask whether the statement would have matched a row of files that came later.
// That is the same query as the one which finds the files to rewrite.
func (r *rewrite) reading() query.Reading {
	frozen, syntax := r.env.Freeze(), r.syntax
	matches := func(ctx context.Context, files *tabular.Table) (bool, error) {
		paths, err := matchingFiles(ctx, frozen, planner.Statement{Syntax: syntax, Rows: files}, query.Reading{})
		return len(paths) > 0, err
	}
	return query.Reading{Purpose: r.target.Purpose(), MatchesRows: matches}
}

// matchingFiles returns the paths of the files of a statement's Rows that hold a row which it matches.
func matchingFiles(
	ctx context.Context, runner *query.Runner, statement planner.Statement, reading query.Reading,
) (map[string]bool, error) {
	_, running, err := runner.Start(ctx, statement, reading)
	if err != nil {
		return nil, err
	}
	paths := map[string]bool{}
	return paths, running.Each(ctx, func(b *vector.Batch) error {
		for i := range b.Len {
			paths[b.Cols[0].Value(i).Str] = true
		}
		return nil
	})
}

func (r *rewrite) chooseMatching(ctx context.Context) error {
	paths, err := matchingFiles(ctx, r.env.Runner, planner.Statement{Syntax: r.syntax, Rows: r.all}, r.reading())
	r.target.Choose(paths)
	return err
}

func (r *rewrite) writeChosen(ctx context.Context) (string, error) {
	rows, err := r.target.Chosen(ctx)
	if err != nil {
		return "", err
	}
	r.give(ctx, rows)
	return r.write(ctx, rows, query.Reading{})
}

func (r *rewrite) write(ctx context.Context, rows *tabular.Table, reading query.Reading) (string, error) {
	tag := r.syntax.Command()
	count, err := r.env.write(ctx, r.target, tag, planner.Statement{Syntax: r.syntax, Rows: rows}, reading)
	return counted(tag, count), err
}

// update is UPDATE or DELETE.
type update struct{ *ast.Update }

func (c update) isConditional() bool { return c.Where != nil || c.From != nil }

func (c update) start(ctx context.Context, env *Env) (*rewrite, error) {
	needed := storage.Delete
	if c.Set != nil {
		needed = storage.Update
	}
	if c.Set != nil || c.isConditional() {
		needed += storage.Select
	}
	r, err := env.newRewrite(ctx, c.Update, c.Table, needed)
	if err != nil || c.Set == nil {
		return r, err
	}
	var assigned []string
	for _, t := range c.Set {
		assigned = append(assigned, t.Alias)
	}
	return r, env.requireColumns(ctx, r.target, storage.Update, assigned)
}

func (c update) Describe(ctx context.Context, env *Env) (planner.Statement, error) {
	r, err := c.start(ctx, env)
	if err != nil {
		return planner.Statement{}, err
	}
	return r.describe(), nil
}

func (c update) Run(ctx context.Context, env *Env) (string, error) {
	r, err := c.start(ctx, env)
	if err != nil {
		return "", err
	}
	if !c.isConditional() {
		r.target.ChooseAll()
	} else if err := r.chooseMatching(ctx); err != nil {
		return "", err
	}
	return r.writeChosen(ctx)
}

type merge struct{ *ast.Merge }

var verbPrivileges = map[ast.Verb]storage.Privileges{
	ast.DoInsert: storage.Insert, ast.DoUpdate: storage.Update, ast.DoDelete: storage.Delete,
}

func (c merge) start(ctx context.Context, env *Env) (*rewrite, error) {
	needed, actions := storage.Select, slices.Concat(c.Matched, c.Unmatched)
	for _, a := range actions {
		needed += verbPrivileges[a.Verb]
	}
	r, err := env.newRewrite(ctx, c.Merge, c.Table, needed)
	for _, a := range actions {
		if err == nil && (a.Verb == ast.DoInsert || a.Verb == ast.DoUpdate) {
			err = env.requireColumns(ctx, r.target, verbPrivileges[a.Verb], a.Columns)
		}
	}
	return r, err
}

func (c merge) Describe(ctx context.Context, env *Env) (planner.Statement, error) {
	r, err := c.start(ctx, env)
	if err != nil {
		return planner.Statement{}, err
	}
	return r.describe(), nil
}

// Run writes again the files that hold a matched row, unless it has no action for those.
func (c merge) Run(ctx context.Context, env *Env) (string, error) {
	r, err := c.start(ctx, env)
	if err != nil {
		return "", err
	}
	if c.Matched == nil {
		return r.write(ctx, r.all, r.reading())
	}
	if err := r.chooseMatching(ctx); err != nil {
		return "", err
	}
	return r.writeChosen(ctx)
}

type truncate struct {
	noParameters
	*ast.Truncate
}

func (c truncate) Run(ctx context.Context, env *Env) (string, error) {
	for _, name := range c.Names {
		target, err := env.Store.Names.Target(ctx, storage.Name(name), storage.Truncate)
		if err != nil {
			return "", err
		}
		target.ChooseAll()
		if err := target.Replace(ctx, "TRUNCATE", nil); err != nil {
			return "", err
		}
	}
	return c.Command(), nil
}
