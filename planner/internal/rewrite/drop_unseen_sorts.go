package rewrite

import (
	"github.com/zarrowdb/zarrow/internal/plan"
)

// dropUnseenSorts removes each sort whose order reaches no result, file, limit or window.
func dropUnseenSorts(root plan.Node, _ *plan.Columns) plan.Node { return dropSorts(root, true) }

func dropSorts(n plan.Node, seen bool) plan.Node {
	if sort, ok := n.(*plan.Sort); ok && !seen {
		return dropSorts(sort.Input, false)
	}
	properties := n.Properties()
	seen = !properties.IgnoresOrder || (seen && properties.KeepsOrder)
	return plan.MapInputs(n, func(input plan.Node) plan.Node { return dropSorts(input, seen) })
}
