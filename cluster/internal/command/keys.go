package command

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/zarrowdb/zarrow/cluster/internal/query"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/parser"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

// This file puts together the queries that check keys. They read tables by fixed names, such as "new rows".

// key is some expressions over a table's rows, as SQL.
type key struct {
	table string
	exprs []string
	// column is the table's field for the first of them, if that is a column.
	column *tabular.Field
	// covers is the condition of the rows that have the key, and equals is the operator that compares two.
	covers, equals string
	path           []string
}

func keyOf(table *storage.Target, e *storage.Entry, keys []storage.Key) key {
	k := key{table: table.Name, equals: "=", path: append([]string{}, e.Path...)}
	var present []string
	for _, part := range keys {
		sql := "(" + part.SQL + ")"
		if part.SQL == "" {
			sql = types.QuoteName(storage.FieldName(table.Fields, part.Column))
		}
		k.exprs, present = append(k.exprs, sql), append(present, sql+" is not null")
	}
	if i := tabular.FieldIndex(table.Fields, keys[0].Column); i >= 0 && !e.Rule.NullsEqual {
		k.column = &table.Fields[i]
	}
	k.covers = strings.Join(present, " and ")
	switch {
	case e.Rule.NullsEqual:
		k.covers, k.equals = "true", "is not distinct from"
	case e.Rule.MatchFull: // A key with some NULLs then matches nothing, and so is a violation.
		k.covers = strings.Join(present, " or ")
	}
	if e.Rule.SQL != "" {
		k.covers += " and (" + e.Rule.SQL + ")"
	}
	return k
}

// ownKey returns the one that an index or a foreign key has in its own table.
func ownKey(table *storage.Target, e *storage.Entry) key { return keyOf(table, e, e.Rule.Keys) }

// referencedKey returns the one that a foreign key refers to.
func referencedKey(parent *storage.Target, e *storage.Entry) key {
	keys := make([]storage.Key, len(e.Rule.Referenced))
	for i, id := range e.Rule.Referenced {
		keys[i].Column = id
	}
	return keyOf(parent, e, keys)
}

// each joins a pattern for each of the key's parts. In it, {k} stands for the part's name and {e} for its expression.
func (k key) each(pattern, separator string) string {
	parts := make([]string, len(k.exprs))
	for i, expr := range k.exprs {
		parts[i] = strings.NewReplacer("{k}", fmt.Sprint("k", i), "{e}", expr).Replace(pattern)
	}
	return strings.Join(parts, separator)
}

// in returns an entry of FROM with the keys that some rows have.
func (k key) in(rows, alias string) string {
	const pattern = `(select %s from "%s" as %s where %s) as %s`
	return fmt.Sprintf(pattern, k.each("{e} as {k}", ", "), rows, types.QuoteName(k.table), k.covers, alias)
}

// matches returns the condition that some rows have the key which the alias a has.
func (k key) matches(rows string) string {
	return fmt.Sprintf(
		"exists (select from %s where %s)", k.in(rows, "m"), k.each("m.{k} "+k.equals+" a.{k}", " and "),
	)
}

// where returns a query for one of the keys of some rows, under the alias a, that meets a condition.
func (k key) where(rows, condition string) string {
	return fmt.Sprintf("select row(%s)::text from %s where %s limit 1", k.each("{k}", ", "), k.in(rows, "a"), condition)
}

// counted is where for a condition on the count of each key's rows.
func (k key) counted(rows, condition, having string) string {
	return strings.TrimSuffix(k.where(rows, condition), "limit 1") + "group by " + k.each("{k}", ", ") + " having " +
		having + " limit 1"
}

// probe is a query of ours that looks for a violation.
type probe struct {
	sql    string
	tables tables
	path   []string
}

