package eval

import (
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Most functions take nested values as strings. This file makes those, once for all the calls that need them.

func takesChildren(e *plan.Expr) bool { return e.Op == plan.OpCall && e.Scalar().TakesChildren() }

// readsChildren reports whether some part of e is quicker on a column's children than on its flat form.
func readsChildren(e *plan.Expr) bool {
	return e.Any(func(e *plan.Expr) bool {
		return len(e.Args) > 0 && e.Args[0].Op == plan.OpColumn && e.Args[0].Type.CanNest() && takesChildren(e)
	})
}

// compileFlat is compile for a value that must be flat.
func (p *Program) compileFlat(e *plan.Expr) int {
	ordinal := p.compile(e)
	if !e.Type.CanNest() || p.constants[ordinal] {
		return ordinal
	}
	if flat, ok := p.flats[ordinal]; ok {
		return flat
	}
	account := p.account()
	var scratch vector.Vector
	p.flats[ordinal] = p.add(func(b *vector.Batch) (*vector.Vector, error) {
		v := p.values[ordinal]
		if !v.IsNested() {
			return v, nil
		}
		bytes := v.CopiedBytes()
		if err := account.Admit(bytes, b.Len); err != nil {
			return nil, err
		}
		if err := account.Hold(max(bytes, scratch.Footprint())); err != nil {
			return nil, err
		}
		return v.Flat(&scratch), nil
	})
	return p.flats[ordinal]
}
