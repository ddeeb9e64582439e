package plan

// Unnest repeats each row for the elements of some arrays, which it takes side by side. Those that end early give NULL.
type Unnest struct {
	Input Node
	// Sets are calls of functions that give rows, and Cols take their elements.
	Sets []*Expr
	Cols []ColID
	// Ordinal, if set, is a column that counts the elements from 1.
	Ordinal ColID

	output outputCache
}

// Added returns the columns that the operator adds to its input's.
func (n *Unnest) Added() ColSet { return SetOf(n.Cols...).Union(SetOf(n.Ordinal)).Minus(SetOf(0)) }

func (n *Unnest) Inputs() []Node { return []Node{n.Input} }
func (n *Unnest) Uses() ColSet   { return Uses(n.Sets...) }
func (n *Unnest) WithInputs(in ...Node) Node {
	return &Unnest{Input: in[0], Sets: n.Sets, Cols: n.Cols, Ordinal: n.Ordinal}
}

func (n *Unnest) Exprs() []*Expr            { return n.Sets }
func (*Unnest) Properties() Properties      { return rowByRow }
func (n *Unnest) Describe(c Columns) string { return "Expand: " + list(n.Sets, ", ", c.Format) }

// MapExprs maps only the arguments of each set, which must stay a call of its function.
func (n *Unnest) MapExprs(f func(*Expr) *Expr) Node {
	sets := mapAll(n.Sets, func(call *Expr) *Expr { return call.MapArgs(f) })
	return &Unnest{Input: n.Input, Sets: sets, Cols: n.Cols, Ordinal: n.Ordinal}
}

func (n *Unnest) Output() ColSet {
	added := n.Added().IDs()
	return n.output.with(n.Input, len(added), func(i int) ColID { return added[i] })
}
