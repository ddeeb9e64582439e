package bind

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
)

// This file turns PIVOT, UNPIVOT and SUMMARIZE into plain queries. Each binds its table once to learn its columns.

func stringLiteral(text string) ast.Expr { return &ast.Literal{Kind: ast.String, Text: text} }

func numberLiteral(text string) ast.Expr { return &ast.Literal{Kind: ast.Number, Text: text} }

func asText(e ast.Expr) ast.Expr { return &ast.Cast{Expr: e, Type: "text"} }

// unmentioned selects the columns of a table that some syntax does not name.
func (b *binder) unmentioned(t ast.Table, outer *scope, mentions ...[]ast.Target) (targets []ast.Target) {
	var named []*ast.Column
	ast.Inspect(mentions, func(c *ast.Column) { named = append(named, c) })
	for _, c := range b.table(t, outer, nil).columns {
		names := func(ref *ast.Column) bool { return !ref.Star && matching([]column{c}, ref) != nil }
		if !c.merged && !slices.ContainsFunc(named, names) {
			targets = append(targets, ast.Target{Expr: &ast.Column{Table: c.table, Name: c.name}})
		}
	}
	return targets
}

// pivot groups by every column that the clause does not name, and filters each aggregate by each entry.
func (b *binder) pivot(p *ast.Pivot, outer *scope) *ast.Select {
	if p.IsInverse {
		return b.unpivot(p, outer)
	}
	q := &ast.Select{From: []ast.Table{p.Table}}
	q.Targets = b.unmentioned(p.Table, outer, p.Values, []ast.Target{{Expr: p.For}})
	for _, key := range q.Targets {
		q.GroupBy = append(q.GroupBy, key.Expr)
	}
	for _, entry := range p.In {
		for _, value := range p.Values {
			call, ok := value.Expr.(*ast.Call)
			if !ok || !isAggregate(call.Name) || call.Over != nil {
				fail(value.Expr.Pos(), sqlerr.SyntaxError, "PIVOT takes calls of aggregate functions")
			}
			filtered := *call
			filtered.Filter = ast.Apply(p.At, ast.NotDistinct, p.For, entry.Expr)
			if call.Filter != nil {
				filtered.Filter = ast.Apply(p.At, ast.And, filtered.Filter, call.Filter)
			}
			name := entryName(entry)
			if value.Alias != "" || len(p.Values) > 1 {
				name += "_" + cmp.Or(value.Alias, call.Name)
			}
			q.Targets = append(q.Targets, ast.Target{Expr: &filtered, Alias: name})
		}
	}
	return q
}

func entryName(entry ast.Target) string {
	e := entry.Expr
	if cast, ok := e.(*ast.Cast); ok {
		e = cast.Expr
	}
	literal, isLiteral := e.(*ast.Literal)
	switch {
	case entry.Alias != "":
		return entry.Alias
	case !isLiteral:
		fail(e.Pos(), sqlerr.SyntaxError, "an entry of PIVOT that is not a constant needs AS and a name")
	case literal.Kind == ast.Null:
		return "NULL"
	}
	return cmp.Or(literal.Text, "''")
}

// entries is a table with a row for each of some labels. pick makes an expression that differs from row to row.
func entries(labels []string) (table ast.Table, label ast.Expr, pick func([]ast.Expr) ast.Expr) {
	const name = "reshaping entries"
	rows := new(ast.Select)
	for i, text := range labels {
		rows.Values = append(rows.Values, []ast.Expr{numberLiteral(strconv.Itoa(i)), stringLiteral(text)})
	}
	pick = func(results []ast.Expr) ast.Expr {
		c := &ast.Case{Operand: &ast.Column{Table: name, Name: "entry index"}}
		for i, result := range results {
			c.Whens = append(c.Whens, ast.When{Cond: numberLiteral(strconv.Itoa(i)), Result: result})
		}
		return c
	}
	table = &ast.Derived{Query: rows, Alias: ast.Alias{Name: name, Columns: []string{"entry index", "entry label"}}}
	return table, &ast.Column{Table: name, Name: "entry label"}, pick
}

