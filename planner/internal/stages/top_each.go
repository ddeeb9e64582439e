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
	within := orderInGroups(n)
	if isLimited := n.Count > 0 && keep > 0 && len(within) > 0; !isLimited || keep > mostThinned {
		input, s := d.sortedGroups(sort.Input, n.Per, sort.Order, want)
		return n.WithInputs(input), s
	}
	thin := &plan.Limit{Per: n.Per, Thin: within, Count: keep}
	input, s := d.distribute(sort.Input, want.Union(sort.Uses()))
	s.order = nil
	if !s.groups(per) {
		input, s = hashed(thin.WithInputs(input), n.Per, d.partitions(d.estimator.Of(sort.Input).Rows))
	}
	return n.WithInputs(sort.WithInputs(thin.WithInputs(input))), s
}

// orderInGroups returns the order in which a limit for each group takes the rows of one.
func orderInGroups(n *plan.Limit) []plan.Order {
	isOfGroup := func(key plan.Order) bool { return slices.Contains(n.Per, key.Col) }
	return slices.DeleteFunc(slices.Clone(logical.OrderOf(n.Input)), isOfGroup)
}
