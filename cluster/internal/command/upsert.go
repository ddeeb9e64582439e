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
	"github.com/zarrowdb/zarrow/parser"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

// This file carries out INSERT … ON CONFLICT. The proposed rows are first written aside, so that their defaults
// are computed once, and are then merged into the table.

const proposedRows = "proposed rows"

func (c insert) upsert(ctx context.Context, env *Env, target *storage.Target) (int64, error) {
	arbiters, err := c.arbiters(ctx, env, target)
	if err != nil {
		return 0, err
	}
	sink := target.StagingSink(target.Fields)
	files, _, err := env.quiet().produce(
		ctx, &sink, planner.Statement{Syntax: c.Insert}, query.Reading{Purpose: target.Purpose()},
	)
	target.Stage(files)
	if err != nil {
		return 0, err
	}
	proposed, err := env.Store.Scan(ctx, sink, files)
	if err != nil {
		return 0, err
	}
	if c.OnConflict.Set == nil {
		return c.insertNew(ctx, env, target, proposed, arbiters)
	}
	return c.insertOrUpdate(ctx, env, proposed, arbiters[0])
}

// arbiters returns the unique keys whose conflicts the statement handles.
func (c insert) arbiters(ctx context.Context, env *Env, target *storage.Target) (keys []key, _ error) {
	wanted := c.OnConflict
	var exprs []string
	for _, k := range wanted.Keys {
		if k.SQL != "" {
			exprs = append(exprs, "("+k.SQL+")")
		} else if i, err := tabular.FindField(target.Fields, target.Name, k.Column); err != nil {
			return nil, err
		} else {
			exprs = append(exprs, types.QuoteName(target.Fields[i].Name))
		}
	}
	slices.Sort(exprs)
	catalog, _ := env.Store.Catalog(ctx) // The transaction has begun.
	for _, e := range catalog.Parts(target.Entry) {
		if e.Rule == nil || !e.Rule.IsUnique() || cmp.Or(wanted.Constraint, e.Name) != e.Name {
			continue
		}
		k := ownKey(target, e)
		isInferred := slices.Equal(slices.Sorted(slices.Values(k.exprs)), exprs) &&
			cmp.Or(e.Rule.SQL, wanted.Predicate) == wanted.Predicate
		if exprs != nil && !isInferred {
			continue
		}
		if e.Rule.Deferrable {
			return nil, sqlerr.New(sqlerr.NotInPrerequisiteState,
				"ON CONFLICT does not support deferrable unique constraints as arbiters")
		}
		keys = append(keys, k)
	}
	switch {
	case keys == nil && wanted.Constraint != "":
		return nil, sqlerr.New(sqlerr.UndefinedObject,
			`constraint "%s" for table "%s" does not exist`, wanted.Constraint, target.Name)
	case keys == nil && exprs != nil:
		return nil, sqlerr.New(sqlerr.InvalidColumnReference,
			"there is no unique or exclusion constraint matching the ON CONFLICT specification",
		)
	default:
		return keys, nil
	}
}

// insertNew is DO NOTHING. Each round inserts the rows that conflict neither with the table nor with an earlier row
// that could still be inserted. With several keys, a row that lost only to such a row may win in a later round.
func (c insert) insertNew(
	ctx context.Context, env *Env, target *storage.Target, proposed *tabular.Table, keys []key,
) (total int64, _ error) {
	columns, table := strings.Join(quoted(names(target.Fields)), ", "), types.QuoteName(target.Name)
	isFree, isFirst, hasKey := []string{"true"}, []string{"true"}, []string{"false"}
	var ranks, flags string
	for i, k := range keys {
		flags += fmt.Sprintf(`, coalesce(%s, false) as "has %d", `, k.covers, i) +
			k.each(fmt.Sprintf(`{e} as "%d {k}"`, i), ", ")
		own := k.each(fmt.Sprintf(`"%d {k}"`, i), ", ")
		ranks += fmt.Sprintf(
			`, row_number() over (partition by "has %d", %s order by "row number") as "rank %[1]d"`, i, own,
		)
		same := k.each(fmt.Sprintf(`m.{k} %s "%d {k}"`, k.equals, i), " and ")
		isFree = append(isFree, fmt.Sprintf(
			`not ("has %d" and exists (select from %s where %s))`, i, k.in("other rows", "m"), same,
		))
		isFirst = append(isFirst, fmt.Sprintf(`("rank %d" = 1 or not "has %[1]d")`, i))
		hasKey = append(hasKey, fmt.Sprintf(`"has %d"`, i))
	}
	for {
		sql := fmt.Sprintf(`select %s from (select *%s from (select *, row_number() over () as "row number"%s from `+
			`"%s" as %s) as a
			where %s) as b where %s order by "row number"`,
			columns, ranks, flags, proposedRows, table, strings.Join(isFree, " and "), strings.Join(isFirst, " and "))
		q, err := parser.ParseQuery(parser.Postgres, sql)
		others, failure := target.Rows(ctx)
		err = cmp.Or(err, failure)
		if err == nil && len(keys) == 1 {
			err = env.quiet().narrow(ctx, others, keys[0], proposed, keys[0])
		}
		if err != nil {
			return 0, err
		}
		others.ID = "" // Checking the keys of the inserted rows is the read that counts.
		adding := env.newInsert(target, "WRITE")
		adding.returning = c.clause()
		statement := planner.Statement{
			Syntax: &ast.Insert{Query: q, Overriding: ast.Verbatim},
			Tables: tables{proposedRows: proposed, "other rows": others},
		}
		count, err := adding.write(ctx, statement, query.Reading{})
		total += count
		if err != nil || count == 0 || len(keys) < 2 {
			return total, err
		}
		isFree = append(isFree, "("+strings.Join(hasKey, " or ")+")") // The rows with no key have all been inserted.
	}
}

