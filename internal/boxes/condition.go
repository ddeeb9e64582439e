// Package boxes finds the rows of a join's build side for which arithmetic on both sides may meet a condition, such as
// a distance or a ratio within a limit. It may find more than do, but never fewer.
//
// The rows lie in a tree. Each node has a box, which holds the least and the greatest of what the condition reads from
// the rows below it. Computing the condition on those ends shows whether any of them can match.
package boxes

import (
	"cmp"
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
)

// Condition is as much of a join's conditions as can be computed on a box. It does not change.
type Condition struct {
	join        *plan.Join
	left, right []operand
	// The rows of the right side are arranged by so many of its first operands.
	axes  int
	tests []bound
	// rank is set if the join wants only its best partners.
	rank bound
}

// operands has an interval for each of a Condition's.
type operands struct{ left, right []interval }

// bound computes an expression on intervals. It is nil if nothing can be said of that.
type bound func(*operands) interval

// Of returns nil if a join has no such condition.
func Of(n *plan.Join) *Condition {
	if c := ranking(n); c != nil {
		return c
	}
	c := &Condition{join: n}
	c.addAll(n.Tested())
	if len(c.right) == 0 {
		return nil
	}
	return c
}

// The limits of what is computed on each box.
const largest, mostTests = 256, 16

func ranking(n *plan.Join) *Condition {
	const mostKept = 1024
	if n.Best == nil || n.Best.Count > mostKept || slices.ContainsFunc(n.Conds, (*plan.Expr).IsVolatile) {
		return nil
	}
	c, by := &Condition{join: n}, n.Best.By.WithoutLets()
	switch {
	case by.Size(largest) > largest:
	case isMeasurable(by.Type):
		c.rank = c.compile(by)
	case !n.Mixes(by):
		c.rank = c.operand(operand{expr: by, among: by})
	}
	if len(c.right) == 0 {
		return nil
	}
	c.addAll(n.Conjuncts())
	return c
}

// Ranks reports whether a tree can find a join's best partners without the others. c may be nil.
func (c *Condition) Ranks() bool { return c != nil && c.rank != nil }

func (c *Condition) addAll(conds []*plan.Expr) {
	conds = slices.DeleteFunc(conds, func(cond *plan.Expr) bool {
		isDifference := cond.IsCall("<>") && c.join.IsPlainComparison(cond) // It rules out hardly any box.
		return isDifference || cond.Size(largest) > largest
	})
	tried := conds[:min(len(conds), mostTests)]
	// One limit on a value, such as "a.id < b.id", halves the pairs at most. Arranging the rows by it would spread out
	// those that the other conditions find.
	var loose []*plan.Expr
	for _, cond := range tried {
		if isLoose(c.join, cond, tried) {
			loose = append(loose, cond)
		} else {
			c.add(cond)
		}
	}
	arranging := len(c.right)
	for _, cond := range loose {
		c.add(cond)
	}
	c.axes = min(cmp.Or(arranging, len(c.right)), mostAxes)
}

// isLoose reports whether a condition plainly compares two values that no other one does.
func isLoose(n *plan.Join, cond *plan.Expr, all []*plan.Expr) bool {
	return n.IsPlainComparison(cond) && !slices.ContainsFunc(all, func(other *plan.Expr) bool {
		isShared := func(e *plan.Expr) bool { return slices.ContainsFunc(cond.Args, e.Equal) }
		return other != cond && slices.ContainsFunc(other.Args, isShared)
	})
}

func (c *Condition) add(cond *plan.Expr) {
	if test := c.compile(cond); test != nil {
		c.tests = append(c.tests, test)
	}
}

// Sides returns what must be computed for the rows of each side.
func (c *Condition) Sides() (left, right []*plan.Expr) {
	for _, o := range c.left {
		left = append(left, o.computed())
	}
	for _, o := range c.right {
		right = append(right, o.computed())
	}
	return left, right
}

