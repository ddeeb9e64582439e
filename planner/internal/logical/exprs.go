package logical

import "github.com/zarrowdb/zarrow/internal/plan"

// MapAllExprs applies f to each expression of a whole tree.
func MapAllExprs(n plan.Node, f func(*plan.Expr) *plan.Expr) plan.Node {
	return plan.MapInputs(n, func(input plan.Node) plan.Node { return MapAllExprs(input, f) }).MapExprs(f)
}

// ExprIndex finds the position of an expression in a list, in a time that does not grow with the list.
// The zero value is an empty list.
type ExprIndex struct {
	exprs  []*plan.Expr
	byHash map[uint64][]int
}

// Len returns the length of the list.
func (x *ExprIndex) Len() int { return len(x.exprs) }

// Find returns the position of the first expression that is written as e is, or -1.
func (x *ExprIndex) Find(e *plan.Expr) int {
	if len(x.exprs) == 0 {
		return -1
	}
	for _, i := range x.byHash[e.Hash()] {
		if x.exprs[i].Equal(e) {
			return i
		}
	}
	return -1
}

// Add appends to the list.
func (x *ExprIndex) Add(e *plan.Expr) {
	if x.byHash == nil {
		x.byHash = map[uint64][]int{}
	}
	hash := e.Hash()
	x.byHash[hash] = append(x.byHash[hash], len(x.exprs))
	x.exprs = append(x.exprs, e)
}

// Projection collects the expressions that an operator needs as columns.
type Projection struct {
	Columns *plan.Columns
	Defs    []plan.Def
	index   ExprIndex
}

// Column returns a column that holds e, and defines one if it must. An empty name stands for e's own text.
func (p *Projection) Column(name string, e *plan.Expr) plan.ColID {
	if e.Op == plan.OpColumn {
		return e.Col
	}
	for _, d := range p.Defs[p.index.Len():] {
		p.index.Add(d.Expr)
	}
	if i := p.index.Find(e); i >= 0 && !e.IsVolatile() {
		return p.Defs[i].ID
	}
	if name == "" {
		name = Label(p.Columns.Format(e))
	}
	p.Defs = append(p.Defs, p.Columns.Define(name, e))
	return p.Defs[len(p.Defs)-1].ID
}

// Label shortens an expression's text to serve as a column's name in plans.
func Label(text string) string {
	const longest = 60
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest-1]) + "…"
	}
	return text
}

// Replacements maps each defined column to its expression.
func Replacements(defs []plan.Def) map[plan.ColID]*plan.Expr {
	with := make(map[plan.ColID]*plan.Expr, len(defs))
	for _, d := range defs {
		with[d.ID] = d.Expr
	}
	return with
}
