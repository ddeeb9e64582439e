package rewrite

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// factorSums computes many sums of one integer, each shifted or scaled by a constant, from the sum of that integer.
func factorSums(root plan.Node, columns *plan.Columns) plan.Node {
	return bottomUp(root, func(n plan.Node) plan.Node {
		a, ok := n.(*plan.Aggregate)
		if !ok {
			return n
		}
		const fewestSums = 5 // A family needs four aggregates of its own.
		families := familiesOf(a.Calls)
		var calls []plan.AggCall
		var defs []plan.Def
		for i, call := range a.Calls {
			f := families[i]
			if f == nil || f.sums < fewestSums {
				calls = append(calls, call)
				continue
			}
			if f.calls == nil {
				f.define(columns)
				calls = append(calls, f.calls...)
			}
			defs = append(defs, plan.Def{ID: call.ID, Expr: f.resultOf(call)})
		}
		if defs == nil {
			return n
		}
		return logical.Project(&plan.Aggregate{Input: a.Input, Keys: a.Keys, Calls: calls}, defs)
	})
}

// sumFamily is the calls whose arguments are one integer and a constant.
type sumFamily struct {
	integer *plan.Expr
	sums    int
	// calls holds the integer's sum, count, minimum and maximum, once they have been defined.
	calls []plan.AggCall
}

// Hash returns the hash of the integer's expression.
func (f *sumFamily) Hash() uint64 { return f.integer.Hash() }

// familiesOf returns the family of each call, or nil for one that has none.
func familiesOf(calls []plan.AggCall) []*sumFamily {
	var known []*sumFamily
	var index logical.Index[*sumFamily]
	families := make([]*sumFamily, len(calls))
	for i, call := range calls {
		at := variableOperand(call)
		if at < 0 {
			continue
		}
		f := &sumFamily{integer: call.Args[0].Args[at]}
		found := index.Find(known, f, func(other *sumFamily) bool { return other.integer.Equal(f.integer) })
		if found >= 0 {
			f = known[found]
		} else {
			known = append(known, f)
		}
		if call.Func == function.Sum {
			f.sums++
		}
		families[i] = f
	}
	return families
}

// variableOperand returns which operand is not the constant, in a sum or count of x + 1, 2 * x and the like, or -1.
func variableOperand(call plan.AggCall) int {
	if call.Distinct || len(call.Args) != 1 || (call.Func != function.Sum && call.Func != function.Count) {
		return -1
	}
	e := call.Args[0]
	isLinear := e.IsCall("+") || e.IsCall("-") || e.IsCall("*")
	if !isLinear || len(e.Args) != 2 || !e.Type.Kind.IsInteger() || e.IsVolatile() {
		return -1
	}
	at := slices.IndexFunc(e.Args, func(arg *plan.Expr) bool { return arg.Op == plan.OpConst && !arg.Value.Null })
	if at < 0 || e.Args[1-at].Type != e.Type {
		return -1
	}
	return 1 - at
}

func (f *sumFamily) define(columns *plan.Columns) {
	for _, name := range []string{function.Sum, function.Count, "min", "max"} {
		call := plan.AggCall{Func: name, Args: []*plan.Expr{f.integer}}
		call.Type, _ = call.Aggregate().Result(plan.Describe(call.Args)) // Each of them takes any integer.
		call.ID = logical.ResultOf(call, columns)
		f.calls = append(f.calls, call)
	}
}

// resultOf also computes the call's argument for the least and greatest integer, so that it overflows if any row would.
func (f *sumFamily) resultOf(call plan.AggCall) *plan.Expr {
	sum, count, least, greatest := f.calls[0].Ref(), f.calls[1].Ref(), f.calls[2].Ref(), f.calls[3].Ref()
	arg, at := call.Args[0], variableOperand(call)
	with := func(t types.Type, variable, constant *plan.Expr) *plan.Expr {
		e := &plan.Expr{Op: plan.OpCall, Type: t, Func: arg.Func, Args: make([]*plan.Expr, 2)}
		e.Args[at], e.Args[1-at] = variable, constant
		return e
	}
	constant := arg.Args[1-at]
	least, greatest = with(arg.Type, least, constant), with(arg.Type, greatest, constant)
	isEmpty := plan.Or(logical.IsNull(least), logical.IsNull(greatest))
	if call.Func == function.Count {
		return logical.Choose(isEmpty, count, count)
	}
	constant = logical.Cast(constant, call.Type)
	if arg.Func != "*" {
		args := []*plan.Expr{constant, logical.Cast(count, call.Type)}
		constant = &plan.Expr{Op: plan.OpCall, Type: call.Type, Func: "*", Args: args}
	}
	result := with(call.Type, logical.Cast(sum, call.Type), constant)
	return logical.Choose(isEmpty, plan.Const(call.Type, types.Null), result)
}
