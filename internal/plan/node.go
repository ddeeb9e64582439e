package plan

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Node is a relational operator.
type Node interface {
	// Inputs returns the operators that this one reads.
	Inputs() []Node
	// WithInputs returns a copy that reads others.
	WithInputs(inputs ...Node) Node
	// Output returns the columns that the operator offers.
	Output() ColSet
	// Uses returns the columns that the operator itself reads.
	Uses() ColSet
}

// MapInputs returns n with f applied to each input.
func MapInputs(n Node, f func(Node) Node) Node {
	inputs := n.Inputs()
	if len(inputs) == 0 {
		return n
	}
	for i, input := range inputs {
		inputs[i] = f(input)
	}
	return n.WithInputs(inputs...)
}

// Walk visits n and then everything below it.
func Walk(n Node, visit func(Node)) {
	visit(n)
	for _, input := range n.Inputs() {
		Walk(input, visit)
	}
}

// Def gives an expression a column.
type Def struct {
	ID   ColID
	Expr *Expr
}

// Ref refers to the defined column.
func (d Def) Ref() *Expr { return Column(d.ID, d.Expr.Type) }

// Defined returns the columns that defs define.
func Defined(defs []Def) ColSet {
	var ids ColSet
	for _, d := range defs {
		ids.add(d.ID)
	}
	return ids
}

// Exprs returns the expressions of defs.
func Exprs(defs []Def) []*Expr {
	exprs := make([]*Expr, len(defs))
	for i, d := range defs {
		exprs[i] = d.Expr
	}
	return exprs
}

// Scan reads a table's files.
type Scan struct {
	Name    string
	Cols    []ColID
	Fields  []tabular.Field // one for each of Cols
	Filters []*Expr
	Sieves  []Sieve
	// Top, if set, is the first key of a Sort in the same stage that Bars rows.
	Top   *Order
	table *tabular.Table // stays with the planner
}

// NewScan reads all of a table's fields as cols.
func NewScan(table *tabular.Table, cols []ColID) *Scan {
	return &Scan{Name: table.Name, Cols: cols, Fields: table.Fields, table: table}
}

// Table returns the scanned table. Workers do not have it.
func (n *Scan) Table() *tabular.Table { return n.table }

// Field returns the field behind a column.
func (n *Scan) Field(id ColID) tabular.Field { return n.Fields[slices.Index(n.Cols, id)] }

// Bounds returns what the scan's filters demand in a form that statistics can refute.
func (n *Scan) Bounds() []tabular.Bound {
	var all []tabular.Bound
	for _, cond := range n.Filters {
		if column, outcome, value, ok := cond.Comparison(); ok {
			all = append(all, tabular.Bound{Field: n.Field(column.Col).Stored(), Outcome: outcome, Values: []types.Value{value}})
		} else if cond.Op == OpIn && cond.Args[0].Op == OpColumn {
			in := tabular.Bound{Field: n.Field(cond.Args[0].Col).Stored(), Outcome: function.Equal}
			for _, item := range cond.Args[1:] {
				in.Values = append(in.Values, item.Value)
			}
			all = append(all, in)
		}
	}
	return all
}

// Sieve lets a scan drop the rows that a later join would: those whose Col is not among the
// values that another stage has written at place Key.
type Sieve struct {
	Col   ColID
	Input Input
	Cols  []ColID // all that the stage writes
	Key   int
}

// Values is constant rows.
type Values struct {
	Cols []ColID
	Rows [][]types.Value
}

// Series counts from Start in Count steps.
type Series struct {
	Col                ColID
	Start, Step, Count int64
}

// Filter keeps the rows for which all its conditions are true.
type Filter struct {
	Input Node
	Conds []*Expr
}

// Project adds computed columns to its input's.
type Project struct {
	Input Node
	Defs  []Def
}

// Order is one key of an ordering.
type Order struct {
	Col        ColID
	Desc       bool
	NullsFirst bool
}

// Ascending orders by some columns.
func Ascending(ids []ColID) (order []Order) {
	for _, id := range ids {
		order = append(order, Order{Col: id})
	}
	return order
}

// Sort orders its input. If Keep is positive, only that many leading rows are wanted.
type Sort struct {
	Input Node
	Order []Order
	Keep  int64
	// Bars is set if those are the leading rows of all the stage's tasks together, and its scan is to skip what cannot be among them.
	Bars bool
}

// Unlimited is the Count of a Limit that only skips.
const Unlimited = -1

// Limit skips Offset rows and keeps Count. With Per it does so in each run of rows that agree in those columns.
type Limit struct {
	Input         Node
	Offset, Count int64
	Per           []ColID
}

// Quota is what remains of a limit as rows pass through it.
type Quota struct{ Offset, Count int64 }

// Take moves past n rows, and returns the part of them that is within the quota.
func (w *Quota) Take(n int) (from, to int) {
	from, to = int(min(w.Offset, int64(n))), n
	if w.Offset -= int64(from); w.Count != Unlimited {
		to = from + int(min(w.Count, int64(n-from)))
		w.Count -= int64(to - from)
	}
	return from, to
}

// Aggregate gives a row for each distinct value of Keys, or one row if there are none. It hides its input's columns.
type Aggregate struct {
	Input Node
	Keys  []Def
	Calls []AggCall
	// Partial lets the operator give a group any number of times, since a later one merges them.
	Partial bool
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

// IsList reports whether the call is a function.List, whose results cannot be merged unless they are partial.
func (c AggCall) IsList() bool { return function.ListOf(c.Func) != nil }

// Merged returns the call that combines results of c, which are in c's own column.
func (c AggCall) Merged() AggCall {
	return AggCall{ID: c.ID, Type: c.Type, Func: c.Aggregate().Merge, Args: []*Expr{c.Ref()}}
}

// SortKeys turns an ordering by columns into one by their places in cols.
func SortKeys(order []Order, cols []ColID) []vector.SortKey {
	var keys []vector.SortKey
	for _, o := range order {
		keys = append(keys, vector.SortKey{Col: slices.Index(cols, o.Col), Desc: o.Desc, NullsFirst: o.NullsFirst})
	}
	return keys
}
