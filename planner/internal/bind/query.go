package bind

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// target is an entry of the select list, or a hidden one that only ORDER BY or DISTINCT ON needs.
type target struct {
	name   string
	source ast.Expr // nil for a column that * stands for
	expr   *plan.Expr
}

// Hash lets a target be found by its expression.
func (t target) Hash() uint64 { return t.expr.Hash() }

// selection is one SELECT while it is being bound.
type selection struct {
	*binder
	syntax      *ast.Select
	targetIndex logical.Index[target]
	scope       *scope
	node        plan.Node
	targets     []target
	visible     int // how many targets are not hidden
	// output binds what is computed after grouping.
	output *clause
}

func (b *binder) query(q *ast.Select, outer *scope) relation {
	r := b.openQuery(q, outer)
	for i, c := range r.columns {
		b.typed(c.value())
		r.columns[i].untyped = nil
	}
	return r
}

// openQuery does not settle the types of the literals and parameters that the query selects.
func (b *binder) openQuery(q *ast.Select, outer *scope) relation {
	outer = b.with(q.With, outer)
	s := &selection{binder: b, syntax: q}
	s.source(outer)
	s.where()
	s.output = b.clause("", s.scope)
	s.output.grouping = &grouping{
		input: b.clause(aggregateInput, s.scope), own: s.node.Output(), order: b.inherited(s.node),
	}
	s.output.windows, s.output.allowsSets = s.newWindowing(), true
	s.expandTargets()
	s.groupBy()
	for i, t := range s.targets {
		if t.expr == nil {
			s.targets[i].expr = s.output.expr(t.source)
		}
	}
	order := logical.Map(q.OrderBy, func(o ast.Order) int { return s.targetFor(o.Expr, "ORDER BY") })
	distinctOn := logical.Map(q.DistinctOn, func(e ast.Expr) int { return s.targetFor(e, "DISTINCT ON") })
	if q.Qualify != nil {
		s.bindQualify(outer)
	}
	s.aggregate()
	s.node = s.output.windows.attach(s.node)
	if q.Qualify != nil {
		s.applyQualify()
	}
	if s.pickBeforeSets(order, distinctOn) {
		distinctOn = nil
	}
	ids := s.project()
	s.arrange(ids, order, distinctOn)
	s.limit(outer)

	r := relation{node: s.node}
	for i, t := range s.targets[:s.visible] {
		r.columns = append(r.columns, column{name: t.name, expr: b.columns.Ref(ids[i])})
		if t.expr.Type.Kind == types.Unknown {
			r.columns[i].untyped = t.expr
		}
		if cast, ok := t.source.(*ast.Cast); ok && cast.Modifiers != nil {
			b.stated[ids[i]] = true
		}
	}
	return r
}

func (s *selection) source(outer *scope) {
	var r relation
	switch {
	case s.syntax.Set != nil:
		r = s.setOperation(s.syntax.Set, outer)
	case s.syntax.Values != nil:

		r = s.values(s.syntax.Values, outer, func(c *clause, _ int, e ast.Expr) *plan.Expr { return c.expr(e) })
	default:
		r = s.from(s.syntax.From, outer)
	}
	s.node, s.scope = r.node, outer.with(r.columns)
}

// where puts the conditions without subqueries first, so that subqueries are joined to as few rows as possible.
func (s *selection) where() {
	if s.syntax.Where == nil {
		return
	}
	var plain []*plan.Expr
	var later []func()
	for _, e := range conjuncts(s.syntax.Where) {
		c := s.clause("WHERE", s.scope)
		c.filter = e
		conds := c.condition(e, "WHERE").Split(plan.OpAnd)
		if c.subqueries == nil {
			plain = append(plain, conds...)
			continue
		}
		later = append(later, func() { s.node = logical.Filter(c.attach(s.node), conds) })
	}
	s.node = logical.Filter(s.node, plain)
	for _, add := range later {
		add()
	}
}

func conjuncts(e ast.Expr) []ast.Expr {
	if and, ok := e.(*ast.Operator); ok && and.Name == ast.And {
		return slices.Concat(logical.Map(and.Args, conjuncts)...)
	}
	return []ast.Expr{e}
}
