package rewrite

import (
	"cmp"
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
	pickMembers(q)
}

// pickMembers has the searches for several paths in one column read it once. They search a text of only the members
// that any of them wants, and ShareExpressions has that made just once.
func pickMembers(q *logical.Query) {
	keys, first := map[plan.ColID]conditions{}, map[plan.ColID]*plan.Expr{}
	isShared := map[plan.ColID]bool{}
	note := func(e *plan.Expr) bool {
		if !isSearchOfColumn(e) {
			return false
		}
		column := e.Args[0].Col
		first[column] = cmp.Or(first[column], e)
		isShared[column] = isShared[column] || !e.Equal(first[column])
		if !slices.ContainsFunc(keys[column], e.Args[1].Equal) {
			keys[column] = append(keys[column], e.Args[1])
		}
		return false
	}
	eachOperator(q, func(n plan.Node) plan.Node {
		for _, e := range n.Exprs() {
			e.Any(note)
		}
		return n
	})
	const mostKeys = 64 // Each member is compared with them all.
	isPicked := func(e *plan.Expr) bool {
		return isSearchOfColumn(e) && isShared[e.Args[0].Col] && len(keys[e.Args[0].Col]) <= mostKeys
	}
	var rewrite func(e *plan.Expr) *plan.Expr
	rewrite = func(e *plan.Expr) *plan.Expr {
		if !isPicked(e) {
			return e.MapArgs(rewrite)
		}
		search, document := *e, e.Args[0]
		search.Args = slices.Clone(e.Args)
		search.Args[0] = logical.Call(function.JSONPick, append(conditions{document}, keys[document.Col]...)...)
		return &search
	}
	eachOperator(q, func(n plan.Node) plan.Node {
		if !slices.ContainsFunc(n.Exprs(), func(e *plan.Expr) bool { return e.Any(isPicked) }) {
			return n
		}
		return n.MapExprs(rewrite)
	})
}

func isSearchOfColumn(e *plan.Expr) bool {
	return function.IsJSONSearch(e.Func) && e.Args[0].Op == plan.OpColumn && !e.Args[1].Value.Null
}

func isMemberAccess(e *plan.Expr) bool {
	return (e.IsCall("->") || e.IsCall("->>")) && e.Args[0].Type.Kind.IsJSON() && e.Args[0].Type.Shape == "" &&
		e.Args[1].Op == plan.OpConst && e.Args[1].Type.Kind == types.Text
}
