package plan

import (
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/types"
)

// A join's comparisons may be hidden under NOT, CASE, COALESCE, GREATEST or a test for NULL. This file finds plainer
// conditions that hold for every pair that the join wants, and perhaps for more. A search can go by those.

// impliedConds returns them. A mark join with a test wants the pairs for which that is true or NULL.
func (n *Join) impliedConds() []*Expr {
	var all []*Expr
	for _, cond := range n.Conds {
		all = append(all, n.implied(withoutTry(cond).WithoutLets(), demand{}))
	}
	if n.Test != nil {
		all = append(all, n.implied(n.Test, demand{orNull: true}))
	}
	return allOf(all).Split(OpAnd)
}

// demand is what a condition must be: true, or false if it is negated, or else NULL if that is allowed.
type demand struct {
	negated, orNull bool
	// depth bounds the work, since a condition in a CASE is looked at twice.
	depth int
}

func (n *Join) implied(e *Expr, d demand) *Expr {
	const deepest = 6
	d.depth++
	if d.depth > deepest || e.IsVolatile() {
		return True
	}
	switch edges := enclosure(e); {
	case e.Op == OpConst:
		return Const(Boolean, types.BoolValue((e.Value.Null && d.orNull) ||
			(!e.Value.Null && e.Value.IsTrue() != d.negated)))
	case edges != nil && !d.negated && !d.orNull && n.Mixes(e):
		return edges
	case e.IsCall(function.Not):
		d.negated = !d.negated
		return n.implied(e.Args[0], d)
	case e.Op == OpAnd || e.Op == OpOr:
		return n.impliedByParts(e, d)
	case e.Op == OpCase:
		return n.impliedByChoice(e.Args, d)
	case e.Op == OpCoalesce && len(e.Args) == 2:
		d.orNull = d.orNull || !n.implied(e.Args[1], d).Equal(False)
		return n.implied(e.Args[0], d)
	case e.Op == OpCall:
		return n.impliedByCall(e, d)
	case d.negated || d.orNull:
		return True
	default:
		return e
	}
}

func (n *Join) impliedByCall(call *Expr, d demand) *Expr {
	outcome, isComparison := function.Comparisons[call.Func]
	if d.negated {
		outcome = outcome.Negate()
	}
	switch choice, listed, sought := n.movedIntoChoice(call), asAlternatives(call), asElement(call, d.negated); {
	case choice != nil:
		return n.impliedByChoice(choice, d)
	case listed != nil && (d.negated || call.Args[0].Value.Str != "="): // An inverted index serves that better.
		return n.implied(listed, d)
	case sought != nil && !d.orNull:
		return sought
	case isComparison:
		whole := n.impliedByComparison(call.Args[0], outcome, call.Args[1], d.orNull)
		if d.orNull || !slices.ContainsFunc(call.Args, n.Mixes) {
			return whole
		}
		return allOf([]*Expr{whole, n.impliedByPieces(call.Args[0], outcome, call.Args[1])})
	case call.IsCall(function.IsNull) && d.negated:
		return Predicate(function.Not, call)
	case call.IsCall(function.IsNull) || (!d.negated && !d.orNull):
		return call
	default:
		return True
	}
}

// asAlternatives writes a comparison with ANY or ALL of a few listed values as an OR, and otherwise returns nil.
func asAlternatives(call *Expr) *Expr {
	if call.Func != function.AnyElement || !call.Args[3].IsCall(function.MakeArray) {
		return nil
	}
	operator, wanted, value := call.Args[0].Value.Str, call.Args[1].Value.IsTrue(), call.Args[2]
	var each []*Expr
	for _, item := range call.Args[3].Args {
		if function.Comparisons[operator] == 0 || !SortAlike(value.Type, item.Type) {
			return nil
		}
		each = append(each, Predicate(operator, value, item))
		if !wanted {
			each[len(each)-1] = Predicate(function.Not, each[len(each)-1])
		}
	}
	return Or(each...)
}

// asElement returns what holds where a condition says that array_position or array_positions has found
// something, or nil.
func asElement(cond *Expr, negated bool) *Expr {
	if negated {
		cond = Predicate(function.Not, cond)
	}
	call := successfulCall(cond)
	if cond.IsCall(function.Not) && cond.Args[0].IsCall(function.IsNull) {
		call = cond.Args[0].Args[0]
	}
	name := "array_position"
	if call != nil && (call.IsCall("cardinality") || call.IsCall("array_length")) {
		// An empty array has no length, but its cardinality is 0 and not NULL.
		if successfulCall(cond) == nil && call.IsCall("cardinality") {
			return nil
		}
		call, name = call.Args[0], "array_positions"
	}
	if call == nil || !call.IsCall(name) || call.Args[0].Type.Element() != call.Args[1].Type {
		return nil
	}
	equals := Const(types.Of(types.Text), types.TextValue("="))
	return Or(Predicate(function.AnyElement, equals, True, call.Args[1], call.Args[0]), isNull(call.Args[1]))
}

