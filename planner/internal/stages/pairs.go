package stages

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// A join on an inequality has about half of all pairs, and the operator above it often needs few of them. This file
// finds such operators. The files nearest.go, expiry.go and running_totals.go then spare the join the other pairs.

// listFewerPairs rewrites a tree's joins from the bottom up.
func (d *distributor) listFewerPairs(n plan.Node) plan.Node {
	n = plan.MapInputs(n, d.listFewerPairs)
	var better plan.Node
	switch n := n.(type) {
	case *plan.Aggregate:
		better = d.withOneRowPerGroup(n)
		if better == nil {
			better = d.withRunningTotals(n)
		}
	case *plan.Filter:
		better = d.withFirstRanks(n)
	case *plan.Limit:
		better = d.withFirstOfEach(n)
	}
	if better == nil {
		return n
	}
	return better
}

// pairs is an inner or a left join, and the filters, projections and lookups above it. A lookup is a left join, which
// gives at least one row for each pair.
type pairs struct {
	// join also tests the filters' conditions. Those that may fail stand above a join, which only tries them.
	join *plan.Join
	// above has the other operators, from the lowest up.
	above []plan.Node
	// defs says what the projections compute, unless that is large or volatile.
	defs map[plan.ColID]*plan.Expr
}

// pairsOf finds the join under so many lookups. It returns nil for any other tree.
func pairsOf(n plan.Node, lookups int) (p *pairs) {
	const mostLookups = 16
	switch n := n.(type) {
	case *plan.Join:
		if lookups == 0 && (n.Kind == plan.Inner || n.Kind == plan.Left) && n.MaySwap() {
			return &pairs{join: n, defs: map[plan.ColID]*plan.Expr{}}
		} else if lookups > 0 && lookups <= mostLookups && n.Kind == plan.Left {
			p = pairsOf(n.Left, lookups-1)
		}
		if p != nil {
			p.above = append(p.above, n)
		}
	case *plan.Project:
		p = pairsOf(n.Input, lookups)
		if p != nil {
			p.project(n)
		}
	case *plan.Filter:
		p = pairsOf(n.Input, lookups)
		if p != nil && !p.filter(n.Conds) {
			return nil
		}
	}
	return p
}

func (p *pairs) project(n *plan.Project) {
	const largest = 256 // Each substitution may double an expression.
	p.above = append(p.above, n)
	for _, def := range n.Defs {
		if e := p.restate(def.Expr); e.Size(largest) <= largest && !e.IsVolatile() {
			p.defs[def.ID] = e
		}
	}
}

// filter reports whether the join can test more conditions after its own. It then no longer tries them.
func (p *pairs) filter(conds []*plan.Expr) bool {
	conds = logical.Map(conds, p.restate)
	isTried := func(e *plan.Expr) bool { return e.Op == plan.OpTry && slices.ContainsFunc(conds, e.Args[0].Equal) }
	p.join = new(*p.join)
	p.join.Conds = append(slices.DeleteFunc(slices.Clone(p.join.Conds), isTried), conds...)
	return p.join.Kind == plan.Inner && p.hasAll(conds)
}

// restate writes an expression in terms of the join's columns, as far as it can.
func (p *pairs) restate(e *plan.Expr) *plan.Expr { return e.Substitute(p.defs) }

// hasAll reports whether some restated expressions depend on nothing but the pair.
func (p *pairs) hasAll(exprs []*plan.Expr) bool {
	return plan.Uses(exprs...).Within(p.join.Output()) && !slices.ContainsFunc(exprs, (*plan.Expr).IsVolatile)
}

// over returns the same operators above another join.
func (p *pairs) over(join plan.Node) plan.Node {
	for _, n := range p.above {
		inputs := n.Inputs()
		inputs[0] = join
		join = n.WithInputs(inputs...)
	}
	return join
}

// eitherWay returns what a rewriting makes of the join, or else of the join with its sides swapped. It may return nil.
func (p *pairs) eitherWay(rewrite func(*plan.Join) plan.Node) plan.Node {
	better := rewrite(new(*p.join))
	if better == nil && p.join.Kind == plan.Inner {
		better = rewrite(p.join.Swap())
	}
	if better == nil || !logical.IsClosed(p.join) { // Within a recursion, nothing can be shared.
		return nil
	}
	return better
}

// hasManyPairs reports whether listing a join's pairs is likely to cost more than indexing whichever side is larger.
func (d *distributor) hasManyPairs(n *plan.Join, wanted int64) bool {
	pairsPerRow := 16.0
	if len(n.Keys) == 0 { // That side is then broadcast too.
		pairsPerRow = 256
	}
	rows := d.estimator.Of(n.Left).Rows + d.estimator.Of(n.Right).Rows
	// The estimator remembers each operator, and the caller may go on to change this one.
	return d.estimator.Of(new(*n)).Rows > max(pairsPerRow, float64(wanted))*rows
}
