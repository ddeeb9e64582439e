package bind

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// This file binds what only the coordinator can compute, from its catalog and the session.

// coordinatorOnlyCall returns nil if no coordinator-only function has the name.
func (c *clause) coordinatorOnlyCall(name string, pos sqlerr.Pos, args []*plan.Expr) *plan.Expr {
	overloads, err := c.session.Functions(name)
	check(pos, err)
	if overloads == nil {
		return nil
	}
	f := function.Choose(overloads, plan.Describe(args))
	if f == nil {
		failNoFunction(pos, name, args)
	}
	if f.Has(function.Set) {
		c.coordinatorOnly = true
		return c.set(f, pos, args)
	}
	args, result := c.fit(&f.Signature, pos, args)
	return c.host(f, result, pos, args...)
}

func (b *binder) host(f *function.Scalar, result types.Type, pos sqlerr.Pos, args ...*plan.Expr) *plan.Expr {
	call := (&plan.Expr{Op: plan.OpCall, Type: result, Func: f.Name, Args: args}).CoordinatorOnly(f)
	if !b.coordinatorOnly || !b.volatile { // Otherwise an earlier call may change what this one reads.
		call = logical.Simplify(call)
	}
	// A literal fails at once.
	if isVariable(call) && f.Name == function.ObjectByName && !slices.ContainsFunc(args, isVariable) {
		_, err := call.Bind(nil).Fold(plan.Describe(args))
		check(pos, err)
	}
	b.coordinatorOnly, b.volatile = b.coordinatorOnly || isVariable(call), b.volatile || f.Has(function.Volatile)
	return call
}

// translate turns objects into their names, or back.
func (b *binder) translate(
	direction string, e *plan.Expr, alias types.Alias, result types.Kind, pos sqlerr.Pos,
) *plan.Expr {
	overloads, err := b.session.Functions(direction)
	check(pos, err)
	if e.Type.Kind.IsArray() {
		result = result.Array()
	}
	return b.host(overloads[0], types.Type{Kind: result, Alias: alias}, pos, e, integer(int32(alias)))
}

// shown gives the names that values of a type such as regclass are shown as, still under that type's name, and any
// other value as it is.
func (b *binder) shown(e *plan.Expr) *plan.Expr {
	if !e.Type.Alias.IsNamed() || e.Type.Kind.Element() != types.Int8 {
		return e
	}
	return b.translate(function.NameOfObject, e, e.Type.Alias, types.Text, 0)
}

// throughNames does the part of a cast that needs the catalog.
func (b *binder) throughNames(e *plan.Expr, to types.Type, pos sqlerr.Pos) *plan.Expr {
	switch from := e.Type.Kind.Element(); {
	case to.Kind.Element().IsString():
		return b.shown(e)
	case to.Alias.IsNamed() && (from == types.Unknown || from.IsString()):
		return b.translate(
			function.ObjectByName,
			b.coerce(e, types.Of(types.Text|to.Kind&types.Unknown.Array()), pos),
			to.Alias,
			types.Int8,
			pos,
		)
	default:
		return e
	}
}
