package bind

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/parser/ast"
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
}

func (b *binder) with(definitions []ast.CTE, outer *scope) *scope {
	for i, d := range definitions {
		if slices.ContainsFunc(definitions[:i], func(earlier ast.CTE) bool { return earlier.Name == d.Name }) {
			fail(d.Pos, sqlerr.DuplicateAlias, `WITH query name "%s" specified more than once`, d.Name)
		}
		c := &cte{definition: d, scope: outer, bound: b.query(d.Query, outer).renamed(d.Alias)}
		if !d.Inline && logical.Free(c.bound.node).IsEmpty() {
			c.shared = &logical.Shared{Root: c.bound.node}
		}
		outer = &scope{parent: outer, ctes: map[string]*cte{d.Name: c}}
	}
	return outer
}

// readCTE gives the first reference the definition's own column ids, so that a CTE read once needs no renaming.
func (b *binder) readCTE(c *cte) relation {
	first, ids := !c.read, c.bound.ids()
	c.read = true
	switch {
	case c.shared == nil && first:
		return c.bound
	case c.shared == nil:
		return b.query(c.definition.Query, c.scope).renamed(c.definition.Alias)
	case first:
		return relation{node: &logical.Ref{Source: c.shared, Cols: ids, From: ids}, columns: c.bound.columns}
	}
	ref := logical.NewRef(c.shared, ids, b.columns)
	return relation{node: ref, columns: logical.Map(c.bound.columns, func(col column) column {
		col.expr = plan.Column(ref.Local(col.expr.Col), col.expr.Type)
		return col
	})}
}
