package plan

// Sink is a table that rows are written to.
type Sink struct {
	Schema, Name string
	Folder       string
	Fields       []Field
	// Batch is part of the name of every file that one statement writes.
	Batch string
}

// Write stores its input in new files, which are part of no table until the coordinator commits them.
// It gives a row for each file. If the table has partitions, its input must come grouped by them.
type Write struct {
	Input Node
	Sink  Sink
	Cols  []ColID // one for each of the sink's fields
	// Changed is a boolean that marks the rows which the statement counts. With Drop, those are left out.
	Changed ColID
	Drop    bool
	// File describes a file to storage, and is NULL in the one row in which Count is the task's count.
	File, Count ColID
}

func (n *Write) Inputs() []Node { return []Node{n.Input} }
func (n *Write) Output() ColSet { return SetOf(n.File, n.Count) }
func (n *Write) Uses() ColSet   { return SetOf(n.Cols...).Union(SetOf(n.Changed)).Minus(SetOf(0)) }

func (n *Write) WithInputs(in ...Node) Node {
	write := *n
	write.Input = in[0]
	return &write
}
