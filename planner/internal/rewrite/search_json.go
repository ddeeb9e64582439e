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

func isMemberAccess(e *plan.Expr) bool {
	return (e.IsCall("->") || e.IsCall("->>")) && e.Args[0].Type.Kind.IsJSON() && e.Args[0].Type.Shape == "" &&
		e.Args[1].Op == plan.OpConst && e.Args[1].Type.Kind == types.Text
}

// searchedColumn is a column of text, and the kind of JSON that it is cast to.
type searchedColumn struct {
	col      plan.ColID
	document types.Kind
}

func searchedBy(e *plan.Expr) (_ searchedColumn, ok bool) {
	document := function.SearchedKind(e.Func, e.Type.Kind)
	if document == types.Unknown || e.Args[0].Op != plan.OpColumn || e.Args[1].Value.Null {
		return searchedColumn{}, false
	}
	return searchedColumn{e.Args[0].Col, document}, true
}

// pickMembers has the searches for several paths in one column read it once. They start from the members that any of
// them wants, and ShareExpressions has those picked just once.
func pickMembers(q *logical.Query) {
	const mostKeys = 64 // Each member is compared with them all.
	keys, first := map[searchedColumn]conditions{}, map[searchedColumn]*plan.Expr{}
	isShared := map[searchedColumn]bool{}
	note := func(e *plan.Expr) bool {
		if column, ok := searchedBy(e); ok {
			first[column] = cmp.Or(first[column], e)
			isShared[column] = isShared[column] || !e.Equal(first[column])
			if len(keys[column]) < mostKeys && !slices.ContainsFunc(keys[column], e.Args[1].Equal) {
				keys[column] = append(keys[column], e.Args[1])
			}
		}
		return false
	}
	eachOperator(q, func(n plan.Node) plan.Node {
		for _, e := range n.Exprs() {
			e.Any(note)
		}
		return n
	})
	if len(keys) == 0 {
		return
	}
	var rewrite func(e *plan.Expr) *plan.Expr
	rewrite = func(e *plan.Expr) *plan.Expr {
		column, ok := searchedBy(e)
		if !ok || !isShared[column] {
			return e.MapArgs(rewrite)
		}
		index := slices.IndexFunc(keys[column], e.Args[1].Equal)
		if index < 0 {
			return e
		}
		picked := logical.Call(function.JSONPick(column.document), append(conditions{e.Args[0]}, keys[column]...)...)
		args := conditions{picked, plan.Const(types.Of(types.Int8), types.IntValue(int64(index)))}
		return logical.Call(function.JSONPicked(column.document, e.Type.Kind), append(args, e.Args[2:]...)...)
	}
	eachOperator(q, func(n plan.Node) plan.Node { return n.MapExprs(rewrite) })
}
