package plan

import "slices"

// Union gives the rows of its branches, which are at least two. Each branch offers Cols under those same ids.
type Union struct {
	Branches []Node
	Cols     []ColID
	// Apart is set, while the planner cuts stages, if each branch needs tasks of its own.
	Apart bool
}

func (n *Union) Inputs() []Node { return slices.Clone(n.Branches) }
func (n *Union) WithInputs(in ...Node) Node {
	return &Union{Branches: in, Cols: n.Cols, Apart: n.Apart}
}
func (n *Union) Output() ColSet { return SetOf(n.Cols...) }
func (*Union) Uses() ColSet     { return nil }

func (*Union) Properties() Properties            { return OrderFree }
func (*Union) Describe(Columns) string           { return "Union" }
func (*Union) Exprs() []*Expr                    { return nil }
func (n *Union) MapExprs(func(*Expr) *Expr) Node { return n }
