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
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// coerce converts e to a type. A literal or parameter that has none yet takes it.
func (b *binder) coerce(e *plan.Expr, to types.Type, pos sqlerr.Pos) *plan.Expr {
	if i, ok := b.untyped[e]; ok && b.params[i].Type.Kind == types.Unknown {
		b.params[i] = null(to.Unmodified())
	}
	e = b.throughNames(e, to, pos)
	if e.Type.Kind != types.Unknown {
		if _, ok := function.Cast(e.Type, to, b.locale); !ok {
			fail(pos, sqlerr.CannotCoerce, "cannot cast type %s to %s", e.Type.Kind, to.Kind)
		}
		return logical.CastIn(b.localeName, e, to)
	}
	if e.Value.Null {
		return null(to)
	}
	if value, ok := b.relativeMoment(e.Value.Str, to); ok {
		return value
	}
	value, err := b.locale.Parse(to, e.Value.Str)
	if err == nil {
		value, err = types.Fit(to, value, true)
	}
	check(cmp.Or(b.positions[e], pos), err)
	return plan.Const(to, value)
}

// coerceKind converts e to a kind. For numeric it picks the precision and scale that lose nothing.
func (b *binder) coerceKind(e *plan.Expr, to types.Kind, pos sqlerr.Pos) *plan.Expr {
	if to == e.Type.Kind && to != types.Numeric {
		return e
	} else if to != types.Numeric {
		return b.coerce(e, types.Of(to), pos)
	}
	switch {
	case e.Op != plan.OpConst || e.Value.Null:
	case e.Type.Kind == types.Unknown || e.Type.Kind == types.Text:
		value, t, err := types.ParseDecimalLiteral(e.Value.Str)
		check(cmp.Or(b.positions[e], pos), err)
		return plan.Const(t, value)
	case e.Type.Kind.IsFloat():
		return b.coerceKind(b.coerce(e, numberType, pos), to, pos)
	case e.Type.Kind == types.Numeric && e.Type.Free:
		value, t := types.Narrowest(e.Value.Number(e.Type))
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
	var common types.Type
	for _, e := range exprs {
		both, ok := types.Common(common, e.Type)
		if !ok {
			fail(pos, sqlerr.DatatypeMismatch,
				"%s types %s and %s cannot be matched",
				construct,
				common.Kind,
				e.Type.Kind,
			)
		}
		common = both
	}
	if common.Kind != types.Numeric {
		if common.Length > 0 &&
			slices.ContainsFunc(exprs, func(e *plan.Expr) bool { return e.Type != common && !e.Value.Null }) {
			// A literal may be longer.
			common.Length = int32(types.AnyLength * vector.Bit(common.Kind.Element() == types.Text))
		}
		return cmp.Or(common, textType)
	}
	common = types.Type{}
	for _, e := range exprs {
		if t := b.coerceKind(e, types.Numeric, pos).Type; !isNullConstant(e) {
			common = types.CommonDecimal(cmp.Or(common, t), t)
		}
	}
	return cmp.Or(common, numberType)
}

func isNullConstant(e *plan.Expr) bool { return e.Op == plan.OpConst && e.Value.Null }

// typeNamed finds a type that is built in, or else an enum.
func (b *binder) typeNamed(pos sqlerr.Pos, name string, modifiers ...int) types.Type {
	t, unknown := types.Named(name, modifiers...)
	if unknown == nil {
		return t
	}
	element, isArray := strings.CutSuffix(name, "[]")
	t, err := b.session.Enum(element, b.path)
	check(pos, err)
	if t.Enum == "" || modifiers != nil {
		check(pos, unknown)
	}
	if isArray {
		return t.Array()
	}
	return t
}

func (c *clause) cast(e *ast.Cast) *plan.Expr {
	to, operand := c.typeNamed(e.Pos(), e.Type, e.Modifiers...), e.Expr
	if e.Try {
		return c.tryCast(c.expr(operand), to, e.Pos())
	}
	if array, ok := operand.(*ast.Array); ok && to.Kind.IsArray() {
		return c.convert(c.array(array, to.Element()), to, e.Pos())
	}
	return c.convert(c.expr(operand), to, e.Pos())
}

// convert is a cast as SQL writes it, in which a numeric with no modifiers keeps the scale that it has.
func (b *binder) convert(e *plan.Expr, to types.Type, pos sqlerr.Pos) *plan.Expr {
	switch {
	case to == numberType:
		return b.coerceKind(e, to.Kind, pos)
	case to == numberType.Array() && e.Type.Kind == to.Kind:
		return e
	default:
		return b.coerce(e, to, pos)
	}
}

// relativeMoment reads the words that name a time by the transaction's own.
func (b *binder) relativeMoment(word string, to types.Type) (*plan.Expr, bool) {
	if !to.Kind.IsInstant() {
		return nil, false
	}
	word = strings.ToLower(strings.TrimSpace(word))
	if days, ok := map[string]int32{"yesterday": -1, "today": 0, "tomorrow": 1}[word]; ok {
		return b.coerce(b.operator("+", 0, b.today(), integer(days)), to, 0), true
	}
	return b.coerce(b.now(), to, 0), word == "now"
}
