package rewrite

import "github.com/zarrowdb/zarrow/internal/plan"

// dropUnseenSorts removes each sort whose order reaches no result, file or limit.
func dropUnseenSorts(root plan.Node, _ *plan.Columns) plan.Node { return dropSorts(root, true) }

func dropSorts(n plan.Node, seen bool) plan.Node {
	switch n := n.(type) {
	case *plan.Sort:
		if !seen {
			return dropSorts(n.Input, false)
		}
		seen = false
	case *plan.Limit, *plan.Write:
		seen = true
	case *plan.Project, *plan.Filter:
	default:
		seen = false
	}
	return plan.MapInputs(n, func(input plan.Node) plan.Node { return dropSorts(input, seen) })
}