// insertOrUpdate is DO UPDATE.
func (c insert) insertOrUpdate(ctx context.Context, env *Env, proposed *tabular.Table, k key) (int64, error) {
	if proposed.Rows > 1 {
		repeats := probe{k.counted(proposedRows, "true", "count(*) > 1"), tables{proposedRows: proposed}, k.path}
		if found, err := repeats.run(ctx, env.quiet().Runner); found != nil || err != nil {
			return 0, cmp.Or[error](err, sqlerr.New(sqlerr.CardinalityViolation,
				"ON CONFLICT DO UPDATE command cannot affect row a second time").
				WithHint(
					"Ensure that no rows proposed for insertion within the same command have duplicate constrained "+
						"values.",
				))
		}
	}
	var on []ast.Expr
	sides := make([][]ast.Target, 2)
	for i, alias := range []string{cmp.Or(c.Alias, c.Table.Name), "excluded"} {
		q, err := parser.ParseQuery(parser.Postgres, "select "+k.each("{e}", ", ")+" where "+k.covers)
		if err != nil {
			return 0, err
		}
		ast.Inspect(q, func(column *ast.Column) { column.Table = alias })
		sides[i], on = q.Targets, append(on, q.Where)
	}
	for i := range k.exprs {
		on = append(on, ast.Apply(0, k.equals, sides[0][i].Expr, sides[1][i].Expr))
	}
	target, err := env.Store.Names.Target(ctx, storage.Name(c.Table), "")
	if err != nil {
		return 0, err
	}
	merging := merge{c.asMerge(target, ast.Apply(0, ast.And, on...))}
	r, err := merging.start(ctx, env, c.Columns)
	if err == nil {
		r.operation, r.tables = "MERGE", tables{proposedRows: proposed}
		err = env.quiet().narrow(ctx, r.all, k, proposed, k)
	}
	if err != nil {
		return 0, err
	}
	return r.rewriteMatching(ctx)
}

// asMerge returns DO UPDATE as a MERGE of the proposed rows.
func (c insert) asMerge(target *storage.Target, on ast.Expr) *ast.Merge {
	updating, inserting := ast.Action{Verb: ast.DoUpdate, Condition: c.OnConflict.Where}, ast.Action{Verb: ast.DoInsert}
	for _, t := range c.OnConflict.Set {
		updating.Columns, updating.Values = append(updating.Columns, t.Alias), append(updating.Values, t.Expr)
	}
	for _, f := range target.Fields {
		inserting.Values = append(inserting.Values, &ast.Column{Table: "excluded", Name: f.Name})
	}
	return &ast.Merge{
		With: c.With, Table: &ast.Named{Schema: c.Table.Schema, Name: c.Table.Name, Alias: ast.Alias{Name: c.Alias}},
		Source: &ast.Named{Name: proposedRows, Alias: ast.Alias{Name: "excluded"}}, On: on,
		Matched:    []ast.Action{updating},
		Unmatched:  []ast.Action{inserting},
		Overriding: ast.Verbatim,
		Returning:  c.Insert.Returning,
	}
}
