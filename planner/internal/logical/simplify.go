package logical

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
)

// Simplify rewrites the top of an expression whose arguments are already simple.
// A constant expression that fails is left as it is, to fail only if a row reaches it.
func Simplify(e *plan.Expr) *plan.Expr {
	switch e.Op {
	case plan.OpCall, plan.OpCast:
		return simplifyCall(e)
	case plan.OpAnd:
		return simplifyConnective(e, plan.And, plan.False, plan.True)
	case plan.OpOr:
		return simplifyConnective(e, plan.Or, plan.True, plan.False)
	case plan.OpCase:
		for len(e.Args) > 1 && e.Args[0].Op == plan.OpConst {
			if e.Args[0].Value.IsTrue() {
				return e.Args[1]
			}
			e = &plan.Expr{Op: e.Op, Type: e.Type, Args: e.Args[2:]}
		}
	case plan.OpCoalesce:
		for len(e.Args) > 1 && e.Args[0].Op == plan.OpConst {
			if !e.Args[0].Value.Null {
				return e.Args[0]
			}
			e = &plan.Expr{Op: e.Op, Type: e.Type, Args: e.Args[1:]}
		}
	default:
		return e
	}
	if len(e.Args) == 1 {
		return e.Args[0]
	}
	return e
}

// Not negates a condition.
func Not(e *plan.Expr) *plan.Expr { return Simplify(plan.Predicate(function.Not, e)) }

// IsNull tests for NULL.
func IsNull(e *plan.Expr) *plan.Expr { return Simplify(plan.Predicate(function.IsNull, e)) }

// Choose is CASE with one condition.
func Choose(cond, then, otherwise *plan.Expr) *plan.Expr {
	return Simplify(&plan.Expr{Op: plan.OpCase, Type: then.Type, Args: []*plan.Expr{cond, then, otherwise}})
}

// Coalesce gives the first of some values of one type that is not NULL.
func Coalesce(args ...*plan.Expr) *plan.Expr {
	return Simplify(&plan.Expr{Op: plan.OpCoalesce, Type: args[0].Type, Args: args})
}

// Cast converts e, which must be possible.
func Cast(e *plan.Expr, to types.Type) *plan.Expr { return CastIn("", e, to) }

// CastIn is Cast in the locale of a name.
func CastIn(locale string, e *plan.Expr, to types.Type) *plan.Expr {
	if e.Type == to {
		return e
	}
	return Simplify(&plan.Expr{Op: plan.OpCast, Type: to, Args: []*plan.Expr{e}, Locale: locale})
}

func simplifyCall(e *plan.Expr) *plan.Expr {
	if !slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool { return arg.Op != plan.OpConst }) && !e.IsVolatile() {
		if value, err := e.Fold(); err == nil {
			return plan.Const(e.Type, value)
		}
		return e
	}
	if e.IsCall(function.Not) {
		return negate(e)
	}
	if _, ok := function.Comparisons[e.Func]; ok {
		return unwrapCast(e)
	}
	return e
}

func negate(not *plan.Expr) *plan.Expr {
	e := not.Args[0]
	if outcome, ok := function.Comparisons[e.Func]; ok {
		return plan.Predicate(outcome.Negate().Operator(), e.Args...)
	}
	if e.IsCall(function.Not) {
		return e.Args[0]
	}
	return not
}

// unwrapCast moves a widening cast from a column to the constant that it is compared with, so that statistics apply.
func unwrapCast(e *plan.Expr) *plan.Expr {
	for i, cast := range e.Args {
		constant := e.Args[1-i]
		exact := (cast.Type.Kind == types.Numeric && cast.Op == plan.OpCast && !cast.Args[0].Type.Kind.IsFloat()) ||
			(cast.Type.Kind.IsInstant() && cast.Type.Length == 0 && types.LocaleNamed(cast.Locale).Zone == types.UTC)
		if cast.Op != plan.OpCast || constant.Op != plan.OpConst || !exact || cast.Args[0].Type.Kind.IsNano() ||
			!function.CastIsTotal(cast.Args[0].Type, cast.Type) {
			continue
		}
		narrow := Cast(constant, cast.Args[0].Type)
		if back := Cast(narrow, constant.Type); back.Op == plan.OpConst && !back.Value.Null &&
			types.Compare(constant.Type, back.Value, constant.Value) == 0 {
			args := make([]*plan.Expr, 2)
			args[i], args[1-i] = cast.Args[0], narrow
			return plan.Predicate(e.Func, args...)
		}
	}
	return e
}

func simplifyConnective(e *plan.Expr, join func(...*plan.Expr) *plan.Expr, decisive, neutral *plan.Expr) *plan.Expr {
	if slices.ContainsFunc(e.Args, decisive.Equal) {
		return decisive
	}
	return join(slices.DeleteFunc(slices.Clone(e.Args), neutral.Equal)...)
}
