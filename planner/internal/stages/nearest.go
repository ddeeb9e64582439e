package stages

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/boxes"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// Where a join's pairs are grouped by one side and only the first of each group are wanted, those are among the first
// partners of that side's rows. This file tells a join which of its pairs are wanted, and it need not list the rest.

// firstRows describes what is wanted of an operator's rows.
type firstRows struct {
	groups []*plan.Expr
	// by is the value of order's first key. With no order, any row of each group will do.
	by    *plan.Expr
	order []plan.Order
	count int64
	// withTies is set if those that tie with the last are wanted too.
	withTies bool
	// conds are what the rows must pass first. Those that may fail stand above a join, which only tries them.
	conds []*plan.Expr
}

func (w firstRows) exprs() []*plan.Expr { return append(slices.Concat(w.groups, w.conds), w.by) }

// withOneRowPerGroup returns the input of an aggregation, which needs no more if it only lists the groups, or
// takes a least or a greatest value.
func (d *distributor) withOneRowPerGroup(n *plan.Aggregate) plan.Node {
	wanted := firstRows{
		groups: logical.Map(n.Keys, func(key plan.Def) *plan.Expr { return key.Expr }), by: plan.True, count: 1,
	}
	if len(n.Calls) > 0 {
		call := n.Calls[0]
		if len(n.Calls) > 1 || (call.Func != "min" && call.Func != "max") {
			return n.Input
		}
		wanted.by, wanted.order = call.Args[0], []plan.Order{{Desc: call.Func == "max"}}
	}
	return d.withNearest(n.Input, wanted)
}

// withFirstRanks returns a filter's input, or nil unless that ranks a join's pairs and only the first few ranks are
// wanted. Those do not depend on the rows that come after them.
func (d *distributor) withFirstRanks(n *plan.Filter) plan.Node {
	w, ok := n.Input.(*plan.Window)
	if !ok || len(w.Order) == 0 {
		return nil
	}
	functions := map[plan.ColID]string{}
	for _, call := range w.Calls {
		if !slices.Contains([]string{"row_number", "rank", "dense_rank"}, call.Func) {
			return nil
		}
		functions[call.ID] = call.Func
	}
	for _, cond := range n.Conds {
		column, outcome, last, ok := cond.Comparison()
		if !ok || outcome&function.Greater != 0 || functions[column.Col] == "" {
			continue
		}
		count := last.Int() - int64(vector.Bit(outcome == function.Less))
		if count < 1 || (count > 1 && functions[column.Col] == "dense_rank") {
			continue
		}
		wanted := firstRows{
			groups: logical.Map(w.Partition, d.columns.Ref), by: d.columns.Ref(w.Order[0].Col), order: w.Order,
			count: count, withTies: true,
		}
		if input := d.asNearest(w.Input, wanted); input != nil {
			return w.WithInputs(input)
		}
	}
	return nil
}

// withNearest returns n itself unless it is such a join, or filters one or computes columns from one.
func (d *distributor) withNearest(n plan.Node, wanted firstRows) plan.Node {
	if nearest := d.asNearest(n, wanted); nearest != nil {
		return nearest
	}
	return n
}

// asNearest returns nil in that case.
func (d *distributor) asNearest(n plan.Node, wanted firstRows) plan.Node {
	switch n := n.(type) {
	case *plan.Filter:
		wanted.conds = slices.Concat(n.Conds, wanted.conds)
		return d.asNearest(n.Input, wanted)
	case *plan.Project:
		with := logical.Replacements(n.Defs)
		substitute := func(e *plan.Expr) *plan.Expr { return e.Substitute(with) }
		wanted.groups, wanted.conds = logical.Map(wanted.groups, substitute), logical.Map(wanted.conds, substitute)
		wanted.by = substitute(wanted.by)
		if wanted.order == nil && !plan.Uses(n.Exprs()...).Within(plan.Uses(wanted.groups...)) {
			return nil // It may read the side that a semi join would hide.
		}
		const largest = 256 // Each substitution may double an expression.
		if slices.ContainsFunc(wanted.exprs(), func(e *plan.Expr) bool { return e.Size(largest) > largest }) {
			return nil
		}
		if input := d.asNearest(n.Input, wanted); input != nil {
			return n.WithInputs(input)
		}
	case *plan.Join:
		if nearest := d.nearestJoin(n, wanted); nearest != nil {
			return nearest
		}
	}
	return nil
}

