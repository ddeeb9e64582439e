package bind

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

const maxGroupings = 4096

// mask is a call of GROUPING: a column with a bit for each of some keys, which is set where a row is not grouped by it.
type mask struct {
	id   plan.ColID
	keys []plan.ColID
}

// groupings returns the sets of keys that an entry of GROUP BY stands for.
func (s *selection) groupings(c *clause, e ast.Expr) []plan.ColSet {
	all := []plan.ColSet{nil}
	cross := func(choices ...plan.ColSet) {
		if len(all)*len(choices) > maxGroupings {
			fail(e.Pos(), sqlerr.StatementTooComplex, "too many grouping sets present (maximum %d)", maxGroupings)
		}
		all = slices.Concat(logical.Map(all, func(set plan.ColSet) []plan.ColSet {
			return logical.Map(choices, set.Union)
		})...)
	}
	switch e := e.(type) {
	case *ast.Row:
		for _, item := range e.Fields {
			cross(s.groupings(c, item)...)
		}
	case *ast.GroupingSets:
		items := slices.Concat(logical.Map(e.Items, func(item ast.Expr) []plan.ColSet {
			return s.groupings(c, item)
		})...)
		for _, item := range items {
			if e.Cube {
				cross(item, nil)
			} else if e.Rollup {
				all = slices.Insert(all, 0, all[0].Union(item))
			}
		}
		if !e.Cube && !e.Rollup {
			cross(items...)
		}
	default:
		cross(plan.SetOf(s.addKey(c, e)))
	}
	if s.syntax.DistinctSets {
		slices.SortFunc(all, func(a, b plan.ColSet) int { return slices.Compare(a.IDs(), b.IDs()) })
		all = slices.CompactFunc(all, func(a, b plan.ColSet) bool { return a.Within(b) && b.Within(a) })
	}
	return all
}

func (c *clause) groupingCall(call *ast.Call) *plan.Expr {
	if owner := c.ownerOf(call); owner != c {
		return owner.groupingCall(call)
	}
	g := c.grouping
	if g == nil {
		fail(call.Pos(), sqlerr.GroupingError, "grouping operations are not allowed in %s", c.name)
	} else if len(call.Args) > 31 {
		fail(call.Pos(), sqlerr.TooManyArguments, "GROUPING must have fewer than 32 arguments")
	}
	keys := logical.Map(call.Args, func(arg ast.Expr) plan.ColID {
		key := c.typed(g.input.expr(arg))
		i := slices.IndexFunc(g.keys, func(d plan.Def) bool { return d.Expr.Equal(key) })
		if i < 0 {
			fail(arg.Pos(), sqlerr.GroupingError,
				"arguments to GROUPING must be grouping expressions of the associated query level",
			)
		}
		return g.keys[i].ID
	})
	i := slices.IndexFunc(g.masks, func(m mask) bool { return slices.Equal(m.keys, keys) })
	if i < 0 {
		i, g.masks = len(g.masks), append(g.masks, mask{c.columns.Add("grouping", types.Of(types.Int4)), keys})
	}
	return c.columns.Ref(g.masks[i].id)
}

// build returns the grouping. Several sets are a union of aggregates, each of which reads the smallest that it can.
func (g *grouping) build(input plan.Node, columns *plan.Columns) plan.Node {
	finest := &plan.Aggregate{Input: input, Keys: g.keys, Calls: g.calls}
	if len(g.groupings) <= 1 {
		return g.padded(finest, plan.Defined(g.keys))
	}
	type source struct {
		keys plan.ColSet
		node plan.Node
	}
	var sources []source
	if logical.IsClosed(finest) &&
		!slices.ContainsFunc(g.calls, func(c plan.AggCall) bool { return c.Distinct || c.IsList() }) {
		sources = []source{{plan.Defined(g.keys), logical.Reusable(finest)}}
	} else {
		input = logical.Reusable(input)
	}
	union := &plan.Union{Cols: g.padded(finest, nil).Output().IDs()}
	slices.SortStableFunc(g.groupings, func(a, b plan.ColSet) int { return len(b.IDs()) - len(a.IDs()) })
	for _, set := range g.groupings {
		keys, _ := logical.Partition(g.keys, func(d plan.Def) bool { return set.Has(d.ID) })
		var node plan.Node = &plan.Aggregate{Input: input, Keys: keys, Calls: g.calls}
		for _, from := range slices.Backward(sources) {
			if set.Within(from.keys) {
				node = from.node
				if !from.keys.Within(set) {
					node = logical.Reusable(&plan.Aggregate{
						Input: node,
						Keys:  logical.Keys(set.IDs(), columns),
						Calls: logical.Map(g.calls, plan.AggCall.Merged),
					})
					sources = append(sources, source{set, node})
				}
				break
			}
		}
		union.Branches = append(union.Branches, g.padded(node, set))
	}
	return union
}

// padded adds to one set's groups the keys that it lacks, as NULL, and the masks.
func (g *grouping) padded(groups plan.Node, set plan.ColSet) plan.Node {
	var defs []plan.Def
	for _, key := range g.keys {
		if !set.Has(key.ID) {
			defs = append(defs, plan.Def{ID: key.ID, Expr: null(key.Expr.Type)})
		}
	}
	for _, m := range g.masks {
		var bits int32
		for _, key := range m.keys {
			bits = bits<<1 | int32(vector.Bit(!set.Has(key)))
		}
		defs = append(defs, plan.Def{ID: m.id, Expr: integer(bits)})
	}
	return logical.Project(groups, defs)
}
