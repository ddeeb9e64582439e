package bind

import (
	"cmp"
	"slices"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// A subquery becomes a lateral join that adds a column to each row, and an expression over that column.

// attach joins the clause's subqueries to the rows that it is computed for, and then expands its sets.
func (c *clause) attach(input plan.Node) plan.Node {
	for _, j := range c.subqueries {
		j.Left, j.Lateral = input, true
		input = j
	}
	for _, level := range c.sets {
		input = level.WithInputs(input)
	}
	c.subqueries, c.sets = nil, nil
	return input
}

// attachToSides attaches each subquery in an outer join's condition to the side that it reads, unless one reads both.
func (c *clause) attachToSides(join *plan.Join) bool {
	reads := func(j *plan.Join, side plan.Node) bool {
		return logical.Free(j.Right).Union(j.Uses()).Meets(side.Output())
	}
	if slices.ContainsFunc(c.subqueries, func(j *plan.Join) bool {
		return reads(j, join.Left) && reads(j, join.Right)
	}) {
		return false
	}
	for _, j := range c.subqueries {
		side := &join.Left
		if reads(j, join.Right) {
			side = &join.Right
		}
		j.Left, j.Lateral = *side, true
		*side = j
	}
	return true
}

// joinByRow makes a left join's condition a filter of its right side, which is then lateral.
func (c *clause) joinByRow(join *plan.Join) *plan.Join {
	if join.Kind == plan.Full {
		refuse(0, "a subquery that reads both sides of a full join, in its condition,")
	}
	return &plan.Join{
		Kind: plan.Left, Left: join.Left, Right: logical.Filter(c.attach(join.Right), join.Conds), Lateral: true,
	}
}

func (c *clause) subquery(e *ast.Subquery) *plan.Expr {
	c.enclosing = append(c.enclosing, c)
	defer func() { c.enclosing = c.enclosing[:len(c.enclosing)-1] }()
	if e.Kind == ast.Any || e.Kind == ast.All {
		return c.quantified(e)
	}
	r := c.query(e.Query, c.scope)
	if e.Kind == ast.Exists {
		if logical.Free(r.node).IsEmpty() {
			r.node = &plan.Limit{Input: r.node, Count: 1}
		}
		return c.mark(&plan.Join{Right: r.node})
	}
	if len(r.columns) != 1 {
		fail(e.Pos(), sqlerr.SyntaxError, "subquery must return only one column")
	}
	if e.Kind == ast.ArrayOf {
		g := &grouping{}
		array := c.aggregateOf(g.add(c.binder), aggregation{
			name:     "array_agg",
			pos:      e.Pos(),
			args:     []*plan.Expr{r.columns[0].expr},
			order:    c.inherited(r.node),
			grouping: g,
		})
		c.subqueries = append(c.subqueries, &plan.Join{Right: &plan.Aggregate{Input: r.node, Calls: g.calls}})
		return logical.Coalesce(array, plan.Const(array.Type, types.TextValue("")))
	}
	return c.onlyRow(r)[0]
}

// compareWithOnlyRow binds "(a, b) = (SELECT x, y …)". A subquery that gives one record is compared as that.
func (c *clause) compareWithOnlyRow(op string, pos sqlerr.Pos, left []*plan.Expr, e *ast.Subquery) *plan.Expr {
	c.enclosing = append(c.enclosing, c)
	defer func() { c.enclosing = c.enclosing[:len(c.enclosing)-1] }()
	r := c.query(e.Query, c.scope)
	if len(r.columns) == 1 && r.columns[0].expr.Type.Kind == types.Record {
		return c.operator(op, pos, c.row(nil, left), c.onlyRow(r)[0])
	}
	checkCompared(r, left, e.Pos())
	return c.compareRows(op, pos, left, c.onlyRow(r))
}

func checkCompared(r relation, compared []*plan.Expr, pos sqlerr.Pos) {
	if len(compared) != len(r.columns) {
		fail(pos, sqlerr.SyntaxError,
			"subquery has %s, and is compared with %d",
			plan.Plural(len(r.columns), "column"),
			len(compared),
		)
	}
}

func (c *clause) mark(j *plan.Join) *plan.Expr {
	j.Kind, j.Mark = plan.Mark, c.columns.Add("matched", plan.Boolean)
	c.subqueries = append(c.subqueries, j)
	return c.columns.Ref(j.Mark)
}

// onlyRow returns a subquery's values. It joins an aggregate without keys, which has exactly one row. If the subquery
// is not one, it is wrapped in one.
func (c *clause) onlyRow(r relation) []*plan.Expr {
	node, values := r.node, logical.Map(r.columns, func(col column) *plan.Expr { return col.expr })
	if project, ok := node.(*plan.Project); ok && isGlobalAggregate(project.Input) {
		// Computing the values after the join keeps them from failing for rows that do not need them.
		with := logical.Replacements(project.Defs)
		inlined := logical.Map(values, func(e *plan.Expr) *plan.Expr { return e.Substitute(with) })
		isVolatile := slices.ContainsFunc(inlined, (*plan.Expr).IsVolatile)
		if plan.Uses(inlined...).Within(project.Input.Output()) && !isVolatile {
			node, values = project.Input, inlined
		}
	}
	if !isGlobalAggregate(node) {
		ones := logical.Map(values, func(e *plan.Expr) plan.AggCall { return c.newCall(function.AnyValue, e.Type, e) })
		rows := c.newCall(function.Count, types.Of(types.Int8))
		node = &plan.Aggregate{Input: node, Calls: append(ones, rows)}
		values = logical.Map(ones, func(one plan.AggCall) *plan.Expr {
			args := []*plan.Expr{one.Ref(), rows.Ref()}
			return &plan.Expr{Op: plan.OpCall, Type: one.Type, Func: function.OnlyRow, Args: args}
		})
	}
	c.subqueries = append(c.subqueries, &plan.Join{Right: node})
	return values
}

func isGlobalAggregate(n plan.Node) bool {
	aggregate, ok := n.(*plan.Aggregate)
	return ok && aggregate.Keys == nil
}

func (b *binder) newCall(name string, result types.Type, args ...*plan.Expr) plan.AggCall {
	call := plan.AggCall{Type: result, Func: name, Args: args}
	call.ID = logical.ResultOf(call, b.columns)
	return call
}

// quantified binds ANY, and ALL as the absence of a row for which the comparison fails.
func (c *clause) quantified(e *ast.Subquery) *plan.Expr {
	left, r := c.fields(e.Left), c.query(e.Query, c.scope)
	if _, isRow := e.Left.(*ast.Row); isRow && len(r.columns) == 1 && r.columns[0].expr.Type.Kind == types.Record &&
		(len(left) > 1 || left[0].Type.Kind != types.Record) {
		left = []*plan.Expr{c.row(nil, left)}
	}
	checkCompared(r, left, e.Pos())
	test := c.compareRows(e.Operator, e.Pos(), left, logical.Map(r.columns, func(col column) *plan.Expr {
		return col.expr
	}))
	if test.IsVolatile() {
		refuse(e.Pos(), "a volatile function compared with a subquery's rows")
	}
	if e.Kind == ast.All {
		return logical.Not(c.anyRow(r, logical.Not(test)))
	}
	if c.filter == ast.Expr(e) {
		return c.mark(&plan.Join{Right: r.node, Conds: test.Split(plan.OpAnd)})
	}
	return c.anyRow(r, test)
}

// anyRow is the OR of test over the rows of r, with SQL's three values.
func (c *clause) anyRow(r relation, test *plan.Expr) *plan.Expr {
	own := r.node.Output()
	if byExtremes := c.anyByExtremes(r, test); byExtremes != nil {
		return byExtremes
	}
	keys, rest := plan.SplitKeys([]*plan.Expr{test}, plan.Uses(test).Minus(own), own)
	if rest != nil || keys[0].NullsMatch || len(r.columns) > 1 || !logical.IsClosed(r.node) {
		return c.mark(&plan.Join{Right: r.node, Test: test})
	}
	// An equality can be a hash join, shuffled or not, once all the rows have been searched for a NULL.
	shared, ids := &logical.Shared{Root: r.node}, r.ids()
	again := logical.NewRef(shared, ids, c.columns)
	rows := c.newCall(function.Count, types.Of(types.Int8))
	values := c.newCall(function.Count, rows.Type, c.columns.Ref(again.Cols[0]))
	matched := c.mark(&plan.Join{Right: &logical.Ref{Source: shared, Cols: ids, From: ids}, Conds: []*plan.Expr{test}})
	c.subqueries = append(
		c.subqueries, &plan.Join{Right: &plan.Aggregate{Input: again, Calls: []plan.AggCall{rows, values}}},
	)
	return orUnknown(matched, keys[0].Left, rows, values)
}

// orUnknown turns a comparison's failure to match into NULL, if there were rows and either side had a NULL.
func orUnknown(matched, left *plan.Expr, rows, values plan.AggCall) *plan.Expr {
	hasRows, hasNull := plan.Predicate(">", rows.Ref(), bigint(0)), plan.Predicate(">", rows.Ref(), values.Ref())
	return plan.Or(matched, plan.And(hasRows, plan.Or(logical.IsNull(left), hasNull), null(plan.Boolean)))
}

// anyByExtremes is anyRow for an inequality, which holds for some value if it does for the least or the greatest.
// It returns nil for any other test.
func (c *clause) anyByExtremes(r relation, test *plan.Expr) *plan.Expr {
	outcome, own := function.Comparisons[test.Func], r.node.Output()
	if test.Op != plan.OpCall || outcome&^function.Equal == 0 || len(r.columns) > 1 || !logical.IsClosed(r.node) {
		return nil
	}
	left, right := test.Args[0], test.Args[1]
	kind := right.Type.Kind
	isOrdered := kind.IsNumber() || kind.IsInstant() || kind == types.Text
	if !isOrdered || plan.Uses(left).Meets(own) || plan.Uses(right).IsEmpty() || !plan.Uses(right).Within(own) {
		return nil
	}
	const largest = 64 // The left side is repeated, and may itself hold such a comparison.
	if left.Size(largest) > largest {
		return nil
	}
	rows := c.newCall(function.Count, types.Of(types.Int8))
	values := c.newCall(function.Count, rows.Type, right)
	summary := &plan.Aggregate{Input: r.node, Calls: []plan.AggCall{rows, values}}
	var tests []*plan.Expr
	for _, extreme := range []struct {
		name    string
		decides function.Outcome
	}{{"min", function.Greater}, {"max", function.Less}} {
		if outcome&extreme.decides != 0 {
			call := c.newCall(extreme.name, right.Type, right)
			summary.Calls = append(summary.Calls, call)
			tests = append(tests, logical.Coalesce(plan.Predicate(test.Func, left, call.Ref()), plan.False))
		}
	}
	c.subqueries = append(c.subqueries, &plan.Join{Right: summary})
	return orUnknown(plan.Or(tests...), left, rows, values)
}

// inBranch binds a part of a CASE that counts only where the conditions passed do not hold, and where taken does if
// it is set. Its subqueries are joined to all rows, so for the others their expressions that can fail get NULLs.
func (c *clause) inBranch(passed []*plan.Expr, taken *plan.Expr, bind func() *plan.Expr) *plan.Expr {
	before := len(c.subqueries)
	bound := bind()
	if len(c.subqueries) == before || (passed == nil && taken == nil) {
		return bound
	}
	reached := logical.Choose(plan.Or(passed...), plan.False, cmp.Or(taken, plan.True))
	for _, j := range c.subqueries[before:] {
		outer := logical.Free(j.Right).Union(j.Uses().Minus(j.Right.Output()))
		guarded := map[plan.ColID]*plan.Expr{}
		for _, id := range outer.IDs() {
			column := c.columns.Ref(id)
			guarded[id] = logical.Choose(reached, column, null(column.Type))
		}
		guard := func(e *plan.Expr) *plan.Expr { return guardFailures(e, guarded) }
		if !reached.IsVolatile() && (c.grouping == nil || c.grouping.canCorrelate(reached)) {
			j.Right = logical.MapAllExprs(j.Right, guard)
			mapped, _ := j.MapExprs(guard).(*plan.Join)
			*j = *mapped
		}
	}
	return bound
}

// guardFailures replaces columns only below the calls that can fail, so that a plain equality still makes a plain join.
func guardFailures(e *plan.Expr, guarded map[plan.ColID]*plan.Expr) *plan.Expr {
	mapped := e.MapArgs(func(arg *plan.Expr) *plan.Expr { return guardFailures(arg, guarded) })
	if e.CanFailItself() {
		return mapped.MapArgs(func(arg *plan.Expr) *plan.Expr {
			if arg.Op == plan.OpColumn || !arg.MayFail() {
				return arg.Substitute(guarded)
			}
			return arg
		})
	}
	return mapped
}
