package stages

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// side is one input of a join.
type side struct {
	node         plan.Node
	distribution distribution
	keys         []plan.ColID
	rows, bytes  float64
}

// hashedOn returns the join keys that the side is already partitioned on, by number, or nil.
func (s side) hashedOn() []int {
	on := logical.Map(s.distribution.keys, func(key plan.ColSet) int { return slices.IndexFunc(s.keys, key.Has) })
	if slices.Contains(on, -1) {
		return nil
	}
	return on
}

func (s side) isHashed(on []int, count int) bool {
	return s.distribution.count == count && slices.Equal(s.hashedOn(), on)
}

func (s *side) hash(on []int, count int) {
	if !s.isHashed(on, count) || isHaving(s.node) {
		s.node, s.distribution = hashed(s.node, logical.Map(on, func(i int) plan.ColID { return s.keys[i] }), count)
	}
}

// isHaving reports whether a side is groups that have passed a condition. They may be far fewer than any estimate can
// tell, so they end a stage even if they lie right already: that gives their exact size, and their keys for a runtime
// filter.
func isHaving(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Project:
		return isHaving(n.Input)
	case *plan.Filter:
		_, grouped := n.Input.(*plan.Aggregate)
		return grouped || isHaving(n.Input)
	default:
		return false
	}
}

func (d *distributor) side(n plan.Node, keys []*plan.Expr, want plan.ColSet) side {
	p := logical.Projection{Columns: d.columns}
	s := side{keys: logical.Map(keys, func(e *plan.Expr) plan.ColID { return p.Column("", e) })}
	s.rows, s.bytes = d.estimator.Of(n).Rows, d.estimator.Bytes(n, want.Intersect(n.Output()))
	s.node, s.distribution = d.distribute(logical.Project(n, p.Defs), want)
	return s
}

func (d *distributor) join(n *plan.Join, want plan.ColSet) (plan.Node, distribution) {
	j := *n
	leftKeys, rightKeys := n.KeyExprs()
	left, right := d.side(n.Left, leftKeys, want), d.side(n.Right, rightKeys, want)
	if swapped := n.Kind.Swapped(); n.MaySwap() && shouldSwap(swapped, left, right) {
		j.Kind, left, right = swapped, right, left
	}
	d.bringTogether(n, j.Kind, &left, &right)
	j.Left, j.Right, j.Keys = left.node, right.node, slices.Clone(n.Keys)
	for i := range j.Keys {
		j.Keys[i].Left, j.Keys[i].Right = d.columns.Ref(left.keys[i]), d.columns.Ref(right.keys[i])
	}
	if j.Keep == 0 {
		j.Conds = slices.Concat(j.Conds, bandBounds(&j))
	}
	return &j, joinDistribution(&j, left.distribution, right.distribution)
}

// shouldSwap builds the table of the smaller side. A swap that rules out a broadcast must gain more.
func shouldSwap(swapped plan.JoinKind, left, right side) bool {
	if swapped.TracksRight() {
		return len(left.keys) > 0 && 2*left.rows < right.rows
	}
	const bytesPerEntry = 32 // what a row costs in a table besides its columns
	return left.bytes+bytesPerEntry*left.rows < right.bytes+bytesPerEntry*right.rows
}

// bringTogether adds the exchanges that put rows that may match in the same task.
func (d *distributor) bringTogether(n *plan.Join, kind plan.JoinKind, left, right *side) {
	on, count := d.joinPartitioning(*left, *right)
	var shuffled float64
	for _, s := range []*side{left, right} {
		if !s.isHashed(on, count) {
			shuffled += s.bytes
		}
	}
	keyless := len(on) == 0
	cheapToBroadcast := right.bytes <= float64(d.BroadcastThreshold) && right.bytes*float64(d.Workers) < shuffled &&
		!slices.Contains(d.shuffled, n)
	switch {
	case left.distribution.single && right.distribution.single && (keyless || d.BroadcastThreshold > 0):
	case !kind.TracksRight() && keyless:
		right.node = &exchange{input: right.node, scheme: plan.Broadcast, count: 1}
	case !kind.TracksRight() && cheapToBroadcast:
		right.node = &exchange{input: right.node, scheme: plan.Broadcast, count: 1, join: n}
	case keyless:
		left.node, left.distribution = gathered(left.node, left.distribution)
		right.node, right.distribution = gathered(right.node, right.distribution)
	default:
		left.hash(on, count)
		right.hash(on, count)
	}
}

// joinPartitioning keeps the partitioning that a side already has, if it serves, and best the left side's.
func (d *distributor) joinPartitioning(left, right side) (on []int, count int) {
	for _, s := range []side{left, right} {
		if on := s.hashedOn(); on != nil {
			return on, s.distribution.count
		}
	}
	const probeRowsPerBuildRow = 4 // probe rows pass through, so they weigh less
	on = logical.Map(vector.Identity(len(left.keys)), func(i int32) int { return int(i) })
	return on, d.partitions(max(right.rows, left.rows/probeRowsPerBuildRow))
}

// joinDistribution keeps the partitioning of a side whose columns the join never pads with NULL.
func joinDistribution(j *plan.Join, left, right distribution) distribution {
	s := left
	switch j.Kind {
	case plan.Inner:
		for _, key := range j.Keys {
			s = s.equating(key.Left, key.Right)
		}
	case plan.Full:
		s = distribution{single: left.single}
	case plan.Right, plan.RightSemi, plan.RightAnti:
		s = right
	default:
	}
	s.order = nil
	return s
}
