package rewrite

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// This file takes apart the joins that a correlated subquery is attached to, for the rules that compute it earlier.

// sideWith returns the index of an inner join's side that has some columns, or -1.
func sideWith(n plan.Node, columns plan.ColSet) int {
	if join, ok := n.(*plan.Join); !ok || join.Kind != plan.Inner || join.Lateral {
		return -1
	}
	return slices.IndexFunc(n.Inputs(), func(side plan.Node) bool { return columns.Within(side.Output()) })
}

// smallestWith returns the smallest part of some inner joins that has some columns, and the conditions above that.
func smallestWith(n plan.Node, columns plan.ColSet) (part plan.Node, conds conditions) {
	for {
		if filter, ok := n.(*plan.Filter); ok {
			n, conds = filter.Input, append(conds, filter.Conds...)
			continue
		}
		i := sideWith(n, columns)
		if i < 0 {
			return n, plan.And(conds...).Split(plan.OpAnd)
		}
		join, _ := n.(*plan.Join)
		n, conds = n.Inputs()[i], append(conds, join.AllConds()...)
	}
}

// withoutColumns has a subquery read, in place of some outer columns, others that conditions make the same.
func withoutColumns(subquery plan.Node, unwanted, others plan.ColSet, conds conditions) plan.Node {
	keys, _ := plan.SplitKeys(conds, unwanted, others)
	same := standIns{}
	for _, key := range keys {
		a, b := key.Left, key.Right
		if a.Op == plan.OpColumn && b.Op == plan.OpColumn && a.Type == b.Type && !a.Type.HasSpellings() {
			same[a.Col] = b
		}
	}
	return bottomUp(subquery, func(n plan.Node) plan.Node {
		return n.MapExprs(func(e *plan.Expr) *plan.Expr { return e.Substitute(same) })
	})
}

// needsDomain reports whether a subquery tests its outer columns by more than equalities.
func needsDomain(subquery plan.Node, outer plan.ColSet) (found bool) {
	plan.Walk(subquery, func(n plan.Node) {
		if filter, ok := n.(*plan.Filter); ok {
			found = found || slices.ContainsFunc(plan.And(filter.Conds...).Split(plan.OpAnd), func(c *plan.Expr) bool {
				return !c.IsCall("=") && plan.Uses(c).Meets(outer)
			})
		}
	})
	return found
}

// sunkInto applies conditions to a tree, and joins a subquery to the smallest part of it that has the outer columns.
func sunkInto(n plan.Node, conds conditions, outer plan.ColSet, attach func(part plan.Node) plan.Node) plan.Node {
	if filter, ok := n.(*plan.Filter); ok {
		return sunkInto(filter.Input, slices.Concat(filter.Conds, conds), outer, attach)
	}
	i := sideWith(n, outer)
	if i < 0 {
		// Below the subquery, a condition on a query further out would have it computed for pairs with that one's rows.
		own, correlated := logical.Partition(plan.And(conds...).Split(plan.OpAnd), func(c *plan.Expr) bool {
			return plan.Uses(c).Within(n.Output())
		})
		return logical.Filter(attach(logical.Filter(n, own)), correlated)
	}
	join, _ := n.(*plan.Join)
	sides := n.Inputs()
	all := plan.And(slices.Concat(join.AllConds(), conds)...).Split(plan.OpAnd)
	own, rest := logical.Partition(all, func(c *plan.Expr) bool {
		return plan.Uses(c).Within(sides[i].Output()) && !c.MayFail() && !c.IsVolatile()
	})
	sides[i] = sunkInto(sides[i], own, outer, attach)
	return &plan.Join{Left: sides[0], Right: sides[1], Conds: rest}
}

func replaced(n, old, replacement plan.Node) plan.Node {
	if n == old {
		return replacement
	}
	return plan.MapInputs(n, func(input plan.Node) plan.Node { return replaced(input, old, replacement) })
}

// demandsOf returns all that a pair must pass for a mark to be true.
func demandsOf(j *plan.Join) conditions {
	conds := j.AllConds()
	if j.Test != nil {
		conds = append(conds, j.Test)
	}
	return plan.And(conds...).Split(plan.OpAnd)
}
