package plan

// Filter keeps the rows for which all its conditions are true.
type Filter struct {
	Input Node
	Conds []*Expr

	output outputCache
}

func (n *Filter) Inputs() []Node             { return []Node{n.Input} }
func (n *Filter) WithInputs(in ...Node) Node { return &Filter{Input: in[0], Conds: n.Conds} }
func (n *Filter) Exprs() []*Expr             { return n.Conds }
func (n *Filter) Output() ColSet             { return n.output.of(n.Input) }
func (n *Filter) Uses() ColSet               { return Uses(n.Conds...) }
func (*Filter) Properties() Properties       { return rowByRow }
func (n *Filter) Describe(c Columns) string  { return "Filter: " + c.condition(n.Conds) }

func (n *Filter) MapExprs(f func(*Expr) *Expr) Node {
	return &Filter{Input: n.Input, Conds: mapAll(n.Conds, f)}
}
