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

const aggregateInput = "aggregate function calls"

// sortKey is an entry of an ORDER BY within a call or a window.
type sortKey struct {
	expr             *plan.Expr
	desc, nullsFirst bool
}

func (c *clause) sortKeys(order []ast.Order) []sortKey {
	return logical.Map(order, func(o ast.Order) sortKey {
		return sortKey{c.typed(c.expr(o.Expr)), o.Desc, o.NullsFirst}
	})
}

// inherited returns the order that a subquery has given some rows, which an aggregate that collects them keeps.
func (b *binder) inherited(n plan.Node) []sortKey {
	return logical.Map(logical.OrderOf(n), func(o plan.Order) sortKey {
		return sortKey{b.columns.Ref(o.Col), o.Desc, o.NullsFirst}
	})
}

// aggregation is a call of an aggregate, with its parts bound.
type aggregation struct {
	name                  string
	pos                   sqlerr.Pos
	args                  []*plan.Expr
	filter                *plan.Expr
	order                 []sortKey
	distinct, withinGroup bool
	// grouping is nil in a window.
	grouping *grouping
}

// adder puts a call that has an accumulator into a grouping or a window, and returns its column.
type adder func(plan.AggCall) *plan.Expr

func sameCall(a, b plan.AggCall) bool {
	return a.Func == b.Func && a.Distinct == b.Distinct && slices.EqualFunc(a.Args, b.Args, (*plan.Expr).Equal) &&
		!slices.ContainsFunc(a.Args, (*plan.Expr).IsVolatile)
}

func (g *grouping) add(b *binder) adder {
	return func(call plan.AggCall) *plan.Expr {
		i := g.callIndex.Find(g.calls, call, func(known plan.AggCall) bool { return sameCall(known, call) })
		if i >= 0 {
			return g.calls[i].Ref()
		}
		call.ID = logical.ResultOf(call, b.columns)
		g.calls = append(g.calls, call)
		return call.Ref()
	}
}

// aggregation binds a call's parts in the clause that its rows come from.
func (c *clause) aggregation(call *ast.Call) aggregation {
	if len(call.Args) == 0 && !call.Star && call.Name == function.Count {
		fail(call.Pos(), sqlerr.WrongObjectType, "count(*) must be used to call a parameterless aggregate function")
	}
	a := aggregation{
		name:        call.Name,
		pos:         call.Pos(),
		args:        logical.Map(call.Args, c.expr),
		order:       c.sortKeys(call.OrderBy),
		distinct:    call.Distinct,
		withinGroup: call.WithinGroup,
	}
	if call.Filter != nil {
		a.filter = c.condition(call.Filter, "FILTER")
	}
	for _, key := range a.order {
		if a.distinct && !slices.ContainsFunc(a.args, func(arg *plan.Expr) bool { return isSpelling(arg, key.expr) }) {
			fail(
				a.pos,
				sqlerr.InvalidColumnReference,
				"in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list",
			)
		}
	}
	return a
}

// ownerOf returns the clause whose query an aggregate or a GROUPING belongs to: the innermost whose columns it reads.
func (c *clause) ownerOf(call *ast.Call) *clause {
	if len(c.enclosing) == 0 {
		return c
	}
	trial := c.clause(aggregateInput, c.scope)
	parts := slices.Concat(call.Args, logical.Map(call.OrderBy, func(o ast.Order) ast.Expr { return o.Expr }))
	if call.WithinGroup {
		parts = parts[len(call.Args):]
	}
	if call.Filter != nil {
		parts = append(parts, call.Filter)
	}
	read := plan.Uses(logical.Map(parts, trial.expr)...)
	for _, j := range trial.subqueries {
		read = read.Union(logical.Free(j.Right)).Union(j.Uses())
	}
	for _, level := range slices.Backward(append(slices.Clip(c.enclosing), c)) {
		if level.scope != nil &&
			slices.ContainsFunc(level.scope.columns, func(col column) bool { return plan.Uses(col.expr).Meets(read) }) {
			return level
		}
	}
	return c
}

func (c *clause) aggregateCall(call *ast.Call) *plan.Expr {
	if owner := c.ownerOf(call); owner != c {
		return owner.aggregateCall(call)
	}
	g := c.grouping
	if g == nil {
		fail(call.Pos(), sqlerr.GroupingError, "aggregate functions are not allowed in %s", c.name)
	}
	a := g.input.aggregation(call)
	a.grouping = g
	if a.order == nil && !a.distinct {
		a.order = g.order
	}
	if function.IsWindow(a.name) {
		if len(g.groupings) > 1 && plan.Uses(a.args...).Meets(g.own) {
			refuse(call.Pos(), "a hypothetical row of grouped columns, under grouping sets,")
		}
		return c.hypothetical(g.add(c.binder), a)
	}
	return c.aggregateOf(g.add(c.binder), a)
}

func (b *binder) aggregateOf(add adder, a aggregation) *plan.Expr {
	if portedAggregates[a.name] > 0 {
		return b.portedAggregate(add, a)
	}
	if a.withinGroup {
		a.args = append(a.args, logical.Map(a.order, func(k sortKey) *plan.Expr { return k.expr })...)
	}
	f := function.FindAggregate(a.name, plan.Describe(a.args))
	switch {
	case f == nil:
		failNoFunction(a.pos, a.name, a.args)
	case a.withinGroup != (f.Recipe != nil && f.Recipe.WithinGroup):
		fail(a.pos, sqlerr.WrongObjectType, "WITHIN GROUP is for ordered-set aggregates, which require it")
	}
	args, result := b.fit(&f.Signature, a.pos, a.args)
	switch {
	case a.name == function.Average:
		return b.exactQuotient(
			a.pos, b.aggregateOf(add, a.of(function.Sum, args...)), b.aggregateOf(add, a.of(function.Count, args...)),
		)
	case f.Recipe != nil:
		return b.followRecipe(add, a, f.Recipe, args, result)
	}
	return a.accumulate(add, a.name, result, args...)
}

