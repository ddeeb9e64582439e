package joinorder

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/estimate"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// tree is one way to join a set of relations.
type tree struct {
	holds       set
	left, right *tree
	rows, cost  float64
}

// Costs of a row on each side of a hash join, where a row of its result costs 1.
const (
	buildCost = 2
	probeCost = 0.3
)

const maxExact = 12

func (g *graph) search() *tree {
	leaves := make([]*tree, len(g.relations))
	for i, r := range g.relations {
		leaves[i] = &tree{holds: 1 << i, rows: g.estimator.Of(r.node).Rows}
	}
	if len(leaves) <= maxExact {
		if best := g.exact(leaves); best != nil {
			return best
		}
	}
	return g.greedy(leaves)
}

// exact finds the cheapest tree by dynamic programming over subsets, or nil if every tree needs a cross product.
func (g *graph) exact(leaves []*tree) *tree {
	best := make([]*tree, 1<<len(leaves))
	for _, leaf := range leaves {
		best[leaf.holds] = leaf
	}
	for s := set(1); int(s) < len(best); s++ {
		for part := (s - 1) & s; part > s&^part; part = (part - 1) & s {
			if a, b := best[part], best[s&^part]; a != nil && b != nil {
				if t, connected := g.combine(a, b); connected && (best[s] == nil || t.cost < best[s].cost) {
					best[s] = new(t)
				}
			}
		}
	}
	return best[len(best)-1]
}

// greedy joins the pair with the smallest result, again and again, and takes a cross product only when it must.
func (g *graph) greedy(trees []*tree) *tree {
	type candidate struct {
		tree
		connected bool
	}
	var candidates []candidate
	pairWithEarlier := func(i int) {
		for _, other := range trees[:i] {
			if t, connected := g.combine(other, trees[i]); t.holds != 0 {
				candidates = append(candidates, candidate{t, connected})
			}
		}
	}
	for i := range trees {
		pairWithEarlier(i)
	}
	for len(trees) > 1 {
		best := candidates[0]
		for _, c := range candidates {
			if (c.connected && !best.connected) || (c.connected == best.connected && c.rows < best.rows) {
				best = c
			}
		}
		candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return c.holds&best.holds != 0 })
		trees = append(slices.DeleteFunc(trees, func(t *tree) bool { return t.holds&best.holds != 0 }), &best.tree)
		pairWithEarlier(len(trees) - 1)
	}
	return trees[0]
}

// bound returns the join that a tree is tied to, if it is such a relation alone.
func (g *graph) bound(t *tree) *plan.Join {
	if !t.holds.isSingle() {
		return nil
	}
	return g.relations[t.holds.first()].join
}

// combine joins two trees, and reports whether a condition links them. If they cannot be joined the result holds
// nothing.
func (g *graph) combine(left, right *tree) (t tree, connected bool) {
	if g.bound(left) != nil {
		left, right = right, left
	}
	t = tree{holds: left.holds | right.holds, left: left, right: right}
	share, hashed := 1.0, false
	for _, p := range g.predicates {
		if p.meetsAt(&t) {
			share, connected, hashed = share*p.share, true, hashed || (p.isKeyAt(&t) && g.bound(right) == nil)
		}
	}
	var buffer [8]estimate.Key
	keys := buffer[:0]
	if j := g.bound(right); j != nil {
		if g.bound(left) != nil || !g.relations[right.holds.first()].needs.within(left.holds) {
			return tree{}, false
		}
		for _, k := range j.Keys {
			keys = append(keys, estimate.Key{Left: g.all.Expr(k.Left), Right: g.all.Expr(k.Right)})
		}
		t.rows = share *
			estimate.JoinRows(j.Kind, left.rows, right.rows, keys, g.all.Selectivity(j.Conds...))
		connected = true
	} else {
		for i := range g.classes {
			if c := &g.classes[i]; c.meetsAt(&t) {
				keys = append(keys, estimate.Key{
					Left: c.in(left.holds).stats, Right: c.in(right.holds).stats,
				})
				connected = true
			}
		}
		t.rows = estimate.JoinRows(plan.Inner, left.rows, right.rows, keys, share)
	}
	t.cost = left.cost + right.cost + t.rows + buildCost*min(left.rows, right.rows) +
		probeCost*max(left.rows, right.rows)
	if len(keys) == 0 && !hashed {
		t.cost += probeCost * left.rows * right.rows
	}
	return t, connected
}

// meetsAt reports whether t's top join is the first place where the predicate can be applied.
// One that needs only a bound relation comes right after that relation's join.
func (p predicate) meetsAt(t *tree) bool {
	appliedIn := func(side *tree) bool { return p.needs.within(side.holds) && !side.holds.isSingle() }
	return p.needs.within(t.holds) && !appliedIn(t.left) && !appliedIn(t.right)
}

// isKeyAt reports whether it equates something of one side with something of the other.
func (p predicate) isKeyAt(t *tree) bool {
	return slices.ContainsFunc(p.sides, func(s set) bool { return s.within(t.left.holds) }) &&
		slices.ContainsFunc(p.sides, func(s set) bool { return s.within(t.right.holds) })
}

func (c *class) meetsAt(t *tree) bool { return c.spans&t.left.holds != 0 && c.spans&t.right.holds != 0 }

func (g *graph) build(t *tree) plan.Node {
	if t.left == nil {
		return g.relations[t.holds.first()].node
	}
	left, right := g.build(t.left), g.build(t.right)
	var conds []*plan.Expr
	for i := range g.classes {
		if c := &g.classes[i]; c.meetsAt(t) {
			conds = append(conds, plan.Predicate("=", c.in(t.left.holds).column, c.in(t.right.holds).column))
		}
	}
	for _, p := range g.predicates {
		if p.meetsAt(t) {
			conds = append(conds, p.cond)
		}
	}
	if j := g.bound(t.right); j != nil {
		return logical.Filter(j.WithInputs(left, right), conds)
	}
	j := &plan.Join{Left: left, Right: right}
	j.Keys, j.Conds = plan.SplitKeys(conds, left.Output(), right.Output())
	return j
}
