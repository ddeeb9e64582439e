package stages

import (
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// A recursion runs its rounds within a task, so that a round costs no stage. What its step reads besides the previous
// round is broadcast, and indexed once. If no row of a round bears on another's offspring, every task runs its own.

func (d *distributor) recursion(n *plan.Recursion) (plan.Node, distribution) {
	base, s := d.distribute(n.Base, n.Output())
	step, separable := d.step(n.Step)
	s.order = nil
	if n.Distinct || !separable {
		base, s = gathered(base, s)
	}
	return n.WithInputs(base, step), distribution{single: s.single}
}

// step returns a part of a recursion's step as one task runs it, and whether it works on each row of the round alone.
func (d *distributor) step(n plan.Node) (local plan.Node, separable bool) {
	if logical.Rounds(n).IsEmpty() {
		input, _ := d.distribute(n, n.Output())
		return &exchange{input: input, scheme: plan.Broadcast, count: 1}, false
	}
	switch n := n.(type) {
	case *plan.Previous:
		return n, true
	case *plan.Join:
		return d.stepJoin(n)
	case *plan.Filter, *plan.Project, *plan.Unnest:
		input, separable := d.step(n.Inputs()[0])
		return n.WithInputs(input), separable
	case *plan.Window:
		input, _ := d.step(n.Input)
		return n.WithInputs(&plan.Sort{Input: input, Order: windowOrder(n)}), false
	default:
		return plan.MapInputs(n, func(input plan.Node) plan.Node {
			input, _ = d.step(input)
			return input
		}), false
	}
}

func (d *distributor) stepJoin(n *plan.Join) (plan.Node, bool) {
	j := *n
	left, right := logical.Projection{Columns: d.columns}, logical.Projection{Columns: d.columns}
	j.Keys = logical.Map(n.Keys, func(k plan.JoinKey) plan.JoinKey {
		return plan.JoinKey{
			Left:       d.columns.Ref(left.Column("", k.Left)),
			Right:      d.columns.Ref(right.Column("", k.Right)),
			NullsMatch: k.NullsMatch,
		}
	})
	j.Left, j.Right = logical.Project(n.Left, left.Defs), logical.Project(n.Right, right.Defs)
	if n.MaySwap() && logical.Rounds(n.Left).IsEmpty() {
		j = *j.Swap()
	}
	fixed := logical.Rounds(j.Right).IsEmpty()
	var separable bool
	j.Left, separable = d.step(j.Left)
	j.Right, _ = d.step(j.Right)
	return &j, separable && fixed && !j.Kind.TracksRight()
}
