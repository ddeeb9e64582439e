package plan

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/types"
)

// The operators that hold only for ranges, or for networks, which have some point in common.
var (
	containments    = []string{"@>", "<@", "range_contains", "range_contained_by"}
	meetingRanges   = append([]string{"&&", "-|-", "range_overlaps", "range_adjacent"}, containments...)
	meetingNetworks = []string{"&&", "<<", "<<=", ">>", ">>="}
)

// enclosure returns the inequalities between edges that a condition on ranges or networks implies, or nil.
func enclosure(cond *Expr) *Expr {
	if intersection := nonEmpty(cond); intersection != nil {
		cond = Predicate("&&", intersection.Args...)
	}
	if cond.Op != OpCall || len(cond.Args) != 2 {
		return nil
	}
	a, b := cond.Args[0], cond.Args[1]
	// An empty range has the widest edges, but only containment in another range holds for it.
	mayBeEmpty := a.Type.Kind == b.Type.Kind && slices.Contains(containments, cond.Func)
	edge := func(name string) func(*Expr) *Expr {
		return func(e *Expr) *Expr {
			if e.Type.Kind.IsRange() && !mayBeEmpty {
				choice := []*Expr{Predicate("isempty", e), Const(e.Type, types.Null), e}
				e = &Expr{Op: OpCase, Type: e.Type, Args: choice}
			}
			return &Expr{Op: OpCall, Type: types.Of(types.Float8), Func: name, Args: []*Expr{e}}
		}
	}
	lower, upper := edge(function.LowerEdge), edge(function.UpperEdge)
	ofRanges := a.Type.Kind.IsRange() || b.Type.Kind.IsRange()
	switch {
	case ofRanges && slices.Contains(meetingRanges, cond.Func),
		a.Type.Kind == types.Inet && slices.Contains(meetingNetworks, cond.Func):
		return And(Predicate("<=", lower(a), upper(b)), Predicate("<=", lower(b), upper(a)))
	case !ofRanges:
		return nil
	case cond.Func == "<<":
		return Predicate("<=", upper(a), lower(b))
	case cond.Func == ">>":
		return Predicate("<=", upper(b), lower(a))
	case cond.Func == "&<":
		return Predicate("<=", upper(a), upper(b))
	case cond.Func == "&>":
		return Predicate("<=", lower(b), lower(a))
	default:
		return nil
	}
}

// nonEmpty returns the intersection of two ranges that a condition says is not empty, or nil.
func nonEmpty(cond *Expr) (e *Expr) {
	switch args := cond.Args; {
	case cond.IsCall(function.Not) && args[0].IsCall("isempty"):
		e = args[0].Args[0]
	case cond.IsCall("<>") && args[1].Op == OpConst && args[1].Type.Kind.IsRange() && !args[1].Value.Null &&
		args[1].Value.Range(args[1].Type.Kind).Empty:
		e = args[0]
	}
	if e == nil || !e.IsCall("*") {
		return nil
	}
	return e
}