// withConds returns a copy of a join that tests more conditions after its own, and so no longer tries them.
func withConds(n *plan.Join, conds []*plan.Expr) *plan.Join {
	isTried := func(e *plan.Expr) bool { return e.Op == plan.OpTry && slices.ContainsFunc(conds, e.Args[0].Equal) }
	j := new(*n)
	j.Conds = append(slices.DeleteFunc(slices.Clone(n.Conds), isTried), conds...)
	return j
}

func (d *distributor) nearestJoin(n *plan.Join, wanted firstRows) *plan.Join {
	isOfItsKind := n.Kind == plan.Inner || (n.Kind == plan.Left && len(wanted.conds) == 0)
	if !isOfItsKind || !n.MaySwap() || slices.ContainsFunc(wanted.exprs(), (*plan.Expr).IsVolatile) {
		return nil
	}
	j, grouped := withConds(n, wanted.conds), plan.Uses(wanted.groups...)
	if n.Kind == plan.Inner && !grouped.Within(n.Left.Output()) {
		j = j.Swap()
	}
	if !grouped.Within(j.Left.Output()) {
		return nil
	}
	if wanted.order == nil {
		if j.Kind != plan.Inner || !d.hasManyPairs(n, 1) {
			return nil
		}
		j.Kind = plan.Semi
		return j
	}
	first, rest := wanted.order[0], wanted.order[1:]
	if s := j.Search(); s.Exact && s.Other == nil && s.Sorted[0].Right.Equal(wanted.by) && !wanted.withTies &&
		plan.OrderedBy(rest).Within(j.Right.Output()) {
		first.Col = plan.Uses(wanted.by).IDs()[0]
		j.Nearest, j.Keep = append([]plan.Order{first}, rest...), wanted.count
		return j
	}
	j.Best = &plan.Best{
		By: wanted.by, Desc: first.Desc, NullsFirst: first.NullsFirst, Count: wanted.count,
		WithTies: wanted.withTies || len(rest) > 0,
	}
	if !d.hasManyPairs(n, wanted.count) || !boxes.Of(j).Ranks() {
		return nil
	}
	return j
}

// withNullOnly returns a filter's input. If that is a left join which is written for its rows with no partner, as in
// "WHERE b.id IS NULL", it tells the join so, which may then stop at each row's first partner.
func (d *distributor) withNullOnly(n *plan.Filter) plan.Node {
	join, ok := n.Input.(*plan.Join)
	if !ok || join.Kind != plan.Left || !d.hasManyPairs(join, 1) {
		return n.Input
	}
	for _, cond := range n.Conds {
		if !cond.IsCall(function.IsNull) {
			continue
		}
		if tested := cond.Args[0]; tested.Op == plan.OpColumn && join.Right.Output().Has(tested.Col) &&
			tested.Type.Kind != types.Record {
			j := *join
			j.NullOnly = tested.Col
			return &j
		}
	}
	return n.Input
}

// hasManyPairs reports whether listing a join's pairs is likely to cost more than indexing whichever side is larger.
func (d *distributor) hasManyPairs(n *plan.Join, wanted int64) bool {
	pairsPerRow := 16.0
	if len(n.Keys) == 0 { // That side is then broadcast too.
		pairsPerRow = 256
	}
	rows := d.estimator.Of(n.Left).Rows + d.estimator.Of(n.Right).Rows
	return d.estimator.Of(n).Rows > max(pairsPerRow, float64(wanted))*rows
}
