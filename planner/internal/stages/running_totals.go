package stages

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// An aggregate over "all rows up to this one" is a running total. A window computes those for the right side of a
// prefix join, and each left row then needs only the last that it admits of each class.

// withRunningTotals may return nil.
func (d *distributor) withRunningTotals(n *plan.Aggregate) plan.Node {
	below := pairsOf(n.Input, 0)
	if below == nil {
		return nil
	}
	hasManyPairs := d.hasManyPairs(below.join, 1)
	if !hasManyPairs && len(below.join.Conds) == 0 {
		return nil
	}
	top, _ := n.MapExprs(below.restate).(*plan.Aggregate)
	if !below.hasAll(top.Exprs()) {
		return nil
	}
	groups := plan.Exprs(top.Keys)
	d.putFewerClassesRight(below, groups)
	return below.eitherWay(func(j *plan.Join) plan.Node {
		_, ofRight := logical.Partition(groups, isWithin(j.Left))
		isUnfit := func(call plan.AggCall) bool { return !runs(call, j) && !readsLeftOnce(call, j) }
		if slices.ContainsFunc(top.Calls, isUnfit) || !arePadded(ofRight, j) {
			return nil
		}
		mayFail := slices.ContainsFunc(top.Calls, mayOverflow) ||
			slices.ContainsFunc(slices.DeleteFunc(top.Exprs(), isWithin(j.Left)), (*plan.Expr).MayFail)
		// Totals of a few rows cost next to nothing, and spare much if the guess that they are few is wrong.
		const fewRows = 1024
		isSmall := d.estimator.Of(j.Right).Rows <= fewRows && !hasClasses(groups, j)
		p := d.asPrefixJoin(j, groups, mayFail)
		if p != nil && (hasManyPairs || (isSmall && p.limit != nil && !p.readsLeftTwice)) {
			return d.totalled(top, p)
		}
		return nil
	})
}

// runs reports whether a call can be computed from the right side alone, with a result of a modest size for each row.
func runs(call plan.AggCall, j *plan.Join) bool {
	isModest := call.Func == function.FirstItem || (!call.IsList() && call.Type.Kind != types.Bytea)
	return isModest && plan.Uses(call.Args...).Within(j.Right.Output()) && arePadded(call.Args, j)
}

// mayOverflow reports whether adding up rows can fail. Integers have room enough, and a query whose decimals overflow
// is planned again.
func mayOverflow(call plan.AggCall) bool {
	return call.Func == function.Sum && (call.Type.Kind.IsFloat() || call.Type.Kind == types.Interval)
}

// readsLeftOnce reports whether a call of the left side's columns needs no more than a count of each row's pairs.
func readsLeftOnce(call plan.AggCall, j *plan.Join) bool {
	return slices.Contains([]string{function.Count, "min", "max", "bool_and", "bool_or"}, call.Func) &&
		plan.Uses(call.Args...).Within(j.Left.Output())
}

// arePadded reports whether some expressions of the right side are NULL for any left row that has no partner.
func arePadded(exprs []*plan.Expr, j *plan.Join) bool {
	var padded func(e *plan.Expr) *plan.Expr
	padded = func(e *plan.Expr) *plan.Expr {
		if e.Op == plan.OpColumn {
			return plan.Const(e.Type, types.Null)
		}
		return logical.Simplify(e.MapArgs(padded))
	}
	return j.Kind == plan.Inner || !slices.ContainsFunc(exprs, func(e *plan.Expr) bool {
		e = padded(e.WithoutLets())
		return e.Op != plan.OpConst || !e.Value.Null
	})
}

// totalled returns an aggregation of a join's pairs as one of totals of its right side.
func (d *distributor) totalled(top *plan.Aggregate, p *prefixJoin) plan.Node {
	if p.limit == nil && p.classes == nil {
		p.class(plan.True) // With no key, an aggregation would make a row of none.
	}
	steps := &plan.Aggregate{Input: p.rows(), Keys: logical.Keys(p.classes, d.columns)}
	totals := &plan.Window{Input: steps, Partition: p.classes}
	result := p.restated(top, func(call plan.AggCall) *plan.Expr {
		call.ID = logical.ResultOf(call, d.columns)
		steps.Calls = append(steps.Calls, call)
		if p.limit == nil {
			return call.Ref()
		}
		return addCall(totals, call.Merged(), upToPeers, d.columns)
	})
	if p.limit == nil {
		p.Right = steps
		return result
	}

	// A step stands for all rows of its class that have one compared value.
	compared := p.limit.Right
	steps.Keys = logical.Keys(plan.SetOf(p.classes...).Union(plan.SetOf(compared.Col)).IDs(), d.columns)
	p.Right, totals.Order = totals, []plan.Order{p.order()}
	isLast := p.stopsBefore(addCall(totals, callOf("lead", compared), allRows, d.columns))
	if hasClasses(plan.Exprs(result.Keys), p.Join) {
		p.Conds = append(p.Conds, isLast)
		return result
	}
	// An as-of join is quicker, but may give more than the last.
	p.Nearest, p.Keep = []plan.Order{{Col: compared.Col, Desc: !p.order().Desc}}, 1
	return result.WithInputs(logical.Filter(p.Join, []*plan.Expr{isLast}))
}

// restated returns an aggregation that merges totals, given the means to have a call's total computed.
func (p *prefixJoin) restated(top *plan.Aggregate, total func(plan.AggCall) *plan.Expr) *plan.Aggregate {
	result := &plan.Aggregate{Input: p.Join, Keys: slices.Clone(top.Keys), Partial: top.Partial}
	for i, key := range result.Keys {
		if !isWithin(p.Left)(key.Expr) {
			result.Keys[i].Expr = p.class(key.Expr)
		}
	}
	for _, call := range top.Calls {
		merged := call.Merged()
		switch {
		case call.Func == function.Count && plan.Uses(call.Args...).Within(p.Left.Output()):
			// A left row that has no partner is still one row.
			rows := logical.Coalesce(total(plan.AggCall{Func: function.Count, Type: call.Type}), integer(1))
			merged.Args[0] = logical.Choose(plan.Or(logical.Map(call.Args, logical.IsNull)...), integer(0), rows)
		case runs(call, p.Join):
			merged.Args[0] = total(call)
		default:
			merged = call
		}
		result.Calls = append(result.Calls, merged)
	}
	return result
}
