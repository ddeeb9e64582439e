package bind

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

func (b *binder) setOperation(op *ast.SetOperation, outer *scope) relation {
	sides := []relation{b.openQuery(op.Left, outer), b.openQuery(op.Right, outer)}
	if op.ByName {
		alignByName(sides)
	}
	r := b.commonColumns(op.Name, sides)
	if op.Name == "UNION" && !op.ByName && b.extendUnion(op, &sides[0], sides[1], r) {
		return sides[0]
	}
	ids := r.ids()
	if op.Name == "UNION" {
		r.node = (&plan.Union{Branches: []plan.Node{b.branch(sides[0], r), b.branch(sides[1], r)}, Cols: ids})
		if !op.All {
			r.node = b.distinct(r.node, ids)
		}
		return r
	}
	// The others count each row's copies on each side.
	union, counted := new(plan.Union), new(plan.Aggregate)
	marks := []plan.ColID{b.columns.Add("left", plan.Boolean), b.columns.Add("right", plan.Boolean)}
	for i, side := range sides {
		defs := []plan.Def{{ID: marks[i], Expr: plan.True}, {ID: marks[1-i], Expr: null(plan.Boolean)}}
		union.Branches = append(union.Branches, logical.Project(b.branch(side, r), defs))
		counted.Calls = append(counted.Calls, b.newCall(function.Count, types.Of(types.Int8), b.columns.Ref(marks[i])))
	}
	union.Cols, counted.Input, counted.Keys = slices.Concat(ids, marks), union, logical.Keys(ids, b.columns)
	left, right := counted.Calls[0].Ref(), counted.Calls[1].Ref()
	copies := b.operator("least", 0, left, right)
	if op.Name == "EXCEPT" && op.All {
		copies = b.operator("-", 0, left, right)
	} else if op.Name == "EXCEPT" {
		copies = logical.Choose(plan.Predicate("=", right, bigint(0)), left, bigint(0))
	}
	r.node = logical.Filter(counted, []*plan.Expr{plan.Predicate(">", copies, bigint(0))})
	if op.All {
		c := &clause{binder: b, allowsSets: true}
		args := []*plan.Expr{bigint(1), copies}
		c.set(function.FindScalar(function.Series, plan.Describe(args)), 0, args)
		r.node = c.attach(r.node)
	}
	return r
}

// extendUnion adds a branch to the union that is the left side, if that is of the same kind and has the common types.
// A chain of unions is then one operator. Were it nested, each branch would pass through all that follow it.
func (b *binder) extendUnion(op *ast.SetOperation, left *relation, right, common relation) bool {
	if inner := op.Left.Set; inner == nil || inner.Name != op.Name || inner.All != op.All {
		return false
	}
	node := left.node
	if distinct, ok := node.(*plan.Aggregate); ok {
		node = distinct.Input
	}
	union, ok := node.(*plan.Union)
	sameType := func(a, b column) bool { return a.expr.Type == b.expr.Type }
	if !ok || !slices.EqualFunc(left.columns, common.columns, sameType) {
		return false
	}
	left.node = &plan.Union{Branches: append(union.Branches, b.branch(right, *left)), Cols: union.Cols}
	if !op.All {
		left.node = b.distinct(left.node, union.Cols)
	}
	return true
}

// commonColumns makes new columns that hold those of all sides, with the first side's names.
func (b *binder) commonColumns(construct string, sides []relation) (r relation) {
	for i, first := range sides[0].columns {
		t := b.commonType(construct, 0, logical.Map(sides, func(side relation) *plan.Expr {
			if len(side.columns) != len(sides[0].columns) {
				fail(0, sqlerr.SyntaxError, "each %s query must have the same number of columns", construct)
			}
			return side.columns[i].value()
		}))
		id := b.columns.Add(first.name, t)
		b.noteShape(id, first.expr)
		r.columns = append(r.columns, column{name: first.name, expr: b.columns.Ref(id)})
	}
	return r
}

// branch returns a side's rows in the columns of r.
func (b *binder) branch(side, r relation) plan.Node {
	defs := make([]plan.Def, len(r.columns))
	for i, c := range r.columns {
		defs[i] = plan.Def{ID: c.expr.Col, Expr: b.coerce(side.columns[i].value(), c.expr.Type, 0)}
	}
	return logical.Project(side.node, defs)
}
