package rewrite

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// CompareRoughly has a comparison of exact quotients or roots try floats first. Those decide all the rows but the few
// whose sides are close. It runs after the joins have been ordered, so that no estimate has to see through it.
func CompareRoughly(q *logical.Query) {
	eachOperator(q, func(n plan.Node) plan.Node {
		if _, isJoin := n.(*plan.Join); isJoin { // Its comparisons may yet become a search.
			return n
		}
		_, isScan := n.(*plan.Scan)
		return n.MapExprs(func(e *plan.Expr) *plan.Expr {
			if !e.Any(isInexact) || (isScan && len(plan.Uses(e).IDs()) == 1) { // Statistics can judge one column.
				return e
			}
			return roughlyFirst(e)
		})
	})
}

// isInexact picks out the costly functions of numerics whose results are rounded.
func isInexact(e *plan.Expr) bool { return hasEstimate(e) && !e.IsCall("*") && !e.IsCall("abs") }

func hasEstimate(e *plan.Expr) bool {
	isNumber := func(arg *plan.Expr) bool { return arg.Type.Kind.IsNumber() }
	return e.Op == plan.OpCall && e.Type.Kind == types.Numeric && function.HasRough(e.Func) && isNumber(e.Args[0])
}

// sparesWork reports whether an expression's estimate leaves out a quotient or a root.
func sparesWork(e *plan.Expr) bool {
	return isInexact(e) || (hasEstimate(e) && slices.ContainsFunc(e.Args, sparesWork))
}

func estimateOf(e *plan.Expr) *plan.Expr {
	switch {
	case e.Type.Kind != types.Numeric: // such as a count
		return e
	case e.Op == plan.OpCast && e.Type == types.Of(types.Numeric) && e.Args[0].Type.Kind == types.Numeric:
		return estimateOf(e.Args[0]) // It changes no digit.
	case sparesWork(e):
		return logical.Call(function.Rough(e.Func), logical.Map(e.Args, estimateOf)...)
	default:
		return logical.Call(function.Estimate, e)
	}
}

func roughlyFirst(e *plan.Expr) *plan.Expr {
	isComparison := e.Op == plan.OpCall && function.Comparisons[e.Func] != 0 && e.Args[0].Type.Kind == types.Numeric
	if !isComparison || e.Size(function.MostRoughSteps) > function.MostRoughSteps || e.IsVolatile() {
		return e.MapArgs(roughlyFirst)
	}
	switch left, right := e.Args[0], e.Args[1]; {
	case sparesWork(left) || sparesWork(right):
		rough := logical.Call(function.Rough(e.Func), estimateOf(left), estimateOf(right))
		return &plan.Expr{Op: plan.OpCoalesce, Type: plan.Boolean, Args: []*plan.Expr{rough, e}}
	case left.Op == plan.OpCase && right.Op == plan.OpConst && left.Any(isInexact):
		return compareResults(left, e.Func, right)
	default:
		return e.MapArgs(roughlyFirst)
	}
}

// compareResults moves a comparison into the results of a CASE, such as guards a division against zero.
func compareResults(choice *plan.Expr, comparison string, constant *plan.Expr) *plan.Expr {
	moved := &plan.Expr{Op: plan.OpCase, Type: plan.Boolean}
	for i, arg := range choice.Args {
		if isResult := i%2 == 1 || i == len(choice.Args)-1; isResult {
			arg = logical.Simplify(plan.Predicate(comparison, arg, constant))
		}
		moved.Args = append(moved.Args, roughlyFirst(arg))
	}
	return moved
}
