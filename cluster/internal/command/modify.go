package command

import (
	"cmp"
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

// This file holds the commands that change and delete rows.

// rewrite is a statement that changes some rows of a table, by writing again the files that hold them.
type rewrite struct {
	*change
	syntax ast.Write
	tables tables
	// all is the table's rows.
	all *tabular.Table
}

// open reads no rows yet.
func (r *rewrite) open(ctx context.Context) (err error) {
	r.all, err = r.target.Rows(ctx)
	if err == nil {
		r.give(ctx, r.all)
	}
	return err
}

// give prepares some of the table's rows to be the statement's. A foreign key's action needs no privilege.
func (r *rewrite) give(ctx context.Context, rows *tabular.Table) {
	if resolver := r.env.Store.Names; r.cause == nil {
		resolver.Restrict(ctx, resolver.RelationOf(r.target.Entry), rows)
	}
	rows.IsGiven = true
}

func (env *Env) changedTable(
	ctx context.Context, table *ast.Named, needed storage.Privileges,
) (*storage.Target, error) {
	target, err := env.Store.Names.Target(ctx, storage.Name{Schema: table.Schema, Name: table.Name}, needed)
	if err != nil {
		return nil, sqlerr.From(err).At(table.Pos)
	}
	return target, nil
}

func (r *rewrite) describe() planner.Statement {
	return planner.Statement{Syntax: r.syntax, Sink: &r.target.Sink, Rows: r.all}
}

// reading lets a commit ask whether the statement would have matched a row of files that came later.
// That is the same query as the one which finds the files to rewrite.
func (r *rewrite) reading() query.Reading {
	frozen, syntax, others := r.env.Freeze(), r.syntax, r.tables
	matches := func(ctx context.Context, files *tabular.Table) (bool, error) {
		paths, err := matchingFiles(
			ctx, frozen, planner.Statement{Syntax: syntax, Rows: files, Tables: others}, query.Reading{},
		)
		return len(paths) > 0, err
	}
	return query.Reading{Purpose: r.target.Purpose(), MatchesRows: matches}
}

// matchingFiles counts, by the paths of the files of a statement's Rows, at least the rows that it matches.
func matchingFiles(
	ctx context.Context, runner *query.Runner, statement planner.Statement, reading query.Reading,
) (map[string]int64, error) {
	_, running, err := runner.Start(ctx, statement, reading)
	if err != nil {
		return nil, err
	}
	counts := map[string]int64{}
	return counts, running.Each(ctx, func(b *vector.Batch) error {
		for i := range b.Len {
			counts[b.Cols[0].Value(i).Str] = b.Cols[1].Value(i).Int()
		}
		return nil
	})
}

// rewriteMatching marks a few rows as deleted, if the table allows that, in place of writing their files again.
func (r *rewrite) rewriteMatching(ctx context.Context) (int64, error) {
	counts, err := matchingFiles(
		ctx, r.env.Runner, planner.Statement{Syntax: r.syntax, Rows: r.all, Tables: r.tables}, r.reading(),
	)
	if err != nil {
		return 0, err
	}
	r.target.Choose(counts)
	r.target.OnlyChanged = r.target.CanDeleteRows(counts)
	return r.rewriteChosen(ctx)
}

func (r *rewrite) rewriteChosen(ctx context.Context) (int64, error) {
	rows, err := r.target.RowsOf(ctx, r.target.Chosen())
	if err != nil {
		return 0, err
	}
	r.give(ctx, rows)
	if r.target.OnlyChanged {
		rows = rows.WithVirtual(tabular.FileField, tabular.PositionField)
	}
	if r.target.OnlyChanged || r.returning.targets != nil || r.target.HasFeed() || len(r.endangered(ctx)) > 0 {
		r.target.TrackChanges()
	}
	return r.write(ctx, planner.Statement{Syntax: r.syntax, Rows: rows, Tables: r.tables}, query.Reading{})
}

// update is UPDATE or DELETE.
type update struct{ *ast.Update }

func (c update) isConditional() bool { return c.Where != nil || c.From != nil }

func (c update) clause() returning { return returning{c.Update.Returning, c.With, c.Table.Alias.Name} }

func (c update) Returning(ctx context.Context, env *Env) (planner.Statement, error) {
	return c.clause().describe(ctx, env, ast.Name{Schema: c.Table.Schema, Name: c.Table.Name})
}

func (c update) change(env *Env, target *storage.Target) *change {
	made := &change{env: env, target: target, operation: c.Command(), deletes: c.Set == nil, returning: c.clause()}
	for _, t := range c.Set {
		made.assigned = append(made.assigned, t.Alias)
	}
	return made
}

func (c update) start(ctx context.Context, env *Env) (*rewrite, error) {
	needed := storage.Delete
	if c.Set != nil {
		needed = storage.Update
	}
	if c.Set != nil || c.isConditional() {
		needed += storage.Select
	}
	target, err := env.changedTable(ctx, c.Table, needed)
	if err != nil {
		return nil, err
	}
	r := &rewrite{change: c.change(env, target), syntax: c.Update}
	if c.Set != nil {
		err = env.requireColumns(ctx, target, storage.Update, r.assigned)
	}
	return r, cmp.Or(err, r.open(ctx))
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
	run := r.rewriteMatching
	if !c.isConditional() {
		r.target.ChooseAll()
		run = r.rewriteChosen
	}
	count, err := run(ctx)
	return counted(c.Command(), count), err
}

type merge struct{ *ast.Merge }

var verbPrivileges = map[ast.Verb]storage.Privileges{
	ast.DoInsert: storage.Insert, ast.DoUpdate: storage.Update, ast.DoDelete: storage.Delete,
}

func (c merge) clause() returning { return returning{c.Merge.Returning, c.With, c.Table.Alias.Name} }

func (c merge) Returning(ctx context.Context, env *Env) (planner.Statement, error) {
	return c.clause().describe(ctx, env, ast.Name{Schema: c.Table.Schema, Name: c.Table.Name})
}

// start takes the columns that count as inserted where an action names none, or nil for all.
func (c merge) start(ctx context.Context, env *Env, inserted []string) (*rewrite, error) {
	needed, actions := storage.Select, slices.Concat(c.Matched, c.Unmatched, c.Orphaned)
	for _, a := range actions {
		needed += verbPrivileges[a.Verb]
	}
	target, err := env.changedTable(ctx, c.Table, needed)
	if err != nil {
		return nil, err
	}
	r := &rewrite{
		change: &change{env: env, target: target, operation: c.Command(), returning: c.clause()}, syntax: c.Merge,
	}
	for _, a := range actions {
		columns := a.Columns
		switch a.Verb {
		case ast.DoInsert:
			r.inserts = true
			if columns == nil {
				columns = inserted
			}
		case ast.DoUpdate:
			r.assigned = append(r.assigned, columns...)
		default:
			r.deletes = r.deletes || a.Verb == ast.DoDelete
			continue
		}
		if err := env.requireColumns(ctx, target, verbPrivileges[a.Verb], columns); err != nil {
			return nil, err
		}
	}
	return r, r.open(ctx)
}

func (c merge) Describe(ctx context.Context, env *Env) (planner.Statement, error) {
	r, err := c.start(ctx, env, nil)
	if err != nil {
		return planner.Statement{}, err
	}
	return r.describe(), nil
}

// Run writes again the files that hold a row for which it has an action.
func (c merge) Run(ctx context.Context, env *Env) (string, error) {
	r, err := c.start(ctx, env, nil)
	var count int64
	switch {
	case err != nil:
	case c.Orphaned != nil:
		r.target.ChooseAll()
		count, err = r.rewriteChosen(ctx)
	case c.Matched != nil:
		count, err = r.rewriteMatching(ctx)
	default:
		count, err = r.write(ctx, planner.Statement{Syntax: r.syntax, Rows: r.all}, r.reading())
	}
	return counted(c.Command(), count), err
}

type truncate struct {
	noParameters
	*ast.Truncate
}

func (c truncate) Run(ctx context.Context, env *Env) (string, error) {
	var targets []*storage.Target
	for pending := slices.Clone(c.Names); len(pending) > 0; pending = pending[1:] {
		target, err := env.Store.Names.Target(ctx, storage.Name(pending[0]), storage.Truncate)
		if err != nil {
			return "", err
		}
		if slices.ContainsFunc(targets, func(t *storage.Target) bool { return t.Entry.ID == target.Entry.ID }) {
			continue
		}
		targets = append(targets, target)
		catalog, _ := env.Store.Catalog(ctx) // The transaction has begun.
		for _, e := range referrers(catalog, target.Entry) {
			if child := catalog.Get(e.Of); c.Cascade {
				pending = append(pending, ast.Name{Schema: child.Schema, Name: child.Name})
			}
		}
	}
	for _, target := range targets {
		if err := c.empty(ctx, env, target, targets); err != nil {
			return "", err
		}
	}
	return c.Command(), nil
}

// empty checks no key, since each table that refers to this one must be among all that are emptied.
func (c truncate) empty(ctx context.Context, env *Env, target *storage.Target, all []*storage.Target) error {
	catalog, _ := env.Store.Catalog(ctx) // The transaction has begun.
	for _, e := range referrers(catalog, target.Entry) {
		if !slices.ContainsFunc(all, func(t *storage.Target) bool { return t.Entry.ID == e.Of }) {
			return sqlerr.New(sqlerr.FeatureNotSupported,
				"cannot truncate a table referenced in a foreign key constraint").
				WithHint(`Truncate table "%s" at the same time, or use TRUNCATE ... CASCADE.`, catalog.Get(e.Of).Name)
		}
	}
	for _, part := range catalog.Parts(target.Entry) {
		if c.Restart && part.Kind == storage.Sequence {
			err := cmp.Or(
				env.Store.Names.Require(ctx, env.Store.Names.RelationOf(part), storage.Ownership),
				env.Store.DDL.Restart(ctx, part),
			)
			if err != nil {
				return err
			}
		}
	}
	target.ChooseAll()
	return (&change{env: env, target: target, operation: "TRUNCATE"}).finish(ctx, nil)
}