// run returns the first row, or nil if there is none.
func (p probe) run(ctx context.Context, runner *query.Runner) (row []types.Value, err error) {
	q, err := parser.ParseQuery(parser.Postgres, p.sql)
	if err != nil {
		return nil, err
	}
	statement := planner.Statement{Syntax: q, Tables: p.tables, Path: p.path}
	_, running, err := runner.Start(ctx, statement, query.Reading{Purpose: storage.ForWrite})
	if err != nil {
		unplaced := *sqlerr.From(err) // Its position is in a text that the client has not seen.
		unplaced.Pos = 0
		return nil, &unplaced
	}
	err = running.Each(ctx, func(b *vector.Batch) error {
		for i := len(row); b.Len > 0 && i < len(b.Cols); i++ {
			row = append(row, b.Cols[i].Value(0))
		}
		return nil
	})
	return row, err
}

// narrow tells a table that a query is concerned only with the keys that some rows have, so that it skips the files
// which cannot hold them. The two keys are the table's and the rows'.
func (env *Env) narrow(ctx context.Context, table *tabular.Table, own key, rows *tabular.Table, theirs key) error {
	const mostListed = 4096
	if own.column == nil || theirs.column == nil {
		return nil
	}
	if a, b := own.column.Type, theirs.column.Type; a != b && (a.Kind != types.Text || b.Kind != a.Kind) &&
		(!a.Kind.IsInteger() || !b.Kind.IsInteger()) {
		return nil
	}
	if rows.Rows > mostListed {
		sql := "select min(k0), max(k0) from " + theirs.in("some rows", "a")
		ends, err := probe{sql, tables{"some rows": rows}, theirs.path}.run(ctx, env.Runner)
		if err == nil && !ends[0].Null {
			table.Narrow(tabular.PruningPredicate{
				Field: own.column.Name, Outcome: function.Greater | function.Equal, Values: ends[:1],
			})
			table.Narrow(tabular.PruningPredicate{
				Field: own.column.Name, Outcome: function.Less | function.Equal, Values: ends[1:],
			})
		}
		return err
	}
	index, err := tabular.FindField(rows.Fields, rows.Name, theirs.column.Name)
	if err != nil {
		return err
	}
	one, predicate := *rows, tabular.PruningPredicate{Field: own.column.Name, Outcome: function.Equal}
	one.Fields = rows.Fields[index : index+1]
	err = env.Files.EachBatch(ctx, &one, func(b *vector.Batch) error {
		for i := range b.Len {
			if !b.Cols[0].IsNull(i) {
				predicate.Values = append(predicate.Values, b.Cols[0].Value(i))
			}
		}
		return nil
	})
	if predicate.Values != nil {
		table.Narrow(predicate)
	}
	return err
}

// watch makes the commit fail if a probe finds anything in the files that others have meanwhile added to a table or
// removed from it. The probe has those as its "other rows".
func (env *Env) watch(table *tabular.Table, p probe) {
	frozen := env.Freeze()
	env.Store.NoteRead(storage.Read{
		Table: table.ID, Purpose: storage.ForWrite, PruningPredicates: table.Within,
		Matches: func(ctx context.Context, files *tabular.Table) (bool, error) {
			again := p
			again.tables = maps.Clone(p.tables)
			again.tables["other rows"] = files
			found, err := again.run(ctx, frozen)
			return found != nil, err
		},
	})
	table.ID = "" // That is the whole of the read.
}

// violation makes the error for a broken constraint. The key's values are shown only to a role that may read them.
func (env *Env) violation(
	ctx context.Context, table *storage.Target, e *storage.Entry, k key, values []types.Value, err *sqlerr.Error,
	detail string,
) error {
	err.Table, err.Constraint = table.Name, e.Name
	if resolver := env.Store.Names; resolver.Require(ctx, resolver.RelationOf(table.Entry), storage.Select) == nil {
		err.Detail = fmt.Sprintf("Key (%s)=%s %s.", k.each("{e}", ", "), values[0].Str, detail)
	}
	return err
}
