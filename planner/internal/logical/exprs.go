package logical

import "github.com/zarrowdb/zarrow/internal/plan"

// MapExprs returns an operator with f applied to each expression that it computes itself.
func MapExprs(n plan.Node, f func(*plan.Expr) *plan.Expr) plan.Node {
	defs := func(all []plan.Def) []plan.Def {
		return Map(all, func(d plan.Def) plan.Def { return plan.Def{ID: d.ID, Expr: f(d.Expr)} })
	}
	switch n := n.(type) {
	case *plan.Filter:
		return &plan.Filter{Input: n.Input, Conds: Map(n.Conds, f)}
	case *plan.Project:
		return &plan.Project{Input: n.Input, Defs: defs(n.Defs)}
	case *plan.Join:
		return MapJoinExprs(n, f)
	case *plan.Unnest:
		sets := Map(n.Sets, func(call *plan.Expr) *plan.Expr { return call.MapArgs(f) })
		return &plan.Unnest{Input: n.Input, Sets: sets, Cols: n.Cols, Ordinal: n.Ordinal}
	case *plan.Aggregate:
		return &plan.Aggregate{Input: n.Input, Keys: defs(n.Keys), Calls: Map(n.Calls, func(call plan.AggCall) plan.AggCall {
			call.Args = Map(call.Args, f)
			return call
		})}
	default:
		return n
	}
}

// MapJoinExprs is MapExprs for a join that has no Keys yet.
func MapJoinExprs(j *plan.Join, f func(*plan.Expr) *plan.Expr) *plan.Join {
	mapped := *j
	if mapped.Conds = Map(j.Conds, f); j.Test != nil {
		mapped.Test = f(j.Test)
	}
	return &mapped
}

// MapAllExprs is MapExprs for a whole tree.
func MapAllExprs(n plan.Node, f func(*plan.Expr) *plan.Expr) plan.Node {
	return MapExprs(plan.MapInputs(n, func(input plan.Node) plan.Node { return MapAllExprs(input, f) }), f)
}
