package plan

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/types"
)

// Aggregate gives a row for each distinct value of Keys, or one row if there are none. It hides its input's columns.
type Aggregate struct {
	Input Node
	Keys  []Def
	Calls []AggCall
	// Partial lets the operator give a group any number of times, since a later one merges them.
	Partial bool

	output outputCache
}

// AggCall is one aggregate function of an Aggregate.
type AggCall struct {
	ID   ColID
	Type types.Type
	Func string
	Args []*Expr
	// Distinct is rewritten away before a query runs.
	Distinct bool
}

// Ref refers to the call's result.
func (c AggCall) Ref() *Expr { return Column(c.ID, c.Type) }

// Aggregate returns the overload that the call means.
func (c AggCall) Aggregate() *function.Aggregate {
	return function.FindAggregate(c.Func, Describe(c.Args))
}

// Hash is the same for calls whose arguments are Equal.
func (c AggCall) Hash() uint64 { return (&Expr{Func: c.Func, Args: c.Args}).Hash() }

// IsList reports whether the call is a function.List, whose results cannot be merged unless they are partial.
func (c AggCall) IsList() bool { return function.ListOf(c.Func) != nil }

// Merged returns the call that combines results of c, which are in c's own column.
func (c AggCall) Merged() AggCall {
	return AggCall{ID: c.ID, Type: c.Type, Func: c.Aggregate().Merge, Args: []*Expr{c.Ref()}}
}

func (n *Aggregate) Inputs() []Node { return []Node{n.Input} }
func (n *Aggregate) Uses() ColSet   { return Uses(n.Exprs()...) }

func (n *Aggregate) WithInputs(in ...Node) Node {
	return &Aggregate{Input: in[0], Keys: n.Keys, Calls: n.Calls, Partial: n.Partial}
}

// Exprs returns the keys, and then the arguments of each call.
func (n *Aggregate) Exprs() []*Expr {
	exprs := Exprs(n.Keys)
	for _, call := range n.Calls {
		exprs = append(exprs, call.Args...)
	}
	return exprs
}

func (n *Aggregate) MapExprs(f func(*Expr) *Expr) Node {
	calls := mapAll(n.Calls, func(call AggCall) AggCall {
		call.Args = mapAll(call.Args, f)
		return call
	})
	return &Aggregate{Input: n.Input, Keys: mapDefs(n.Keys, f), Calls: calls, Partial: n.Partial}
}

func (n *Aggregate) Output() ColSet {
	return n.output.with(nil, len(n.Keys)+len(n.Calls), func(i int) ColID {
		if i < len(n.Keys) {
			return n.Keys[i].ID
		}
		return n.Calls[i-len(n.Keys)].ID
	})
}

// Properties counts a partial aggregate as deterministic whatever its calls. Its results go to their key's
// partition whatever their values, and only one reader sees them.
func (n *Aggregate) Properties() Properties {
	dependsOnOrder := func(call AggCall) bool { return call.Aggregate().OrderSensitive }
	return Properties{Deterministic: n.Partial || !slices.ContainsFunc(n.Calls, dependsOnOrder), IgnoresOrder: true}
}

func (n *Aggregate) Describe(c Columns) string {
	name := "Aggregate"
	if n.Partial {
		name = "Partial aggregate"
	}
	return name + labelled(" by ", list(n.Keys, ", ", c.formatDef)) + labelled(": ", list(n.Calls, ", ", c.FormatCall))
}
