package command

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/parser"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

// This file adds constraints and indexes, checks whole tables against them, and puts checks off until the commit.

type createIndex struct {
	noParameters
	*ast.CreateIndex
}

func (c createIndex) Run(ctx context.Context, env *Env) (string, error) {
	r, err := env.Store.Names.Changeable(ctx, "", storage.Name(c.Table), storage.Ownership)
	if err == nil && r.Kind != storage.Table {
		err = sqlerr.New(sqlerr.WrongObjectType,
			`cannot create index on relation "%s", which is no table`, c.Table.Name)
	}
	if err != nil {
		return "", err
	}
	return c.Command(),
		env.excuse(c.IfNotExists, env.addConstraint(ctx, r.Entry.ID, c.Constraint, true), sqlerr.DuplicateTable)
}

// tableByID opens one of this catalog's tables as it is now.
func (env *Env) tableByID(ctx context.Context, id string) (*storage.Target, error) {
	catalog, err := env.Store.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	if catalog.Get(id) == nil {
		return nil, sqlerr.Unsupported("a key, a check or an index on a table of another catalog")
	}
	return env.Store.Table(ctx, catalog.Get(id))
}

// addConstraint checks the table's rows too, if it has any.
func (env *Env) addConstraint(ctx context.Context, tableID string, c ast.Constraint, hasRows bool) error {
	table, err := env.tableByID(ctx, tableID)
	if err != nil {
		return err
	}
	uses, err := env.bindConstraint(ctx, table, c)
	if err != nil {
		return err
	}
	c.NotValid = c.NotValid && hasRows
	e, err := env.Store.DDL.AddConstraint(ctx, table, c, nameWords(c), uses)
	if err != nil || c.NotValid || !hasRows {
		return err
	}
	return env.quiet().validate(ctx, e)
}

// nameWords returns what PostgreSQL puts in the name of a constraint that has none.
func nameWords(c ast.Constraint) (words []string) {
	if c.Type == ast.Check {
		words = parser.ColumnsIn(c.SQL)
		if len(words) > 1 {
			return nil
		}
	}
	for _, k := range c.Keys {
		function, _, isCall := strings.Cut(k.SQL, "(")
		if !isCall || types.QuoteName(function) != function {
			function = "expr"
		}
		if c.Type != ast.PrimaryKey {
			words = append(words, cmp.Or(k.Column, function))
		}
	}
	return append(words, c.Included...)
}

// bindConstraint checks a constraint's expressions, and returns the IDs of the functions and types in them.
func (env *Env) bindConstraint(ctx context.Context, table *storage.Target, c ast.Constraint) (map[string]bool, error) {
	conditions := []string{"true"}
	for _, k := range c.Keys {
		if k.SQL != "" {
			conditions = append(conditions, "("+k.SQL+") is null")
		}
	}
	if c.Type == ast.Generation {
		conditions = append(conditions, "("+c.SQL+") is null")
	} else if c.SQL != "" {
		conditions = append(conditions, "("+c.SQL+")")
	}
	q, err := parser.ParseQuery(
		parser.Postgres,
		`select from "some rows" as `+types.QuoteName(table.Name)+" where "+strings.Join(conditions, " and "),
	)
	if err != nil {
		return nil, err
	}
	ast.Inspect(q, func(*ast.Subquery) {
		err = sqlerr.New(sqlerr.FeatureNotSupported, "cannot use a subquery in a constraint or an index")
	})
	rows, failure := table.RowsOf(ctx, nil)
	session, release := env.Session(ctx)
	defer release()
	err = cmp.Or(err, failure)
	if err == nil {
		_, err = planner.Fields(planner.Statement{Syntax: q, Tables: tables{"some rows": rows}}, session, nil)
	}
	if err != nil {
		unplaced := *sqlerr.From(err) // Its position is in a text that the client has not seen.
		unplaced.Pos = 0
		return nil, &unplaced
	}
	return session.Uses, nil
}

