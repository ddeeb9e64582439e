package bind

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/parser/ast"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// target is an entry of the select list, or a hidden one that only ORDER BY or DISTINCT ON needs.
type target struct {
	name   string
	source ast.Expr // nil for a column that * stands for
	expr   *plan.Expr
}

// selection is one SELECT while it is being bound.
type selection struct {
	*binder
	syntax  *ast.Select
	scope   *scope
	node    plan.Node
	targets []target
	visible int // how many targets are not hidden
	// output binds what is computed after grouping.
	output *clause
}

func (b *binder) query(q *ast.Select, outer *scope) relation {
	outer = b.with(q.With, outer)
	s := &selection{binder: b, syntax: q}
	s.source(outer)
	s.where()
	s.output = b.clause("", s.scope)
	s.output.grouping = &grouping{input: b.clause("aggregate function calls", s.scope), own: s.node.Output()}
	s.expandTargets()
	s.groupBy()
	for i, t := range s.targets {
		if t.expr == nil {
			s.targets[i].expr = s.output.expr(t.source)
		}
	}
	order := logical.Map(q.OrderBy, func(o ast.Order) int { return s.targetFor(o.Expr, "ORDER BY") })
	distinctOn := logical.Map(q.DistinctOn, func(e ast.Expr) int { return s.targetFor(e, "DISTINCT ON") })
	s.aggregate()
	ids := s.project()
	s.arrange(ids, order, distinctOn)
	s.limit(outer)

	r := relation{node: s.node}
	for i, t := range s.targets[:s.visible] {
		r.columns = append(r.columns, column{name: t.name, expr: b.columns.Ref(ids[i])})
	}
	return r
}

