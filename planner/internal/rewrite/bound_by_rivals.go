package rewrite

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// boundByRivals serves an as-of join that is written as the absence of a better partner:
//
//	a JOIN b ON b.t <= a.t WHERE NOT EXISTS (SELECT FROM b rival WHERE rival.t <= a.t AND rival.t > b.t)
//
// A pair that has no rival is not beaten by the greatest rival.t for its row of a. That bound is computed before the
// join, which then is one of ranges. The pairs that remain are still searched for rivals.
func boundByRivals(root plan.Node, columns *plan.Columns) plan.Node {
	return bottomUp(root, func(n plan.Node) plan.Node {
		filter, ok := n.(*plan.Filter)
		if !ok {
			return n
		}
		join, ok := filter.Input.(*plan.Join)
		if !ok {
			return n
		}
		r := rivalsIn(join, plan.And(filter.Conds...).Split(plan.OpAnd), columns)
		if r == nil {
			return n
		}
		for i, cond := range r.conds {
			beats, ok := sufficientInequality(cond, r.rows.Output())
			if !ok {
				continue
			}
			if left := r.bounded(join.Left, beats, slices.Delete(slices.Clone(r.conds), i, i+1)); left != nil {
				return filter.WithInputs(join.WithInputs(left, join.Right))
			}
		}
		return n
	})
}

// rivals is a join of whose left rows only those are wanted that have no partner among some rows.
type rivals struct {
	columns *plan.Columns
	// above are the conditions above the join. free is what those and the join read of a query further out.
	above conditions
	free  plan.ColSet
	// rows is the join's right side without the conditions, which all read the left side or a query around it.
	rows  plan.Node
	conds conditions
	// nullColumn is set for a left join. It is tested for NULL, and so also lets pass a rival in which it is.
	nullColumn *plan.Expr
}

// rivalsIn takes a join and the conditions above it. It may return nil.
func rivalsIn(j *plan.Join, above conditions, columns *plan.Columns) *rivals {
	r := &rivals{columns: columns, above: above, rows: j.Right, conds: demandsOf(j)}
	isNullTest := func(e *plan.Expr) bool {
		return e.IsCall(function.IsNull) && e.Args[0].Op == plan.OpColumn && j.Right.Output().Has(e.Args[0].Col)
	}
	if i := slices.IndexFunc(above, isNullTest); i >= 0 && j.Kind == plan.Left {
		r.nullColumn = above[i].Args[0]
	} else if j.Kind != plan.Mark || !slices.ContainsFunc(above, logical.Not(plan.Column(j.Mark, plan.Boolean)).Equal) {
		return nil
	}
	if project, ok := r.rows.(*plan.Project); ok && j.Kind == plan.Mark {
		r.rows, r.conds = project.Input, substitute(r.conds, logical.Replacements(project.Defs))
	}
	if filter, ok := r.rows.(*plan.Filter); ok {
		r.rows, r.conds = filter.Input, append(plan.And(filter.Conds...).Split(plan.OpAnd), r.conds...)
	}
	own, conds := logical.Partition(r.conds, func(c *plan.Expr) bool { return plan.Uses(c).Within(r.rows.Output()) })
	r.rows, r.conds = logical.Filter(r.rows, own), conds
	if len(conds) < 2 || !logical.IsClosed(r.rows) || !isRepeatable(r.rows) || isVolatile(j.Right) ||
		slices.ContainsFunc(conds, (*plan.Expr).IsVolatile) {
		return nil
	}
	r.free = logical.Free(logical.Filter(j, above))
	return r
}

// isRepeatable reports whether a tree may be computed twice. It must give the same rows each time, and be small, since
// it may itself hold such copies.
func isRepeatable(tree plan.Node) bool {
	operators, isDeterministic := 0, true
	plan.Walk(tree, func(n plan.Node) {
		operators, isDeterministic = operators+1, isDeterministic && plan.IsDeterministic(n)
	})
	return isDeterministic && operators <= maxRepeatedOperators/10
}

