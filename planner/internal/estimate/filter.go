package estimate

import (
	"math"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
)

// Shares of rows guessed to pass where statistics say nothing.
const (
	passUnknown = 0.25
	passPattern = 0.1
)

func (r Relation) filtered(conds []*plan.Expr) Relation {
	if len(conds) == 0 {
		return r
	}
	share := r.Selectivity(conds...)
	own := map[plan.ColID][]*plan.Expr{}
	for _, cond := range conds {
		if ids := plan.Uses(cond).IDs(); len(ids) == 1 {
			own[ids[0]] = append(own[ids[0]], cond)
		}
	}
	return Relation{Rows: r.Rows * share, Column: remembered(func(id plan.ColID) Column {
		c := r.Column(id)
		if c.Domain == 0 {
			return c
		}
		// A value survives conditions on other columns if any of its rows does.
		direct := r.Selectivity(own[id]...)
		c.Distinct = min(c.Distinct, r.Rows)
		c.Distinct = max(c.Distinct*direct*(1-math.Pow(1-min(share/direct, 1), r.Rows/c.Distinct)), 1)
		return c
	})}
}

// Selectivity estimates the share of rows for which all the conditions hold. It is never 0.
func (r Relation) Selectivity(conds ...*plan.Expr) float64 {
	type window struct{ from, to float64 }
	windows := map[plan.ColID]window{}
	var order []plan.ColID // so that the product is the same on every run
	share := 1.0
	for _, cond := range conds {
		column, outcome, value, ok := cond.Comparison()
		if !ok || outcome == outcome.Mirror() || r.Column(column.Col).Min >= r.Column(column.Col).Max {
			share *= r.share(cond)
			continue
		}
		c := r.Column(column.Col)
		w, seen := windows[column.Col]
		if !seen {
			w, order = window{0, 1}, append(order, column.Col)
		}
		if at := (position(column.Type, value) - c.Min) / (c.Max - c.Min); outcome&function.Less != 0 {
			w.to = min(w.to, at)
		} else {
			w.from = max(w.from, at)
		}
		windows[column.Col] = w
	}
	for _, id := range order {
		c := r.Column(id)
		share *= (1 - c.Nulls) * min(max(windows[id].to-windows[id].from, 0)+1/c.Domain, 1)
	}
	return max(share, 1e-12)
}

func (r Relation) share(cond *plan.Expr) float64 {
	switch {
	case cond.Op == plan.OpConst:
		return float64(cond.Value.Int())
	case cond.Op == plan.OpAnd, cond.Op == plan.OpTry:
		return r.Selectivity(cond.Args...)
	case cond.Op == plan.OpOr:
		none := 1.0
		for _, branch := range cond.Args {
			none *= 1 - r.Selectivity(branch)
		}
		return 1 - none
	case cond.Op == plan.OpIn:
		return min(float64(len(cond.Args)-1)*r.equalShare(cond.Args[0], cond.Args[1]), 1)
	case cond.IsCall(function.Not):
		return max(1-r.Selectivity(cond.Args[0]), passPattern)
	case cond.IsCall(function.IsNull):
		return max(r.Expr(cond.Args[0]).Nulls, 1e-3)
	case cond.IsCall("="), cond.IsCall(function.NotDistinct):
		return r.equalShare(cond.Args[0], cond.Args[1])
	case cond.IsCall("<>"):
		return max(1-r.equalShare(cond.Args[0], cond.Args[1]), passPattern)
	case cond.IsCall(function.Like), cond.IsCall(function.ILike):
		return passPattern
	default:
		return passUnknown
	}
}

func (r Relation) equalShare(a, b *plan.Expr) float64 {
	distinct := max(r.Expr(a).Distinct, r.Expr(b).Distinct)
	if a.Op == plan.OpCall && a.Type.Kind == types.Text { // a function of a string usually has far fewer values
		distinct = min(distinct, 1/(passPattern*passUnknown))
	}
	return 1 / distinct
}
