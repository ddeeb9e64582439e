package bind

import (
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

func (b *binder) operator(name string, pos sqlerr.Pos, args ...*plan.Expr) *plan.Expr {
	switch {
	case strings.HasPrefix(name, "!~"):
		return logical.Not(b.operator(name[1:], pos, args...))
	case name == "@" && len(args) == 1:
		name = "abs"
	case name == ast.ExactDivide:
		quotient := b.exactQuotient(pos, args[0], args[1])
		if quotient.Type.Kind == types.Numeric {
			return b.operator("trim_scale", pos, quotient)
		}
		return quotient
	case name == "||" && len(args) == 2 && joinsText(args[0].Type.Kind, args[1].Type.Kind):
		args = logical.Map(args, func(e *plan.Expr) *plan.Expr { return b.coerce(e, textType, pos) })
	case function.Comparisons[name] != 0 && len(args) == 2 && args[0].Type.Kind.IsNano() != args[1].Type.Kind.IsNano():
		args = []*plan.Expr{b.inNanos(args[0], args[1].Type.Kind, pos), b.inNanos(args[1], args[0].Type.Kind, pos)}
	case function.Comparisons[name] != 0 && slices.ContainsFunc(args, isVarchar) && slices.ContainsFunc(args, isChar):
		args = logical.Map(args, func(e *plan.Expr) *plan.Expr { return b.coerceKind(e, types.Char, pos) })
	}
	return b.apply(name, b.findOperator(name, pos, args), pos, args)
}

// exactQuotient keeps the fraction of a quotient of integers.
func (b *binder) exactQuotient(pos sqlerr.Pos, dividend, divisor *plan.Expr) *plan.Expr {
	if dividend.Type.Kind.IsInteger() {
		dividend = logical.Cast(dividend, decimalType(dividend))
	}
	return b.operator("/", pos, dividend, divisor)
}

// inNanos converts a constant that is compared with a timestamp in nanoseconds, so that all of that one's digits count.
// A time beyond those years compares as their last does.
func (b *binder) inNanos(e *plan.Expr, k types.Kind, pos sqlerr.Pos) *plan.Expr {
	switch own := e.Type.Kind; {
	case !k.IsNano() || isVariable(e) || e.Value.Null || (!own.IsInstant() && own != types.Unknown):
		return e
	case own == types.Unknown && types.HasNanos(e.Value.Str):
		return b.coerce(e, types.Of(k), pos)
	case own == types.Timestamptz && b.locale.Zone != types.UTC:
		k = types.TimestamptzNano
	}
	nanos, _ := types.MicrosToNanos(b.coerce(e, types.Of(k.InMicros()), pos).Value.Int())
	return plan.Const(types.Of(k), types.IntValue(nanos))
}

func isChar(e *plan.Expr) bool    { return e.Type.Kind == types.Char }
func isVarchar(e *plan.Expr) bool { return e.Type.Kind == types.Text && e.Type.Length != 0 }

// joinsText reports whether || takes both its sides as text.
func joinsText(a, b types.Kind) bool {
	own := func(k types.Kind) bool {
		return k.IsArray() || k == types.Bytea || (k == types.JSONB && !a.IsString() && !b.IsString())
	}
	return (types.Implicit(a, types.Text) || types.Implicit(b, types.Text)) && !own(a) && !own(b)
}

func (b *binder) findOperator(name string, pos sqlerr.Pos, args []*plan.Expr) *function.Scalar {
	f := function.FindScalar(name, plan.Describe(args))
	if f == nil {
		kinds := kindNames(args)
		panic(sqlerr.New(sqlerr.UndefinedFunction,
			"operator does not exist: %s",
			strings.Join(slices.Insert(kinds, len(kinds)-1, name), " "),
		).
			WithHint(
				"No operator matches the given name and argument types. You might need to add explicit type casts.",
			).At(pos))
	}
	return f
}

func kindNames(args []*plan.Expr) []string {
	return logical.Map(args, func(e *plan.Expr) string { return e.Type.Kind.String() })
}
