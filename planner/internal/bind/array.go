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
	elements := logical.Map(e.Elements, c.expr)
	switch {
	case slices.ContainsFunc(elements, func(e *plan.Expr) bool { return e.Type.Kind.IsArray() }):
		panic(types.ErrDimensions.At(e.Pos()))
	case elements == nil && stated.Kind == types.Unknown:
		panic(sqlerr.New(sqlerr.IndeterminateDatatype, "cannot determine type of empty array").WithHint("Explicitly cast to the desired type, for example ARRAY[]::integer[].").At(e.Pos()))
	case elements == nil:
		return plan.Const(stated.Array(), types.TextValue(""))
	case stated.Kind != types.Unknown:
		elements = logical.Map(elements, func(element *plan.Expr) *plan.Expr { return c.convert(element, stated, e.Pos()) })
	}
	return c.operator(function.MakeArray, e.Pos(), c.unify("ARRAY", e.Pos(), elements)...)
}

func (c *clause) subscript(e *ast.Subscript) *plan.Expr {
	value := c.typed(c.expr(e.Expr))
	index := func(syntax ast.Expr, absent int32) *plan.Expr {
		if syntax == nil {
			return integer(absent)
		}
		i := c.expr(syntax)
		if !function.Assignable(i.Type.Kind, types.Int4) {
			fail(syntax.Pos(), sqlerr.DatatypeMismatch, "array subscript must have type integer")
		}
		return c.coerce(i, types.Of(types.Int4), syntax.Pos())
	}
	switch {
	case value.Type.Kind == types.JSONB && !e.Slice:
		return c.operator("#>", e.Pos(), value, c.operator(function.MakeArray, e.Pos(), c.coerce(c.expr(e.From), textType, e.Pos())))
	case !value.Type.Kind.IsArray():
		panic(sqlerr.New(sqlerr.DatatypeMismatch, "cannot subscript type %s because it does not support subscripting", value.Type.Kind).At(e.Pos()))
	case e.Slice:
		return c.operator(function.Slice, e.Pos(), value, index(e.From, 1), index(e.To, math.MaxInt32))
	case value.Type.Alias.IsVector():
		return c.operator(function.Subscript, e.Pos(), value, c.operator("+", 0, index(e.From, 0), integer(1)))
	default:
		return c.operator(function.Subscript, e.Pos(), value, index(e.From, 0))
	}
}

// anyElement binds ANY of an array, and ALL as the absence of an element for which the operator fails.
func (c *clause) anyElement(e *ast.Quantified) *plan.Expr {
	left, array := c.expr(e.Left), c.expr(e.Array)
	if array.Type.Kind == types.Unknown {
		left = c.typed(left)
		array = c.coerce(array, types.Of(left.Type.Kind).Array(), e.Pos())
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
	if element := array.Type.Element(); op == "=" && wanted && !isVariable(array) && array.Value.Str != "" {
		items := logical.Map(slices.Collect(types.Elements(element, array.Value)), func(v types.Value) *plan.Expr { return plan.Const(element, v) })
		found = plan.Or(c.inConstants(e.Pos(), left, items)...)
	} else {
		pair := []*plan.Expr{left, plan.Column(0, element)}
		f := c.findOperator(op, e.Pos(), pair)
		pair, result := c.fit(&f.Signature, e.Pos(), pair)
		if result.Kind != types.Bool || pair[1].Type.Kind.IsArray() {
			fail(e.Pos(), sqlerr.WrongObjectType, "op ANY/ALL (array) requires operator to yield boolean")
		}
		found = c.operator(function.AnyElement, e.Pos(), text(op), boolean(wanted), pair[0], c.coerce(array, pair[1].Type.Array(), e.Pos()))
	}
	if e.All {
		return logical.Not(found)
	}
	return found
}
