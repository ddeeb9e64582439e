package plan

import (
	"fmt"
	"slices"

	"github.com/zarrowdb/zarrow/internal/vector"
)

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
	// SharesThreshold is set if those are the leading rows of all the stage's tasks together, and its scan is to skip
	// what cannot be among them.
	SharesThreshold bool

	output outputCache
}

// SortKeys turns an ordering by columns into one by their indexes in cols.
func SortKeys(order []Order, cols []ColID) []vector.SortKey {
	var keys []vector.SortKey
	for _, o := range order {
		keys = append(keys, vector.SortKey{Col: slices.Index(cols, o.Col), Desc: o.Desc, NullsFirst: o.NullsFirst})
	}
	return keys
}

// OrderedBy returns the columns that an ordering reads.
func OrderedBy(order []Order) ColSet {
	ids := make([]ColID, len(order))
	for i, key := range order {
		ids[i] = key.Col
	}
	return SetOf(ids...)
}

func (n *Sort) Inputs() []Node                  { return []Node{n.Input} }
func (n *Sort) Output() ColSet                  { return n.output.of(n.Input) }
func (n *Sort) Uses() ColSet                    { return OrderedBy(n.Order) }
func (*Sort) Exprs() []*Expr                    { return nil }
func (n *Sort) MapExprs(func(*Expr) *Expr) Node { return n }

func (n *Sort) WithInputs(in ...Node) Node {
	return &Sort{Input: in[0], Order: n.Order, Keep: n.Keep, SharesThreshold: n.SharesThreshold}
}

// Properties allows for ties at the cut of a top-N sort, which may fall either way.
func (n *Sort) Properties() Properties {
	return Properties{Deterministic: n.Keep == 0, IgnoresOrder: true}
}

func (n *Sort) Describe(c Columns) string {
	keys := list(n.Order, ", ", c.formatOrder)
	if n.Keep > 0 {
		return fmt.Sprintf("Top %d by %s", n.Keep, keys)
	}
	return "Sort by " + keys
}
