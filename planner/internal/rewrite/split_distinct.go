package rewrite

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// splitDistinct turns aggregates with DISTINCT into plain groupings, which can be done in part before their exchanges, and can spill.
// Each distinct argument is first grouped by, with the keys; the other calls are computed in part beside the first of them.
func splitDistinct(root plan.Node, columns *plan.Columns) plan.Node {
	return bottomUp(root, func(n plan.Node) plan.Node {
		a, ok := n.(*plan.Aggregate)
		if !ok || !slices.ContainsFunc(a.Calls, func(c plan.AggCall) bool { return c.Distinct }) {
			return n
		}
		var values []plan.Def
		var plain []plan.AggCall
		final := &plan.Aggregate{Keys: logical.Map(a.Keys, func(key plan.Def) plan.Def { return plan.Def{ID: key.ID, Expr: key.Ref()} })}
		for _, call := range a.Calls {
			if !call.Distinct {
				plain, final.Calls = append(plain, call), append(final.Calls, call.Merged())
				continue
			}
			arg := call.Args[0]
			i := slices.IndexFunc(values, func(d plan.Def) bool { return d.Expr.Equal(arg) && !arg.IsVolatile() })
			if i < 0 {
				i, values = len(values), append(values, columns.Define(logical.Label(columns.Format(arg)), arg))
			}
			call.Args, call.Distinct = []*plan.Expr{values[i].Ref()}, false
			final.Calls = append(final.Calls, call)
		}
		final.Input = groupByEach(a, values, plain, columns)
		return final
	})
}

// groupByEach unites a grouping for each value, in whose rows the other values are NULL. Lists have a partial one of their own.
func groupByEach(a *plan.Aggregate, values []plan.Def, plain []plan.AggCall, columns *plan.Columns) plan.Node {
	lists, others := logical.Partition(plain, plan.AggCall.IsList)
	if len(values) == 1 && lists == nil {
		return &plan.Aggregate{Input: a.Input, Keys: append(slices.Clip(a.Keys), values[0]), Calls: plain}
	}
	p := logical.Projection{Columns: columns}
	keys := logical.Map(a.Keys, func(key plan.Def) plan.Def {
		if key.Expr.IsVolatile() {
			key.Expr = columns.Ref(p.Column("", key.Expr))
		}
		return key
	})
	input := logical.Project(a.Input, p.Defs)
	if _, isScan := input.(*plan.Scan); !isScan { // a scan is cheaper to repeat, for its own columns
		input = logical.Reusable(input)
	}
	branches := logical.Map(values, func(value plan.Def) *plan.Aggregate {
		return &plan.Aggregate{Input: input, Keys: append(slices.Clip(keys), value)}
	})
	if branches[0].Calls = others; lists != nil {
		branches = append(branches, &plan.Aggregate{Input: input, Keys: keys, Calls: lists, Partial: true})
	}
	var blanks []plan.Def
	for _, value := range values {
		blanks = append(blanks, plan.Def{ID: value.ID, Expr: plan.Const(value.Expr.Type, types.Null)})
	}
	for _, call := range plain {
		blanks = append(blanks, plan.Def{ID: call.ID, Expr: plan.Const(call.Type, types.Value{Null: call.Func != function.Count})})
	}
	union := &plan.Union{Branches: logical.Map(branches, func(branch *plan.Aggregate) plan.Node {
		_, absent := logical.Partition(blanks, func(blank plan.Def) bool { return branch.Output().Has(blank.ID) })
		return logical.Project(branch, absent)
	})}
	union.Cols = union.Branches[0].Output().IDs()
	return union
}
