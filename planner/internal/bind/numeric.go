package bind

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// This file chooses between the two ways to hold a numeric: as a decimal, which is quick, or Free, which holds any.

var numberType = types.Of(types.Numeric)

// align gives numerics one scale, for an operation that does not show theirs. Other expressions stay as they are.
func (b *binder) align(exprs []*plan.Expr) []*plan.Expr {
	var scale int
	var free bool
	for _, e := range exprs {
		scale, free = max(scale, int(e.Type.Scale)), free || e.Type.Free
	}
	free = free || slices.ContainsFunc(exprs, func(e *plan.Expr) bool {
		overflows := e.Type.IsDecimal() && e.Type.WholeDigits()+scale > types.MaxPrecision
		return overflows && (b.unbounded || !isVariable(e))
	})
	return logical.Map(exprs, func(e *plan.Expr) *plan.Expr {
		switch {
		case e.Type.Kind != types.Numeric:
			return e
		case free:
			return logical.Cast(e, numberType)
		default:
			return logical.Cast(e, types.Decimal(e.Type.WholeDigits()+scale, scale))
		}
	})
}

// freed makes every numeric among some expressions Free.
func freed(exprs []*plan.Expr) []*plan.Expr {
	return logical.Map(exprs, func(e *plan.Expr) *plan.Expr {
		if e.Type.Kind != types.Numeric {
			return e
		}
		return logical.Cast(e, numberType)
	})
}

// mayOverflow reports whether a computed type has been cut down to what a decimal can hold.
func mayOverflow(t types.Type) bool {
	return t.Element().IsDecimal() && t.Precision == types.MaxPrecision
}

// unifyCompared is unify for values that are only compared, so that numerics need not keep their scales.
func (b *binder) unifyCompared(construct string, pos sqlerr.Pos, exprs []*plan.Expr) []*plan.Expr {
	if b.commonType(construct, pos, exprs).Kind == types.Numeric {
		exprs = b.align(logical.Map(exprs, func(e *plan.Expr) *plan.Expr {
			return b.coerceKind(e, types.Numeric, pos)
		}))
		if exprs[0].Type.Free {
			return exprs
		}
	}
	return b.unify(construct, pos, exprs)
}
