package plan

// Unnest repeats each row for the elements of some arrays, which it takes side by side. Those that end early give NULL.
type Unnest struct {
	Input Node
	// Sets are calls of functions that give rows, and Cols take their elements.
	Sets []*Expr
	Cols []ColID
	// Ordinal, if set, is a column that counts the elements from 1.
	Ordinal ColID
}

// Added returns the columns that the operator adds to its input's.
func (n *Unnest) Added() ColSet { return SetOf(n.Cols...).Union(SetOf(n.Ordinal)).Minus(SetOf(0)) }

func (n *Unnest) Inputs() []Node { return []Node{n.Input} }
func (n *Unnest) Output() ColSet { return n.Input.Output().Union(n.Added()) }
func (n *Unnest) Uses() ColSet   { return Uses(n.Sets...) }
func (n *Unnest) WithInputs(in ...Node) Node {
	return &Unnest{Input: in[0], Sets: n.Sets, Cols: n.Cols, Ordinal: n.Ordinal}
}
