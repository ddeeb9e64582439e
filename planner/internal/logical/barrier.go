package logical

import "github.com/zarrowdb/zarrow/internal/plan"

// Barrier is a security barrier. It passes on the rows of a view that hides others from the query's role.
// Nothing that could fail may move below it, since the error could show a hidden value, or that there is one.
// It keeps rules and the join order from looking inside, and is gone once exchanges have been added.
type Barrier struct{ Input plan.Node }

func (b *Barrier) Inputs() []plan.Node                { return []plan.Node{b.Input} }
func (*Barrier) WithInputs(in ...plan.Node) plan.Node { return &Barrier{Input: in[0]} }
func (b *Barrier) Output() plan.ColSet                { return b.Input.Output() }
func (*Barrier) Uses() plan.ColSet                    { return nil }

func (*Barrier) Exprs() []*plan.Expr          { return nil }
func (*Barrier) Describe(plan.Columns) string { return "Security barrier" }

func (b *Barrier) MapExprs(func(*plan.Expr) *plan.Expr) plan.Node { return b }

// Properties withholds RowByRow, by which rules would look inside.
func (*Barrier) Properties() plan.Properties {
	return plan.Properties{Deterministic: true, KeepsOrder: true, IgnoresOrder: true}
}

// Admits reports whether a condition may go below the barrier. It must not be able to fail,
// and neither may what the view computes its columns by, which would move with it.
func (b *Barrier) Admits(cond *plan.Expr) bool {
	isTried := func(e *plan.Expr) bool { return e.Op == plan.OpTry }
	return !cond.MayFail() && !cond.Any(isTried) && !plan.Uses(cond).Meets(fallible(b.Input))
}

// fallible returns the columns within a tree whose computation can fail.
func fallible(n plan.Node) (columns plan.ColSet) {
	for _, input := range n.Inputs() {
		columns = columns.Union(fallible(input))
	}
	var defs []plan.Def
	switch n := n.(type) {
	case *plan.Project:
		defs = n.Defs
	case *plan.Aggregate:
		defs = n.Keys
	case *Ref:
		return n.Output() // conditions are passed into a shared tree too
	}
	for _, d := range defs {
		if d.Expr.MayFail() || plan.Uses(d.Expr).Meets(columns) {
			columns = columns.Union(plan.SetOf(d.ID))
		}
	}
	return columns
}
