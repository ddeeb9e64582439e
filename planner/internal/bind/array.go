package bind

import (
	"math"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// array binds a constructor. A cast around it may have stated the type of its elements.
func (c *clause) array(e *ast.Array, stated types.Type) *plan.Expr {
	elements := logical.Map(e.Elements, func(element ast.Expr) *plan.Expr {
		if inner, ok := element.(*ast.Array); ok {
			return c.array(inner, stated)
		}
		return c.expr(element)
	})
	switch {
	case slices.ContainsFunc(elements, func(e *plan.Expr) bool { return e.Type.Kind.IsArray() }):
		return c.operator(function.StackArrays, e.Pos(), c.unify("ARRAY", e.Pos(), elements)...)
	case elements == nil && stated.Kind == types.Unknown:
		panic(sqlerr.New(sqlerr.IndeterminateDatatype, "cannot determine type of empty array").WithHint(
			"Explicitly cast to the desired type, for example ARRAY[]::integer[].",
		).At(e.Pos()))
	case elements == nil:
		return plan.Const(stated.Array(), types.TextValue(""))
	case stated.Kind != types.Unknown:
		elements = logical.Map(elements, func(element *plan.Expr) *plan.Expr {
			return c.convert(element, stated, e.Pos())
		})
	}
	return c.operator(function.MakeArray, e.Pos(), c.unify("ARRAY", e.Pos(), elements)...)
}

// subscript binds a run of subscripts. Those of an array are its dimensions, and those of jsonb go one into another.
func (c *clause) subscript(last *ast.Subscript) *plan.Expr {
	run := []*ast.Subscript{last}
	for run[0].Follows {
		before, _ := run[0].Expr.(*ast.Subscript)
		run = slices.Insert(run, 0, before)
	}
	value := c.typed(c.expr(run[0].Expr))
	if value.Type.Alias == types.Name && !value.Type.Kind.IsArray() { // pg_dump asks for a name's first byte.
		index, _ := last.From.(*ast.Literal)
		if len(run) > 1 || last.Slice || index == nil || index.Text != "0" {
			refuse(last.Pos(), "a subscript of a name other than 0")
		}
		return c.expr(&ast.Cast{At: last.At, Expr: last.Expr, Type: "char"})
	}
	for value.Type.Kind.Element() == types.JSONB && len(run) > 0 && !run[0].Slice {
		if value.Type.Kind.IsArray() {
			value = c.subscripted(value, run[:1])
		} else {
			key := c.coerce(c.expr(run[0].From), textType, last.Pos())
			value = c.operator("#>", last.Pos(), value, c.operator(function.MakeArray, last.Pos(), key))
		}
		run = run[1:]
	}
	if len(run) == 0 {
		return value
	}
	return c.subscripted(value, run)
}

// subscripted takes an element, or a slice if any subscript is one.
func (c *clause) subscripted(array *plan.Expr, run []*ast.Subscript) *plan.Expr {
	pos := run[0].Pos()
	if !array.Type.Kind.IsArray() {
		fail(pos, sqlerr.DatatypeMismatch,
			"cannot subscript type %s because it does not support subscripting",
			array.Type.Kind,
		)
	}
	if len(run) > types.MaxDimensions {
		fail(pos, sqlerr.ProgramLimitExceeded,
			"number of array dimensions exceeds the maximum allowed (%d)",
			types.MaxDimensions,
		)
	}
	name, args := function.Subscript, []*plan.Expr{array}
	if slices.ContainsFunc(run, func(e *ast.Subscript) bool { return e.Slice }) {
		name = function.Slice
	}
	for _, e := range run {
		switch {
		case e.Slice:
			args = append(args, c.index(e.From, math.MinInt32), c.index(e.To, math.MaxInt32))
		case name == function.Slice:
			args = append(args, integer(1), c.index(e.From, 0))
		case array.Type.Alias.IsVector():
			args = append(args, c.operator("+", 0, c.index(e.From, 0), integer(1)))
		default:
			args = append(args, c.index(e.From, 0))
		}
	}
	if name == function.Subscript && len(args) == 2 && args[1].Equal(integer(1)) {
		args[0] = c.onlyFirstOf(array)
	}
	return c.operator(name, pos, args...)
}

// onlyFirstOf returns an array that has the same first element. If that is an array_agg, it collects no other.
func (c *clause) onlyFirstOf(array *plan.Expr) *plan.Expr {
	if c.grouping == nil || array.Op != plan.OpColumn {
		return array
	}
	for _, call := range c.grouping.calls {
		if call.ID == array.Col && call.IsList() && !call.Args[0].IsVolatile() {
			first := c.grouping.add(c.binder)(plan.AggCall{
				Func: function.FirstItem, Type: call.Args[0].Type, Args: call.Args,
			})
			return &plan.Expr{Op: plan.OpCall, Type: array.Type, Func: call.Func, Args: []*plan.Expr{first}}
		}
	}
	return array
}

func (c *clause) index(syntax ast.Expr, absent int32) *plan.Expr {
	if syntax == nil {
		return integer(absent)
	}
	i := c.expr(syntax)
	if !function.Assignable(i.Type.Kind, types.Int4) {
		fail(syntax.Pos(), sqlerr.DatatypeMismatch, "array subscript must have type integer")
	}
	return c.coerce(i, types.Of(types.Int4), syntax.Pos())
}

// anyElement binds ANY of an array, and ALL as the absence of an element for which the operator fails.
func (c *clause) anyElement(e *ast.Quantified) *plan.Expr {
	left, array := c.expr(e.Left), c.expr(e.Array)
	if array.Type.Kind == types.Unknown {
		left = c.typed(left)
		array = c.coerce(
			array,
			types.Type{Kind: left.Type.Kind, Free: left.Type.Kind == types.Numeric, Enum: left.Type.Enum}.Array(),
			e.Pos(),
		)
	} else if !array.Type.Kind.IsArray() {
		fail(e.Pos(), sqlerr.WrongObjectType, "op ANY/ALL (array) requires array on right side")
	}
	op, wanted := e.Operator, !e.All
	if op == "<>" {
		op, wanted = "=", !wanted
	} else if positive, negated := strings.CutPrefix(op, "!"); negated {
		op, wanted = positive, !wanted
	}
	var found *plan.Expr
	if items := constantElements(array); op == "=" && wanted && items != nil {
		found = plan.Or(c.inConstants(e.Pos(), left, items)...)
	} else {
		pair := []*plan.Expr{left, plan.Column(0, array.Type.Element())}
		f := c.findOperator(op, e.Pos(), pair)
		pair, result := c.fit(&f.Signature, e.Pos(), pair)
		if result.Kind != types.Bool || pair[1].Type.Kind.IsArray() {
			fail(e.Pos(), sqlerr.WrongObjectType, "op ANY/ALL (array) requires operator to yield boolean")
		}
		found = c.testEach(op, e.Pos(), wanted, pair[0], c.coerce(array, pair[1].Type.Array(), e.Pos()))
	}
	if e.All {
		return logical.Not(found)
	}
	return found
}

// constantElements returns nil unless an array is a constant, and has elements.
func constantElements(array *plan.Expr) (items []*plan.Expr) {
	if isVariable(array) {
		return nil
	}
	for v := range types.Elements(array.Type.Element(), array.Value) {
		items = append(items, plan.Const(array.Type.Element(), v))
	}
	return items
}

// testEach is true if an operator gives what is wanted for some element. A few constants become an OR, in which each
// pattern is compiled once and is tried on a batch at a time.
func (c *clause) testEach(op string, pos sqlerr.Pos, wanted bool, left, array *plan.Expr) *plan.Expr {
	const mostItems, largestLeft = 256, 16
	items := constantElements(array)
	if items == nil || len(items) > mostItems || left.IsVolatile() || left.Size(largestLeft) > largestLeft {
		return c.operator(function.AnyElement, pos, text(op), boolean(wanted), left, array)
	}
	return logical.Simplify(plan.Or(logical.Map(items, func(item *plan.Expr) *plan.Expr {
		if !wanted {
			return logical.Not(c.operator(op, pos, left, item))
		}
		return c.operator(op, pos, left, item)
	})...))
}
