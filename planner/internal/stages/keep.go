package stages

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
)

// The charts of a dashboard aggregate or order the same joined and filtered rows, each in its own way. Only whole
// stages are reused, so where those rows are few for the work that makes them, a stage ends with them.

// underLastStep returns the join or scan that a query only goes on to aggregate or order, if there is one.
func underLastStep(root plan.Node) plan.Node {
	var aggregated, sorted bool
	for n := root; ; n = n.Inputs()[0] {
		switch n := n.(type) {
		case *plan.Aggregate:
			aggregated = true
		case *plan.Sort:
			if n.Keep > 0 && skipsMost(markTop(n.Input, n.Order[0])) {
				return nil
			}
			sorted = true
		case *plan.Project, *plan.Filter, *plan.Limit, *plan.Window:
		default:
			join, isJoin := n.(*plan.Join)
			isJoin = isJoin && mayServeOthers(join)
			_, isScan := n.(*plan.Scan) // which under a sort has a better way: it skips most rows
			if (isJoin && (aggregated || sorted)) || (isScan && aggregated) {
				return n
			}
			return nil
		}
	}
}

// mayServeOthers leaves out a join that gives only the partners which one query wants. It also leaves out one that
// pairs rows with no key, of which a single task may give any number before that is noticed.
func mayServeOthers(j *plan.Join) bool {
	pairsFreely := len(j.Keys) == 0 && j.Kind.ShowsRight() && !slices.ContainsFunc(j.Inputs(), isOneRow)
	return j.PartnersWanted() == 0 && !pairsFreely
}

func isOneRow(n plan.Node) bool {
	if project, ok := n.(*plan.Project); ok {
		return isOneRow(project.Input)
	}
	aggregate, ok := n.(*plan.Aggregate)
	return ok && aggregate.Keys == nil
}

// skipsMost reports whether a tree that markTop has given, if any, need read little of its scan.
func skipsMost(marked plan.Node) bool {
	if marked == nil {
		return false
	}
	for len(marked.Inputs()) > 0 {
		marked = marked.Inputs()[0]
	}
	scan, _ := marked.(*plan.Scan)
	splits, _ := scan.Table().Splits(scan.PruningPredicates()) // cutting the stage reports any error
	all := len(splits)
	return 2*len(withExtremes(scan, splits, []plan.Order{*scan.Top})) < all
}

func (d *distributor) isWorthKeeping(n plan.Node, cols plan.ColSet) bool {
	const leastWork, filterReduction = 500_000, 4
	var scanned float64
	plan.Walk(n, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok {
			scanned += float64(scan.Table().Rows)
		}
	})
	kept := d.estimator.Of(n)
	if _, isScan := n.(*plan.Scan); isScan && kept.Rows*filterReduction > scanned {
		return false
	}
	return scanned >= leastWork && d.estimator.Bytes(n, cols) <= float64(d.KeepBytes)
}

// keep distributes the operator under the last step. Its stage writes the offered columns too, if they are few, since
// another query may want those.
func (d *distributor) keep(n plan.Node, want plan.ColSet) (plan.Node, distribution) {
	const mostUnwanted = 6
	want = want.Intersect(n.Output())
	extra := d.offered.Intersect(n.Output())
	if len(extra.Minus(want).IDs()) > mostUnwanted || !d.isWorthKeeping(n, want.Union(extra)) {
		extra = nil
	}
	input, s := d.distribute(n, want.Union(extra))
	if s.single || len(variants(input)) > 1 || !d.isWorthKeeping(n, want) {
		return input, s
	}
	x := &exchange{input: input, scheme: plan.Kept, extra: extra, isForOthers: true}
	// A stage that reads partitions has other tasks in each query, so only its own partitions can be shared.
	for _, equal := range s.keys {
		ids := equal.Intersect(input.Output()).IDs()
		if len(ids) == 0 {
			return input, s
		}
		x.scheme, x.count, x.keys = plan.Hash, s.count, append(x.keys, ids[0])
	}
	return x, s
}