// movedIntoChoice returns the arguments of a CASE that means what a call does, if the call takes a CASE or a COALESCE
// that reads both sides. So "a = coalesce(b, a)" becomes a choice between "a = b" and "a = a".
func (n *Join) movedIntoChoice(call *Expr) []*Expr {
	for i, arg := range call.Args {
		choice := asChoice(arg)
		if choice == nil || !n.Mixes(arg) {
			continue
		}
		return mapResults(choice, func(result *Expr) *Expr {
			isNullConstant := result.Op == OpConst && result.Value.Null
			switch {
			case call.IsCall(function.IsNull) && result.Op == OpConst:
				return Const(Boolean, types.BoolValue(isNullConstant))
			case isNullConstant && !call.Scalar().Has(function.SeesNulls):
				return Const(Boolean, types.Null)
			}
			moved := *call
			moved.Args = slices.Clone(call.Args)
			moved.Args[i] = result
			return &moved
		})
	}
	return nil
}

// asChoice returns the arguments of a CASE that means what e does, or nil.
func asChoice(e *Expr) (choice []*Expr) {
	switch {
	case len(e.Args) > 2*mostBranches:
		return nil
	case e.Op == OpCase:
		return e.Args
	case e.Op == OpCoalesce:
		last := len(e.Args) - 1
		for _, arg := range e.Args[:last] {
			choice = append(choice, Predicate(function.Not, isNull(arg)), arg)
		}
		return append(choice, e.Args[last])
	case e.Op == OpCast:
		return mapResults(asChoice(e.Args[0]), func(result *Expr) *Expr {
			if result.Op == OpConst && result.Value.Null {
				return Const(e.Type, types.Null)
			}
			return e.MapArgs(func(*Expr) *Expr { return result })
		})
	default:
		return nil
	}
}

// mapResults returns the arguments of a CASE with f applied to each result.
func mapResults(choice []*Expr, f func(*Expr) *Expr) []*Expr {
	mapped := slices.Clone(choice)
	for i, arg := range choice {
		if isResult := i%2 == 1 || i == len(choice)-1; isResult {
			mapped[i] = f(arg)
		}
	}
	return mapped
}

func (n *Join) impliedByParts(e *Expr, d demand) *Expr {
	if sole := apartFromNullTests(e); sole != nil && !d.negated {
		d.orNull = true
		return n.implied(sole, d)
	}
	isConjunction := (e.Op == OpAnd) != d.negated
	if d.orNull && !d.negated && isConjunction {
		keys, _ := SplitKeys(e.Args, n.Left.Output(), n.Right.Output())
		keys = slices.DeleteFunc(keys, func(key JoinKey) bool { return key.NullsMatch })
		if len(keys) > 1 {
			return equalOrNull(keys)
		}
	}
	parts := make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		parts[i] = n.implied(arg, d)
	}
	if isConjunction {
		return allOf(parts)
	}
	return anyOf(parts)
}

// apartFromNullTests returns the one other branch of an OR, if the rest only hold where that one is NULL.
func apartFromNullTests(or *Expr) *Expr {
	i := slices.IndexFunc(or.Args, func(e *Expr) bool { return !e.IsCall(function.IsNull) })
	if or.Op != OpOr || i < 0 {
		return nil
	}
	sole := or.Args[i]
	for k, test := range or.Args {
		isOperand := func() bool {
			return sole.Op == OpCall && function.Comparisons[sole.Func] != 0 &&
				slices.ContainsFunc(sole.Args, func(arg *Expr) bool { return isNullWhen(arg, test.Args[0]) })
		}
		if k != i && (!test.IsCall(function.IsNull) || (!test.Args[0].Equal(sole) && !isOperand())) {
			return nil
		}
	}
	return sole
}

// isNullWhen reports whether e is another expression or a cast of it.
func isNullWhen(e, other *Expr) bool {
	return e.Equal(other) || (e.Op == OpCast && isNullWhen(e.Args[0], other))
}

// impliedByChoice takes the arguments of a CASE.
func (n *Join) impliedByChoice(args []*Expr, d demand) *Expr {
	var branches []*Expr
	for ; len(args) > 1; args = args[2:] {
		taken := n.implied(args[0], demand{depth: d.depth})
		branches = append(branches, allOf([]*Expr{taken, n.implied(args[1], d)}))
		if len(args) == 3 {
			passed := n.implied(args[0], demand{negated: true, orNull: true, depth: d.depth})
			branches = append(branches, allOf([]*Expr{passed, n.implied(args[2], d)}))
		}
	}
	return anyOf(branches)
}

