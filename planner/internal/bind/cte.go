package bind

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// cte is an entry of WITH, bound where it is defined.
type cte struct {
	definition ast.CTE
	scope      *scope
	bound      relation
	// shared is nil where each reference must be bound anew.
	shared *logical.Shared
	read   bool
	// binding is set while its query is being bound, and previous while its recursive step is.
	binding        bool
	previous       *relation
	selfReferences int
}

func (b *binder) with(definitions []ast.CTE, outer *scope) *scope {
	var all []*cte
	for _, d := range definitions {
		if slices.ContainsFunc(all, func(earlier *cte) bool { return earlier.definition.Name == d.Name }) {
			fail(d.Pos, sqlerr.DuplicateAlias, `WITH query name "%s" specified more than once`, d.Name)
		}
		c := &cte{definition: d, scope: outer}
		all, outer = append(all, c), &scope{parent: outer, ctes: map[string]*cte{d.Name: c}}
	}
	for _, c := range all {
		if c.definition.Recursive {
			c.scope = outer
		}
	}
	for _, c := range all {
		b.define(c)
	}
	return outer
}

func (b *binder) define(c *cte) {
	if c.bound.node != nil {
		return
	}
	c.bound = b.definition(c)
	if !c.definition.Inline && logical.IsClosed(c.bound.node) {
		c.shared = &logical.Shared{Root: c.bound.node}
	}
}

func (b *binder) definition(c *cte) relation {
	c.binding = true
	defer func() { c.binding = false }()
	if q := c.definition.Query; c.definition.Recursive && q.Set != nil && q.Set.Name == "UNION" {
		if r, ok := b.recursion(c, q); ok {
			return r
		}
	}
	return b.query(c.definition.Query, c.scope).renamed(c.definition.Alias)
}

// recursion reports false if the query's second side does not read it.
func (b *binder) recursion(c *cte, q *ast.Select) (relation, bool) {
	outer := b.with(q.With, c.scope)
	base := b.query(q.Set.Left, outer)
	r := b.commonColumns("UNION", []relation{base}).renamed(c.definition.Alias)
	defer func() { c.previous = nil }()
	for len(r.columns) > 0 {
		c.previous, c.selfReferences = &r, 0
		step := b.openQuery(q.Set.Right, outer)
		if c.selfReferences == 0 {
			break
		} else if q.OrderBy != nil || q.Limit != nil || q.Offset != nil {
			refuse(c.definition.Pos, "ORDER BY, LIMIT or OFFSET in a recursive query")
		}
		if b.widen(c, r, b.commonColumns("UNION", []relation{r, step})) {
			checkStep(c, step.node, r.columns[0].expr.Col)
			r.node = &plan.Recursion{
				Base: b.branch(base, r), Step: b.branch(step, r), Cols: r.ids(), Distinct: !q.Set.All,
			}
			return r, true
		}
	}
	return relation{}, false
}

// widen gives a recursion's columns room for what its step makes, and reports whether they had it.
func (b *binder) widen(c *cte, r, needed relation) (settled bool) {
	settled = true
	for i, col := range r.columns {
		have, t := col.expr.Type, needed.columns[i].expr.Type
		if t.Kind != have.Kind {
			panic(sqlerr.New(sqlerr.DatatypeMismatch,
				`recursive query "%s" column %d has type %s in non-recursive term but type %s overall`,
				c.definition.Name, i+1, have.Kind,
				t.Kind).WithHint("Cast the output of the non-recursive term to the correct type.").At(c.definition.Pos))
		}
		if t.Kind.Element() == types.Numeric {
			t = types.Of(t.Kind) // Its values may grow with every round.
		}
		settled = settled && t == have
		(*b.columns)[col.expr.Col].Type = t
		r.columns[i].expr = b.columns.Ref(col.expr.Col)
	}
	return settled
}

// checkStep refuses a step whose result would depend on how rows fall into rounds.
func checkStep(c *cte, step plan.Node, id plan.ColID) {
	plan.Walk(step, func(n plan.Node) {
		a, isAggregate := n.(*plan.Aggregate)
		j, isJoin := n.(*plan.Join)
		if (isAggregate && a.Calls != nil && logical.Rounds(a).Has(id)) ||
			(isJoin && j.Kind != plan.Inner && logical.Rounds(j.Right).Has(id)) {
			fail(
				c.definition.Pos,
				sqlerr.InvalidRecursion,
				`recursive reference to query "%s" must not appear within an aggregate, a subquery or an outer join`,
				c.definition.Name,
			)
		}
	})
}

// readCTE gives the first reference the definition's own column ids, so that a CTE read once needs no renaming.
func (b *binder) readCTE(c *cte, pos sqlerr.Pos) relation {
	if c.binding {
		c.selfReferences++
		if c.previous == nil || c.selfReferences > 1 {
			fail(pos, sqlerr.InvalidRecursion,
				`recursive query "%s" must have the form non-recursive-term UNION [ALL] recursive-term, and read `+
					`itself once`,
				c.definition.Name,
			)
		}
		r := b.commonColumns("", []relation{*c.previous}).renamed(ast.Alias{Name: c.definition.Name})
		r.node = &plan.Previous{Of: c.previous.columns[0].expr.Col, Cols: r.ids()}
		return r
	}
	b.define(c)
	first, ids := !c.read, c.bound.ids()
	c.read = true
	switch {
	case c.shared == nil && first:
		return c.bound
	case c.shared == nil:
		return b.definition(c)
	case first:
		return relation{node: &logical.Ref{Source: c.shared, Cols: ids, From: ids}, columns: c.bound.columns}
	}
	ref := logical.NewRef(c.shared, ids, b.columns)
	return relation{node: ref, columns: logical.Map(c.bound.columns, func(col column) column {
		b.noteShape(ref.Local(col.expr.Col), col.expr)
		col.expr = plan.Column(ref.Local(col.expr.Col), col.expr.Type)
		return col
	})}
}
