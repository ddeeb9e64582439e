package bind

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// arrange applies DISTINCT and ORDER BY, whose entries are given as places among the targets.
func (s *selection) arrange(ids []plan.ColID, order, distinctOn []int) {
	if s.syntax.Distinct {
		s.node = s.distinct(s.node, ids)
	}
	var keys []plan.Order
	for i, t := range order {
		s.checkComparable(ids[t])
		keys = append(keys, plan.Order{Col: ids[t], Desc: s.syntax.OrderBy[i].Desc, NullsFirst: s.syntax.OrderBy[i].NullsFirst})
	}
	if distinctOn != nil {
		per := plan.SetOf(logical.Map(distinctOn, func(t int) plan.ColID { return ids[t] })...).IDs()
		if slices.ContainsFunc(keys[:min(len(keys), len(per))], func(o plan.Order) bool { return !slices.Contains(per, o.Col) }) {
			fail(s.syntax.DistinctOn[0].Pos(), sqlerr.InvalidColumnReference, "SELECT DISTINCT ON expressions must match initial ORDER BY expressions")
		}
		s.node = logical.LimitPer(s.node, per, keys, 0, 1)
	}
	if keys != nil {
		s.node = &plan.Sort{Input: s.node, Order: keys}
	}
}

func (b *binder) distinct(input plan.Node, ids []plan.ColID) plan.Node {
	for _, id := range ids {
		b.checkComparable(id)
	}
	return &plan.Aggregate{Input: input, Keys: logical.Keys(plan.SetOf(ids...).IDs(), b.columns)}
}

func (b *binder) checkComparable(id plan.ColID) {
	if k := (*b.columns)[id].Type.Kind; k.Element() == types.JSON {
		panic(sqlerr.New(sqlerr.UndefinedFunction, "could not identify an equality or ordering operator for type %s", k).WithHint("Cast it to jsonb."))
	}
}

func (s *selection) limit(outer *scope) {
	count := s.rowCount(s.syntax.Limit, outer, "LIMIT", sqlerr.InvalidLimit, plan.Unlimited)
	offset := s.rowCount(s.syntax.Offset, outer, "OFFSET", sqlerr.InvalidOffset, 0)
	if s.syntax.WithTies && count > 0 { // the rows that tie with the last have a rank that is no greater
		order := logical.OrderOf(s.node)
		rank := s.newCall("rank", types.Of(types.Int8))
		ranked := &plan.Window{Input: s.node, Order: order, Calls: []plan.WindowCall{{AggCall: rank}}}
		s.node, count = &plan.Sort{Input: logical.Filter(ranked, []*plan.Expr{plan.Predicate("<=", rank.Ref(), bigint(offset+count))}), Order: order}, plan.Unlimited
	}
	if count != plan.Unlimited || offset > 0 {
		s.node = &plan.Limit{Input: s.node, Offset: offset, Count: count}
	}
}

func (b *binder) rowCount(e ast.Expr, outer *scope, clause string, negative sqlerr.Code, absent int64) int64 {
	const most = 1 << 61 // more rows than any query has, and safe to add to another
	if e == nil {
		return absent
	}
	bound := b.clause(clause, outer).expr(e)
	if k := bound.Type.Kind; k != types.Unknown && !k.IsNumber() {
		fail(e.Pos(), sqlerr.DatatypeMismatch, "argument of %s must be type bigint, not type %s", clause, k)
	}
	switch bound = b.coerce(bound, types.Of(types.Int8), e.Pos()); {
	case isVariable(bound):
		refuse(e.Pos(), "%s that is not a constant", clause)
	case bound.Value.Null:
		return absent
	case bound.Value.Int() < 0:
		fail(e.Pos(), negative, "%s must not be negative", clause)
	}
	return min(bound.Value.Int(), most)
}