func (c *Condition) compile(e *plan.Expr) (b bound) {
	if !isMeasurable(e.Type) {
		return nil
	} else if !c.join.Mixes(e) {
		return c.operand(operand{expr: e})
	}
	onLeft, onRight := len(c.left), len(c.right)
	switch e.Op {
	case plan.OpAnd:
		b = c.fold(and, e.Args)
	case plan.OpOr:
		b = c.fold(or, e.Args)
	case plan.OpCoalesce:
		b = c.fold(coalesce, e.Args)
	case plan.OpCase:
		b = c.choice(e.Args)
	case plan.OpIn:
		b = c.membership(e.Args[0], e.Args[1:])
	case plan.OpCast:
		b = typed(e, c.cast(e.Args[0], e.Type))
	case plan.OpCall:
		b = typed(e, c.call(e))
	default:
	}
	if b == nil { // Its operands are of no use.
		c.left, c.right = c.left[:onLeft], c.right[:onRight]
	}
	return b
}

// isOfRight takes an expression that reads at most one side.
func (c *Condition) isOfRight(e *plan.Expr) bool { return plan.Uses(e).Meets(c.join.Right.Output()) }

func (c *Condition) operand(o operand) bound {
	place := func(list *[]operand) int {
		i := slices.IndexFunc(*list, func(known operand) bool {
			return known.isShift == o.isShift && known.expr.Equal(o.expr) && known.isAmong(o.among)
		})
		if i < 0 {
			i, *list = len(*list), append(*list, o)
		}
		return i
	}
	if c.isOfRight(o.expr) {
		i := place(&c.right)
		return func(in *operands) interval { return in.right[i] }
	}
	i := place(&c.left)
	return func(in *operands) interval { return in.left[i] }
}

// orAnything is compile for a part without which something can still be said of the whole.
func (c *Condition) orAnything(e *plan.Expr) bound {
	if b := c.compile(e); b != nil {
		return b
	}
	return func(*operands) interval { return anything }
}

// fold applies an operation that takes NULLs to each argument in turn.
func (c *Condition) fold(f func(a, b interval) interval, args []*plan.Expr) bound {
	last := c.orAnything(args[len(args)-1])
	if len(args) == 1 {
		return last
	}
	others := c.fold(f, args[:len(args)-1])
	return func(in *operands) interval { return f(others(in), last(in)) }
}

// choice takes the arguments of a CASE.
func (c *Condition) choice(args []*plan.Expr) bound {
	if len(args) == 1 {
		return c.orAnything(args[0])
	}
	when, then, otherwise := c.orAnything(args[0]), c.orAnything(args[1]), c.choice(args[2:])
	return func(in *operands) interval {
		switch taken := when(in); {
		case taken.isTrue():
			return then(in)
		case taken.mayBeTrue():
			return hull(then(in), otherwise(in))
		default:
			return otherwise(in)
		}
	}
}

func (c *Condition) membership(e *plan.Expr, items []*plan.Expr) bound {
	if e.Type.Kind == types.Text {
		var each []*plan.Expr
		for _, item := range items {
			each = append(each, plan.Predicate("=", e, item))
		}
		return c.fold(or, each)
	}
	value, equals := c.compile(e), compare(function.Equal)
	if value == nil {
		return nil
	}
	var each []bound
	for _, item := range items {
		each = append(each, c.compile(item))
	}
	return func(in *operands) interval {
		sought, found := value(in), truth(false, true, false)
		for _, item := range each {
			found = or(found, strictly(equals, sought, item(in)))
		}
		return found
	}
}

// strictly applies an operation that gives NULL for NULL.
func strictly(f func(a, b interval) interval, a, b interval) interval {
	switch {
	case a.isEmpty() || b.isEmpty():
		return onlyNull
	case a.isWild() || b.isWild():
		return anything
	}
	r := f(a, b)
	r.mayBeNull = r.mayBeNull || a.mayBeNull || b.mayBeNull
	return r
}

func binary(f func(a, b interval) interval, x, y bound) bound {
	if f == nil || x == nil || y == nil {
		return nil
	}
	return func(in *operands) interval { return strictly(f, x(in), y(in)) }
}

func unary(f func(interval) interval, x bound) bound {
	if f == nil || x == nil {
		return nil
	}
	return func(in *operands) interval {
		a := x(in)
		if a.isEmpty() || a.isWild() {
			return a
		}
		r := f(a)
		r.mayBeNull = r.mayBeNull || a.mayBeNull
		return r
	}
}
