package stages

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// prefixJoin compares its sides by keys and at most one inequality. With the right rows of a key in the order of the
// compared value, each left row's partners are the first so many. So the right side alone can tell much about them.
type prefixJoin struct {
	*plan.Join
	// limit is nil if there is no inequality. Its right side is a column.
	limit *plan.Inequality
	// inputs computes, for the right rows, what windows and aggregates need as columns.
	inputs logical.Projection
	// classes are the keys, and the groups that come from the right side.
	classes []plan.ColID
	// readsLeftTwice is set if the right rows are first reduced to those that have a partner.
	readsLeftTwice bool
}

// asPrefixJoin takes a copy of a join, the groups of its pairs, and whether what else is computed for its right rows
// may fail. It returns nil unless it is such a join, and each group reads only one side.
func (d *distributor) asPrefixJoin(j *plan.Join, groups []*plan.Expr, mayFail bool) *prefixJoin {
	ofLeft, others := logical.Partition(j.Conds, isWithin(j.Left))
	filters, mixed := logical.Partition(others, isWithin(j.Right))
	isVolatile := slices.ContainsFunc(j.Conds, (*plan.Expr).IsVolatile)
	if len(mixed) > 1 || isVolatile || slices.ContainsFunc(groups, j.Mixes) {
		return nil
	}
	p := &prefixJoin{Join: j, inputs: logical.Projection{Columns: d.columns}}
	_, groups = logical.Partition(groups, isWithin(j.Left))
	mayFail = mayFail || slices.ContainsFunc(groups, (*plan.Expr).MayFail)
	if mixed != nil {
		limit, ok := plan.AsInequality(mixed[0], j.Left.Output(), j.Right.Output())
		if !ok {
			return nil
		}
		mayFail = mayFail || limit.Right.MayFail()
		p.limit, limit.Right = &limit, d.columns.Ref(p.inputs.Column("", limit.Right))
		ofLeft = append(ofLeft, p.admits(limit.Right))
	}
	p.readsLeftTwice = mayFail || filters != nil
	if p.readsLeftTwice {
		keepPartnersOnly(j)
	}
	p.Conds, p.Keys = ofLeft, slices.Clone(j.Keys)
	for i, key := range p.Keys {
		p.Keys[i].Right = p.class(key.Right)
	}
	for _, group := range groups {
		p.class(group)
	}
	return p
}

// putFewerClassesRight swaps an inner join's sides if that leaves fewer pairs of a left row and a class of right rows.
func (d *distributor) putFewerClassesRight(p *pairs, groups []*plan.Expr) {
	pairsWithClassesOf := func(side, other plan.Node) float64 {
		own, _ := logical.Partition(groups, isWithin(side))
		keys := logical.Map(own, func(e *plan.Expr) plan.Def { return plan.Def{Expr: e} })
		return d.estimator.Of(&plan.Aggregate{Input: side, Keys: keys}).Rows * d.estimator.Of(other).Rows
	}
	j := p.join
	if j.Kind == plan.Inner && pairsWithClassesOf(j.Left, j.Right) < pairsWithClassesOf(j.Right, j.Left) {
		p.join = j.Swap()
	}
}

func isWithin(n plan.Node) func(*plan.Expr) bool {
	return func(e *plan.Expr) bool { return plan.Uses(e).Within(n.Output()) }
}

// keepPartnersOnly drops the right rows that are in no pair. No error may come of those.
func keepPartnersOnly(j *plan.Join) {
	j.Left = logical.Reusable(j.Left)
	semi := j.Swap()
	semi.Kind = plan.Semi
	j.Right = semi
}

// class returns the column for a key or a group of the right side.
func (p *prefixJoin) class(e *plan.Expr) *plan.Expr {
	id := p.inputs.Column("", e)
	if !slices.Contains(p.classes, id) {
		p.classes = append(p.classes, id)
	}
	return p.inputs.Columns.Ref(id)
}

// rows returns the right rows that can be partners, with the inputs.
func (p *prefixJoin) rows() plan.Node {
	rows := logical.Project(p.Right, p.inputs.Defs)
	if p.limit == nil {
		return rows
	}
	return logical.Filter(rows, []*plan.Expr{logical.Not(logical.IsNull(p.limit.Right))})
}

// order has first the rows that are partners of the most left rows.
func (p *prefixJoin) order() plan.Order {
	return plan.Order{Col: p.limit.Right.Col, Desc: p.limit.Outcome&function.Greater != 0}
}

// admits is the inequality for any value in place of its right side.
func (p *prefixJoin) admits(value *plan.Expr) *plan.Expr {
	return plan.Predicate(p.limit.Outcome.Operator(), value, p.limit.Left)
}

// stopsBefore holds unless the left row's partners reach as far as a value. They never reach NULL.
func (p *prefixJoin) stopsBefore(value *plan.Expr) *plan.Expr {
	return plan.Or(logical.IsNull(value), logical.Not(p.admits(value)))
}

// addCall adds a call to a window, and returns its result.
func addCall(w *plan.Window, call plan.AggCall, frame plan.Frame, columns *plan.Columns) *plan.Expr {
	call.ID = logical.ResultOf(call, columns)
	w.Calls = append(w.Calls, plan.WindowCall{AggCall: call, Frame: frame})
	return call.Ref()
}
