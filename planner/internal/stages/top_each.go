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
		source = withNearest(source, per, within, keep)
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

// withNearest makes an as-of join of one whose pairs are grouped by one side and ordered by the other.
// The first rows of a group are then among the first partners of its rows.
func withNearest(n plan.Node, per plan.ColSet, order []plan.Order, keep int64) plan.Node {
	if project, ok := n.(*plan.Project); ok {
		if input := withNearest(project.Input, per, order, keep); input != project.Input {
			return project.WithInputs(input)
		}
	}
	join, ok := n.(*plan.Join)
	if !ok || (join.Kind != plan.Inner && join.Kind != plan.Left) {
		return n
	}
	j := *join
	if j.Kind == plan.Inner && !per.Within(j.Left.Output()) {
		j.Left, j.Right = j.Right, j.Left
		j.Keys = logical.Map(j.Keys, func(key plan.JoinKey) plan.JoinKey {
			return plan.JoinKey{Left: key.Right, Right: key.Left, NullsMatch: key.NullsMatch}
		})
	}
	s := j.Search()
	if !per.Within(j.Left.Output()) || !plan.OrderedBy(order).Within(j.Right.Output()) || !s.Exact || s.Other != nil {
		return n
	}
	if sorted := s.Sorted[0].Right; sorted.Op != plan.OpColumn || sorted.Col != order[0].Col {
		return n
	}
	j.Nearest, j.Keep = order, keep
	return &j
}
