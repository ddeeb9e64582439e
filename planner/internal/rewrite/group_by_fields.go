package rewrite

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// groupByFields groups by the fields of a row that is a key, and builds the row only once for each group.
func groupByFields(root plan.Node, columns *plan.Columns) plan.Node {
	return bottomUp(root, func(n plan.Node) plan.Node {
		a, ok := n.(*plan.Aggregate)
		if !ok {
			return n
		}
		input, built := a.Input, map[plan.ColID]*plan.Expr{}
		if project, ok := input.(*plan.Project); ok {
			built = logical.Replacements(slices.DeleteFunc(slices.Clone(project.Defs), func(d plan.Def) bool {
				return !isPlainRow(d.Expr)
			}))
		}
		var keys, rows []plan.Def
		for _, key := range a.Keys {
			row := key.Expr
			if row.Op == plan.OpColumn && built[row.Col] != nil {
				row = built[row.Col]
			}
			if !isPlainRow(row) {
				keys = append(keys, key)
				continue
			}
			rebuilt := *row
			rebuilt.Args = slices.Clone(row.Args)
			for i := 1; i < len(row.Args); i += 2 { // Each field has its name and then its value.
				field := columns.Define(logical.Label(columns.Format(row.Args[i])), row.Args[i])
				keys, rebuilt.Args[i] = append(keys, field), field.Ref()
			}
			rows = append(rows, plan.Def{ID: key.ID, Expr: &rebuilt})
		}
		if rows == nil {
			return n
		}
		return logical.Project(&plan.Aggregate{Input: input, Keys: keys, Calls: a.Calls}, rows)
	})
}

func isPlainRow(e *plan.Expr) bool {
	return e.IsCall(function.MakeRow) && len(e.Args) > 0 && !e.IsVolatile()
}
