package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

func (c *clause) call(call *ast.Call) *plan.Expr {
	pos := call.Pos()
	switch {
	case function.IsPrivate(call.Name):
		failNoFunction(pos, call.Name, c.arguments(call))
	case call.Over != nil:
		return c.windowCall(call)
	case isAggregate(call.Name), call.WithinGroup && function.IsWindow(call.Name):
		return c.aggregateCall(call)
	case function.IsWindow(call.Name):
		fail(pos, sqlerr.WrongObjectType, "window function %s requires an OVER clause", call.Name)
	case (call.Star || call.Distinct || call.Filter != nil || call.OrderBy != nil) && function.IsScalar(call.Name):
		fail(pos, sqlerr.WrongObjectType,
			"*, DISTINCT, ORDER BY or FILTER specified, but %s is not an aggregate function",
			call.Name,
		)
	case call.Name == "nullif" && len(call.Args) == 2:
		return c.nullIf(call)
	case call.Name == "grouping":
		return c.groupingCall(call)
	case call.Name == "coalesce":
		defer c.forbidSets("COALESCE")()
	}
	if e := c.routineCall(call); e != nil {
		return e
	}
	return c.scalarCall(call)
}

func (c *clause) scalarCall(call *ast.Call) *plan.Expr {
	pos, args := call.Pos(), c.arguments(call)
	if call.Variadic && !isArrayConstructor(call.Args[len(call.Args)-1]) {
		whole := append(slices.Clip(args), text(""))
		if f := function.FindScalar(call.Name, plan.Describe(whole)); f != nil && c.spreadsNull(call) {
			return null(types.Of(f.Returns))
		}
	}
	if e := c.sessionFunction(call, args); e != nil {
		return e
	}
	if e := c.special(call.Name, pos, args); e != nil {
		return e
	}
	f := function.FindScalar(call.Name, plan.Describe(args))
	if f == nil {
		if e := c.coordinatorOnlyCall(call.Name, pos, args); e != nil {
			return e
		}
		if e := c.portedCall(call.Name, pos, args); e != nil {
			return e
		}
		if r := c.chooseRoutine(call, args); r != nil {
			return c.inline(r)
		}
		failNoFunction(pos, call.Name, args)
	} else if f.Has(function.Set) {
		return c.set(f, pos, args)
	}
	return c.apply(call.Name, f, pos, args)
}

// arguments binds a call's, and puts in place those that are named or are spread from an array.
func (c *clause) arguments(call *ast.Call) (args []*plan.Expr) {
	params := function.ArgumentNames[call.Name]
	for i, arg := range call.Args {
		named, isNamed := arg.(*ast.NamedArg)
		array, isArray := arg.(*ast.Array)
		switch spread := call.Variadic && i == len(call.Args)-1; {
		case spread && isArray && !slices.ContainsFunc(array.Elements, isArrayConstructor):
			args = append(args, logical.Map(array.Elements, c.expr)...)
		case spread:
			args = append(args, c.spread(arg)...)
		case isNamed && slices.Contains(params.Names, named.Name):
			index := slices.Index(params.Names, named.Name)
			for len(args) <= index {
				args = append(args, plan.Const(types.Type{}, types.TextValue(params.Skipped)))
			}
			args[index] = c.expr(named.Value)
		default:
			args = append(args, c.expr(arg))
		}
	}
	return args
}

func isArrayConstructor(e ast.Expr) bool {
	_, ok := e.(*ast.Array)
	return ok
}

// spread returns the elements of a constant array.
func (c *clause) spread(arg ast.Expr) []*plan.Expr {
	array := c.expr(arg)
	if !array.Type.Kind.IsArray() {
		fail(arg.Pos(), sqlerr.DatatypeMismatch, "VARIADIC argument must be an array")
	} else if isVariable(array) {
		refuse(arg.Pos(), "VARIADIC of anything but a constant or an ARRAY constructor")
	}
	t := array.Type.Element()
	return logical.Map(slices.Collect(types.Elements(t, array.Value)), func(v types.Value) *plan.Expr {
		return plan.Const(t, v)
	})
}

// spreadsNull reports whether a call's VARIADIC argument is NULL, which makes the call so.
func (c *clause) spreadsNull(call *ast.Call) bool {
	return call.Variadic && call.Name != "format" &&
		isNullConstant(c.clause(c.name, c.scope).expr(call.Args[len(call.Args)-1]))
}

