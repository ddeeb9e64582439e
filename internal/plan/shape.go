package plan

// This file gives each operator its shape: the methods of Node.

func (*Scan) Inputs() []Node            { return nil }
func (n *Scan) WithInputs(...Node) Node { return n }
func (n *Scan) Output() ColSet          { return SetOf(n.Cols...) }
func (n *Scan) Uses() ColSet            { return Uses(n.Filters...) }

func (*Values) Inputs() []Node            { return nil }
func (n *Values) WithInputs(...Node) Node { return n }
func (n *Values) Output() ColSet          { return SetOf(n.Cols...) }
func (*Values) Uses() ColSet              { return nil }

func (*Series) Inputs() []Node            { return nil }
func (n *Series) WithInputs(...Node) Node { return n }
func (n *Series) Output() ColSet          { return SetOf(n.Col) }
func (*Series) Uses() ColSet              { return nil }

func (*Read) Inputs() []Node            { return nil }
func (n *Read) WithInputs(...Node) Node { return n }
func (n *Read) Output() ColSet          { return SetOf(n.Cols...) }
func (*Read) Uses() ColSet              { return nil }

func (n *Filter) Inputs() []Node             { return []Node{n.Input} }
func (n *Filter) WithInputs(in ...Node) Node { return &Filter{Input: in[0], Conds: n.Conds} }
func (n *Filter) Output() ColSet             { return n.Input.Output() }
func (n *Filter) Uses() ColSet               { return Uses(n.Conds...) }

func (n *Project) Inputs() []Node             { return []Node{n.Input} }
func (n *Project) WithInputs(in ...Node) Node { return &Project{Input: in[0], Defs: n.Defs} }
func (n *Project) Output() ColSet             { return n.Input.Output().Union(Defined(n.Defs)) }
func (n *Project) Uses() ColSet               { return Uses(Exprs(n.Defs)...) }

func (n *Sort) Inputs() []Node { return []Node{n.Input} }
func (n *Sort) WithInputs(in ...Node) Node {
	return &Sort{Input: in[0], Order: n.Order, Keep: n.Keep, Bars: n.Bars}
}
func (n *Sort) Output() ColSet { return n.Input.Output() }

func (n *Sort) Uses() ColSet {
	var used ColSet
	for _, key := range n.Order {
		used.add(key.Col)
	}
	return used
}

func (n *Limit) Inputs() []Node { return []Node{n.Input} }
func (n *Limit) Output() ColSet { return n.Input.Output() }
func (n *Limit) Uses() ColSet   { return SetOf(n.Per...) }

func (n *Limit) WithInputs(in ...Node) Node {
	return &Limit{Input: in[0], Offset: n.Offset, Count: n.Count, Per: n.Per}
}

func (n *Aggregate) Inputs() []Node { return []Node{n.Input} }

func (n *Aggregate) WithInputs(in ...Node) Node {
	return &Aggregate{Input: in[0], Keys: n.Keys, Calls: n.Calls, Partial: n.Partial}
}

func (n *Aggregate) Output() ColSet {
	output := Defined(n.Keys)
	for _, call := range n.Calls {
		output.add(call.ID)
	}
	return output
}

func (n *Aggregate) Uses() ColSet {
	exprs := Exprs(n.Keys)
	for _, call := range n.Calls {
		exprs = append(exprs, call.Args...)
	}
	return Uses(exprs...)
}

func (n *Join) Inputs() []Node { return []Node{n.Left, n.Right} }

func (n *Join) WithInputs(in ...Node) Node {
	join := *n
	join.Left, join.Right = in[0], in[1]
	return &join
}

func (n *Join) Output() ColSet {
	switch {
	case n.Kind == Mark:
		return n.Left.Output().Union(SetOf(n.Mark))
	case !n.Kind.ShowsRight():
		return n.Left.Output()
	case !n.Kind.ShowsLeft():
		return n.Right.Output()
	default:
		return n.Left.Output().Union(n.Right.Output())
	}
}

func (n *Join) Uses() ColSet {
	if n.Test != nil {
		return Uses(append(n.AllConds(), n.Test)...)
	}
	return Uses(n.AllConds()...)
}