// accumulate adds a call of an aggregate that has an accumulator.
func (a aggregation) accumulate(add adder, name string, result types.Type, args ...*plan.Expr) *plan.Expr {
	if a.filter != nil { // accumulators ignore NULLs, so a filter need only make them
		value := append(args, plan.True)[0]
		args = []*plan.Expr{logical.Choose(a.filter, value, null(value.Type))}
	}
	return add(plan.AggCall{Func: name, Type: result, Args: args, Distinct: a.distinct})
}

// of returns another aggregate over the same rows.
func (a aggregation) of(name string, args ...*plan.Expr) aggregation {
	a.name, a.args, a.withinGroup = name, args, false
	return a
}

func (b *binder) followRecipe(
	add adder, a aggregation, r *function.Recipe, args []*plan.Expr, result types.Type,
) *plan.Expr {
	value, direct := args[len(args)-1], args[:len(args)-1]
	switch {
	case r.WithinGroup:
		return b.orderedSet(add, a, r, value, direct)
	case r.Faster != nil && !value.Type.Free && !a.distinct && !value.IsVolatile() &&
		(a.filter == nil || !a.filter.IsVolatile()):
		wide := b.coerceKind(value, types.Numeric, a.pos)
		squares := b.aggregateOf(add, a.of(function.Sum, b.operator("*", a.pos, wide, wide)))
		return b.operator(
			r.Faster.Finish,
			a.pos,
			b.aggregateOf(add, a.of(function.Count, value)),
			b.aggregateOf(add, a.of(function.Sum, value)),
			squares,
		)
	case r.Pack != "":
		direct = nil
	}
	if a.distinct && function.ListOf(r.Inner) != nil {
		a.order = append(a.order, sortKey{expr: args[0]})
	}
	state := b.state(add, a, r, args, result)
	if r.Finish == "" {
		return state
	}
	return b.operator(r.Finish, a.pos, append([]*plan.Expr{state}, direct...)...)
}

// state follows a recipe's first two steps. If they make a list, it has the given type.
func (b *binder) state(add adder, a aggregation, r *function.Recipe, args []*plan.Expr, list types.Type) *plan.Expr {
	value := args[len(args)-1]
	if r.Pack != "" {
		value = b.operator(r.Pack, a.pos, args...)
	}
	if function.ListOf(r.Inner) == nil {
		return b.aggregateOf(add, a.of(r.Inner, value))
	}
	parts := []*plan.Expr{value}
	for _, key := range a.order {
		parts = append(parts, key.expr, boolean(key.desc), boolean(key.nullsFirst))
	}
	item := b.operator(function.Item, a.pos, parts...)
	// A window merges results, and a last step needs the whole list in memory. Otherwise the aggregation can join it on
	// disk.
	if a.grouping != nil && r.Finish == "" {
		return a.accumulate(add, r.Inner, list, item)
	}
	return &plan.Expr{
		Op:   plan.OpCall,
		Type: list,
		Func: r.Inner,
		Args: []*plan.Expr{a.accumulate(add, function.Collect, item.Type, item)},
	}
}

// hypothetical gives the rank that a row of the arguments would have, by counting the rows that come before it.
func (b *binder) hypothetical(add adder, a aggregation) *plan.Expr {
	if len(a.args) != len(a.order) || function.FindWindow(a.name, nil) == nil || a.name == "row_number" {
		failNoFunction(a.pos, a.name, a.args)
	}
	before := boolean(a.name == "cume_dist") // which counts its peers too
	for i, key := range slices.Backward(a.order) {
		own, precedes := a.args[i], "<"
		if key.desc {
			precedes = ">"
		}
		earlier := logical.Choose(logical.IsNull(key.expr), boolean(key.nullsFirst),
			logical.Choose(logical.IsNull(b.typed(own)), boolean(!key.nullsFirst),
				b.operator(precedes, a.pos, key.expr, own)))
		before = logical.Choose(b.operator(ast.NotDistinct, a.pos, key.expr, own), before, earlier)
	}
	all, some := a.of(function.Count), a.of(function.Count)
	some.filter = plan.And(cmp.Or(a.filter, plan.True), before)
	if a.name == "dense_rank" {
		some.distinct = true
		some.args = []*plan.Expr{b.row(nil, logical.Map(a.order, func(k sortKey) *plan.Expr { return k.expr }))}
	}
	count, rows := b.aggregateOf(add, some), b.coerce(b.aggregateOf(add, all), types.Of(types.Float8), 0)
	switch next := b.operator("+", 0, count, bigint(1)); a.name {
	case "percent_rank":
		return b.operator("/", 0, count, b.operator("greatest", 0, rows, bigint(1)))
	case "cume_dist":
		return b.operator("/", 0, next, b.operator("+", 0, rows, bigint(1)))
	default:
		return next
	}
}

// isSpelling reports whether e is value, or its text after a constant, so that the two are distinct together.
func isSpelling(e, value *plan.Expr) bool {
	if e.IsCall("||") && !isVariable(e.Args[0]) {
		e = e.Args[1]
		return e.Equal(value) || (e.Op == plan.OpCast && e.Args[0].Equal(value))
	}
	return e.Equal(value)
}
