package stages

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/boxes"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// Where a join's pairs are grouped by one side and only the first of each group are wanted, those are among the first
// partners of that side's rows. This file tells a join which of its pairs are wanted, and it need not list the rest.

// firstRows describes what is wanted of an operator's rows.
type firstRows struct {
	groups []*plan.Expr
	// With no order, any rows of each group will do.
	order []sortKey
	count int64
	// withTies is set if those that tie with the last are wanted too, and isDense if rows that tie count as one.
	withTies, isDense bool
	// read is set if only those columns are, and a row that is repeated counts for no more.
	read *plan.ColSet
}

// sortKey is a key of an order that may be any expression.
type sortKey struct {
	value            *plan.Expr
	desc, nullsFirst bool
}

func (k sortKey) by(id plan.ColID) plan.Order {
	return plan.Order{Col: id, Desc: k.desc, NullsFirst: k.nullsFirst}
}

func (d *distributor) sortKeys(order []plan.Order) []sortKey {
	return logical.Map(order, func(key plan.Order) sortKey {
		return sortKey{value: d.columns.Ref(key.Col), desc: key.Desc, nullsFirst: key.NullsFirst}
	})
}

func valuesOf(keys []sortKey) []*plan.Expr {
	return logical.Map(keys, func(key sortKey) *plan.Expr { return key.value })
}

// orderOfPartners leaves out the keys that are the same for all pairs of a left row.
func (w firstRows) orderOfPartners(j *plan.Join) []sortKey {
	_, keys := logical.Partition(w.order, func(key sortKey) bool { return isOfLeftRow(key.value, j) })
	return keys
}

// hasClasses reports whether the pairs of one left row may lie in several groups.
func hasClasses(groups []*plan.Expr, j *plan.Join) bool {
	return slices.ContainsFunc(groups, func(e *plan.Expr) bool { return !isOfLeftRow(e, j) })
}

func isOfLeftRow(e *plan.Expr, j *plan.Join) bool { return isWithin(j.Left)(e) || isRightKey(e, j) }

func isRightKey(e *plan.Expr, j *plan.Join) bool {
	return slices.ContainsFunc(j.Keys, func(key plan.JoinKey) bool { return key.Right.Equal(e) })
}

// withOneRowPerGroup serves an aggregation that only lists the groups, or takes a least or a greatest value. Like the
// next two, it returns nil unless it can spare a join some pairs.
func (d *distributor) withOneRowPerGroup(n *plan.Aggregate) plan.Node {
	wanted := firstRows{groups: plan.Exprs(n.Keys), count: 1, read: new(n.Uses())}
	if len(n.Calls) > 0 {
		call := n.Calls[0]
		if len(n.Calls) > 1 || (call.Func != "min" && call.Func != "max") {
			return nil
		}
		wanted.order = []sortKey{{value: call.Args[0], desc: call.Func == "max"}}
	}
	return over(n, d.withFirstRows(n.Input, wanted))
}

// withFirstOfEach serves a limit for each group.
func (d *distributor) withFirstOfEach(n *plan.Limit) plan.Node {
	count := n.Offset + n.Count
	sort, isSorted := n.Input.(*plan.Sort)
	if n.Per == nil || !isSorted || n.Count <= 0 || count <= 0 {
		return nil
	}
	wanted := firstRows{groups: logical.Map(n.Per, d.columns.Ref), order: d.sortKeys(orderInGroups(n)), count: count}
	return over(n, over(sort, d.withFirstRows(sort.Input, wanted)))
}

// withFirstRanks serves a filter that wants only the first few ranks. Those do not depend on the rows after them.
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
		column, count := logical.GreatestAllowed(cond)
		if functions[column] == "" || count < 1 {
			continue
		}
		wanted := firstRows{
			groups: logical.Map(w.Partition, d.columns.Ref), order: d.sortKeys(w.Order), count: count,
			withTies: true, isDense: count > 1 && functions[column] == "dense_rank",
		}
		if input := d.withFirstRows(w.Input, wanted); input != nil {
			return over(n, over(w, input))
		}
	}
	return nil
}

// over returns an operator with another input, or nil if that is.
func over(n, input plan.Node) plan.Node {
	if input == nil {
		return nil
	}
	return n.WithInputs(input)
}

// withFirstRows returns a tree that gives at least the wanted rows of n, or nil.
func (d *distributor) withFirstRows(n plan.Node, wanted firstRows) plan.Node {
	for lookups := 0; ; lookups++ {
		p := pairsOf(n, lookups)
		if p == nil {
			return nil
		}
		if better := d.withFirstPairs(p, wanted); better != nil {
			return better
		}
	}
}

func (d *distributor) withFirstPairs(p *pairs, wanted firstRows) plan.Node {
	wanted.groups = logical.Map(wanted.groups, p.restate)
	wanted.order = logical.Map(wanted.order, func(key sortKey) sortKey {
		key.value = p.restate(key.value)
		return key
	})
	if !p.hasAll(slices.Concat(wanted.groups, valuesOf(wanted.order))) {
		return nil
	}
	for _, above := range p.above {
		if wanted.read != nil {
			wanted.read = new(wanted.read.Union(above.Uses()))
		}
	}
	d.putFewerClassesRight(p, wanted.groups)
	for _, rewrite := range []func(*plan.Join, firstRows) plan.Node{d.semiJoin, d.nearestJoin, d.expiringJoin} {
		if join := p.eitherWay(func(j *plan.Join) plan.Node { return rewrite(j, wanted) }); join != nil {
			return p.over(join)
		}
	}
	return nil
}

// semiJoin serves where it only matters which left rows have a partner. It may change j, and may return nil.
func (d *distributor) semiJoin(j *plan.Join, wanted firstRows) plan.Node {
	if j.Kind != plan.Inner || wanted.read == nil || wanted.read.Meets(j.Right.Output()) || !d.hasManyPairs(j, 1) {
		return nil
	}
	j.Kind = plan.Semi
	return j
}

// nearestJoin likewise serves where each left row's first partners are enough.
func (d *distributor) nearestJoin(j *plan.Join, wanted firstRows) plan.Node {
	keys := wanted.orderOfPartners(j)
	if hasClasses(wanted.groups, j) || wanted.isDense || (keys == nil && wanted.withTies) {
		return nil
	}
	search := j.Search()
	if keys == nil { // Any will do, and those that the search finds first cost least.
		if search.Sorted == nil || !d.hasManyPairs(j, wanted.count) {
			return nil
		}
		keys = []sortKey{{value: search.Sorted[0].Right, desc: search.Sorted[0].Outcome&function.Less != 0}}
	}
	first, rest := keys[0], keys[1:]
	isComputed := func(e *plan.Expr) bool { return e.Op != plan.OpColumn }
	if search.Exact && search.Other == nil && search.Sorted[0].Right.Equal(first.value) && !wanted.withTies &&
		!slices.ContainsFunc(valuesOf(rest), isComputed) {
		j.Nearest = logical.Map(keys, func(key sortKey) plan.Order { return key.by(plan.Uses(key.value).IDs()[0]) })
		j.Keep = wanted.count
		return j
	}
	if !d.hasManyPairs(j, wanted.count) {
		return nil
	}
	j.Best = &plan.Best{
		By: first.value, Desc: first.desc, NullsFirst: first.nullsFirst, Count: wanted.count,
		WithTies: wanted.withTies || len(rest) > 0,
	}
	if !boxes.Of(j).Ranks() {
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
