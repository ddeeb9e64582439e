package stages

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// For "each product's latest price as of each date" the groups come from both sides, so a left row wants a few partners
// from every class of right rows. But a right row expires: once a date admits enough better rows of its class, it is
// wanted for no later date. Windows find that point, and the join then is one of ranges.

// expiringJoin may change j, and may return nil.
func (d *distributor) expiringJoin(j *plan.Join, wanted firstRows) plan.Node {
	keys := wanted.orderOfPartners(j)
	values := valuesOf(keys)
	isBetterSwapped := keys == nil && wanted.order != nil
	if isBetterSwapped || slices.ContainsFunc(values, j.Mixes) || !d.hasManyPairs(j, wanted.count) {
		return nil
	}
	p := d.asPrefixJoin(j, wanted.groups, slices.ContainsFunc(values, (*plan.Expr).MayFail))
	if p == nil || (p.limit != nil && callOf("min", p.limit.Right).Aggregate() == nil) {
		return nil
	}
	order := logical.Map(keys, func(key sortKey) plan.Order { return key.by(p.inputs.Column("", key.value)) })
	ranking := "row_number"
	if wanted.withTies {
		ranking = "dense_rank"
	} else if p.limit != nil { // Of rows that tie, any may be the first.
		order = append(order, p.order())
	}
	ranked := &plan.Window{Input: p.rows(), Partition: p.classes, Order: order}
	rank := addCall(ranked, plan.AggCall{Func: ranking, Type: bigint}, allRows, d.columns)
	if p.limit == nil {
		p.Right = logical.Filter(ranked, []*plan.Expr{plan.Predicate("<=", rank, integer(wanted.count))})
		return p.Join
	}
	rows, expiry := d.expiry(p, ranked, rank, wanted.count)
	p.Right, p.Conds = rows, append(p.Conds, p.stopsBefore(expiry))
	return p.Join
}

// expiry adds a column to ranked rows. A left row that admits its value admits rows of so many better ranks.
//
// The best such value would be the count-th that is admitted among those of all better ranks, which no window computes.
// So the ranks are dealt into count hands, and it is the last that is admitted among the first of each hand.
func (d *distributor) expiry(p *prefixJoin, ranked plan.Node, rank *plan.Expr, count int64) (plan.Node, *plan.Expr) {
	first, last := "min", "max"
	if p.order().Desc {
		first, last = last, first
	}
	byRank := []plan.Order{{Col: rank.Col}}

	hand := d.columns.Define("hand", logical.Call("%", rank, integer(count)))
	hands := &plan.Window{
		Input:     logical.Project(ranked, []plan.Def{hand}),
		Partition: append(slices.Clip(p.classes), hand.ID),
		Order:     byRank,
	}
	firstOfHand := addCall(hands, callOf(first, p.limit.Right), upToPeers, d.columns)

	all := &plan.Window{Input: hands, Partition: p.classes, Order: byRank}
	ranksBefore := plan.Frame{
		Unit:  plan.ByGroup,
		Start: plan.FrameEdge{Bounded: true, Offset: -count},
		End:   plan.FrameEdge{Bounded: true, Offset: -1},
	}
	lastOfAll := addCall(all, callOf(last, firstOfHand), ranksBefore, d.columns)

	hasEnough := plan.Predicate(">", rank, integer(count))
	expiry := d.columns.Define("expiry", logical.Choose(hasEnough, lastOfAll, plan.Const(lastOfAll.Type, types.Null)))
	return logical.Project(all, []plan.Def{expiry}), expiry.Ref()
}

// callOf is for a function whose result has its argument's type.
func callOf(name string, value *plan.Expr) plan.AggCall {
	return plan.AggCall{Func: name, Type: value.Type, Args: []*plan.Expr{value}}
}