func (n *Join) impliedByComparison(a *Expr, outcome function.Outcome, b *Expr, orNull bool) *Expr {
	if outcome&function.Greater != 0 && outcome&function.Less == 0 {
		a, outcome, b = b, outcome.Mirror(), a
	}
	isBound := outcome&function.Less != 0 && outcome&function.Greater == 0
	lower, upper := operandsOf("greatest", a), operandsOf("least", b)
	switch plain := Predicate(outcome.Operator(), a, b); {
	case isBound && !n.Separates(a, b) && len(lower)+len(upper) > 2:
		// Those functions pass over a NULL, and their other arguments are all within the bound.
		var bounds []*Expr
		for _, x := range lower {
			for _, y := range upper {
				bounds = append(bounds, atMostOrNull(x, y))
			}
		}
		return allOf(bounds)
	case !orNull:
		return plain
	case isBound && SortAlike(a.Type, b.Type):
		return atMostOrNull(a, b)
	default:
		return Or(plain, isNull(a), isNull(b))
	}
}

func operandsOf(name string, e *Expr) []*Expr {
	const most = 4
	if e.IsCall(name) && len(e.Args) <= most {
		return e.Args
	}
	return []*Expr{e}
}

// atMostOrNull holds where a <= b or either is NULL. It is one inequality if their type has extremes to stand for NULL.
func atMostOrNull(a, b *Expr) *Expr {
	if a.Type.Kind == types.Numeric && b.Type.Kind == types.Numeric { // Rounding keeps their order.
		float := types.Of(types.Float8)
		a, b = &Expr{Op: OpCast, Type: float, Args: []*Expr{a}}, &Expr{Op: OpCast, Type: float, Args: []*Expr{b}}
	}
	least, _, hasLeast := extremesOf(a.Type)
	_, greatest, hasGreatest := extremesOf(b.Type)
	// Integers of different widths have different extremes.
	if !hasLeast || !hasGreatest || a.Type.Layout() != b.Type.Layout() {
		return atMostOrNullWidened(a, b)
	}
	orElse := func(e *Expr, v types.Value) *Expr {
		return &Expr{Op: OpCoalesce, Type: e.Type, Args: []*Expr{e, Const(e.Type, v)}}
	}
	return Predicate("<=", orElse(a, least), orElse(b, greatest))
}

func atMostOrNullWidened(a, b *Expr) *Expr {
	if !a.Type.Kind.IsInteger() || !b.Type.Kind.IsInteger() {
		return Or(Predicate("<=", a, b), isNull(a), isNull(b))
	}
	widened := func(e *Expr) *Expr {
		if e.Type.Kind == types.Int8 {
			return e
		}
		return &Expr{Op: OpCast, Type: types.Of(types.Int8), Args: []*Expr{e}}
	}
	return atMostOrNull(widened(a), widened(b))
}

func extremesOf(t types.Type) (least, greatest types.Value, ok bool) {
	isCounted := t.Kind.IsInteger() || t.Kind.IsInstant()
	switch {
	case t.Kind.IsFloat():
		return types.FloatValue(math.Inf(-1)), types.FloatValue(math.NaN()), true
	case isCounted && t.Layout() == types.I32:
		return types.IntValue(math.MinInt32), types.IntValue(math.MaxInt32), true
	case isCounted && t.Layout() == types.I64:
		return types.IntValue(math.MinInt64), types.IntValue(math.MaxInt64), true
	default:
		return least, greatest, false
	}
}

// equalOrNull holds where no key differs. Each half of the keys is equal or has a NULL on one side, which makes nine
// branches however many keys there are.
func equalOrNull(keys []JoinKey) *Expr {
	ways := func(keys []JoinKey) []*Expr {
		var equal, left, right []*Expr
		for _, key := range keys {
			equal = append(equal, Predicate("=", key.Left, key.Right))
			left, right = append(left, isNull(key.Left)), append(right, isNull(key.Right))
		}
		return []*Expr{And(equal...), Or(left...), Or(right...)}
	}
	var branches []*Expr
	for _, first := range ways(keys[:len(keys)/2]) {
		for _, second := range ways(keys[len(keys)/2:]) {
			branches = append(branches, And(first, second))
		}
	}
	return Or(branches...)
}

func isNull(e *Expr) *Expr { return Predicate(function.IsNull, e) }

func allOf(conds []*Expr) *Expr {
	if slices.ContainsFunc(conds, False.Equal) {
		return False
	}
	return And(slices.DeleteFunc(conds, True.Equal)...)
}

func anyOf(conds []*Expr) *Expr {
	if slices.ContainsFunc(conds, True.Equal) {
		return True
	}
	return Or(slices.DeleteFunc(conds, False.Equal)...)
}
