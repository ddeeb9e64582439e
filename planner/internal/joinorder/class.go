package joinorder

import (
	"cmp"
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/estimate"
)

// class is columns that must all be equal, so that any two of them can be a join's key.
type class struct {
	members []member
	spans   set
}

type member struct {
	column *plan.Expr
	owner  set
	stats  estimate.Column
}

func (g *graph) equate(a, b *plan.Expr) {
	var merged class
	for _, column := range []*plan.Expr{a, b} {
		has := func(c class) bool {
			return slices.ContainsFunc(c.members, func(m member) bool { return m.column.Col == column.Col })
		}
		if i := slices.IndexFunc(g.classes, has); i >= 0 {
			merged.members = append(merged.members, g.classes[i].members...)
			g.classes = slices.Delete(g.classes, i, i+1)
		} else if !has(merged) {
			merged.members = append(merged.members, member{column: column, owner: g.owner(column.Col)})
		}
	}
	g.classes = append(g.classes, merged)
}

// separate leaves one member in each relation, and filters the relation to make its others equal to that one.
func (c *class) separate(filters [][]*plan.Expr) {
	all := c.members
	c.members = nil
	for _, m := range all {
		if c.spans&m.owner == 0 {
			c.members, c.spans = append(c.members, m), c.spans|m.owner
			continue
		}
		i := m.owner.first()
		filters[i] = append(filters[i], plan.Predicate("=", c.in(m.owner).column, m.column))
	}
}

// describe puts the members from larger tables first. Composite keys are then seen between the same two tables.
func (c *class) describe(all estimate.Relation) {
	for i := range c.members {
		c.members[i].stats = all.Expr(c.members[i].column)
	}
	slices.SortStableFunc(c.members, func(a, b member) int { return cmp.Compare(b.tableRows(), a.tableRows()) })
}

func (m member) tableRows() int64 {
	if m.stats.Origin == nil {
		return 0
	}
	return m.stats.Origin.Table().Rows
}

// in returns the member that represents the class among the relations s, which must hold one.
func (c *class) in(s set) member {
	return c.members[slices.IndexFunc(c.members, func(m member) bool { return m.owner&s != 0 })]
}
