package bind

import (
	"cmp"
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/parser/ast"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// coerce converts e to a type. A literal or parameter that has none yet takes it.
func (b *binder) coerce(e *plan.Expr, to types.Type, pos sqlerr.Pos) *plan.Expr {
	if e.Type.Kind != types.Unknown {
		if _, ok := function.Cast(e.Type, to); !ok {
			fail(pos, sqlerr.CannotCoerce, "cannot cast type %s to %s", e.Type.Kind, to.Kind)
		}
		return logical.Cast(e, to)
	}
	if i, ok := b.untyped[e]; ok && b.params[i].Type.Kind == types.Unknown {
		b.params[i] = null(types.Of(to.Kind))
	}
	if e.Value.Null {
		return null(to)
	}
	value, err := types.Parse(to, e.Value.Str)
	check(cmp.Or(b.places[e], pos), err)
	return plan.Const(to, value)
}

// coerceKind converts e to a kind. For numeric it picks the precision and scale that lose nothing.
func (b *binder) coerceKind(e *plan.Expr, to types.Kind, pos sqlerr.Pos) *plan.Expr {
	if to != types.Numeric {
		return b.coerce(e, types.Of(to), pos)
	}
	switch {
	case e.Op != plan.OpConst || e.Value.Null:
	case e.Type.Kind == types.Unknown || e.Type.Kind == types.Text:
		value, t, err := types.ParseDecimalLiteral(e.Value.Str)
		check(cmp.Or(b.places[e], pos), err)
		return plan.Const(t, value)
	}
	return b.coerce(e, decimalType(e), pos)
}

// decimalType returns the narrowest numeric that holds e.
func decimalType(e *plan.Expr) types.Type {
	switch {
	case e.Op == plan.OpConst && e.Value.Null:
		return types.Decimal(1, 0)
	case e.Op == plan.OpConst && e.Type.Kind.IsInteger():
		return types.Decimal(e.Value.Bits.Digits(), 0)
	default:
		return e.Type.AsDecimal()
	}
}

// typed makes text of a literal or parameter to which nothing gave a type.
func (b *binder) typed(e *plan.Expr) *plan.Expr {
	if e.Type.Kind == types.Unknown {
		return b.coerce(e, textType, 0)
	}
	return e
}

// unify converts the alternatives of a construct to one type.
func (b *binder) unify(construct string, pos sqlerr.Pos, exprs []*plan.Expr) []*plan.Expr {
	t := b.commonType(construct, pos, exprs)
	return logical.Map(exprs, func(e *plan.Expr) *plan.Expr { return b.coerce(e, t, pos) })
}

func (b *binder) commonType(construct string, pos sqlerr.Pos, exprs []*plan.Expr) types.Type {
	kind := types.Unknown
	for _, e := range exprs {
		if function.Implicit(kind, e.Type.Kind) {
			kind = e.Type.Kind
		} else if !function.Implicit(e.Type.Kind, kind) {
			fail(pos, sqlerr.DatatypeMismatch, "%s types %s and %s cannot be matched", construct, kind, e.Type.Kind)
		}
	}
	if kind != types.Numeric {
		return types.Of(cmp.Or(kind, types.Text))
	}
	common := types.Decimal(1, 0)
	for _, e := range exprs {
		common = types.CommonDecimal(common, b.coerceKind(e, kind, pos).Type)
	}
	return common
}

func (c *clause) cast(e *ast.Cast) *plan.Expr {
	operand, name := e.Expr, e.Type
	if number, ok := operand.(*ast.Literal); ok && number.Kind == ast.Number && (name == "float4" || name == "float8") {
		operand = &ast.Literal{At: number.At, Kind: ast.String, Text: number.Text} // it may be beyond any numeric
	}
	value := c.expr(operand)
	if name == "varchar" || name == "name" {
		name = "text"
	}
	kinds := types.Kinds()
	i := slices.IndexFunc(kinds, func(k types.Kind) bool { return k.Short() == name })
	switch {
	case i < 0 && slices.Contains(absentTypes, name):
		refuse(e.Pos(), "the type %s", name)
	case i < 0:
		fail(e.Pos(), sqlerr.UndefinedObject, `type "%s" does not exist`, name)
	case e.Modifiers == nil:
		return c.coerceKind(value, kinds[i], e.Pos())
	case e.Type == "varchar" && len(e.Modifiers) == 1 && e.Modifiers[0] > 0:
		return c.left(c.coerce(value, textType, e.Pos()), e.Modifiers[0])
	case name != "numeric" || len(e.Modifiers) > 2:
		refuse(e.Pos(), "this modifier of the type %s", e.Type)
	}
	precision, scale := e.Modifiers[0], append(e.Modifiers[1:], 0)[0]
	if precision < 1 || precision > types.MaxPrecision || scale < 0 || scale > precision {
		panic(sqlerr.Unsupported("numeric(%d,%d)", precision, scale).At(e.Pos()).
			WithHint("The precision must be from 1 to %d, and the scale from 0 to the precision.", types.MaxPrecision))
	}
	return c.coerce(value, types.Decimal(precision, scale), e.Pos())
}

// absentTypes are PostgreSQL's, and so get another error than a misspelling.
var absentTypes = []string{
	"bpchar", "char", "time", "timetz", "uuid", "json", "jsonb", "xml", "bit", "varbit", "money", "inet", "cidr", "oid", "regclass", "regtype", "regproc",
}
