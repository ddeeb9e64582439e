package bind

import (
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// clause binds the expressions of one part of a query.
type clause struct {
	*binder
	name  string
	scope *scope
	// grouping is nil where aggregates are not allowed.
	grouping *grouping
	// subqueries holds the joins that the expressions bound so far need, each still without its left side.
	subqueries []*plan.Join
	// windows is nil where window functions are not allowed.
	windows *windowing
	// sets holds the calls that give rows, where those are allowed. Each level's arguments are of the levels before it.
	sets       []*plan.Unnest
	allowsSets bool
	// filter is the expression, if any, for which NULL is as good as false.
	filter ast.Expr
}

func (b *binder) clause(name string, s *scope) *clause {
	return &clause{binder: b, name: name, scope: s}
}

func (c *clause) expr(e ast.Expr) *plan.Expr {
	spend(&c.expressions, maxExpressions, "expressions")
	bound := c.bindExpr(e)
	c.budget.Spend(logical.BytesPerExpression + len(bound.Value.Str))
	return bound
}

func (c *clause) bindExpr(e ast.Expr) *plan.Expr {
	switch e := e.(type) {
	case *ast.Column:
		return c.column(e)
	case *ast.Literal:
		return c.literal(e)
	case *ast.Param:
		return c.param(e)
	case *ast.Operator:
		return c.operatorExpr(e)
	case *ast.Call:
		return c.call(e)
	case *ast.Cast:
		return c.cast(e)
	case *ast.Case:
		return c.caseExpr(e)
	case *ast.In:
		return c.in(e)
	case *ast.Subquery:
		return c.subquery(e)
	case *ast.Default:
		panic(sqlerr.New(sqlerr.SyntaxError, "DEFAULT is not allowed in this context").At(e.Pos()))
	case *ast.NamedArg:
		panic(sqlerr.Unsupported("a named argument of this function").At(e.Pos()))
	case *ast.Row:
		return c.row(nil, c.fields(e))
	case *ast.FieldOf:
		return c.fieldOf(e)
	case *ast.Array:
		return c.array(e, types.Type{})
	case *ast.Subscript:
		return c.subscript(e)
	case *ast.Quantified:
		return c.anyElement(e)
	default:
		panic(sqlerr.New(sqlerr.SyntaxError, "grouping sets are allowed only in GROUP BY").At(e.Pos()))
	}
}

func (c *clause) condition(e ast.Expr, context string) *plan.Expr {
	bound := c.expr(e)
	if !types.Implicit(bound.Type.Kind, types.Bool) {
		fail(e.Pos(), sqlerr.DatatypeMismatch,
			"argument of %s must be type boolean, not type %s",
			context,
			bound.Type.Kind,
		)
	}
	return c.coerce(bound, plan.Boolean, e.Pos())
}

func (c *clause) literal(l *ast.Literal) *plan.Expr {
	switch l.Kind {
	case ast.Null:
		return null(types.Type{})
	case ast.Boolean:
		return plan.Const(plan.Boolean, types.BoolValue(l.Text == "true"))
	case ast.Bits:
		return c.coerce(plan.Const(types.Type{}, types.TextValue(l.Text)), types.Of(types.Bit), l.Pos())
	case ast.String:
		e := plan.Const(types.Type{}, types.TextValue(l.Text))
		c.positions[e] = l.Pos()
		return e
	default:
		if n, err := strconv.ParseInt(l.Text, 10, 64); err == nil {
			if n == int64(int32(n)) {
				return plan.Const(types.Of(types.Int4), types.IntValue(n))
			}
			return bigint(n)
		}
		value, t, err := types.ParseDecimalLiteral(l.Text)
		check(l.Pos(), err)
		return plan.Const(t, value)
	}
}

func (c *clause) operatorExpr(e *ast.Operator) *plan.Expr {
	condition := func(arg ast.Expr) *plan.Expr { return c.condition(arg, strings.ToUpper(e.Name)) }
	switch e.Name {
	case ast.And:
		if e.IsBetween {
			return c.between(e)
		}
		return logical.Simplify(plan.And(logical.Map(e.Args, condition)...))
	case ast.Or:
		return logical.Simplify(plan.Or(logical.Map(e.Args, condition)...))
	case ast.Not:
		return logical.Not(condition(e.Args[0]))
	case ast.IsNull, ast.NotNull:
		return c.nullTest(c.typed(c.expr(e.Args[0])), e.Name == ast.NotNull)
	}
	if len(e.Args) == 2 && isRow(e.Args[0]) && isRow(e.Args[1]) {
		return c.compareRows(e.Name, e.Pos(), c.fields(e.Args[0]), c.fields(e.Args[1]))
	}
	if subquery, ok := e.Args[len(e.Args)-1].(*ast.Subquery); ok && subquery.Kind == ast.Scalar && isRow(e.Args[0]) {
		return c.compareWithOnlyRow(e.Name, e.Pos(), c.fields(e.Args[0]), subquery)
	}
	return c.operator(e.Name, e.Pos(), logical.Map(e.Args, c.expr)...)
}

// subject prepares an operand that is used several times, and returns what stands for it. bind must be applied to what
// is made of that. A small operand stands for itself. Any other is computed once, or nesting would double it each time.
func subject(e *plan.Expr, uses int) (operand *plan.Expr, bind func(*plan.Expr) *plan.Expr) {
	const small = 16
	if uses <= 1 || (e.Size(small) <= small && !e.IsVolatile()) {
		return e, func(body *plan.Expr) *plan.Expr { return body }
	}
	return &plan.Expr{Op: plan.OpSubject, Type: e.Type}, func(body *plan.Expr) *plan.Expr {
		if !isVariable(body) {
			return body
		}
		return &plan.Expr{Op: plan.OpLet, Type: body.Type, Args: []*plan.Expr{e, body}}
	}
}

// between binds the two comparisons that ast.Between has spelled out, but their common operand only once.
func (c *clause) between(e *ast.Operator) *plan.Expr {
	low, _ := e.Args[0].(*ast.Operator)
	high, _ := e.Args[1].(*ast.Operator)
	operand, bind := subject(c.expr(low.Args[0]), 2)
	compare := func(test *ast.Operator) *plan.Expr {
		return c.operator(test.Name, test.Pos(), operand, c.expr(test.Args[1]))
	}
	return bind(logical.Simplify(plan.And(compare(low), compare(high))))
}

func (c *clause) caseExpr(e *ast.Case) *plan.Expr {
	defer c.forbidSets("CASE")()
	operand, bind := subject(nil, 0)
	if e.Operand != nil {
		operand, bind = subject(c.typed(c.expr(e.Operand)), len(e.Whens))
	}
	// passed has the conditions in a form that a subquery's join can compute.
	var conds, passed, results []*plan.Expr
	for _, when := range e.Whens {
		cond := c.inBranch(passed, nil, func() *plan.Expr {
			if operand != nil {
				return c.operator("=", when.Cond.Pos(), operand, c.expr(when.Cond))
			}
			return c.condition(when.Cond, "CASE/WHEN")
		})
		results = append(results, c.inBranch(passed, bind(cond), func() *plan.Expr { return c.expr(when.Result) }))
		conds, passed = append(conds, cond), append(passed, bind(cond))
	}
	otherwise := null(types.Type{})
	if e.Else != nil {
		otherwise = c.inBranch(passed, nil, func() *plan.Expr { return c.expr(e.Else) })
	}
	results = c.unify("CASE", e.Pos(), append(results, otherwise))
	bound := &plan.Expr{Op: plan.OpCase, Type: results[0].Type}
	for i, cond := range conds {
		bound.Args = append(bound.Args, cond, results[i])
	}
	bound.Args = append(bound.Args, results[len(conds)])
	return bind(logical.Simplify(bound))
}

func (c *clause) in(e *ast.In) *plan.Expr {
	if isRow(e.Expr) {
		return plan.Or(logical.Map(e.List, func(row ast.Expr) *plan.Expr {
			return c.compareRows("=", e.Pos(), c.fields(e.Expr), c.fields(row))
		})...)
	}
	variables, constants := logical.Partition(logical.Map(e.List, c.expr), isVariable)
	if len(constants) == 1 {
		variables, constants = append(variables, constants...), nil
	}
	left, bind := subject(c.expr(e.Expr), len(variables)+min(len(constants), 1))
	tests := logical.Map(variables, func(item *plan.Expr) *plan.Expr { return c.operator("=", e.Pos(), left, item) })
	if constants != nil {
		tests = append(c.inConstants(e.Pos(), left, constants), tests...)
	}
	return bind(plan.Or(tests...))
}

// inConstants returns the tests of which one holds if left is among some constants.
func (b *binder) inConstants(pos sqlerr.Pos, left *plan.Expr, constants []*plan.Expr) (tests []*plan.Expr) {
	b.operator("=", pos, left, constants[0]) // for its error, if the types cannot be compared
	args := b.unifyCompared("IN", pos, append([]*plan.Expr{left}, constants...))
	in := &plan.Expr{Op: plan.OpIn, Type: plan.Boolean, Args: args[:1:1]}
	for _, item := range args[1:] {
		if isVariable(item) || item.Value.Null {
			tests = append(tests, b.operator("=", pos, args[0], item))
		} else {
			in.Args = append(in.Args, item)
		}
	}
	if len(in.Args) > 1 {
		tests = append([]*plan.Expr{in}, tests...)
	}
	return tests
}
