package rewrite

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// This file holds the part of decorrelate for windows, unions and recursions.

func (u *unnesting) pushIntoWindow(w *plan.Window) (plan.Node, standIns) {
	input, in := u.push(w.Input)
	window := &plan.Window{
		Input: input, Partition: slices.Concat(u.ids(in), w.Partition), Order: w.Order, Calls: w.Calls,
	}
	return window.MapExprs(func(e *plan.Expr) *plan.Expr { return e.Substitute(in) }), in
}

// pushIntoUnion gives the stand-ins of all branches the same new columns.
func (u *unnesting) pushIntoUnion(n plan.Node) (plan.Node, standIns) {
	var added []plan.ColID
	common := standIns{}
	for _, id := range u.outer.IDs() {
		added = append(added, u.columns.Add((*u.columns)[id].Name, (*u.columns)[id].Type))
		common[id] = u.columns.Ref(added[len(added)-1])
	}
	branch := func(input plan.Node) plan.Node {
		input, in := u.push(input)
		return logical.Project(input, logical.Map(u.outer.IDs(), func(id plan.ColID) plan.Def {
			return plan.Def{ID: common[id].Col, Expr: in[id]}
		}))
	}
	switch n := n.(type) {
	case *plan.Union:
		return &plan.Union{Branches: logical.Map(n.Branches, branch), Cols: slices.Concat(n.Cols, added)}, common
	case *plan.Recursion:
		u.carried[n.Cols[0]] = true
		return &plan.Recursion{
			Base: branch(n.Base), Step: branch(n.Step), Cols: slices.Concat(n.Cols, added), Distinct: n.Distinct,
		}, common
	case *plan.Previous:
		return &plan.Previous{Of: n.Of, Cols: slices.Concat(n.Cols, added)}, common
	default:
		panic(sqlerr.Unsupported("a correlated %T", n))
	}
}
