package bind

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// grouping collects one SELECT's keys and aggregates.
type grouping struct {
	// input binds what is computed before grouping, over the columns own.
	input     *clause
	own       plan.ColSet
	keys      []plan.Def
	calls     []plan.AggCall
	keyIndex  logical.Index[plan.Def]
	callIndex logical.Index[plan.AggCall]
	// namedBy holds the ordinal in the select list of each key that was named by one.
	namedBy map[plan.ColID]int
	// order is the order of the input's rows, if they have one.
	order []sortKey
	// sets holds the calls that give rows before grouping.
	sets []*plan.Unnest
	// groupings lists the keys of each grouping set, and masks the calls of GROUPING.
	groupings []plan.ColSet
	masks     []mask
	// ranks holds the windows that narrow its ordered-set aggregates.
	ranks windowing
}

func (s *selection) groupBy() {
	g := s.output.grouping
	c := s.clause("GROUP BY", s.scope)
	c.allowsSets, g.namedBy = true, map[plan.ColID]int{}
	keys := s.syntax.GroupBy
	if s.syntax.GroupByAll {
		keys = s.keysOfAll()
	}
	if keys != nil {
		g.groupings = s.groupings(c, &ast.Row{Fields: keys})
	}
	g.sets = c.sets
	s.node = c.attach(s.node)
	g.own = g.own.Union(s.node.Output())
}

// addKey returns the column of a grouping key.
func (s *selection) addKey(c *clause, e ast.Expr) plan.ColID {
	g := s.output.grouping
	key, name, ordinal := s.groupKey(c, e)
	i := logical.FindDef(&g.keyIndex, g.keys, key)
	if i < 0 && key.Op == plan.OpColumn {
		i = slices.IndexFunc(g.keys, func(d plan.Def) bool { return d.ID == key.Col })
	}
	if i >= 0 {
		first, isNamed := g.namedBy[g.keys[i].ID]
		if !isNamed || ordinal < 0 || ordinal == first {
			return g.keys[i].ID
		}
		// Two items of the select list are two keys, of which a grouping set may have only one.
		twin := s.columns.Define(name, key)
		g.keys, s.targets[ordinal].expr = append(g.keys, twin), twin.Ref()
		return twin.ID
	}
	// A column keeps its id, so that subqueries in the select list can refer to it.
	def := plan.Def{ID: key.Col, Expr: key}
	if key.Op != plan.OpColumn || !g.own.Has(key.Col) {
		def = s.columns.Define(name, key)
	}
	s.checkComparable(def.ID)
	g.keys = append(g.keys, def)
	if ordinal >= 0 {
		g.namedBy[def.ID] = ordinal
	}
	return def.ID
}

// groupKey prefers an input column's name to an output column's, the reverse of ORDER BY.
// It also returns the ordinal of the select list's item that e names, or -1.
func (s *selection) groupKey(c *clause, e ast.Expr) (key *plan.Expr, name string, ordinal int) {
	if ref, ok := e.(*ast.Column); !ok || matching(s.scope.columns, ref) == nil {
		if i := s.namedTarget(e, "GROUP BY"); i >= 0 {
			t := &s.targets[i]
			if t.expr == nil {
				t.expr = s.typed(c.expr(t.source))
			}
			return t.expr, t.name, i
		}
	}
	key = s.typed(c.expr(e))
	return key, logical.Label(s.columns.Format(key)), -1
}

// aggregate adds the grouping and HAVING, if there are any, and rewrites the targets in their terms.
func (s *selection) aggregate() {
	g := s.output.grouping
	having, cond := s.clause("", s.scope), plan.True
	having.grouping = g
	if s.syntax.Having != nil {
		cond = having.condition(s.syntax.Having, "HAVING")
	} else if g.groupings == nil && g.calls == nil && g.masks == nil {
		return
	}
	for i, t := range s.targets {
		s.targets[i].expr = s.grouped(t.expr)
	}
	s.output.windows.rewrite(s.grouped)
	for _, level := range s.output.sets {
		level.Sets = logical.Map(level.Sets, s.grouped)
	}
	for _, j := range slices.Concat(having.subqueries, s.output.windows.input.subqueries, s.output.subqueries) {
		j.Conds = logical.Map(j.Conds, s.grouped)
		if j.Test != nil {
			j.Test = s.grouped(j.Test)
		}
		if loose := logical.Free(j.Right).Intersect(g.own).Minus(plan.Defined(g.keys)).IDs(); loose != nil {
			fail(0, sqlerr.GroupingError,
				`subquery uses ungrouped column "%s" from outer query`,
				(*s.columns)[loose[0]].Name,
			)
		}
	}
	g.ranks.input = g.input
	s.node = having.attach(g.build(g.ranks.attach(s.node), s.columns))
	if cond != plan.True {
		s.node = logical.Filter(s.node, s.grouped(cond).Split(plan.OpAnd))
	}
}

// grouped replaces the grouping keys within e by their columns, and refuses any other input column.
func (s *selection) grouped(e *plan.Expr) *plan.Expr {
	g := s.output.grouping
	i, isTarget := logical.FindDef(&g.keyIndex, g.keys, e), func(t target) bool { return t.expr == e }
	if i >= 0 && (isVariable(e) || (len(g.groupings) > 1 && slices.ContainsFunc(s.targets, isTarget))) {
		return g.keys[i].Ref()
	}
	if e.IsCall(function.RowIfPresent) &&
		!slices.ContainsFunc(g.keys, func(d plan.Def) bool { return d.ID == e.Args[1].Col }) {
		s.grouped(e.Args[0]) // for its error, if a column is not grouped
		refuse(0, "the whole row of an outer join's side, after grouping by its columns,")
	}
	if e.Op == plan.OpColumn && g.own.Has(e.Col) {
		fail(s.positions[e], sqlerr.GroupingError,
			`column "%s" must appear in the GROUP BY clause or be used in an aggregate function`,
			(*s.columns)[e.Col].Name)
	}
	return e.MapArgs(s.grouped)
}

// canCorrelate reports whether a subquery may read what e reads. After grouping it sees only the keys that are columns.
func (g *grouping) canCorrelate(e *plan.Expr) bool {
	return g.keys == nil || plan.Uses(e).Intersect(g.own).Within(plan.Defined(g.keys))
}
