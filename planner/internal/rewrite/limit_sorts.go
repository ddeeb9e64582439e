package rewrite

import "github.com/zarrowdb/zarrow/internal/plan"

// limitSorts tells a sort under a limit how few rows it need keep.
func limitSorts(root plan.Node, _ *plan.Columns) plan.Node {
	return bottomUp(root, func(n plan.Node) plan.Node {
		if limit, ok := n.(*plan.Limit); ok && limit.Per == nil && limit.Count != plan.Unlimited {
			return limit.WithInputs(keepOnly(limit.Input, limit.Offset+limit.Count))
		}
		return n
	})
}

func keepOnly(n plan.Node, rows int64) plan.Node {
	switch n := n.(type) {
	case *plan.Sort:
		return &plan.Sort{Input: n.Input, Order: n.Order, Keep: rows}
	case *plan.Project:
		return n.WithInputs(keepOnly(n.Input, rows))
	default:
		return n
	}
}
