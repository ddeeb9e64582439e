package rewrite

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// sinkLateral serves "a JOIN b ON b.t = (SELECT max(t) FROM b WHERE t <= a.t)", where a subquery of one side gives the
// key by which the other is joined. It computes the subquery before that join, as PostgreSQL does. Otherwise
// decorrelation would read all the join's pairs for the values of the outer columns.
func sinkLateral(root plan.Node, _ *plan.Columns) plan.Node {
	return bottomUp(root, func(n plan.Node) plan.Node {
		if filter, ok := n.(*plan.Filter); ok && isLateral(filter.Input) {
			return filter.WithInputs(withKeysSunk(filter.Input, plan.And(filter.Conds...).Split(plan.OpAnd)))
		}
		return n
	})
}

// withKeysSunk takes a chain of lateral joins, and the conditions above it.
func withKeysSunk(n plan.Node, above conditions) plan.Node {
	lateral, ok := n.(*plan.Join)
	if !ok || !isLateral(n) {
		return n
	}
	left := withKeysSunk(lateral.Left, above)
	outerOf := func(j *plan.Join) plan.ColSet { return logical.Free(j.Right).Union(j.Uses()).Intersect(left.Output()) }
	keys, _ := plan.SplitKeys(above, lateral.Right.Output(), left.Output())
	if keys == nil || isVolatile(lateral.Right) || !needsDomain(lateral.Right, outerOf(lateral)) {
		return lateral.WithInputs(left, lateral.Right)
	}
	for _, key := range keys {
		other, conds := smallestWith(left, plan.Uses(key.Right))
		own := new(*lateral)
		rest := left.Output().Minus(other.Output())
		own.Right = withoutColumns(lateral.Right, other.Output(), rest, slices.Concat(conds, above))
		if outer := outerOf(own); !outer.Meets(other.Output()) {
			return sunkInto(left, nil, own, outer)
		}
	}
	return lateral.WithInputs(left, lateral.Right)
}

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
func sunkInto(n plan.Node, conds conditions, lateral *plan.Join, outer plan.ColSet) plan.Node {
	if filter, ok := n.(*plan.Filter); ok {
		return sunkInto(filter.Input, slices.Concat(filter.Conds, conds), lateral, outer)
	}
	i := sideWith(n, outer)
	if i < 0 {
		return lateral.WithInputs(logical.Filter(n, conds), lateral.Right)
	}
	join, _ := n.(*plan.Join)
	sides := n.Inputs()
	all := plan.And(slices.Concat(join.AllConds(), conds)...).Split(plan.OpAnd)
	own, rest := logical.Partition(all, func(c *plan.Expr) bool {
		return plan.Uses(c).Within(sides[i].Output()) && !c.MayFail() && !c.IsVolatile()
	})
	sides[i] = sunkInto(sides[i], own, lateral, outer)
	return &plan.Join{Left: sides[0], Right: sides[1], Conds: rest}
}
