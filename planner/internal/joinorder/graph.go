// Package joinorder chooses the order of joins by cost: exactly for up to a dozen relations, greedily for more.
package joinorder

import (
	"math/bits"
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/estimate"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// set is a set of a graph's relations.
type set uint64

const maxRelations = 64

func (s set) within(o set) bool { return s&^o == 0 }
func (s set) first() int        { return bits.TrailingZeros64(uint64(s)) }
func (s set) isSingle() bool    { return s&(s-1) == 0 }

// relation is a leaf of the graph.
type relation struct {
	node plan.Node
	// join is set if this is the right side of a left, semi, anti or mark join.
	// Such a relation can be joined only by that join, to any rows that hold the relations in needs.
	join  *plan.Join
	needs set
}

// predicate is a condition that is applied as soon as the relations it needs have met.
type predicate struct {
	cond  *plan.Expr
	needs set
	share float64
	// sides holds what each side of an equality needs.
	sides []set
}

// graph is a tree of joins taken apart.
type graph struct {
	estimator  *estimate.Estimator
	relations  []relation
	conds      []*plan.Expr
	predicates []predicate
	classes    []class
	// outputs has the columns of each relation, with that of its mark join.
	outputs []plan.ColSet
	all     estimate.Relation // every relation's columns
}

// Reorder rebuilds each tree of joins within n.
func Reorder(n plan.Node, estimator *estimate.Estimator) plan.Node {
	if !isMovable(n) {
		return plan.MapInputs(n, func(input plan.Node) plan.Node { return Reorder(input, estimator) })
	}
	g := &graph{estimator: estimator}
	room := maxRelations - 1
	g.collect(n, &room)
	g.connect()
	return g.build(g.search())
}

func isMovable(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Join:
		return n.Kind != plan.Full && !slices.ContainsFunc(n.Conds, (*plan.Expr).IsVolatile)
	case *plan.Filter:
		return isMovable(n.Input) &&
			!slices.ContainsFunc(n.Conds, func(c *plan.Expr) bool { return c.IsVolatile() || c.MayFail() })
	default:
		return false
	}
}

// collect takes apart at most *room joins.
func (g *graph) collect(n plan.Node, room *int) {
	if *room == 0 || !isMovable(n) {
		g.add(relation{node: Reorder(n, g.estimator)})
		return
	}
	switch n := n.(type) {
	case *plan.Filter:
		g.collect(n.Input, room)
		g.conds = append(g.conds, n.Conds...)
	case *plan.Join:
		*room--
		before := len(g.relations)
		g.collect(n.Left, room)
		if n.Kind == plan.Inner {
			g.collect(n.Right, room)
			g.conds = append(g.conds, n.AllConds()...)
			return
		}
		// Even a join whose condition reads no left column needs some rows on its left.
		needs := g.owners(n.Uses())
		if needs == 0 {
			needs = 1 << before
		}
		g.add(relation{node: Reorder(n.Right, g.estimator), join: n, needs: needs})
	}
}

func (g *graph) add(r relation) {
	output := r.node.Output()
	if r.join != nil && r.join.Kind == plan.Mark {
		output = output.Union(plan.SetOf(r.join.Mark))
	}
	g.relations, g.outputs = append(g.relations, r), append(g.outputs, output)
}

// owner returns the relation that has a column, or none.
func (g *graph) owner(id plan.ColID) set {
	for i, output := range slices.Backward(g.outputs) {
		if output.Has(id) {
			return 1 << i
		}
	}
	return 0
}

func (g *graph) owners(columns plan.ColSet) (s set) {
	for _, id := range columns.IDs() {
		s |= g.owner(id)
	}
	return s
}

// connect sorts the conditions into classes of equal columns, filters of one relation, and the rest.
func (g *graph) connect() {
	filters := make([][]*plan.Expr, len(g.relations))
	var rest []*plan.Expr
	for _, cond := range g.conds {
		switch needs := max(g.owners(plan.Uses(cond)), 1); {
		case needs.isSingle() && g.relations[needs.first()].join == nil:
			filters[needs.first()] = append(filters[needs.first()], cond)
		case cond.IsCall("=") && g.isFreeColumn(cond.Args[0]) && g.isFreeColumn(cond.Args[1]):
			g.equate(cond.Args[0], cond.Args[1])
		default:
			rest = append(rest, cond)
		}
	}
	for i := range g.classes {
		g.classes[i].separate(filters)
	}
	estimates := make([]estimate.Relation, len(g.relations))
	for i := range g.relations {
		r := &g.relations[i]
		r.node = logical.Filter(r.node, filters[i])
		estimates[i] = g.estimator.Of(r.node)
	}
	g.all = estimate.Relation{Rows: 1e30, Column: func(id plan.ColID) estimate.Column {
		if owner := g.owner(id); owner != 0 {
			return estimates[owner.first()].Column(id)
		}
		return estimate.Column{}
	}}
	for _, cond := range rest {
		p := predicate{cond: cond, needs: g.owners(plan.Uses(cond)), share: g.all.Selectivity(cond)}
		if cond.IsCall("=") {
			p.sides = logical.Map(cond.Args, func(side *plan.Expr) set { return g.owners(plan.Uses(side)) })
		}
		g.predicates = append(g.predicates, p)
	}
	for i := range g.classes {
		g.classes[i].describe(g.all)
	}
}

func (g *graph) isFreeColumn(e *plan.Expr) bool {
	return e.Op == plan.OpColumn && g.relations[g.owner(e.Col).first()].join == nil
}
