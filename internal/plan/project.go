package plan

// Project adds computed columns to its input's.
type Project struct {
	Input Node
	Defs  []Def

	output outputCache
}

// Def gives an expression a column.
type Def struct {
	ID   ColID
	Expr *Expr
}

// Ref refers to the defined column.
func (d Def) Ref() *Expr { return Column(d.ID, d.Expr.Type) }

// Hash returns the hash of the expression.
func (d Def) Hash() uint64 { return d.Expr.Hash() }

// Exprs returns the expressions of defs.
func Exprs(defs []Def) []*Expr {
	exprs := make([]*Expr, len(defs))
	for i, d := range defs {
		exprs[i] = d.Expr
	}
	return exprs
}

// Defined returns the columns that defs define.
func Defined(defs []Def) ColSet { return SetOf(definedIDs(defs)...) }

func definedIDs(defs []Def) []ColID {
	ids := make([]ColID, len(defs))
	for i, d := range defs {
		ids[i] = d.ID
	}
	return ids
}

func mapDefs(defs []Def, f func(*Expr) *Expr) []Def {
	return mapAll(defs, func(d Def) Def { return Def{ID: d.ID, Expr: f(d.Expr)} })
}

func (n *Project) Inputs() []Node             { return []Node{n.Input} }
func (n *Project) WithInputs(in ...Node) Node { return &Project{Input: in[0], Defs: n.Defs} }
func (n *Project) Exprs() []*Expr             { return Exprs(n.Defs) }
func (n *Project) Uses() ColSet               { return Uses(n.Exprs()...) }
func (*Project) Properties() Properties       { return rowByRow }
func (n *Project) Describe(c Columns) string  { return "Compute: " + list(n.Defs, ", ", c.formatDef) }

func (n *Project) MapExprs(f func(*Expr) *Expr) Node {
	return &Project{Input: n.Input, Defs: mapDefs(n.Defs, f)}
}

func (n *Project) Output() ColSet {
	return n.output.with(n.Input, len(n.Defs), func(i int) ColID { return n.Defs[i].ID })
}
