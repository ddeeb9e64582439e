package plan

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
)

// This file turns a scan's filters into predicates that prune files, row groups and pages by their statistics.

// PruningPredicates returns what the scan's filters demand in a form that statistics can refute.
func (n *Scan) PruningPredicates() []tabular.PruningPredicate {
	var all []tabular.PruningPredicate
	for _, cond := range n.Filters {
		if cond.Op == OpTry {
			cond = cond.Args[0]
		}
		if column, outcome, value, ok := cond.Comparison(); ok {
			all = append(all, tabular.PruningPredicate{
				Field: n.Field(column.Col).Stored(), Outcome: outcome, Values: []types.Value{value},
			})
		} else if cond.Op == OpIn && cond.Args[0].Op == OpColumn {
			in := tabular.PruningPredicate{Field: n.Field(cond.Args[0].Col).Stored(), Outcome: function.Equal}
			for _, item := range cond.Args[1:] {
				in.Values = append(in.Values, item.Value)
			}
			all = append(all, in)
		} else if bound, ok := n.computedBound(cond); ok {
			all = append(all, bound)
		}
	}
	return all
}

// computedBound judges any small condition on one column, by computing it on the ends of a range.
func (n *Scan) computedBound(cond *Expr) (_ tabular.PruningPredicate, ok bool) {
	const largest = 64
	ids := Uses(cond).IDs()
	if len(ids) != 1 || cond.Size(largest) > largest || n.table != nil && n.table.Load != nil {
		return tabular.PruningPredicate{}, false
	}
	// Equal values of other types may differ in what a function makes of them.
	field := n.Field(ids[0])
	if k := field.Type.Kind; !k.IsInteger() && !k.IsInstant() && k != types.Text && k != types.Bool {
		return tabular.PruningPredicate{}, false
	}
	onNull, isKnown := cond.at(types.Null)
	test := func(r tabular.Range) bool { return cond.mayHold(r) }
	return tabular.PruningPredicate{Field: field.Stored(), OrNull: !isKnown || onNull.IsTrue(), Test: test}, true
}

// at computes an expression of one column for a value of that. It reports false if it cannot.
func (e *Expr) at(column types.Value) (_ types.Value, ok bool) {
	switch e.Op {
	case OpColumn:
		return column, true
	case OpConst:
		return e.Value, true
	case OpCall, OpCast, OpIn, OpAnd, OpOr:
	default:
		return types.Null, false
	}
	ok = true
	known := e.MapArgs(func(arg *Expr) *Expr {
		value, isKnown := arg.at(column)
		ok = ok && isKnown
		return Const(arg.Type, value)
	})
	switch {
	case !ok:
		return types.Null, false
	case e.Op == OpIn:
		left := known.Args[0]
		isIt := func(item *Expr) bool { return types.Compare(left.Type, left.Value, item.Value) == 0 }
		if left.Value.Null {
			return types.Null, true
		}
		return types.BoolValue(slices.ContainsFunc(known.Args[1:], isIt)), true
	case e.Op == OpAnd || e.Op == OpOr:
		return connected(known), true
	default:
		value, err := known.Fold()
		return value, err == nil
	}
}

// connected computes an AND or an OR of constants.
func connected(e *Expr) types.Value {
	decisive := e.Op == OpOr
	result := types.BoolValue(!decisive)
	for _, arg := range e.Args {
		if arg.Value.Null {
			result = types.Null
		} else if arg.Value.IsTrue() == decisive {
			return arg.Value
		}
	}
	return result
}

// mayHold reports whether a condition on one column may be true for a value in a range.
func (e *Expr) mayHold(r tabular.Range) bool {
	if r.Min == r.Max {
		value, ok := e.at(r.Min)
		return !ok || value.IsTrue()
	}
	holds := func(arg *Expr) bool { return arg.mayHold(r) }
	var bound tabular.PruningPredicate
	switch outcome, compares := function.Comparisons[e.Func]; {
	case e.Op == OpOr:
		return slices.ContainsFunc(e.Args, holds)
	case e.Op == OpAnd:
		return !slices.ContainsFunc(e.Args, func(arg *Expr) bool { return !holds(arg) })
	case e.IsCall(function.IsNull) && e.Args[0].Op == OpColumn:
		return false
	case e.Op == OpIn:
		bound.Outcome = function.Equal
	case compares && e.Args[1].Op == OpConst && !e.Args[1].Value.Null:
		bound.Outcome = outcome
	default:
		return true
	}
	for _, constant := range e.Args[1:] {
		bound.Values = append(bound.Values, constant.Value)
	}
	left := e.Args[0]
	if !left.neverFalls() {
		return true
	}
	low, knowsLow := left.at(r.Min)
	high, knowsHigh := left.at(r.Max)
	return bound.Admits(left.Type, tabular.Range{Known: knowsLow && knowsHigh && !low.Null &&
		!high.Null, Min: low, Max: high})
}

// neverFalls reports whether an expression of one column stays or rises as that rises.
func (e *Expr) neverFalls() bool {
	isConstant := func(i int) bool { return e.Args[i].Op == OpConst && !e.Args[i].Value.Null }
	// A zone's clocks go back now and then.
	isSteady := types.LocaleNamed(e.Locale).Zone == types.UTC
	switch {
	case e.Op == OpColumn:
		return true
	case e.Op == OpCast:
		from, to := e.Args[0].Type.Kind, e.Type.Kind
		isOrdered := (from.IsInstant() && to.IsInstant() && isSteady) || (from.IsInteger() && to.IsNumber())
		return isOrdered && e.Args[0].neverFalls()
	case e.Op != OpCall || len(e.Args) != 2:
		return false
	case e.Func == "date_trunc":
		return isConstant(0) && isSteady && e.Args[1].Type.Kind.IsInstant() && e.Args[1].neverFalls()
	case e.Func == "extract" || e.Func == "date_part":
		return isConstant(0) && e.Args[0].Value.Str == "year" && isSteady && e.Args[1].Type.Kind.IsInstant() &&
			e.Args[1].neverFalls()
	case e.Func == "+" || e.Func == "-":
		return isConstant(1) && e.Args[1].Type.Kind.IsInteger() && e.Args[0].neverFalls()
	default:
		return false
	}
}
