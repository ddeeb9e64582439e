package rewrite

import (
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// dropDependentKeys computes after grouping each key that is a function of other keys, so that it is never hashed.
func dropDependentKeys(root plan.Node, _ *plan.Columns) plan.Node {
	return bottomUp(root, func(n plan.Node) plan.Node {
		a, ok := n.(*plan.Aggregate)
		if !ok || len(a.Keys) < 2 {
			return n
		}
		grouped := map[plan.ColID]*plan.Expr{}
		for _, key := range a.Keys {
			if key.Expr.Op == plan.OpColumn && equalsAreIdentical(key.Expr.Type) {
				grouped[key.Expr.Col] = key.Ref()
			}
		}
		isUngrouped := func(e *plan.Expr) bool { return e.Op == plan.OpColumn && grouped[e.Col] == nil }
		dependent, kept := logical.Partition(a.Keys, func(key plan.Def) bool {
			return key.Expr.Op != plan.OpColumn && !key.Expr.Any(isUngrouped) && !key.Expr.IsVolatile()
		})
		if dependent == nil || kept == nil { // With no key at all, an empty input would give a row.
			return n
		}
		for i, key := range dependent {
			dependent[i].Expr = key.Expr.Substitute(grouped)
		}
		return logical.Project(&plan.Aggregate{Input: a.Input, Keys: kept, Calls: a.Calls}, dependent)
	})
}

// equalsAreIdentical reports whether no function can tell two equal values apart, as one can 1.0 and 1.00.
func equalsAreIdentical(t types.Type) bool {
	k := t.Kind
	return k.IsInteger() || k.IsInstant() || t.IsDecimal() || k == types.Text || k == types.Bool || k == types.UUID
}
