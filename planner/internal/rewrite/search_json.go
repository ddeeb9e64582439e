package rewrite

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// searchJSON looks for a constant path in text directly, where the query would first turn all of that text into JSON.
func searchJSON(q *logical.Query) {
	var rewrite func(e *plan.Expr) *plan.Expr
	rewrite = func(e *plan.Expr) *plan.Expr {
		var path conditions
		document := e
		for isMemberAccess(document) {
			path, document = append(path, document.Args[1]), document.Args[0]
		}
		if path == nil || document.Op != plan.OpCast || document.Args[0].Type.Kind != types.Text {
			return e.MapArgs(rewrite)
		}
		slices.Reverse(path)
		name := function.JSONSearch(document.Type.Kind, e.Type.Kind)
		return &plan.Expr{
			Op: plan.OpCall, Type: e.Type, Func: name, Args: append(conditions{rewrite(document.Args[0])}, path...),
		}
	}
	eachOperator(q, func(n plan.Node) plan.Node {
		if !slices.ContainsFunc(n.Exprs(), func(e *plan.Expr) bool { return e.Any(isMemberAccess) }) {
			return n
		}
		return n.MapExprs(rewrite)
	})
}

func isMemberAccess(e *plan.Expr) bool {
	return (e.IsCall("->") || e.IsCall("->>")) && e.Args[0].Type.Kind.IsJSON() && e.Args[0].Type.Shape == "" &&
		e.Args[1].Op == plan.OpConst && e.Args[1].Type.Kind == types.Text
}
