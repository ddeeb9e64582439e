package bind

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/parser/ast"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// grouping collects one SELECT's keys and aggregates.
type grouping struct {
	// input binds what is computed before grouping, over the columns own.
	input *clause
	own   plan.ColSet
	keys  []plan.Def
	calls []plan.AggCall
}

func (s *selection) groupBy() {
	g := s.output.grouping
	c := s.clause("GROUP BY", s.scope)
	for _, e := range s.syntax.GroupBy {
		key, name := s.groupKey(c, e)
		if slices.ContainsFunc(g.keys, func(d plan.Def) bool { return d.Expr.Equal(key) }) {
			continue
		}
		// A column keeps its id, so that subqueries in the select list can refer to it.
		def := plan.Def{ID: key.Col, Expr: key}
		if key.Op != plan.OpColumn || !g.own.Has(key.Col) {
			def = s.columns.Define(name, key)
		}
		g.keys = append(g.keys, def)
	}
	s.node = c.attach(s.node)
}

// groupKey prefers an input column's name to an output column's, the reverse of ORDER BY.
func (s *selection) groupKey(c *clause, e ast.Expr) (key *plan.Expr, name string) {
	if ref, ok := e.(*ast.Column); !ok || matching(s.scope.columns, ref) == nil {
		if i := s.namedTarget(e, "GROUP BY"); i >= 0 {
			t := &s.targets[i]
			if t.expr == nil {
				t.expr = s.typed(c.expr(t.source))
			}
			return t.expr, t.name
		}
	}
	key = s.typed(c.expr(e))
	return key, logical.Label(s.columns.Format(key))
}

// aggregate adds the grouping and HAVING, if there are any, and rewrites the targets in their terms.
func (s *selection) aggregate() {
	g := s.output.grouping
	having, cond := s.clause("", s.scope), plan.True
	if having.grouping = g; s.syntax.Having != nil {
		cond = having.condition(s.syntax.Having, "HAVING")
	} else if g.keys == nil && g.calls == nil {
		return
	}
	for i, t := range s.targets {
		s.targets[i].expr = s.grouped(t.expr)
	}
	for _, j := range slices.Concat(having.subqueries, s.output.subqueries) {
		if j.Conds = logical.Map(j.Conds, s.grouped); j.Test != nil {
			j.Test = s.grouped(j.Test)
		}
		if loose := logical.Free(j.Right).Intersect(g.own).Minus(plan.Defined(g.keys)).IDs(); loose != nil {
			fail(0, sqlerr.GroupingError, `subquery uses ungrouped column "%s" from outer query`, (*s.columns)[loose[0]].Name)
		}
	}
	s.node = having.attach(&plan.Aggregate{Input: g.input.attach(s.node), Keys: g.keys, Calls: g.calls})
	if cond != plan.True {
		s.node = logical.Filter(s.node, s.grouped(cond).Split(plan.OpAnd))
	}
}

// grouped replaces the grouping keys within e by their columns, and refuses any other input column.
func (s *selection) grouped(e *plan.Expr) *plan.Expr {
	g := s.output.grouping
	if i := slices.IndexFunc(g.keys, func(d plan.Def) bool { return d.Expr.Equal(e) }); i >= 0 && isVariable(e) {
		return g.keys[i].Ref()
	}
	if e.Op == plan.OpColumn && g.own.Has(e.Col) {
		fail(s.places[e], sqlerr.GroupingError,
			`column "%s" must appear in the GROUP BY clause or be used in an aggregate function`, (*s.columns)[e.Col].Name)
	}
	return e.MapArgs(s.grouped)
}

func isAggregate(name string) bool { return name == "avg" || function.IsAggregate(name) }

func (c *clause) aggregateCall(call *ast.Call) *plan.Expr {
	g := c.grouping
	if g == nil {
		fail(call.Pos(), sqlerr.GroupingError, "aggregate functions are not allowed in %s", c.name)
	}
	if len(call.Args) == 0 && !call.Star && call.Name == function.Count {
		fail(call.Pos(), sqlerr.WrongObjectType, "count(*) must be used to call a parameterless aggregate function")
	}
	subqueries := len(g.input.subqueries)
	args := logical.Map(call.Args, func(e ast.Expr) *plan.Expr { return c.typed(g.input.expr(e)) })
	if uses := plan.Uses(args...); !uses.IsEmpty() && !uses.Meets(g.own) && len(g.input.subqueries) == subqueries {
		refuse(call.Pos(), "an aggregate of only an outer query's columns")
	}
	if call.Filter != nil { // aggregates ignore NULLs, so a filter need only make them
		if call.Star && call.Name == function.Count {
			args = []*plan.Expr{plan.True}
		}
		keep := g.input.condition(call.Filter, "FILTER")
		args = logical.Map(args, func(arg *plan.Expr) *plan.Expr { return choose(keep, arg, null(arg.Type)) })
	}
	if call.Name == "avg" {
		return c.average(call, args)
	}
	return c.addCall(call.Name, call, args)
}

// average is a sum over a count, so that its partial results are ordinary columns.
func (c *clause) average(call *ast.Call, args []*plan.Expr) *plan.Expr {
	if len(args) != 1 || !args[0].Type.Kind.IsNumber() {
		failNoFunction(call.Pos(), call.Name, args)
	}
	if args[0].Type.Kind.IsFloat() {
		args[0] = logical.Cast(args[0], types.Of(types.Float8))
	}
	return c.operator(ast.ExactDivide, call.Pos(), c.addCall(function.Sum, call, args), c.addCall(function.Count, call, args))
}

func (c *clause) addCall(name string, syntax *ast.Call, args []*plan.Expr) *plan.Expr {
	f := function.FindAggregate(name, plan.Describe(args))
	if f == nil {
		failNoFunction(syntax.Pos(), name, args)
	}
	g := c.grouping
	call := plan.AggCall{Func: name, Distinct: syntax.Distinct}
	call.Args, call.Type = c.fit(&f.Signature, syntax.Pos(), args)
	for _, known := range g.calls {
		same := known.Func == name && known.Distinct == call.Distinct && slices.EqualFunc(known.Args, call.Args, (*plan.Expr).Equal)
		if same && !slices.ContainsFunc(args, (*plan.Expr).IsVolatile) {
			return known.Ref()
		}
	}
	call.ID = c.columns.Add(logical.Label(c.columns.FormatCall(call)), call.Type)
	g.calls = append(g.calls, call)
	return call.Ref()
}
