package stages

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// limitEach finds the first rows of each group. If those are few, it drops most others before they are moved or sorted.
func (d *distributor) limitEach(n *plan.Limit, want plan.ColSet) (plan.Node, distribution) {
	const mostThinned = 32
	sort, _ := n.Input.(*plan.Sort) // as logical.LimitPer builds it
	per, keep := plan.SetOf(n.Per...), n.Offset+n.Count
	within := slices.DeleteFunc(slices.Clone(sort.Order), func(key plan.Order) bool { return per.Has(key.Col) })
	source := sort.Input
	isLimited := n.Count > 0 && keep > 0 && len(within) > 0
	if isLimited {
		first := d.columns.Ref(within[0].Col)
		wanted := firstRows{groups: logical.Map(n.Per, d.columns.Ref), by: first, order: within, count: keep}
		source = d.withNearest(source, wanted)
	}
	if !isLimited || keep > mostThinned {
		input, s := d.sortedGroups(source, n.Per, sort.Order, want)
		return n.WithInputs(input), s
	}
	thin := &plan.Limit{Per: n.Per, Thin: within, Count: keep}
	input, s := d.distribute(source, want.Union(sort.Uses()))
	s.order = nil
	if !s.groups(per) {
		input, s = hashed(thin.WithInputs(input), n.Per, d.partitions(d.estimator.Of(sort.Input).Rows))
	}
	return n.WithInputs(sort.WithInputs(thin.WithInputs(input))), s
}
