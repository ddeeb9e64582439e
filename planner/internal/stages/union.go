package stages

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// A union moves no rows of its own. Whatever stands between it and the next exchange works on each task's rows alone,
// so each branch gets a copy of that, and a stage of its own, and the exchange's readers read all those stages.

func (d *distributor) union(n *plan.Union, want plan.ColSet) (plan.Node, distribution) {
	union := &plan.Union{Cols: n.Cols}
	for _, branch := range n.Branches {
		input, s := d.distribute(branch, want)
		union.Branches, union.Apart = append(union.Branches, input), union.Apart || !s.single
	}
	return union, distribution{single: !union.Apart}
}

// variants returns n once for each branch of the union within its stage, or alone if there is none.
func variants(n plan.Node) []plan.Node {
	switch n := n.(type) {
	case *exchange:
		return []plan.Node{n}
	case *plan.Union:
		if n.Apart {
			return slices.Concat(logical.Map(n.Branches, variants)...)
		}
	}
	inputs := n.Inputs()
	if len(inputs) == 0 {
		return []plan.Node{n}
	}
	first := variants(inputs[0]) // a join's other side is behind an exchange
	if len(first) == 1 {
		return []plan.Node{n}
	}
	return logical.Map(first, func(input plan.Node) plan.Node {
		return n.WithInputs(append([]plan.Node{input}, inputs[1:]...)...)
	})
}

// read returns the operator with which stage s takes in x.
func (c *cutter) read(x *exchange, s *plan.Stage) plan.Node {
	if c.parts[x] == nil {
		c.parts[x] = []*exchange{x}
		if all := variants(x.input); len(all) > 1 && x.scheme != plan.ByRange {
			c.parts[x] = logical.Map(all, func(input plan.Node) *exchange {
				return &exchange{
					input: input, scheme: x.scheme, count: x.count, keys: x.keys, cols: x.cols,
					pushedLimit: x.pushedLimit, join: x.join,
				}
			})
		}
	}
	access := plan.OwnPartitions
	switch x.scheme {
	case plan.Broadcast:
		access = plan.Everything
	case plan.Kept:
		access = plan.OwnMap
	default:
	}
	reads := logical.Map(c.parts[x], func(part *exchange) plan.Node {
		source := c.stage(part)
		return &plan.Read{Input: depend(s, source, access), Cols: x.cols, Order: source.Partitioning.Order}
	})
	if len(reads) == 1 {
		return reads[0]
	}
	var union plan.Node = &plan.Union{Branches: reads, Cols: x.cols}
	if x.order != nil {
		return &plan.Sort{Input: union, Order: x.order}
	}
	return union
}

// mingled returns an exchange for a union whose rows must stay with their tasks, and which so has none to share.
func (c *cutter) mingled(n *plan.Union) *exchange {
	if rows := c.estimator.Of(n).Rows; rows > singleSortRows {
		return &exchange{input: n, scheme: plan.Hash, count: c.partitions(rows), keys: n.Cols, cols: n.Cols}
	}
	return &exchange{input: n, scheme: plan.Single, count: 1, cols: n.Cols}
}
