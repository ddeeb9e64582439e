package estimate

import (
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// Key is the two sides of an equality.
type Key struct{ Left, Right Column }

// domains returns how many values each side could hold. Integer keys are often sparse, so where both
// ranges are known, the side with fewer values in its range sets the density for both.
func (k Key) domains() (left, right float64) {
	left, right = k.Left.Domain, k.Right.Domain
	if spanL, spanR := k.Left.Max-k.Left.Min, k.Right.Max-k.Right.Min; spanL > 0 && spanR > 0 {
		density := min(left/spanL, right/spanR)
		return max(density*spanL, 1), max(density*spanR, 1)
	}
	return left, right
}

// Overlap estimates the share of the left side's rows whose key is among the right side's.
func (k Key) Overlap() float64 {
	left, right := k.domains()
	if k.Left.Max <= k.Left.Min || k.Right.Max <= k.Right.Min {
		right = min(left, right)
	}
	return min(min(k.Right.Distinct, k.Right.Domain)/max(min(left, right), min(k.Left.Distinct, left)), 1)
}

// JoinRows estimates a join of left and right rows on keys, of whose pairs a share passes its other conditions.
func JoinRows(kind plan.JoinKind, left, right float64, keys []Key, share float64) float64 {
	if kind == plan.Mark {
		return left
	}
	pairs := left * right * share / keySpace(keys, left, right)
	matched := min(pairs, left)
	for _, key := range keys {
		key.Right.Distinct = min(key.Right.Distinct, right)
		matched = min(matched, left*key.Overlap())
	}
	switch kind {
	case plan.Left:
		return max(pairs, left)
	case plan.Full:
		return max(pairs, left, right)
	case plan.Semi:
		return max(matched, 1)
	case plan.Anti:
		return max(left-matched, left*passUnknown)
	default:
		return max(pairs, 1)
	}
}

// keySpace estimates how many combinations of the keys there are. Several keys between the same
// two tables are taken as one composite key of the smaller.
func keySpace(keys []Key, leftRows, rightRows float64) float64 {
	total := 1.0
	for i, key := range keys {
		before, space := 1.0, 1.0
		for _, other := range keys[:i+1] {
			if other.Left.Origin == key.Left.Origin && other.Right.Origin == key.Right.Origin {
				l, r := other.domains()
				own := max(min(l, r), min(other.Left.Distinct, l, leftRows), min(other.Right.Distinct, r, rightRows))
				before, space = space, max(own, min(space*own, key.Left.originRows(), key.Right.originRows()))
			}
		}
		total *= space / before
	}
	return total
}

func (e *Estimator) joined(n *plan.Join) Relation {
	left, right, kind := e.Of(n.Left), e.Of(n.Right), n.Kind
	keys := logical.Map(n.Keys, func(k plan.JoinKey) Key { return Key{left.Expr(k.Left), right.Expr(k.Right)} })
	r := paired(n, left, right)
	share := r.Selectivity(n.Conds...)
	if kind == plan.Inner || kind == plan.Semi {
		for i, k := range n.Keys {
			r = r.narrowed(k.Left, keys[i].Right.Distinct).narrowed(k.Right, keys[i].Left.Distinct)
		}
	}
	if kind >= plan.Right {
		kind = kind.Swapped()
		left, right, keys = right, left, logical.Map(keys, func(k Key) Key { return Key{k.Right, k.Left} })
	}
	r.Rows = JoinRows(kind, left.Rows, right.Rows, keys, share)
	if wanted := n.PartnersWanted(); wanted > 0 {
		r.Rows = min(r.Rows, left.Rows*float64(wanted))
	}
	return r
}

// paired describes all pairs of a join's rows.
func paired(n *plan.Join, left, right Relation) Relation {
	ofLeft := n.Left.Output()
	return Relation{Rows: left.Rows * right.Rows, Column: remembered(func(id plan.ColID) Column {
		side := right
		if id == n.Mark {
			return Column{Distinct: 2, Domain: 2, Width: 1}
		} else if ofLeft.Has(id) {
			side = left
		}
		c := side.Column(id)
		c.Distinct = min(c.Distinct, side.Rows)
		return c
	})}
}

// narrowed bounds the distinct values of an expression, if it is a column.
func (r Relation) narrowed(e *plan.Expr, distinct float64) Relation {
	return Relation{Rows: r.Rows, Column: func(id plan.ColID) Column {
		c := r.Column(id)
		if e.Op == plan.OpColumn && id == e.Col {
			c.Distinct = min(c.Distinct, distinct)
		}
		return c
	}}
}
