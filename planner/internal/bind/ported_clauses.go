package bind

import (
	"slices"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// This file binds the clauses that come from DuckDB, Spark and Trino.

// expandStar adds a star's columns to the targets, as EXCLUDE and REPLACE have them.
func (s *selection) expandStar(star *ast.Column, edits []ast.StarEdit) {
	columns := s.scope.inTable(star.Table, star.Pos())
	if !s.isView {
		requireAll(columns)
	}
	for _, e := range edits {
		if matching(columns, e.Column) == nil {
			fail(e.Column.Pos(), sqlerr.UndefinedColumn, `column "%s" is not among those of *`, e.Column.Name)
		}
	}
	for _, c := range columns {
		isNamed := func(e ast.StarEdit) bool { return matching([]column{c}, e.Column) != nil }
		if i := slices.IndexFunc(edits, isNamed); i < 0 {
			s.targets = append(s.targets, target{name: c.name, expr: s.read(c, star.Pos())})
		} else if edits[i].Value != nil {
			s.targets = append(s.targets, target{name: c.name, source: edits[i].Value})
		}
	}
}

// keysOfAll returns the positions of the targets that read a column, and have no aggregate or window function.
func (s *selection) keysOfAll() (keys []ast.Expr) {
	for i, t := range s.targets {
		isKey := t.source == nil
		ast.Inspect(t.source, func(*ast.Column) { isKey = true })
		ast.Inspect(t.source, func(call *ast.Call) { isKey = isKey && call.Over == nil && !isAggregate(call.Name) })
		if isKey {
			keys = append(keys, &ast.Literal{Kind: ast.Number, Text: strconv.Itoa(i + 1)})
		}
	}
	return keys
}

// bindQualify adds the condition as a last, hidden target, so that grouping restates it like the others.
// It may use a target's name, where no input column has that.
func (s *selection) bindQualify(outer *scope) {
	columns := slices.Clone(s.scope.columns)
	for _, t := range s.targets[:s.visible] {
		if matching(s.scope.columns, &ast.Column{Name: t.name}) == nil {
			columns = append(columns, column{name: t.name, expr: t.expr})
		}
	}
	s.output.scope = outer.with(columns)
	s.output.windows.input.scope = s.output.scope
	s.targets = append(s.targets, target{expr: s.output.condition(s.syntax.Qualify, "QUALIFY")})
	s.output.scope, s.output.windows.input.scope = s.scope, s.scope
}

func (s *selection) applyQualify() {
	last := len(s.targets) - 1
	cond := s.targets[last].expr
	if !plan.Uses(cond).Within(s.node.Output()) {
		refuse(s.syntax.Qualify.Pos(), "a subquery, a set-returning function or an outer column in QUALIFY")
	}
	s.node, s.targets = logical.Filter(s.node, cond.Split(plan.OpAnd)), s.targets[:last]
}

// alignByName gives both sides of a union the columns of either, in one order.
func alignByName(sides []relation) {
	var names []string
	indexIn := func(side relation, name string) int {
		return slices.IndexFunc(side.columns, func(c column) bool { return strings.EqualFold(c.name, name) })
	}
	for n, side := range sides {
		for i, c := range side.columns {
			if indexIn(side, c.name) != i {
				fail(0, sqlerr.AmbiguousColumn, `a side of UNION BY NAME has two columns "%s"`, c.name)
			}
			if n == 0 || indexIn(sides[0], c.name) < 0 {
				names = append(names, c.name)
			}
		}
	}
	for n, side := range sides {
		sides[n].columns = logical.Map(names, func(name string) column {
			if i := indexIn(side, name); i >= 0 {
				return side.columns[i]
			}
			return column{name: name, expr: null(textType), untyped: null(types.Type{})}
		})
	}
}

// asOf makes a join's right side the one row that is nearest to the left row, by the join's inequality.
func (b *binder) asOf(j *plan.Join, pos sqlerr.Pos) {
	left, right := j.Left.Output(), j.Right.Output()
	var order []plan.Order
	p, conds := logical.Projection{Columns: b.columns}, slices.Clone(j.Conds)
	for i, cond := range conds {
		outcome := function.Comparisons[cond.Func]
		if cond.Op != plan.OpCall || (outcome&function.Less == 0) == (outcome&function.Greater == 0) {
			continue
		}
		for side, arg := range cond.Args {
			own, other := plan.Uses(arg), plan.Uses(cond.Args[1-side])
			if own.Meets(right) && !own.Meets(left) && other.Meets(left) {
				args, id := slices.Clone(cond.Args), p.Column("", arg)
				args[side] = b.columns.Ref(id)
				conds[i] = plan.Predicate(cond.Func, args...)
				order = append(order, plan.Order{Col: id, Desc: (outcome&function.Less != 0) == (side == 0)})
			}
		}
	}
	if len(order) != 1 {
		fail(pos, sqlerr.SyntaxError,
			"ASOF JOIN needs exactly one inequality between its sides, and has %d", len(order))
	}
	sorted := &plan.Sort{Input: logical.Filter(logical.Project(j.Right, p.Defs), conds), Order: order}
	j.Right, j.Conds, j.Lateral = &plan.Limit{Input: sorted, Count: 1}, nil, true
}

// pastTable binds a table as it was at a version or a time.
func (b *binder) pastTable(t *ast.Named, outer *scope) relation {
	kind := types.Int8
	if t.AsOf.Name == "timestamp" {
		kind = types.Timestamptz
	}
	at := b.coerce(b.clause("time travel", outer).expr(t.AsOf.Value), types.Of(kind), t.AsOf.Pos())
	var options map[string]string
	if !isVariable(at) && !at.Value.Null {
		options = map[string]string{t.AsOf.Name: types.Standard.Text(at.Type, at.Value)}
	} else if !b.describing {
		refuse(t.AsOf.Pos(), "a version or a time that is NULL or not a constant")
	}
	table, err := b.session.PastTable(t.Schema, t.Name, options)
	check(t.Pos, err)
	return b.scan(table, t.Name, t.Alias.Name)
}
