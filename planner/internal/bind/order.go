package bind

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// arrange applies DISTINCT and ORDER BY, whose entries are given as indexes among the targets.
func (s *selection) arrange(ids []plan.ColID, order, distinctOn []int) {
	if s.syntax.Distinct {
		s.node = s.distinct(s.node, ids)
	}
	var keys []plan.Order
	for i, t := range order {
		s.checkComparable(ids[t])
		keys = append(keys, plan.Order{
			Col: ids[t], Desc: s.syntax.OrderBy[i].Desc, NullsFirst: s.syntax.OrderBy[i].NullsFirst,
		})
	}
	if distinctOn != nil {
		per := plan.SetOf(logical.Map(distinctOn, func(t int) plan.ColID { return ids[t] })...).IDs()
		if slices.ContainsFunc(keys[:min(len(keys), len(per))], func(o plan.Order) bool {
			return !slices.Contains(per, o.Col)
		}) {
			fail(
				s.syntax.DistinctOn[0].Pos(),
				sqlerr.InvalidColumnReference,
				"SELECT DISTINCT ON expressions must match initial ORDER BY expressions",
			)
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
		panic(sqlerr.New(sqlerr.UndefinedFunction,
			"could not identify an equality or ordering operator for type %s", k).WithHint("Cast it to jsonb."))
	}
}

// pickBeforeSets applies DISTINCT ON before the functions that give rows, if no key needs those, and reports whether it
// has.
func (s *selection) pickBeforeSets(order, distinctOn []int) bool {
	sets, keys := s.output.sets, slices.Concat(order, distinctOn)
	isLate := func(t int) bool {
		e := s.targets[t].expr
		return e.IsVolatile() ||
			slices.ContainsFunc(sets, func(level *plan.Unnest) bool { return plan.Uses(e).Meets(level.Added()) })
	}
	if distinctOn == nil || sets == nil || slices.ContainsFunc(keys, isLate) {
		return false
	}
	s.output.sets = nil
	s.node = s.output.attach(s.node)
	p, ids := logical.Projection{Columns: s.columns}, make([]plan.ColID, len(s.targets))
	for _, t := range keys {
		ids[t] = s.own(&p, s.node, "", s.typed(s.targets[t].expr))
	}
	s.node = logical.Project(s.node, p.Defs)
	s.arrange(ids, order, distinctOn)
	s.output.sets = sets
	return true
}
