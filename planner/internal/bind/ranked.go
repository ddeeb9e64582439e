package bind

import (
	"cmp"
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// A percentile or a mode is quickest to find among a group's values in memory. Where those might not fit, windows,
// which can spill, rank the values first, and the aggregate collects only the few that decide its result.

func (b *binder) orderedSet(
	add adder, a aggregation, r *function.Recipe, value *plan.Expr, shares []*plan.Expr,
) *plan.Expr {
	among := b.narrow(&a, value, shares)
	finish := r.Finish
	if among == nil && function.FitsOrderedWord(a.name, value.Type) {
		r, finish, among = r.Faster, r.Faster.Finish, null(value.Type)
		if a.order[0].desc {
			finish += function.Descending
		}
	}
	state := b.state(add, a, r, []*plan.Expr{value}, value.Type.Array())
	b.collected = b.collected.Union(plan.Uses(state))
	return b.operator(finish, a.pos, append(
		[]*plan.Expr{state, cmp.Or(among, null(types.Of(types.Int8)))}, shares...,
	)...)
}

// narrow leaves an ordered-set aggregate only the rows that it needs, and returns among how many values those are. It
// returns nil if it cannot.
func (b *binder) narrow(a *aggregation, value *plan.Expr, shares []*plan.Expr) (among *plan.Expr) {
	g := a.grouping
	if !b.ranking || g == nil || len(g.groupings) > 1 || slices.ContainsFunc(shares, isVariable) {
		return nil
	}
	keys, order := plan.Exprs(g.keys), []sortKey{{expr: value, desc: a.order[0].desc}}
	if a.filter != nil {
		order[0].expr = logical.Choose(a.filter, value, null(value.Type))
	}
	value = order[0].expr
	if value.IsVolatile() || slices.ContainsFunc(keys, (*plan.Expr).IsVolatile) {
		return nil
	}
	over := func(partition []*plan.Expr, order []sortKey, name string, args ...*plan.Expr) *plan.Expr {
		return g.ranks.find(partition, order).add(b, plan.Frame{})(plan.AggCall{
			Func: name, Type: types.Of(types.Int8), Args: args,
		})
	}
	var decides *plan.Expr
	among = bigint(1)
	if len(shares) == 0 {
		frequency := over(append(slices.Clip(keys), value), nil, function.Count, value)
		decides = plan.Predicate(
			"=", over(keys, append([]sortKey{{expr: frequency, desc: true}}, order...), "row_number"), bigint(1),
		)
	} else {
		count := over(keys, order, function.Count, value)
		decides = plan.Predicate(function.DecidesPercentile, over(keys, order, "row_number"), count, shares[0])
		among = b.aggregateOf(g.add(b), aggregation{name: "max", args: []*plan.Expr{count}})
	}
	a.filter = plan.And(decides, logical.Not(logical.IsNull(value)))
	return among
}
