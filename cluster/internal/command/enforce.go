package command

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/parser"
	"github.com/zarrowdb/zarrow/storage"
)

// This file enforces keys after a statement has written. Each check is a query, and leaves a read behind that fails
// the commit if a concurrent transaction has made its answer wrong.

// enforcement is the work that one statement causes. Foreign keys first carry out their actions, which may cause
// more, and only then is anything checked.
type enforcement struct {
	checks []func(context.Context) error
	// changes counts how often each table has been changed, by its ID. Each action is a step deeper.
	changes map[string]int
	depth   int
}

// touches reports whether the statement may give existing rows other values for any of some columns.
func (c *change) touches(columns []int32) bool {
	return slices.ContainsFunc(columns, func(id int32) bool {
		name := storage.FieldName(c.target.Fields, id)
		isNamed := func(assigned string) bool { return strings.EqualFold(assigned, name) }
		isGenerated := slices.ContainsFunc(c.target.Generated, func(r tabular.Rule) bool { return r.Name == name })
		return len(c.assigned) > 0 && (id == 0 || isGenerated || slices.ContainsFunc(c.assigned, isNamed))
	})
}

// referrers lists the foreign keys that refer to a table.
func referrers(catalog storage.Catalog, table *storage.Entry) (all []*storage.Entry) {
	for _, part := range catalog.Parts(table) {
		if part.Kind == storage.Index {
			all = append(all, catalog.Dependents(part)...)
		}
	}
	return all
}

// endangered lists the foreign keys whose rows may lose the rows that they refer to.
func (c *change) endangered(ctx context.Context) []*storage.Entry {
	catalog, _ := c.env.Store.Catalog(ctx) // The transaction has begun.
	return slices.DeleteFunc(referrers(catalog, c.target.Entry), func(e *storage.Entry) bool {
		return !c.deletes && !c.touches(e.Rule.Referenced)
	})
}

func (c *change) enforce(ctx context.Context) error {
	if len(c.added)+len(c.removed) == 0 {
		return nil
	}
	work := cmp.Or(c.cause, &enforcement{changes: map[string]int{}})
	work.changes[c.target.Entry.ID]++
	catalog, _ := c.env.Store.Catalog(ctx) // The transaction has begun.
	for _, e := range catalog.Parts(c.target.Entry) {
		switch r := e.Rule; {
		case r == nil || len(c.added) == 0 || (!r.IsUnique() && r.Type != storage.ForeignKey):
		case !c.inserts && !c.touches(r.Columns()) && (r.SQL == "" || c.assigned == nil):
		case c.env.putOff(e):
		case r.IsUnique():
			if err := c.checkUnique(ctx, e); err != nil {
				return err
			}
		default:
			work.checks = append(work.checks, func(ctx context.Context) error { return c.checkParents(ctx, e, work) })
		}
	}
	for _, e := range c.endangered(ctx) {
		if err := c.act(ctx, e, work); err != nil {
			return err
		}
		isRestricted := (c.deletes && e.Rule.OnDelete == "RESTRICT") ||
			(c.assigned != nil && e.Rule.OnUpdate == "RESTRICT")
		if len(c.removed) > 0 && (isRestricted || !c.env.putOff(e)) {
			work.checks = append(work.checks, func(ctx context.Context) error { return c.checkChildren(ctx, e) })
		}
	}
	for i := 0; c.cause == nil && i < len(work.checks); i++ {
		if err := work.checks[i](ctx); err != nil {
			return err
		}
	}
	return nil
}

func errDuplicate(e *storage.Entry) *sqlerr.Error {
	return sqlerr.New(sqlerr.UniqueViolation, `duplicate key value violates unique constraint "%s"`, e.Name)
}

func errOrphan(table string, e *storage.Entry) *sqlerr.Error {
	return sqlerr.New(sqlerr.ForeignKeyViolation,
		`insert or update on table "%s" violates foreign key constraint "%s"`,
		table,
		e.Name,
	)
}

// checkUnique looks for a key that the new files have twice, or that the table's other files have too.
func (c *change) checkUnique(ctx context.Context, e *storage.Entry) error {
	env, k := c.env.quiet(), ownKey(c.target, e)
	added, err := c.target.RowsOf(ctx, c.added)
	if err != nil {
		return err
	}
	others, err := c.target.RowsWithout(ctx, c.added)
	if err == nil {
		err = env.narrow(ctx, others, k, added, k)
	}
	if err != nil {
		return err
	}
	p := probe{
		k.where("other rows", k.matches("new rows")), tables{"new rows": added, "other rows": others}, k.path,
	}
	env.watch(others, p)
	found, err := p.run(ctx, env.Runner)
	if found == nil && err == nil && (len(c.added) > 1 || c.added[0].Rows > 1) {
		p.sql = k.counted("new rows", "true", "count(*) > 1")
		found, err = p.run(ctx, env.Runner)
	}
	if found != nil {
		return env.violation(ctx, c.target, e, k, found, errDuplicate(e), "already exists")
	}
	return err
}

// sides opens the two tables of a foreign key as they are now. Like PostgreSQL, it needs no privilege on them.
func (env *Env) sides(ctx context.Context, e *storage.Entry) (child, parent *storage.Target, err error) {
	catalog, _ := env.Store.Catalog(ctx) // The transaction has begun.
	child, err = env.Store.Table(ctx, catalog.Get(e.Of))
	if err == nil {
		parent, err = env.Store.Table(ctx, catalog.Get(catalog.Get(e.Uses[0]).Of))
	}
	return child, parent, err
}

