package rewrite

import (
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// inlineSingleUse puts a shared tree that is read only once in its reader's place, where filters can reach it.
func inlineSingleUse(q *logical.Query) {
	_, refs := q.Shared()
	q.Rewrite(func(root plan.Node) plan.Node {
		return bottomUp(root, func(n plan.Node) plan.Node {
			ref, ok := n.(*logical.Ref)
			if !ok || refs[ref.Source] > 1 {
				return n
			}
			var renames []plan.Def
			for i, id := range ref.Cols {
				if id != ref.From[i] {
					renames = append(renames, plan.Def{ID: id, Expr: q.Columns.Ref(ref.From[i])})
				}
			}
			return logical.Project(ref.Source.Root, renames)
		})
	})
}
