package stages

import (
	"cmp"
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/estimate"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// A join drops the rows of one side whose key the other side lacks. If the other side's keys pass through an
// exchange, the scans under the first side can wait for that stage and drop those rows before doing any work on them.

// runtimeFilter filters a scan's column by the values of key in an exchange.
type runtimeFilter struct {
	col    plan.ColID
	source *exchange
	key    plan.ColID
}

// origin is a place under a join that a key's values come through: a scan or an exchange, in the stage that ends at
// stage.
type origin struct {
	node  plan.Node
	col   plan.ColID
	stage *exchange
}

type candidate struct {
	runtimeFilter
	target origin
	// rows and overlap estimate the source's size and the share of the target's rows that pass.
	rows, overlap float64
}

const (
	// maxTracedJoins keeps a long chain of joins from being followed to its end once for each of them.
	maxTracedJoins          = 12
	maxRuntimeFilterOverlap = 0.5
	cheapRuntimeFilter      = 16 // rows scanned for each key that it takes to build
)

type runtimeFilterPlanner struct {
	estimator  *estimate.Estimator
	reads      map[*exchange][]*exchange
	candidates []candidate
}

// planRuntimeFilters chooses one tree's filters. Smaller sources come first, and none may close a cycle of stages.
func planRuntimeFilters(root *exchange, estimator *estimate.Estimator, runtimeFilters map[*plan.Scan][]runtimeFilter) {
	p := &runtimeFilterPlanner{estimator: estimator, reads: map[*exchange][]*exchange{}}
	p.visit(root.input, root)
	slices.SortStableFunc(p.candidates, func(a, b candidate) int { return cmp.Compare(a.rows, b.rows) })
	best := map[origin]float64{}
	for _, c := range p.candidates {
		scan, _ := c.target.node.(*plan.Scan)
		known, ok := best[c.target]
		if (ok && c.overlap > known*maxRuntimeFilterOverlap) ||
			p.dependsOn(c.source, c.target.stage, map[*exchange]bool{}) {
			continue
		}
		best[c.target] = c.overlap
		if c.overlap >= maxRuntimeFilterOverlap {
			best[c.target] = 1
		}
		p.reads[c.target.stage] = append(p.reads[c.target.stage], c.source)
		runtimeFilters[scan] = append(runtimeFilters[scan], c.runtimeFilter)
	}
}

func (p *runtimeFilterPlanner) dependsOn(a, b *exchange, seen map[*exchange]bool) bool {
	if a == b || seen[a] {
		return a == b
	}
	seen[a] = true
	return slices.ContainsFunc(p.reads[a], func(read *exchange) bool { return p.dependsOn(read, b, seen) })
}

func (p *runtimeFilterPlanner) visit(n plan.Node, stage *exchange) {
	switch n := n.(type) {
	case *exchange:
		p.reads[stage], stage = append(p.reads[stage], n), n
	case *plan.Join:
		for _, key := range n.Keys {
			if key.NullsMatch {
				continue
			}
			if !n.Kind.KeepsUnmatchedLeft() {
				p.propose(
					trace(n.Right, key.Right.Col, stage, false, maxTracedJoins),
					trace(n.Left, key.Left.Col, stage, true, maxTracedJoins),
				)
			}
			if !n.Kind.KeepsUnmatchedRight() {
				p.propose(
					trace(n.Left, key.Left.Col, stage, false, maxTracedJoins),
					trace(n.Right, key.Right.Col, stage, true, maxTracedJoins),
				)
			}
		}
	}
	for _, input := range n.Inputs() {
		p.visit(input, stage)
	}
}

func (p *runtimeFilterPlanner) propose(sources, targets []origin) {
	for _, source := range sources {
		x, _ := source.node.(*exchange)
		if len(variants(x.input)) > 1 {
			continue
		}
		keys := p.estimator.Of(x)
		for _, target := range targets {
			scanned := p.estimator.Of(target.node)
			key := estimate.Key{Left: scanned.Column(target.col), Right: keys.Column(source.col)}
			key.Right.Distinct = min(key.Right.Distinct, keys.Rows)
			// One that the scan's stage waits for anyway is worth a try, since a scan drops a runtime filter that stops
			// little.
			isCheap := x.scheme == plan.Broadcast && source.stage == target.stage &&
				keys.Rows*cheapRuntimeFilter < scanned.Rows &&
				key.Right.Distinct < key.Right.Domain*maxRuntimeFilterOverlap
			// So is one that would spare a shuffle, if nothing tells how few its keys are.
			isUnknown := source.stage != target.stage && isHaving(x.input) &&
				keys.Rows*maxRuntimeFilterOverlap < scanned.Rows
			overlap := key.Overlap()
			if (overlap < maxRuntimeFilterOverlap && keys.Rows < scanned.Rows) || isCheap || isUnknown {
				p.candidates = append(p.candidates, candidate{
					runtimeFilter{target.col, x, source.col}, target, keys.Rows, overlap,
				})
			}
		}
	}
}

// trace follows a column down a tree. For targets it returns the scans whose rows matter only if the column's value
// does. Otherwise it returns the exchanges that carry every value that the column takes.
func trace(n plan.Node, col plan.ColID, stage *exchange, targets bool, joins int) []origin {
	through := func(input plan.Node, defs []plan.Def) []origin {
		i := slices.IndexFunc(defs, func(d plan.Def) bool { return d.ID == col })
		if i < 0 || defs[i].Expr.Op != plan.OpColumn {
			return nil
		}
		return trace(input, defs[i].Expr.Col, stage, targets, joins)
	}
	switch n := n.(type) {
	case *plan.Scan:
		if targets && n.Table().Load == nil {
			return []origin{{n, col, stage}}
		}
	case *exchange:
		below := trace(n.input, col, n, targets, joins)
		if !targets && slices.Contains(n.cols, col) {
			return append(below, origin{n, col, stage})
		}
		return below
	case *plan.Filter:
		return trace(n.Input, col, stage, targets, joins)
	case *plan.Project:
		if !plan.Defined(n.Defs).Has(col) {
			return trace(n.Input, col, stage, targets, joins)
		}
		return through(n.Input, n.Defs)
	case *plan.Union:
		if targets {
			return slices.Concat(logical.Map(n.Branches, func(branch plan.Node) []origin {
				return trace(branch, col, stage, true, joins)
			})...)
		}
	case *plan.Aggregate:
		return through(n.Input, n.Keys)
	case *plan.Join:
		if joins > 0 {
			return traceJoin(n, col, stage, targets, joins-1)
		}
	}
	return nil
}

func traceJoin(j *plan.Join, col plan.ColID, stage *exchange, targets bool, joins int) []origin {
	own, other := j.Left, j.Right
	ownKeys, otherKeys := j.KeyExprs()
	keepsOwn, padsOwn := j.Kind.KeepsUnmatchedLeft(), j.Kind.KeepsUnmatchedRight()
	if !own.Output().Has(col) {
		own, other, ownKeys, otherKeys, keepsOwn, padsOwn = other, own, otherKeys, ownKeys, padsOwn, keepsOwn
	}
	if !own.Output().Has(col) || (targets && padsOwn) {
		return nil
	}
	found := trace(own, col, stage, targets, joins)
	for i, key := range ownKeys {
		if key.Col == col && (targets || !keepsOwn) {
			return append(found, trace(other, otherKeys[i].Col, stage, targets, joins)...)
		}
	}
	return found
}