func (s *selection) source(outer *scope) {
	var r relation
	if s.syntax.Values != nil {
		r = s.values(s.syntax.Values, outer)
	} else {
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

func (s *selection) expandTargets() {
	targets := s.syntax.Targets
	if s.syntax.Values != nil {
		targets = []ast.Target{{Expr: &ast.Column{Star: true}}}
	}
	for _, t := range targets {
		if star, ok := t.Expr.(*ast.Column); ok && star.Star {
			if star.Table == "" && s.syntax.From == nil && s.syntax.Values == nil {
				fail(star.Pos(), sqlerr.SyntaxError, "SELECT * with no tables specified is not valid")
			}
			for _, c := range s.scope.inTable(star.Table, star.Pos()) {
				s.targets = append(s.targets, target{name: c.name, expr: s.read(c, star.Pos())})
			}
			continue
		}
		name := cmp.Or(t.Alias, columnName(t.Expr), "?column?")
		if call, ok := t.Expr.(*ast.Call); ok && call.Name == seriesFunction && len(targets) == 1 && s.syntax.From == nil && s.syntax.GroupBy == nil {
			series, value := s.series(call, s.scope, name)
			s.node, s.targets = &plan.Join{Left: series, Right: s.node}, []target{{name: name, expr: value}}
			continue
		}
		s.targets = append(s.targets, target{name: name, source: t.Expr})
	}
	if s.visible = len(s.targets); s.visible > maxColumns {
		fail(0, sqlerr.ProgramLimitExceeded, "target lists can have at most %d entries", maxColumns)
	}
}

// columnName is the name that PostgreSQL gives an unnamed result column, or "".
func columnName(e ast.Expr) string {
	name, _ := nameAndStrength(e)
	return name
}

func nameAndStrength(e ast.Expr) (name string, strong bool) {
	orElse := func(inner ast.Expr, weak string) (string, bool) {
		if name, strong := nameAndStrength(inner); strong {
			return name, true
		}
		return weak, false
	}
	switch e := e.(type) {
	case *ast.Column:
		return e.Name, true
	case *ast.Call:
		return e.Name, true
	case *ast.Cast:
		return orElse(e.Expr, e.Type)
	case *ast.Case:
		if !e.Implied {
			return orElse(e.Else, "case")
		}
	case *ast.Subquery:
		if e.Kind == ast.Exists {
			return "exists", true
		}
		if e.Kind == ast.Scalar && len(e.Query.Targets) > 0 {
			return cmp.Or(e.Query.Targets[0].Alias, columnName(e.Query.Targets[0].Expr)), true
		}
	}
	return "", false
}

// namedTarget finds the target that e means by its position or name, or gives -1.
func (s *selection) namedTarget(e ast.Expr, clause string) int {
	switch e := e.(type) {
	case *ast.Literal:
		position, err := strconv.Atoi(e.Text)
		if err != nil || e.Kind != ast.Number {
			fail(e.Pos(), sqlerr.SyntaxError, "non-integer constant in %s", clause)
		}
		if position < 1 || position > s.visible {
			fail(e.Pos(), sqlerr.InvalidColumnReference, "%s position %d is not in select list", clause, position)
		}
		return position - 1
	case *ast.Column:
		found := -1
		for i, t := range s.targets[:s.visible] {
			if e.Table != "" || matching([]column{{name: t.name}}, e) == nil {
				continue
			}
			if found >= 0 && (t.expr == nil || !t.expr.Equal(s.targets[found].expr)) {
				fail(e.Pos(), sqlerr.AmbiguousColumn, `%s "%s" is ambiguous`, clause, e.Name)
			}
			found = i
		}
		return found
	default:
		return -1
	}
}

// targetFor returns the target that holds e, and adds a hidden one if none does.
func (s *selection) targetFor(e ast.Expr, clause string) int {
	if i := s.namedTarget(e, clause); i >= 0 {
		return i
	}
	bound := s.output.expr(e)
	if i := slices.IndexFunc(s.targets, func(t target) bool { return t.expr.Equal(bound) }); i >= 0 {
		return i
	}
	if s.syntax.Distinct {
		fail(e.Pos(), sqlerr.InvalidColumnReference, "for SELECT DISTINCT, ORDER BY expressions must appear in select list")
	}
	s.targets = append(s.targets, target{name: "?column?", expr: bound})
	return len(s.targets) - 1
}

// project computes the targets, and returns their columns.
func (s *selection) project() []plan.ColID {
	s.node = s.output.attach(s.node)
	p, own := logical.Projection{Columns: s.columns}, s.node.Output()
	ids := logical.Map(s.targets, func(t target) plan.ColID {
		if t.expr.Op == plan.OpColumn && !own.Has(t.expr.Col) { // an outer query's column needs a copy in this one
			p.Defs = append(p.Defs, s.columns.Define(t.name, t.expr))
			return p.Defs[len(p.Defs)-1].ID
		}
		if t.name == "?column?" {
			t.name = ""
		}
		return p.Column(t.name, s.typed(t.expr))
	})
	s.node = logical.Project(s.node, p.Defs)
	return ids
}

// arrange applies DISTINCT and ORDER BY, whose entries are given as places among the targets.
func (s *selection) arrange(ids []plan.ColID, order, distinctOn []int) {
	if s.syntax.Distinct {
		keys := logical.Map(plan.SetOf(ids...).IDs(), func(id plan.ColID) plan.Def { return plan.Def{ID: id, Expr: s.columns.Ref(id)} })
		s.node = &plan.Aggregate{Input: s.node, Keys: keys}
	}
	var keys []plan.Order
	for i, t := range order {
		keys = append(keys, plan.Order{Col: ids[t], Desc: s.syntax.OrderBy[i].Desc, NullsFirst: s.syntax.OrderBy[i].NullsFirst})
	}
	if distinctOn != nil {
		per := plan.SetOf(logical.Map(distinctOn, func(t int) plan.ColID { return ids[t] })...).IDs()
		if slices.ContainsFunc(keys[:min(len(keys), len(per))], func(o plan.Order) bool { return !slices.Contains(per, o.Col) }) {
			fail(s.syntax.DistinctOn[0].Pos(), sqlerr.InvalidColumnReference, "SELECT DISTINCT ON expressions must match initial ORDER BY expressions")
		}
		s.node = logical.LimitPer(s.node, per, keys, 0, 1)
	}
	if keys != nil {
		s.node = &plan.Sort{Input: s.node, Order: keys}
	}
}

func (s *selection) limit(outer *scope) {
	count := s.rowCount(s.syntax.Limit, outer, "LIMIT", sqlerr.InvalidLimit, plan.Unlimited)
	offset := s.rowCount(s.syntax.Offset, outer, "OFFSET", sqlerr.InvalidOffset, 0)
	if count != plan.Unlimited || offset > 0 {
		s.node = &plan.Limit{Input: s.node, Offset: offset, Count: count}
	}
}

func (s *selection) rowCount(e ast.Expr, outer *scope, clause string, negative sqlerr.Code, absent int64) int64 {
	const most = 1 << 61 // more rows than any query has, and safe to add to another
	if e == nil {
		return absent
	}
	bound := s.clause(clause, outer).expr(e)
	if k := bound.Type.Kind; k != types.Unknown && !k.IsNumber() {
		fail(e.Pos(), sqlerr.DatatypeMismatch, "argument of %s must be type bigint, not type %s", clause, k)
	}
	switch bound = s.coerce(bound, types.Of(types.Int8), e.Pos()); {
	case isVariable(bound):
		refuse(e.Pos(), "%s that is not a constant", clause)
	case bound.Value.Null:
		return absent
	case bound.Value.Int() < 0:
		fail(e.Pos(), negative, "%s must not be negative", clause)
	}
	return min(bound.Value.Int(), most)
}
