package rewrite

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

type conditions = []*plan.Expr

// pushFilters moves each condition as near to the scans as it can go.
func pushFilters(root plan.Node, _ *plan.Columns) plan.Node { return push(root, nil) }

// push returns n filtered by conds, none of which is volatile.
func push(n plan.Node, conds conditions) plan.Node {
	if slices.ContainsFunc(conds, plan.False.Equal) {
		return &plan.Values{Cols: n.Output().IDs()}
	}
	conds = slices.DeleteFunc(slices.Clone(conds), plan.True.Equal)
	switch n := n.(type) {
	case *plan.Filter:
		volatile, stable := logical.Partition(normalize(n.Conds), (*plan.Expr).IsVolatile)
		return logical.Filter(push(n.Input, append(stable, conds...)), volatile)
	case *plan.Scan:
		scan := *n
		scan.Filters = slices.Concat(n.Filters, conds)
		return &scan
	case *plan.Project:
		below, above := throughDefs(conds, n.Defs, n.Output())
		return logical.Filter(n.WithInputs(push(n.Input, below)), above)
	case *plan.Aggregate:
		below, above := conditions(nil), conds
		if n.Keys != nil { // one without keys has a row even when its input has none
			below, above = throughDefs(conds, n.Keys, plan.Defined(n.Keys))
		}
		return logical.Filter(n.WithInputs(push(n.Input, below)), above)
	case *plan.Sort:
		return n.WithInputs(push(n.Input, conds))
	case *logical.Barrier:
		below, above := logical.Partition(conds, n.Admits)
		return logical.Filter(n.WithInputs(push(n.Input, below)), above)
	case *plan.Union:
		return plan.MapInputs(n, func(branch plan.Node) plan.Node { return push(branch, conds) })
	case *plan.Unnest:
		return pushOnly(n, conds, n.Input.Output())
	case *plan.Window:
		return pushOnly(n, conds, plan.SetOf(n.Partition...))
	case *plan.Join:
		early, late := holdBack(conds)
		return logical.Filter(pushIntoJoin(n, early), late)
	default:
		return logical.Filter(plan.MapInputs(n, func(input plan.Node) plan.Node { return push(input, nil) }), conds)
	}
}

// pushOnly passes an operator those conditions that read only some columns.
func pushOnly(n plan.Node, conds conditions, passable plan.ColSet) plan.Node {
	below, above := logical.Partition(conds, func(c *plan.Expr) bool {
		return plan.Uses(c).Within(passable) && !c.MayFail()
	})
	return logical.Filter(n.WithInputs(push(n.Inputs()[0], below)), above)
}

// throughDefs restates, in terms of an operator's input, the conditions that read only the columns passable.
func throughDefs(conds conditions, defs []plan.Def, passable plan.ColSet) (below, above conditions) {
	const growth = 64 // how many nodes a condition may gain, so that nested subqueries cannot double it again and again
	with := logical.Replacements(defs)
	for _, cond := range conds {
		restated := cond.Substitute(with)
		limit := growth + len(cond.Args)
		isSmall := restated == cond || restated.Size(limit) <= limit
		if isSmall && plan.Uses(cond).Within(passable) && !restated.IsVolatile() {
			below = append(below, simplifyChanged(cond, restated).Split(plan.OpAnd)...)
		} else {
			above = append(above, cond)
		}
	}
	return below, above
}

// simplifyChanged simplifies the parts of an expression in which columns have been replaced, perhaps by constants.
func simplifyChanged(before, after *plan.Expr) *plan.Expr {
	if before == after || before.Op == plan.OpColumn {
		return after
	}
	simpler := *after
	simpler.Args = make([]*plan.Expr, len(after.Args))
	for i, arg := range after.Args {
		simpler.Args[i] = simplifyChanged(before.Args[i], arg)
	}
	return logical.Simplify(&simpler)
}

// normalize flattens conditions, and takes out of each OR what all its branches demand.
func normalize(conds conditions) (flat conditions) {
	for _, cond := range plan.And(conds...).Split(plan.OpAnd) {
		if cond.Op == plan.OpOr && !cond.IsVolatile() {
			flat = append(flat, factor(cond)...)
		} else {
			flat = append(flat, cond)
		}
	}
	return slices.DeleteFunc(flat, plan.True.Equal)
}

func factor(or *plan.Expr) conditions {
	common, _ := logical.Partition(or.Args[0].Split(plan.OpAnd), func(c *plan.Expr) bool {
		return !c.MayFail() && !slices.ContainsFunc(or.Args[1:], func(branch *plan.Expr) bool {
			return !slices.ContainsFunc(branch.Split(plan.OpAnd), c.Equal)
		})
	})
	if common == nil {
		return conditions{or}
	}
	rest := logical.Map(or.Args, func(branch *plan.Expr) *plan.Expr {
		_, own := logical.Partition(branch.Split(plan.OpAnd), func(c *plan.Expr) bool {
			return slices.ContainsFunc(common, c.Equal)
		})
		return plan.And(own...)
	})
	return append(common, logical.Simplify(plan.Or(rest...)))
}
