package plan

import (
	"slices"
	"sync/atomic"
)

// Node is a relational operator. No method has a default, so an operator that forgets one does not compile.
type Node interface {
	// Inputs returns the operators that this one reads.
	Inputs() []Node
	// WithInputs returns a copy that reads others.
	WithInputs(inputs ...Node) Node
	// Exprs returns the expressions that the operator itself computes.
	Exprs() []*Expr
	// MapExprs returns a copy with f applied to each of those.
	MapExprs(f func(*Expr) *Expr) Node
	// Output returns the columns that the operator offers.
	Output() ColSet
	// Uses returns the columns that the operator itself reads.
	Uses() ColSet
	// Properties returns what rules may assume of the operator.
	Properties() Properties
	// Describe returns the operator's line in EXPLAIN.
	Describe(columns Columns) string
}

// Properties are facts about an operator. The zero value permits no rewrite.
type Properties struct {
	// Deterministic is set if it gives the same rows whenever it gets the same rows, in any order.
	// It says nothing of the operator's expressions, which IsDeterministic checks too.
	Deterministic bool
	// KeepsOrder is set if its rows come in the order of its one input's.
	KeepsOrder bool
	// IgnoresOrder is set if the order of its input has no bearing on which rows it gives, or on what it stores.
	IgnoresOrder bool
	// RowByRow is set if what it gives for a row depends on no other row, so that any task may take any row.
	RowByRow bool
}

// The properties that several operators share.
var (
	// OrderFree describes an operator whose rows depend on its input's but not on their order, and come in any order.
	OrderFree = Properties{Deterministic: true, IgnoresOrder: true}
	rowByRow  = Properties{Deterministic: true, IgnoresOrder: true, KeepsOrder: true, RowByRow: true}
)

// IsDeterministic reports whether an operator, with its expressions, is Deterministic.
func IsDeterministic(n Node) bool {
	return n.Properties().Deterministic && !slices.ContainsFunc(n.Exprs(), (*Expr).IsVolatile)
}

// MapInputs returns n with f applied to each input. If none changes it returns n itself, which keeps its estimate.
func MapInputs(n Node, f func(Node) Node) Node {
	inputs, changed := n.Inputs(), false
	for i, input := range inputs {
		inputs[i] = f(input)
		changed = changed || inputs[i] != input
	}
	if !changed {
		return n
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

func mapAll[T any](items []T, f func(T) T) []T {
	mapped := slices.Clone(items)
	for i, item := range items {
		mapped[i] = f(item)
	}
	return mapped
}

// outputCache holds the columns of an operator that offers its inputs'. Without it, each call of Output would walk
// the whole tree below. It is safe for concurrent use, since the tasks of a stage share their operators.
type outputCache struct{ entry atomic.Value }

// outputKey is all that an output depends on. Rules copy an operator, cache and all, and then change the copy.
type outputKey struct {
	left, right Node
	kind        JoinKind
	// added counts the columns that the operator adds, and last is the last of them.
	added int
	last  ColID
}

type cachedOutput struct {
	key     outputKey
	columns ColSet
}

func (c *outputCache) get(key outputKey, compute func() ColSet) ColSet {
	if cached, ok := c.entry.Load().(*cachedOutput); ok && cached.key == key {
		return cached.columns
	}
	columns := compute()
	c.entry.Store(&cachedOutput{key, columns})
	return columns
}

// of returns the columns of an input, for an operator that adds none.
func (c *outputCache) of(input Node) ColSet { return c.get(outputKey{left: input}, input.Output) }

// with returns the columns of an input, which may be nil, and so many more. added gives each of those.
func (c *outputCache) with(input Node, count int, added func(i int) ColID) ColSet {
	key := outputKey{left: input, added: count}
	if count > 0 {
		key.last = added(count - 1)
	}
	return c.get(key, func() ColSet {
		ids := make([]ColID, count)
		for i := range ids {
			ids[i] = added(i)
		}
		if input == nil {
			return SetOf(ids...)
		}
		return input.Output().Union(SetOf(ids...))
	})
}
