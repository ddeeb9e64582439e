package rewrite

import (
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// filterLateral applies the conditions on a lateral join's left side before the join. Decorrelation may read that side
// a second time, for the values for which the right side is computed, and no later rule could filter that reading.
func filterLateral(root plan.Node, _ *plan.Columns) plan.Node {
	return bottomUp(root, func(n plan.Node) plan.Node {
		if filter, ok := n.(*plan.Filter); ok && isLateral(filter.Input) {
			return belowLateral(filter.Input, plan.And(filter.Conds...).Split(plan.OpAnd))
		}
		return n
	})
}

func isLateral(n plan.Node) bool {
	join, ok := n.(*plan.Join)
	return ok && join.Lateral && !join.Kind.TracksRight()
}

func belowLateral(n plan.Node, conds conditions) plan.Node {
	if len(conds) == 0 || !isLateral(n) {
		return logical.Filter(n, conds)
	}
	sides := n.Inputs()
	below, above := logical.Partition(conds, func(c *plan.Expr) bool {
		return plan.Uses(c).Within(sides[0].Output()) && !c.MayFail() && !c.IsVolatile()
	})
	return logical.Filter(n.WithInputs(belowLateral(sides[0], below), sides[1]), above)
}
