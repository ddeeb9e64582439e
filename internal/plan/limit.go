package plan

// Unlimited is the Count of a Limit that only skips.
const Unlimited = -1

// Limit skips Offset rows and keeps Count. With Per it does so in each run of rows that agree in those columns.
type Limit struct {
	Input         Node
	Offset, Count int64
	Per           []ColID
	// With Thin the input is not sorted. The first rows of each group in that order pass, and perhaps others.
	Thin []Order

	output outputCache
}

// Quota is what remains of a limit as rows pass through it.
type Quota struct{ Offset, Count int64 }

// Take moves past n rows, and returns the part of them that is within the quota.
func (w *Quota) Take(n int) (from, to int) {
	from, to = int(min(w.Offset, int64(n))), n
	w.Offset -= int64(from)
	if w.Count != Unlimited {
		to = from + int(min(w.Count, int64(n-from)))
		w.Count -= int64(to - from)
	}
	return from, to
}

func (n *Limit) Inputs() []Node                  { return []Node{n.Input} }
func (n *Limit) Output() ColSet                  { return n.output.of(n.Input) }
func (n *Limit) Uses() ColSet                    { return SetOf(n.Per...).Union(OrderedBy(n.Thin)) }
func (n *Limit) Properties() Properties          { return Properties{KeepsOrder: n.Thin == nil} }
func (*Limit) Exprs() []*Expr                    { return nil }
func (n *Limit) MapExprs(func(*Expr) *Expr) Node { return n }

func (n *Limit) WithInputs(in ...Node) Node {
	return &Limit{Input: in[0], Offset: n.Offset, Count: n.Count, Per: n.Per, Thin: n.Thin}
}

func (n *Limit) Describe(c Columns) string {
	name := "Limit"
	if len(n.Thin) > 0 {
		name = "Partial limit"
	}
	return name + labelled(" for each ", list(n.Per, ", ", c.name)) + formatLimit(n.Offset, n.Count)
}
