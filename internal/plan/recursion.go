package plan

// Recursion gives the rows of Base, and then those of Step again and again until it has none. Both offer Cols.
type Recursion struct {
	Base, Step Node
	Cols       []ColID
	// Distinct drops each row that has been given before.
	Distinct bool
}

func (n *Recursion) Inputs() []Node { return []Node{n.Base, n.Step} }
func (n *Recursion) Output() ColSet { return SetOf(n.Cols...) }
func (n *Recursion) Uses() ColSet   { return SetOf(n.Cols...) }
func (n *Recursion) WithInputs(in ...Node) Node {
	return &Recursion{Base: in[0], Step: in[1], Cols: n.Cols, Distinct: n.Distinct}
}

func (*Recursion) Properties() Properties            { return OrderFree }
func (*Recursion) Describe(Columns) string           { return "Recursion" }
func (*Recursion) Exprs() []*Expr                    { return nil }
func (n *Recursion) MapExprs(func(*Expr) *Expr) Node { return n }

// Previous is, within a recursion's Step, the rows of the round before.
type Previous struct {
	// Of is the first of the recursion's columns, and Cols are the names here of all of them.
	Of   ColID
	Cols []ColID
}

func (*Previous) Inputs() []Node                    { return nil }
func (n *Previous) WithInputs(...Node) Node         { return n }
func (n *Previous) Output() ColSet                  { return SetOf(n.Cols...) }
func (*Previous) Uses() ColSet                      { return nil }
func (*Previous) Properties() Properties            { return OrderFree }
func (*Previous) Describe(Columns) string           { return "Previous round" }
func (*Previous) Exprs() []*Expr                    { return nil }
func (n *Previous) MapExprs(func(*Expr) *Expr) Node { return n }