// bounded drops those of the join's left rows that the best rival beats. It returns nil unless the other conditions on
// a rival read only another side than the one that is beaten.
func (r *rivals) bounded(left plan.Node, beats plan.Inequality, conds conditions) plan.Node {
	beaten := plan.Uses(beats.Left)
	other, known := smallestWith(left, beaten)
	if outer, ok := other.(*plan.Join); ok && outer.Kind == plan.Left && !outer.Lateral {
		return r.boundedWithin(left, outer, beats, conds)
	}
	avoided := other.Output()
	if beaten.Within(r.free) {
		avoided = r.free
	}
	others := left.Output().Union(r.free).Minus(avoided)
	rows := withoutColumns(logical.Filter(r.rows, conds), avoided, others, slices.Concat(known, r.above))
	read := logical.Free(rows)
	extreme := plan.AggCall{Func: "max", Type: beats.Right.Type, Args: conditions{beats.Right}}
	if beats.Outcome&function.Less != 0 {
		extreme.Func = "min"
	}
	isAtHand := beaten.Within(left.Output().Union(r.free))
	if !isAtHand || !read.Within(others) || !needsDomain(rows, read) || extreme.Aggregate() == nil {
		return nil
	}
	extreme.ID = logical.ResultOf(extreme, r.columns)
	subquery, bound := r.unlessNullsPass(&plan.Aggregate{Input: rows, Calls: []plan.AggCall{extreme}}, extreme.Ref())
	isBeaten := plan.Predicate(beats.Outcome.Operator(), bound, beats.Left)
	mayWin := plan.Or(logical.IsNull(bound), logical.IsNull(beats.Left), logical.Not(isBeaten))
	left = sunkInto(left, nil, read.Intersect(left.Output()), func(part plan.Node) plan.Node {
		return &plan.Join{Left: part, Right: subquery, Lateral: true}
	})
	return logical.Filter(left, conditions{mayWin})
}

// boundedWithin is bounded for the pairs of a left join within a tree. A row whose partners are all beaten must not be
// padded, so the rows that have none are found apart.
func (r *rivals) boundedWithin(tree plan.Node, j *plan.Join, beats plan.Inequality, conds conditions) plan.Node {
	if !isRepeatable(j) {
		return nil
	}
	inner, anti := *j, *j
	inner.Kind, anti.Kind = plan.Inner, plan.Anti
	pairs := r.bounded(&inner, beats, conds)
	if pairs == nil {
		return nil
	}
	nulls := logical.Map(j.Right.Output().IDs(), func(id plan.ColID) plan.Def {
		return plan.Def{ID: id, Expr: plan.Const((*r.columns)[id].Type, types.Null)}
	})
	both := &plan.Union{Cols: j.Output().IDs(), Branches: []plan.Node{pairs, logical.Project(&anti, nulls)}}
	return replaced(tree, j, both)
}

// unlessNullsPass makes a bound NULL if some rival would pass the test for NULL.
func (r *rivals) unlessNullsPass(subquery plan.Node, bound *plan.Expr) (plan.Node, *plan.Expr) {
	if r.nullColumn == nil {
		return subquery, bound
	}
	hasNull := plan.AggCall{Func: "bool_or", Type: plan.Boolean, Args: conditions{logical.IsNull(r.nullColumn)}}
	hasNull.ID = r.columns.Add("has a NULL", plan.Boolean)
	both := &plan.Join{Left: subquery, Right: &plan.Aggregate{Input: r.rows, Calls: []plan.AggCall{hasNull}}}
	def := r.columns.Define("bound", logical.Choose(hasNull.Ref(), plan.Const(bound.Type, types.Null), bound))
	return logical.Project(both, []plan.Def{def}), def.Ref()
}

// sufficientInequality finds a comparison of a rival's value with another, under which a condition is sure to hold.
// That may be the first of an order with several keys.
func sufficientInequality(cond *plan.Expr, rival plan.ColSet) (plan.Inequality, bool) {
	switch {
	case cond.Op == plan.OpOr:
		for _, branch := range cond.Args {
			if q, ok := sufficientInequality(branch, rival); ok {
				return q, true
			}
		}
	case cond.Op == plan.OpCase && len(cond.Args) == 3: // as rows are compared
		isEqual, otherwise := cond.Args[0], cond.Args[2]
		q, ok := sufficientInequality(otherwise, rival)
		return q, ok && q.Outcome&function.Equal == 0 && isEqual.Equal(plan.Predicate("=", otherwise.Args...))
	default:
		q, ok := plan.AsInequality(cond, plan.Uses(cond).Minus(rival), rival)
		return q, ok && !q.Right.MayFail()
	}
	return plan.Inequality{}, false
}
