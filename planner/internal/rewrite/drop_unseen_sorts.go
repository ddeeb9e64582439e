package rewrite

import (
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// dropUnseenSorts removes each sort whose order reaches no result, file, limit or window.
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
	case *plan.Window:
		seen = n.Partition == nil && n.Order == nil // it then takes the rows as they come
	case *plan.Project, *plan.Filter, *plan.Unnest, *logical.Barrier:
	default:
		seen = false
	}
	return plan.MapInputs(n, func(input plan.Node) plan.Node { return dropSorts(input, seen) })
}
