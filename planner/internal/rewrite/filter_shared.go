package rewrite

import (
	"maps"
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// filterShared has a shared tree compute only the rows that some reader keeps, as far as their conditions on single
// columns tell.
func filterShared(q *logical.Query) {
	demands := map[*logical.Shared][]demand{}
	noteDemands(q.Root, nil, demands)
	all, _ := q.Shared()
	for _, s := range slices.Backward(all) {
		if demands[s] == nil { // its readers were in branches that a condition has just removed
			continue
		}
		var conds conditions
		for _, id := range slices.Sorted(maps.Keys(demands[s][0])) {
			var branches conditions
			for _, d := range demands[s] {
				if own := plan.And(d[id]...); !slices.ContainsFunc(branches, own.Equal) {
					branches = append(branches, own)
				}
			}
			conds = append(conds, logical.Simplify(plan.Or(branches...)))
		}
		conds = normalize(conds)
		if conds != nil {
			s.Root = push(s.Root, conds)
		}
		noteDemands(s.Root, nil, demands)
	}
}

// demand is one reader's conditions, by the shared tree's column that they read.
type demand map[plan.ColID]conditions

func noteDemands(n plan.Node, above conditions, demands map[*logical.Shared][]demand) {
	switch n := n.(type) {
	case *plan.Filter:
		noteDemands(n.Input, n.Conds, demands)
	case *logical.Ref:
		d := demand{}
		for _, cond := range above {
			ids := plan.Uses(cond).IDs()
			if len(ids) == 1 && slices.Contains(n.Cols, ids[0]) && !cond.MayFail() && !cond.IsVolatile() {
				var local *plan.Expr
				cond.Any(func(e *plan.Expr) bool { local = e; return e.Op == plan.OpColumn })
				from := n.From[slices.Index(n.Cols, local.Col)]
				d[from] = append(
					d[from], cond.Substitute(map[plan.ColID]*plan.Expr{local.Col: plan.Column(from, local.Type)}),
				)
			}
		}
		demands[n.Source] = append(demands[n.Source], d)
	default:
		for _, input := range n.Inputs() {
			noteDemands(input, nil, demands)
		}
	}
}
