package rewrite

import (
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// limitRowNumbers gives row_number only the first rows of each partition, where a condition wants no others.
func limitRowNumbers(root plan.Node, _ *plan.Columns) plan.Node {
	return bottomUp(root, func(n plan.Node) plan.Node {
		filter, ok := n.(*plan.Filter)
		if !ok {
			return n
		}
		w, ok := filter.Input.(*plan.Window)
		if !ok || len(w.Calls) != 1 || w.Calls[0].Func != "row_number" || w.Order == nil {
			return n
		}
		for _, cond := range filter.Conds {
			column, rows := logical.GreatestAllowed(cond)
			if column == w.Calls[0].ID && rows > 0 && rows < math.MaxInt32 {
				order := slices.Concat(plan.Ascending(w.Partition), w.Order)
				first := &plan.Limit{Input: &plan.Sort{Input: w.Input, Order: order}, Per: w.Partition, Count: rows}
				return logical.Filter(w.WithInputs(first), filter.Conds)
			}
		}
		return n
	})
}