// validate checks all of a table's rows against one of its constraints.
func (env *Env) validate(ctx context.Context, e *storage.Entry) error {
	table, err := env.tableByID(ctx, e.Of)
	if err != nil {
		return err
	}
	rows, err := table.Rows(ctx)
	if err != nil {
		return err
	}
	p := probe{tables: tables{"all rows": rows}, path: append([]string{}, e.Path...)}
	var found []types.Value
	switch r := e.Rule; {
	case r.Type == storage.Check:
		p.sql = fmt.Sprintf(`select 1 from "all rows" as %s where not (%s) limit 1`, types.QuoteName(table.Name), r.SQL)
		found, err = p.run(ctx, env.Runner)
		if found != nil {
			return sqlerr.New(sqlerr.CheckViolation,
				`check constraint "%s" of relation "%s" is violated by some row`,
				e.Name,
				table.Name,
			)
		}
	case r.IsUnique():
		k := ownKey(table, e)
		p.sql = k.counted("all rows", "true", "count(*) > 1")
		found, err = p.run(ctx, env.Runner)
		if found != nil {
			return env.violation(ctx, table, e, k, found, errDuplicate(e), "is duplicated")
		}
	case r.Type == storage.ForeignKey:
		_, parent, err := env.sides(ctx, e)
		if err == nil {
			p.tables["other rows"], err = parent.Rows(ctx)
		}
		if err != nil {
			return err
		}
		k := ownKey(table, e)
		p.sql = k.where("all rows", "not "+referencedKey(parent, e).matches("other rows"))
		found, err = p.run(ctx, env.Runner)
		if found != nil {
			return env.violation(
				ctx, table, e, k, found, errOrphan(table.Name, e), `is not present in table "`+parent.Name+`"`,
			)
		}
		return err
	}
	return err
}

func (env *Env) isDeferred(e *storage.Entry) bool {
	for _, id := range []string{e.ID, ""} {
		if deferred, isSet := env.Store.Deferred[id]; isSet {
			return deferred && e.Rule.Deferrable
		}
	}
	return e.Rule.Deferred
}

// putOff leaves a constraint to the commit if it is deferred, and reports whether it is.
func (env *Env) putOff(e *storage.Entry) bool {
	if !env.isDeferred(e) {
		return false
	}
	unchecked := map[string]bool{e.ID: true}
	maps.Copy(unchecked, env.Store.Unchecked)
	env.Store.Unchecked = unchecked
	return true
}

// CheckDeferred checks the constraints that have been put off. Unless the transaction is ending, it leaves those
// that are still deferred.
func CheckDeferred(ctx context.Context, env *Env, isEnding bool) error {
	catalog, err := env.Store.Catalog(ctx)
	unchecked := slices.Sorted(maps.Keys(env.Store.Unchecked))
	env.Store.Unchecked = nil
	for i := 0; err == nil && i < len(unchecked); i++ {
		if e := catalog.Get(unchecked[i]); e != nil && (isEnding || !env.putOff(e)) {
			err = env.quiet().validate(ctx, e)
		}
	}
	return err
}

type setConstraints struct {
	noParameters
	*ast.SetConstraints
}

func (c setConstraints) Run(ctx context.Context, env *Env) (string, error) {
	catalog, err := env.Store.Catalog(ctx)
	if err != nil {
		return "", err
	}
	modes := map[string]bool{}
	if c.Names == nil {
		modes[""] = c.Deferred
	} else {
		maps.Copy(modes, env.Store.Deferred)
	}
	for _, name := range c.Names {
		schemas := append([]string{storage.Temporary}, env.Store.Names.SearchPath...)
		if name.Schema != "" {
			schemas = []string{name.Schema}
		}
		var named []*storage.Entry
		for _, schema := range schemas {
			named = append(named, catalog.Starting(schema, "")...)
		}
		named = slices.DeleteFunc(named, func(e *storage.Entry) bool { return e.Rule == nil || e.Name != name.Name })
		if len(named) == 0 {
			return "", sqlerr.New(sqlerr.UndefinedObject, `constraint "%s" does not exist`, name.Name)
		}
		for _, e := range named {
			modes[e.ID] = c.Deferred
			if !e.Rule.Deferrable && c.Deferred {
				return "", sqlerr.New(sqlerr.WrongObjectType, `constraint "%s" is not deferrable`, name.Name)
			}
		}
	}
	env.Store.Deferred = modes
	return c.Command(), CheckDeferred(ctx, env, false)
}
