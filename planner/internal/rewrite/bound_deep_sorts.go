package rewrite

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
)

// boundDeepSorts serves a large LIMIT or OFFSET over a table's wide rows. It first sorts the leading key alone to find
// the last value that is wanted, so that the rows beyond it are never moved. A smaller limit has a threshold for that.
func boundDeepSorts(root plan.Node, columns *plan.Columns) plan.Node {
	const leastRows, leastSaving, leastColumns = 100_000, 3, 5
	return bottomUp(root, func(n plan.Node) plan.Node {
		sort, ok := n.(*plan.Sort)
		if !ok || sort.Keep <= leastRows {
			return n
		}
		first := sort.Order[0]
		key := columns.Ref(first.Col)
		hasExtremes := key.Type.Kind.IsNumber() || key.Type.Kind.IsInstant() || key.Type.Kind == types.Text
		return plan.MapInputs(sort, func(input plan.Node) plan.Node {
			return belowProjections(input, func(n plan.Node) plan.Node {
				scan, ok := n.(*plan.Scan)
				if !ok || !slices.Contains(scan.Cols, first.Col) || !plan.IsDeterministic(scan) ||
					len(scan.Cols) < leastColumns || scan.Table().Rows/leastSaving < sort.Keep ||
					!hasExtremes {
					return n
				}
				return upToLast(scan, first, key, sort.Keep, columns)
			})
		})
	})
}

func belowProjections(n plan.Node, f func(plan.Node) plan.Node) plan.Node {
	if project, ok := n.(*plan.Project); ok {
		return project.WithInputs(belowProjections(project.Input, f))
	}
	return f(n)
}

// upToLast keeps the rows whose key is NULL, or no later than every other among the first so many.
func upToLast(scan *plan.Scan, order plan.Order, key *plan.Expr, rows int64, columns *plan.Columns) plan.Node {
	extreme, comparison := "max", "<="
	if order.Desc {
		extreme, comparison = "min", ">="
	}
	last := plan.AggCall{ID: columns.Add("last key", key.Type), Type: key.Type, Func: extreme, Args: []*plan.Expr{key}}
	first := &plan.Limit{Input: &plan.Sort{Input: scan, Order: []plan.Order{order}, Keep: rows}, Count: rows}
	return &plan.Join{
		Kind: plan.Semi, Left: scan, Right: &plan.Aggregate{Input: first, Calls: []plan.AggCall{last}},
		Conds: []*plan.Expr{plan.Or(plan.Predicate(function.IsNull, key), plan.Predicate(comparison, key, last.Ref()))},
	}
}
