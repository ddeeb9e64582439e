package rewrite

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// splitDistinct turns aggregates that are all DISTINCT over one argument into two plain groupings,
// each of which can be done in part before its exchange.
func splitDistinct(root plan.Node, columns *plan.Columns) plan.Node {
	return bottomUp(root, func(n plan.Node) plan.Node {
		a, ok := n.(*plan.Aggregate)
		if !ok || len(a.Calls) == 0 || slices.ContainsFunc(a.Calls, func(c plan.AggCall) bool {
			return !c.Distinct || !c.Args[0].Equal(a.Calls[0].Args[0]) || c.Args[0].IsVolatile()
		}) {
			return n
		}
		arg := a.Calls[0].Args[0]
		value := columns.Define(logical.Label(columns.Format(arg)), arg)
		return &plan.Aggregate{
			Input: &plan.Aggregate{Input: a.Input, Keys: append(slices.Clip(a.Keys), value)},
			Keys:  logical.Map(a.Keys, func(key plan.Def) plan.Def { return plan.Def{ID: key.ID, Expr: key.Ref()} }),
			Calls: logical.Map(a.Calls, func(c plan.AggCall) plan.AggCall {
				c.Args, c.Distinct = []*plan.Expr{value.Ref()}, false
				return c
			}),
		}
	})
}