// special binds the functions that are made out of others, or returns nil. It may change args.
func (b *binder) special(name string, pos sqlerr.Pos, args []*plan.Expr) *plan.Expr {
	switch {
	case len(args) == 0:
	case name == "array_to_string":
		args[0] = b.shown(args[0])
	case name == "coalesce":
		return logical.Coalesce(b.unify("COALESCE", pos, args)...)
	case name == "greatest" || name == "least":
		copy(args, b.unify(strings.ToUpper(name), pos, args))
	case name == "concat":
		copy(args, logical.Map(args, b.printed))
	case name == "overlaps" && len(args) == 4:
		return b.overlaps(pos, args)
	case len(args) > 1:
	case args[0].Type.Kind == types.Enum && strings.HasPrefix(name, "enum_"):
		return b.ofLabels(name, args[0].Type, pos)
	case name == "pg_typeof":
		return plan.Const(types.RegType.Type(), types.IntValue(int64(args[0].Type.OID())))
	case name == "age" && !args[0].Type.Kind.IsInteger():
		return b.operator(
			name,
			pos,
			b.coerce(
				b.today(), types.Of(max(min(args[0].Type.Kind.InMicros(), types.Timestamptz), types.Timestamp)), pos,
			),
			args[0],
		)
	case function.FindScalar(name, plan.Describe(args)) == nil:
		if t, err := types.Named(name); err == nil { // a type's name is a cast
			return b.convert(args[0], t, pos)
		}
	}
	return nil
}

// overlaps takes two periods, each a start and an end or a length, in either order.
func (b *binder) overlaps(pos sqlerr.Pos, args []*plan.Expr) *plan.Expr {
	var starts, ends []*plan.Expr
	for period := range slices.Chunk(args, 2) {
		if period[1].Type.Kind == types.Interval {
			period[1] = b.operator("+", pos, period...)
		}
		period = b.unify("OVERLAPS", pos, period)
		starts = append(starts, b.operator("least", pos, period...))
		ends = append(ends, logical.Choose(
			b.operator(">", pos, period...), period[0], logical.Choose(logical.IsNull(period[0]), period[0], period[1]),
		))
	}
	before := func(x, y *plan.Expr) *plan.Expr { return b.operator("<", pos, x, y) }
	together := plan.Or(
		plan.And(b.operator("=", pos, ends[0], ends[0]), b.operator("=", pos, ends[1], ends[1])), null(plan.Boolean),
	)
	// A period whose end is not known might begin earlier, and so it is never known to be apart.
	beginsWithin := func(later, earlier int) *plan.Expr {
		return plan.Or(before(starts[later], ends[earlier]), before(ends[later], ends[later]))
	}
	exact := logical.Choose(
		before(starts[0], starts[1]),
		beginsWithin(1, 0),
		logical.Choose(before(starts[1], starts[0]), beginsWithin(0, 1), together),
	)
	if !starts[0].Type.Kind.IsInstant() || !starts[1].Type.Kind.IsInstant() {
		return exact
	}
	// These change no answer, but give a join what it can search by.
	constant := func(like *plan.Expr, text string) *plan.Expr {
		value, _ := types.Parse(like.Type, text) // Every instant has infinities.
		return plan.Const(like.Type, value)
	}
	reaches := func(own, other int) *plan.Expr {
		start := logical.Choose(logical.IsNull(ends[own]), constant(starts[own], "-infinity"), starts[own])
		return b.operator("<=", pos, start, logical.Coalesce(ends[other], constant(ends[other], "infinity")))
	}
	return plan.And(reaches(0, 1), reaches(1, 0), exact)
}

// nullIf gives its first argument in the type in which the two are compared.
func (c *clause) nullIf(call *ast.Call) *plan.Expr {
	value, bind := subject(c.expr(call.Args[0]), 2)
	other := c.expr(call.Args[1])
	equal := c.operator("=", call.Pos(), value, other)
	if !value.Type.Kind.IsInstant() && (!value.Type.Kind.IsInteger() || !other.Type.Kind.IsInteger()) {
		value = c.coerceKind(value, c.commonType("NULLIF", call.Pos(), []*plan.Expr{value, other}).Kind, call.Pos())
	}
	return bind(logical.Choose(equal, null(value.Type), value))
}

