package rewrite

import (
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// CompareRoughly applies RoughlyFirst. It runs after the joins have been ordered, so that no estimate has to see
// through it, and before expressions are shared, which would compute the quotients for every row.
func CompareRoughly(q *logical.Query) {
	eachOperator(q, func(n plan.Node) plan.Node {
		if _, isJoin := n.(*plan.Join); isJoin { // Its comparisons may become a search. It does this as it runs.
			return n
		}
		_, isScan := n.(*plan.Scan)
		return n.MapExprs(func(e *plan.Expr) *plan.Expr {
			rough := e.RoughlyFirst()
			if rough != e && isScan && len(plan.Uses(e).IDs()) == 1 { // Statistics can judge it as it is.
				return e
			}
			return rough
		})
	})
}