// checkParents looks for a new row that refers to none.
func (c *change) checkParents(ctx context.Context, e *storage.Entry, work *enforcement) error {
	env := c.env.quiet()
	if work.changes[e.Of] > 1 { // An action may have changed those rows again.
		return env.validate(ctx, e)
	}
	child, parent, err := env.sides(ctx, e)
	if err != nil {
		return err
	}
	own, referenced := ownKey(child, e), referencedKey(parent, e)
	added, err := child.RowsOf(ctx, c.added)
	parents, failure := parent.Rows(ctx)
	err = cmp.Or(err, failure)
	if err == nil {
		err = env.narrow(ctx, parents, referenced, added, own)
	}
	if err != nil {
		return err
	}
	// A key that is still there has been added again as often as it has been removed.
	p := probe{tables: tables{"new rows": added, "other rows": parents}}
	p.sql = referenced.counted("other rows", own.matches("new rows"), "count(*) % 2 = 1")
	env.watch(parents, p)
	p.sql = own.where("new rows", "not "+referenced.matches("other rows"))
	found, err := p.run(ctx, env.Runner)
	if found != nil {
		return env.violation(
			ctx, child, e, own, found, errOrphan(child.Name, e), `is not present in table "`+parent.Name+`"`,
		)
	}
	return err
}

// checkChildren looks for a row that refers to a key which is gone.
func (c *change) checkChildren(ctx context.Context, e *storage.Entry) error {
	env := c.env.quiet()
	child, parent, err := env.sides(ctx, e)
	if err != nil {
		return err
	}
	own, referenced := ownKey(child, e), referencedKey(parent, e)
	old, err := c.oldRows(ctx)
	added, addedErr := parent.RowsOf(ctx, c.added)
	children, childErr := child.Rows(ctx)
	err = cmp.Or(err, addedErr, childErr)
	if err == nil {
		err = env.narrow(ctx, children, own, old, referenced)
	}
	if err != nil {
		return err
	}
	isLost := "not " + referenced.matches("new rows") + " and " + own.matches("other rows")
	p := probe{
		sql:    referenced.where("old rows", isLost),
		tables: tables{"old rows": old, "new rows": added, "other rows": children},
	}
	env.watch(children, p)
	found, err := p.run(ctx, env.Runner)
	if found != nil {
		const message = `update or delete on table "%s" violates foreign key constraint "%s" on table "%s"`
		violated := sqlerr.New(sqlerr.ForeignKeyViolation, message, parent.Name, e.Name, child.Name)
		return env.violation(
			ctx, parent, e, referenced, found, violated, `is still referenced from table "`+child.Name+`"`,
		)
	}
	return err
}

// act carries out a foreign key's actions for the rows that the statement has deleted, or given another key.
func (c *change) act(ctx context.Context, e *storage.Entry, work *enforcement) error {
	const deepest = 10_000
	if work.depth == deepest {
		return sqlerr.New(sqlerr.StatementTooComplex, "foreign keys cascade more than %d levels deep", deepest)
	}
	work.depth++
	defer func() { work.depth-- }()
	for _, step := range [][2]string{{tabular.Deleted, e.Rule.OnDelete}, {tabular.Updated, e.Rule.OnUpdate}} {
		done, action := step[0], step[1]
		if action == "" || action == "RESTRICT" || c.changes == nil || (done == tabular.Deleted && !c.deletes) ||
			(done == tabular.Updated && !c.touches(e.Rule.Referenced)) {
			continue
		}
		if err := c.cascade(ctx, e, done, action, work); err != nil {
			return err
		}
	}
	return nil
}

// cascade runs the UPDATE or DELETE that an action stands for.
func (c *change) cascade(ctx context.Context, e *storage.Entry, done, action string, work *enforcement) error {
	env := c.env.quiet()
	catalog, _ := env.Store.Catalog(ctx) // The transaction has begun.
	child, err := env.Store.Names.Writable(ctx, catalog.Get(e.Of))
	changed, failure := c.newRows(ctx)
	err = cmp.Or(err, failure)
	if err != nil {
		return err
	}
	var sets, matches, moves []string
	for i, id := range e.Rule.Referenced {
		index := tabular.FieldIndex(c.target.Fields, id)
		column := types.QuoteName(storage.FieldName(child.Fields, e.Rule.Keys[i].Column))
		before := "p." + types.QuoteName(storage.OldColumn(index))
		after := "p." + types.QuoteName(c.target.Fields[index].Name)
		sets = append(
			sets, column+" = "+cmp.Or(map[string]string{"SET NULL": "null", "SET DEFAULT": "default"}[action], after),
		)
		matches, moves = append(matches, "c."+column+" = "+before), append(moves, before+" is distinct from "+after)
	}
	sql := "update t as c set " + strings.Join(sets, ", ") + " from"
	if done == tabular.Updated {
		matches = append(matches, "("+strings.Join(moves, " or ")+")")
	} else if action == "CASCADE" {
		sql = "delete from t as c using"
	}
	sql += fmt.Sprintf(` "changed rows" as p where p.%s = '%s' and `, types.QuoteName(storage.ActionColumn), done)
	sources, err := parser.Parse(parser.Postgres, sql+strings.Join(matches, " and "))
	if err != nil {
		return err
	}
	s, _ := sources[0].Statement.(*ast.Update)
	r := &rewrite{change: update{s}.change(env, child), syntax: s, tables: tables{"changed rows": changed}}
	r.cause = work
	if err := r.open(ctx); err != nil {
		return err
	}
	_, err = r.rewriteMatching(ctx)
	return err
}