func (b *binder) unpivot(p *ast.Pivot, outer *scope) *ast.Select {
	nameOf := func(e ast.Expr) string {
		c, ok := e.(*ast.Column)
		if !ok || c.Star || len(p.Values) > 1 {
			refuse(e.Pos(), "UNPIVOT of anything but single columns")
		}
		return c.Name
	}
	var labels []string
	var sources []ast.Expr
	for _, entry := range p.In {
		labels = append(labels, cmp.Or(entry.Alias, nameOf(entry.Expr)))
		sources = append(sources, entry.Expr)
	}
	table, label, pick := entries(labels)
	q := &ast.Select{From: []ast.Table{p.Table, table}, Targets: b.unmentioned(p.Table, outer, p.In)}
	q.Targets = append(q.Targets,
		ast.Target{Expr: label, Alias: nameOf(p.For)},
		ast.Target{Expr: pick(sources), Alias: nameOf(p.Values[0].Expr)})
	if !p.KeepsNulls {
		q.Where = ast.Apply(p.At, ast.NotDistinct, pick(sources), &ast.Literal{Kind: ast.Null})
		q.Where = ast.NegateIf(true, q.Where)
	}
	return q
}

var statisticNames = []string{
	"column_type", "min", "max", "approx_unique", "avg", "std", "q25", "q50", "q75", "count", "null_percentage",
}

// statistics returns the aggregates that summarize a column, in the order of statisticNames.
func statistics(c column) []ast.Expr {
	var own ast.Expr = &ast.Column{Table: c.table, Name: c.name}
	call := func(name string, args ...ast.Expr) ast.Expr { return &ast.Call{Name: name, Args: args} }
	t := c.value().Type
	if !t.Kind.IsNumber() && !t.Kind.IsInstant() && t.Kind != types.Interval && t.Kind != types.Time {
		own = asText(own)
	}
	all := []ast.Expr{
		asText(stringLiteral(t.String())), asText(call("min", own)), asText(call("max", own)),
		&ast.Call{Name: "count", Args: []ast.Expr{own}, Distinct: true},
	}
	float := &ast.Cast{Expr: own, Type: "float8"}
	for _, e := range []ast.Expr{
		call("avg", float), call("stddev", float), call("quantile_cont", float, numberLiteral("0.25")),
		call("quantile_cont", float, numberLiteral("0.5")), call("quantile_cont", float, numberLiteral("0.75")),
	} {
		if !t.Kind.IsNumber() {
			e = &ast.Cast{Expr: &ast.Literal{Kind: ast.Null}, Type: "float8"}
		}
		all = append(all, e)
	}
	rows := &ast.Call{Name: "count", Star: true}
	nulls := ast.Apply(0, "*", numberLiteral("100.0"), ast.Apply(0, "-", rows, call("count", own)))
	share := ast.Apply(0, "/", nulls, call("greatest", rows, numberLiteral("1")))
	return append(all, rows, &ast.Cast{Expr: share, Type: "numeric", Modifiers: []int{5, 2}})
}

// summary computes all the statistics as one row, and then picks each column's from that.
func (b *binder) summary(s *ast.Summary, outer *scope) *ast.Select {
	totals := &ast.Select{From: []ast.Table{s.Table}}
	var labels []string
	byStatistic := make([][]ast.Expr, len(statisticNames))
	for _, c := range b.table(s.Table, outer, nil).columns {
		labels = append(labels, c.name)
		for i, e := range statistics(c) {
			name := "total " + strconv.Itoa(len(totals.Targets))
			totals.Targets = append(totals.Targets, ast.Target{Expr: e, Alias: name})
			byStatistic[i] = append(byStatistic[i], &ast.Column{Name: name})
		}
	}
	if labels == nil {
		refuse(0, "SUMMARIZE of a table with no columns")
	}
	table, label, pick := entries(labels)
	q := &ast.Select{
		From:    []ast.Table{&ast.Derived{Query: totals, Alias: ast.Alias{Name: "totals"}}, table},
		Targets: []ast.Target{{Expr: label, Alias: "column_name"}},
		OrderBy: []ast.Order{{Expr: &ast.Column{Name: "entry index"}}},
	}
	for i, name := range statisticNames {
		q.Targets = append(q.Targets, ast.Target{Expr: pick(byStatistic[i]), Alias: name})
	}
	return q
}
