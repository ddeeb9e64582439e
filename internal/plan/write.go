package plan

import "github.com/zarrowdb/zarrow/internal/tabular"

// Write stores its input in new files, which are part of no table until the coordinator commits them.
// It gives a row for each file. If the table has partitions, its input must come grouped by them.
type Write struct {
	Input Node
	Sink  tabular.Sink
	Cols  []ColID // one for each of the sink's fields
	// These are booleans that are never NULL. Changed marks the rows that the statement counts, and with none it counts
	// all. Dropped, if there is one, marks those that are left out.
	Changed, Dropped ColID
	// ChangeCols has one for each field of the sink's Changes, which get the rows that are Changed.
	ChangeCols []ColID
	// File describes a file to storage, and is NULL in the one row in which Count is the task's count.
	File, Count ColID
}

func (n *Write) Inputs() []Node { return []Node{n.Input} }
func (n *Write) Output() ColSet { return SetOf(n.File, n.Count) }
func (n *Write) Uses() ColSet {
	return SetOf(n.Cols...).Union(SetOf(n.ChangeCols...)).Union(SetOf(n.Changed, n.Dropped)).Minus(SetOf(0))
}

func (n *Write) WithInputs(in ...Node) Node {
	write := *n
	write.Input = in[0]
	return &write
}

func (*Write) Properties() Properties            { return Properties{Deterministic: true} }
func (n *Write) Describe(Columns) string         { return "Write to " + n.Sink.Name }
func (*Write) Exprs() []*Expr                    { return nil }
func (n *Write) MapExprs(func(*Expr) *Expr) Node { return n }