// printed converts to text as a value is shown, which for booleans and padded strings is not what a cast gives.
func (b *binder) printed(e *plan.Expr) *plan.Expr {
	if e.Type.Kind == types.Bool || e.Type.Kind == types.Char {
		return b.operator("format", 0, text("%s"), e)
	}
	return b.coerce(e, textType, 0)
}

var textType = types.Of(types.Text)

func text(s string) *plan.Expr { return plan.Const(textType, types.TextValue(s)) }

func failNoFunction(pos sqlerr.Pos, name string, args []*plan.Expr) {
	if function.IsAbsent(name) {
		refuse(pos, "the function %s", name)
	}
	err := sqlerr.New(sqlerr.UndefinedFunction,
		"function %s(%s) does not exist", name, strings.Join(kindNames(args), ", ")).
		WithHint(
			"No function matches the given name and argument types. You might need to add explicit type casts.",
		).At(pos)
	if equivalent := equivalents[name]; equivalent != "" {
		err = err.WithHint("Use %s.", equivalent)
	} else if !slices.Contains(function.Names(), name) && portedAggregates[name] == 0 {
		err = suggesting(err, name, function.Names())
	}
	panic(err)
}

func (b *binder) apply(name string, f *function.Scalar, pos sqlerr.Pos, args []*plan.Expr) *plan.Expr {
	args, result := b.fit(&f.Signature, pos, args)
	b.volatile = b.volatile || f.Has(function.Volatile)
	return logical.Simplify(&plan.Expr{Op: plan.OpCall, Type: result, Func: name, Args: args, Locale: b.localeName})
}

// fit casts arguments to a function's parameters, and returns them with the type of its result.
func (b *binder) fit(f *function.Signature, pos sqlerr.Pos, args []*plan.Expr) ([]*plan.Expr, types.Type) {
	fitted := slices.Clone(args)
	element, _ := f.ElementType(plan.Describe(args))
	if element.Length > 0 && len(args) > 1 { // a literal may be longer
		element = element.Unmodified()
	}
	for i, arg := range args {
		switch param := f.Param(i); {
		case param == function.Any:
			fitted[i] = b.shown(b.typed(arg))
		case param == function.Element:
			fitted[i] = b.coerce(arg, element, pos)
		case param == types.Enum:
			fitted[i] = b.coerce(arg, b.commonType("the arguments'", pos, args), pos)
		case param == function.Array:
			fitted[i] = b.coerce(arg, element.Array(), pos)
		case !f.Has(function.AnyWidth) || !arg.Type.Kind.IsInteger() || !param.IsInteger():
			fitted[i] = b.coerceKind(arg, param, pos)
		}
	}
	raisesFirst := func(e *plan.Expr) bool { return e.Type.Scale > fitted[0].Type.Scale }
	if f.Has(function.ScaleOfFirst) && slices.ContainsFunc(fitted, raisesFirst) {
		fitted = freed(fitted)
	} else if f.Has(function.Aligned) {
		fitted = b.align(fitted)
	}
	result, err := f.Result(plan.Describe(fitted))
	if mayOverflow(result) && f.Returns == types.Numeric && (b.unbounded || !slices.ContainsFunc(fitted, isVariable)) {
		fitted = freed(fitted)
		result, err = f.Result(plan.Describe(fitted))
	}
	for _, arg := range fitted {
		if result.Kind.Element() == types.Enum {
			result.Enum = cmp.Or(result.Enum, arg.Type.Enum)
		}
	}
	check(pos, err)
	if b.unbounded && f.Name == "extract" { // It may have been infinite.
		result = numberType
	}
	return fitted, result
}

// ofLabels binds enum_first, enum_last and enum_range of one argument, or returns nil.
func (b *binder) ofLabels(name string, t types.Type, pos sqlerr.Pos) *plan.Expr {
	labels := logical.Map(t.Labels(), func(label string) *plan.Expr { return b.coerce(text(label), t, pos) })
	switch {
	case len(labels) == 0:
		return nil
	case name == "enum_range":
		return b.operator(function.MakeArray, pos, labels...)
	default:
		return map[string]*plan.Expr{"enum_first": labels[0], "enum_last": labels[len(labels)-1]}[name]
	}
}
