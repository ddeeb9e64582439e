package bind

import (
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/parser/ast"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

func (c *clause) call(call *ast.Call) *plan.Expr {
	pos := call.Pos()
	switch {
	case isAggregate(call.Name):
		return c.aggregateCall(call)
	case call.Star || call.Distinct || call.Filter != nil:
		fail(pos, sqlerr.WrongObjectType, "*, DISTINCT or FILTER specified, but %s is not an aggregate function", call.Name)
	case call.Name == seriesFunction:
		refuse(pos, "generate_series outside FROM, unless it is all that is selected,")
	case call.Name == "nullif":
		return c.nullIf(call)
	}
	args := logical.Map(call.Args, c.expr)
	if e := c.sessionFunction(call, args); e != nil {
		return e
	}
	switch {
	case len(args) == 0:
	case call.Name == "coalesce":
		return coalesce(c.unify("COALESCE", pos, args)...)
	case call.Name == "greatest" || call.Name == "least":
		args = c.unify(strings.ToUpper(call.Name), pos, args)
	case call.Name == "concat":
		args = logical.Map(args, c.printed)
	}
	f := function.FindScalar(call.Name, plan.Describe(args))
	if f == nil {
		failNoFunction(pos, call.Name, args)
	}
	return c.apply(call.Name, f, pos, args)
}

// nullIf gives its first argument in the type in which the two are compared.
func (c *clause) nullIf(call *ast.Call) *plan.Expr {
	value, other := c.repeated(call.Args[0], 2), c.expr(call.Args[1])
	equal := c.operator("=", call.Pos(), value, other)
	if !value.Type.Kind.IsInstant() && (!value.Type.Kind.IsInteger() || !other.Type.Kind.IsInteger()) {
		value = c.coerceKind(value, c.commonType("NULLIF", call.Pos(), []*plan.Expr{value, other}).Kind, call.Pos())
	}
	return choose(equal, null(value.Type), value)
}

// printed converts to text as a value is shown, which for booleans is not what a cast gives.
func (b *binder) printed(e *plan.Expr) *plan.Expr {
	if e.Type.Kind != types.Bool {
		return b.coerce(e, textType, 0)
	}
	return b.left(logical.Cast(e, textType), 1)
}

// left keeps the first n characters.
func (b *binder) left(e *plan.Expr, n int) *plan.Expr {
	return b.operator("left", 0, e, plan.Const(types.Of(types.Int4), types.IntValue(int64(n))))
}

var textType = types.Of(types.Text)

func text(s string) *plan.Expr { return plan.Const(textType, types.TextValue(s)) }

// sessionFunction binds the functions that are constant for a statement, so that every task sees one value.
func (c *clause) sessionFunction(call *ast.Call, args []*plan.Expr) *plan.Expr {
	setting := func(name string) string {
		value, err := c.session.Setting(name)
		check(call.Pos(), err)
		return value
	}
	if call.Name == "current_setting" && len(args) == 1 {
		name := c.typed(args[0])
		if isVariable(name) {
			refuse(call.Pos(), "current_setting of a name that is not a constant")
		}
		if name.Value.Null {
			return null(textType)
		}
		return text(setting(name.Value.Str))
	}
	if len(args) > 0 {
		return nil
	}
	now := plan.Const(types.Of(types.Timestamptz), types.IntValue(c.session.Now().UnixMicro()))
	switch call.Name {
	case "now", "current_timestamp", "transaction_timestamp":
		return now
	case "localtimestamp":
		return c.coerce(now, types.Of(types.Timestamp), 0)
	case "current_date":
		return c.coerce(now, types.Of(types.Date), 0)
	case "current_user", "session_user", "current_role", "user":
		return text(setting("session_authorization"))
	case "current_database", "current_catalog":
		return text("zarrow")
	case "current_schema":
		schemas, err := c.session.Schemas()
		if check(call.Pos(), err); len(schemas) == 0 {
			return null(textType)
		}
		return text(schemas[0])
	case "version":
		return text("PostgreSQL " + setting("server_version"))
	default:
		return nil
	}
}

func (b *binder) operator(name string, pos sqlerr.Pos, args ...*plan.Expr) *plan.Expr {
	isText := func(e *plan.Expr) bool { return types.Implicit(e.Type.Kind, types.Text) }
	switch {
	case name == ast.ExactDivide:
		if name = "/"; args[0].Type.Kind.IsInteger() {
			args[0] = logical.Cast(args[0], decimalType(args[0]))
		}
	case name == "||" && slices.ContainsFunc(args, isText) && !slices.ContainsFunc(args, func(e *plan.Expr) bool { return e.Type.Kind == types.Bytea }):
		args = logical.Map(args, func(e *plan.Expr) *plan.Expr { return b.coerce(e, textType, pos) })
	}
	f := function.FindScalar(name, plan.Describe(args))
	if f == nil {
		kinds := kindNames(args)
		panic(sqlerr.New(sqlerr.UndefinedFunction, "operator does not exist: %s", strings.Join(slices.Insert(kinds, len(kinds)-1, name), " ")).
			WithHint("No operator matches the given name and argument types. You might need to add explicit type casts.").At(pos))
	}
	return b.apply(name, f, pos, args)
}

func kindNames(args []*plan.Expr) []string {
	return logical.Map(args, func(e *plan.Expr) string { return e.Type.Kind.String() })
}

func failNoFunction(pos sqlerr.Pos, name string, args []*plan.Expr) {
	panic(sqlerr.New(sqlerr.UndefinedFunction, "function %s(%s) does not exist", name, strings.Join(kindNames(args), ", ")).
		WithHint("No function matches the given name and argument types. You might need to add explicit type casts.").At(pos))
}

func (b *binder) apply(name string, f *function.Scalar, pos sqlerr.Pos, args []*plan.Expr) *plan.Expr {
	args, result := b.fit(&f.Signature, pos, args)
	b.volatile = b.volatile || f.Has(function.Volatile)
	return logical.Simplify(&plan.Expr{Op: plan.OpCall, Type: result, Func: name, Args: args, Zone: b.zoneName()})
}

// fit casts arguments to a function's parameters, and returns them with the type of its result.
func (b *binder) fit(f *function.Signature, pos sqlerr.Pos, args []*plan.Expr) ([]*plan.Expr, types.Type) {
	fitted := slices.Clone(args)
	var scale uint8
	element, _ := f.ElementType(plan.Describe(args))
	for i, arg := range args {
		switch param := f.Param(i); {
		case param == function.Any:
			fitted[i] = b.typed(arg)
		case param == function.Element:
			fitted[i] = b.coerce(arg, element, pos)
		case param == function.Array:
			fitted[i] = b.coerce(arg, element.Array(), pos)
		case !f.Has(function.AnyWidth) || !arg.Type.Kind.IsInteger() || !param.IsInteger():
			fitted[i] = b.coerceKind(arg, param, pos)
		}
		scale = max(scale, fitted[i].Type.Scale)
	}
	for i, arg := range fitted {
		if f.Has(function.Aligned) && arg.Type.Kind == types.Numeric && arg.Type.Scale != scale {
			fitted[i] = logical.Cast(arg, types.CommonDecimal(arg.Type, types.Decimal(0, int(scale))))
		}
	}
	result, err := f.Result(plan.Describe(fitted))
	check(pos, err)
	return fitted, result
}
