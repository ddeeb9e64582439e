package plan

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/types"
)

// RoughlyFirst returns e with each comparison of exact quotients or roots trying floats first. Those decide all the
// rows but the few whose sides are close.
func (e *Expr) RoughlyFirst() *Expr {
	if !e.Any(isInexact) {
		return e
	}
	return roughlyFirst(e)
}

// isInexact picks out the costly functions of numerics whose results are rounded.
func isInexact(e *Expr) bool { return hasEstimate(e) && !e.IsCall("*") && !e.IsCall("abs") }

func hasEstimate(e *Expr) bool {
	isNumber := func(arg *Expr) bool { return arg.Type.Kind.IsNumber() }
	return e.Op == OpCall && e.Type.Kind == types.Numeric && function.HasRough(e.Func) && isNumber(e.Args[0])
}

// sparesWork reports whether an expression's estimate leaves out a quotient or a root.
func sparesWork(e *Expr) bool {
	return isInexact(e) || (hasEstimate(e) && slices.ContainsFunc(e.Args, sparesWork))
}

func estimateOf(e *Expr) *Expr {
	call := func(name string, args ...*Expr) *Expr {
		return &Expr{Op: OpCall, Type: types.Of(types.Float8), Func: name, Args: args}
	}
	switch {
	case e.Type.Kind != types.Numeric: // such as a count
		return e
	case e.Op == OpCast && e.Type == types.Of(types.Numeric) && e.Args[0].Type.Kind == types.Numeric:
		return estimateOf(e.Args[0]) // It changes no digit.
	case sparesWork(e):
		return call(function.Rough(e.Func), mapAll(e.Args, estimateOf)...)
	default:
		return call(function.Estimate, e)
	}
}

func roughlyFirst(e *Expr) *Expr {
	isComparison := e.Op == OpCall && function.Comparisons[e.Func] != 0 && e.Args[0].Type.Kind == types.Numeric
	if !isComparison || e.Size(function.MostRoughSteps) > function.MostRoughSteps || e.IsVolatile() {
		return e.MapArgs(roughlyFirst)
	}
	switch left, right := e.Args[0], e.Args[1]; {
	case sparesWork(left) || sparesWork(right):
		rough := Predicate(function.Rough(e.Func), estimateOf(left), estimateOf(right))
		return &Expr{Op: OpCoalesce, Type: Boolean, Args: []*Expr{rough, e}}
	case left.Op == OpCase && right.Op == OpConst && left.Any(isInexact):
		return compareResults(left, e.Func, right)
	default:
		return e.MapArgs(roughlyFirst)
	}
}

// compareResults moves a comparison into the results of a CASE, such as guards a division against zero.
func compareResults(choice *Expr, comparison string, constant *Expr) *Expr {
	moved := mapResults(choice.Args, func(result *Expr) *Expr { return Predicate(comparison, result, constant) })
	return &Expr{Op: OpCase, Type: Boolean, Args: mapAll(moved, roughlyFirst)}
}
