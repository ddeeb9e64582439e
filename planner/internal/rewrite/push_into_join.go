package rewrite

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// pushIntoJoin is the part of pushFilters that knows the kinds of join. The conditions above may make a join simpler.
func pushIntoJoin(original *plan.Join, above conditions) plan.Node {
	j := *original
	if j.Kind == plan.Mark {
		if narrowed := resolveMark(j, above); narrowed != nil {
			return narrowed
		}
	}
	dropRejectedNulls(&j, above)
	left, right := j.Left.Output(), j.Right.Output()
	volatile, on := logical.Partition(normalize(j.AllConds()), (*plan.Expr).IsVolatile)
	var toLeft, toRight conditions
	switch j.Kind {
	case plan.Inner:
		on, above = append(on, above...), nil
	case plan.Full:
	default:
		toLeft, above = takeWithin(above, left)
	}
	if !j.Kind.KeepsUnmatchedLeft() {
		var more conditions
		more, on = takeWithin(on, left)
		toLeft, j.Left = append(toLeft, more...), withoutRejectedNulls(j.Left, on)
	}
	if !j.Kind.KeepsUnmatchedRight() {
		toRight, on = takeWithin(on, right)
		j.Right = withoutRejectedNulls(j.Right, on)
	}
	j.Left, j.Right = push(j.Left, toLeft), push(j.Right, toRight)
	j.Keys, j.Conds = plan.SplitKeys(append(on, volatile...), left, right)
	return logical.Filter(&j, above)
}

// holdBack keeps above a join the conditions that could fail on a row which the join drops. A copy that cannot fail
// goes ahead. An equality between columns' values goes itself, since it may be the join's key.
func holdBack(conds conditions) (early, late conditions) {
	for _, cond := range conds {
		isKey := cond.IsCall("=") && !plan.Uses(cond.Args[0]).IsEmpty() && !plan.Uses(cond.Args[1]).IsEmpty()
		if isKey || !cond.MayFail() {
			early = append(early, cond)
			continue
		}
		early = append(early, &plan.Expr{Op: plan.OpTry, Type: cond.Type, Args: conditions{cond}})
		late = append(late, cond)
	}
	return early, late
}

// takeWithin separates the conditions that read only the given columns. It adds what the others imply about those
// columns.
func takeWithin(conds conditions, columns plan.ColSet) (taken, rest conditions) {
	taken, rest = logical.Partition(conds, func(c *plan.Expr) bool { return plan.Uses(c).Within(columns) })
	for _, cond := range rest {
		if weaker := implied(cond, columns); weaker != nil {
			taken = append(taken, weaker)
		}
	}
	return taken, rest
}

// implied returns what an OR demands of the given columns in every branch, or nil.
func implied(cond *plan.Expr, columns plan.ColSet) *plan.Expr {
	if cond.Op != plan.OpOr {
		return nil
	}
	var branches conditions
	for _, branch := range cond.Args {
		own, _ := logical.Partition(branch.Split(plan.OpAnd), func(c *plan.Expr) bool {
			return plan.Uses(c).Within(columns) && !c.MayFail()
		})
		if own == nil {
			return nil
		}
		branches = append(branches, plan.And(own...))
	}
	return plan.Or(branches...)
}

// resolveMark makes a semi or anti join of a mark join whose mark must be true or false, or returns nil.
func resolveMark(j plan.Join, above conditions) plan.Node {
	mark := plan.Column(j.Mark, plan.Boolean)
	value := plan.Def{ID: j.Mark, Expr: plan.True}
	i := slices.IndexFunc(above, mark.Equal)
	j.Kind = plan.Semi
	if i < 0 {
		j.Kind, value.Expr = plan.Anti, plan.False
		i = slices.IndexFunc(above, logical.Not(mark).Equal)
		if i < 0 {
			return nil
		}
	}
	if test := j.Test; test != nil {
		if j.Kind == plan.Anti { // the mark is false only if the test is false for every row
			test = plan.Or(test, logical.IsNull(test))
		}
		j.Conds, j.Test = append(slices.Clip(j.Conds), test), nil
	}
	return push(&plan.Project{Input: &j, Defs: []plan.Def{value}}, slices.Delete(slices.Clone(above), i, i+1))
}

// dropRejectedNulls stops an outer join from padding rows that the conditions above would drop.
func dropRejectedNulls(j *plan.Join, above conditions) {
	rejects := func(side plan.Node) bool { return rejectsNulls(plan.And(above...), side.Output()) }
	if j.Kind == plan.Full && rejects(j.Right) {
		j.Conds, j.Keys = j.AllConds(), nil
		j.Kind, j.Left, j.Right = plan.Left, j.Right, j.Left
	} else if j.Kind == plan.Full && rejects(j.Left) {
		j.Kind = plan.Left
	}
	if j.Kind == plan.Left && rejects(j.Right) {
		j.Kind = plan.Inner
	}
}

// withoutRejectedNulls does that within a join's side, for the conditions that stay with the join.
func withoutRejectedNulls(n plan.Node, conds conditions) plan.Node {
	j, ok := n.(*plan.Join)
	if !ok || conds == nil {
		return n
	}
	if j.Kind == plan.Left || j.Kind == plan.Full {
		j = new(*j)
		dropRejectedNulls(j, conds)
	}
	left, right := withoutRejectedNulls(j.Left, conds), withoutRejectedNulls(j.Right, conds)
	if left == j.Left && right == j.Right {
		return j
	}
	return j.WithInputs(left, right)
}

// rejectsNulls reports whether cond cannot be true when all the given columns are NULL.
func rejectsNulls(cond *plan.Expr, columns plan.ColSet) bool {
	switch {
	case cond.Op == plan.OpAnd, cond.Op == plan.OpTry: // what is tried is applied again
		return slices.ContainsFunc(cond.Args, func(c *plan.Expr) bool { return rejectsNulls(c, columns) })
	case cond.Op == plan.OpOr:
		return !slices.ContainsFunc(cond.Args, func(c *plan.Expr) bool { return !rejectsNulls(c, columns) })
	case cond.IsCall(function.Not) && cond.Args[0].IsCall(function.IsNull):
		return isNullWith(cond.Args[0].Args[0], columns)
	default:
		return isNullWith(cond, columns)
	}
}

// isNullWith reports whether e is NULL when all the given columns are.
func isNullWith(e *plan.Expr, columns plan.ColSet) bool {
	if e.Op == plan.OpColumn {
		return columns.Has(e.Col)
	}
	strict := e.Op == plan.OpCast || e.Op == plan.OpIn || (e.Op == plan.OpCall && !e.Scalar().Has(function.SeesNulls))
	return strict && slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool { return isNullWith(arg, columns) })
}
