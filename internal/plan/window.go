package plan

import "slices"

// Window adds to each row the results of functions over the rows that agree with it in Partition.
// Workers need its input sorted by Partition and then Order.
type Window struct {
	Input     Node
	Partition []ColID
	Order     []Order
	Calls     []WindowCall
	// ByTask makes the rows of each task a partition. Each task then has a range of the order.
	ByTask bool
	// Overlapping is for one partition that lies in order in the tasks of the input's stage.
	// Each task gives the rows of one of those, and reads as much of the others as its frames reach.
	Overlapping bool

	output outputCache
}

// WindowCall is a window function, or an aggregate over a frame.
type WindowCall struct {
	AggCall
	Frame Frame
}

// FrameUnit is what a frame's offsets count.
type FrameUnit uint8

// The units. The zero Frame has none, and is the whole partition.
const (
	ByRow FrameUnit = iota + 1
	ByGroup
	ByValue
)

// Frame is the rows around each row that a call sees.
type Frame struct {
	Unit       FrameUnit
	Start, End FrameEdge
	// Key is the one key of the order, in the type of the edges' values.
	Key *Expr
	// The row's peers, and the row itself, may be left out.
	WithoutPeers, WithoutRow bool
}

// FrameEdge is the partition's own edge, unless it is Bounded.
type FrameEdge struct {
	Bounded bool
	// Offset is negative before the row. In a frame ByValue, Value is the furthest key in place of that.
	Offset int64
	Value  *Expr
}

// Exprs returns all that the call computes from a row: its arguments, and then those that its frame has.
func (c WindowCall) Exprs() []*Expr {
	f := c.Frame
	return slices.DeleteFunc(append(slices.Clone(c.Args), f.Key, f.Start.Value, f.End.Value),
		func(e *Expr) bool {
			return e == nil
		})
}

func (n *Window) Inputs() []Node { return []Node{n.Input} }
func (n *Window) WithInputs(in ...Node) Node {
	return n.with(in[0], n.Calls)
}

func (n *Window) Output() ColSet {
	return n.output.with(n.Input, len(n.Calls), func(i int) ColID { return n.Calls[i].ID })
}

func (n *Window) Uses() ColSet {
	return SetOf(n.Partition...).Union(OrderedBy(n.Order)).Union(Uses(n.Exprs()...))
}

func (n *Window) Exprs() (exprs []*Expr) {
	for _, call := range n.Calls {
		exprs = append(exprs, call.Exprs()...)
	}
	return exprs
}

func (n *Window) MapExprs(f func(*Expr) *Expr) Node {
	calls := mapAll(n.Calls, func(call WindowCall) WindowCall {
		call.Args = mapAll(call.Args, f)
		for _, e := range []**Expr{&call.Frame.Key, &call.Frame.Start.Value, &call.Frame.End.Value} {
			if *e != nil {
				*e = f(*e)
			}
		}
		return call
	})
	return n.with(n.Input, calls)
}

func (n *Window) with(input Node, calls []WindowCall) *Window {
	return &Window{
		Input: input, Partition: n.Partition, Order: n.Order, Calls: calls,
		ByTask: n.ByTask, Overlapping: n.Overlapping,
	}
}

// Properties allows for ties, which may fall either way. A window with no keys takes the rows as they come.
func (n *Window) Properties() Properties {
	return Properties{IgnoresOrder: n.Partition != nil || n.Order != nil}
}

func (n *Window) Describe(c Columns) string {
	name := func(call WindowCall) string { return c.name(call.ID) }
	partition := list(n.Partition, ", ", c.name)
	if n.ByTask {
		partition = "task"
	} else if n.Overlapping {
		partition = "task and its neighbours"
	}
	return "Window" + labelled(" for each ", partition) +
		labelled(" by ", list(n.Order, ", ", c.formatOrder)) + ": " + list(n.Calls, ", ", name)
}
