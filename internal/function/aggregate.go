package function

import (
	"github.com/zarrowdb/zarrow/internal/simd"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Names of aggregates that the planner calls itself.
const (
	Count = "count"
	Sum   = "sum"
	// SumCounts adds up partial counts, and gives 0 for none.
	SumCounts = "sum counts"
	// AnyValue picks one value that is not NULL.
	AnyValue = "any_value"
)

// Recipe is an aggregate as three steps, so that only the second needs a state, and that state is an ordinary column.
type Recipe struct {
	// Pack, if set, is the scalar function that makes one value of a row's arguments.
	Pack string
	// Inner aggregates those values. If it is a List, they are items but for their keys.
	Inner string
	// Finish, if set, is the scalar function of Inner's result.
	Finish string
	// Faster, if set, serves where it can. An ordered-set aggregate's is for values that fit a word. Any other is for
	// values that are neither DISTINCT nor volatile, and has only a Finish, of their count, their sum and the sum of
	// their squares.
	Faster *Recipe
	// WithinGroup marks an ordered-set aggregate. Its last argument is what it orders by. Finish gets the state, then
	// among how many values those in it were picked or NULL if it has them all, and then the other arguments.
	WithinGroup bool
}

func defineRecipe(name string, params []types.Kind, returns types.Kind, r Recipe) {
	defineAggregate(name, params, returns, "", nil).Recipe = &r
}

// Aggregate is one overload of an aggregate function. One with an accumulator takes at most one argument, and ignores
// NULLs.
type Aggregate struct {
	Signature
	// Merge names the aggregate that combines partial results, which have the final result's type.
	Merge string
	// OrderSensitive marks an aggregate whose result may change with the order of its rows.
	OrderSensitive bool
	// Recipe is set, in place of Merge and New, for an aggregate that the planner makes out of another.
	Recipe *Recipe
	// New returns an accumulator with no groups.
	New func(result types.Type) Accumulator
}

// Accumulator keeps one aggregate's state for groups numbered from 0. It belongs to one goroutine.
type Accumulator interface {
	// Add folds in arg, which is nil for count(*).
	Add(arg *vector.Vector, groups Groups) error
	// Result resets out to the results of the first n groups, and forgets all groups. A group that
	// Add never saw had no rows. out is good until the next Add.
	Result(out *vector.Vector, n int) error
	// Footprint returns the bytes held.
	Footprint() int64
}

// Groups assigns the rows of a batch to groups.
type Groups struct {
	// Of gives each row's group. Every group appears first in the batch that raises Count past it.
	Of []int32
	// Count is the number of groups so far.
	Count int
	// Sizes may be nil. Otherwise it is shared by the accumulators that get this batch.
	Sizes *GroupSizes
}

var aggregates = map[string][]*Aggregate{}

func defineAggregate(
	name string, params []types.Kind, returns types.Kind, merge string, create func(types.Type) Accumulator,
) *Aggregate {
	f := &Aggregate{Signature: Signature{Name: name, Params: params, Returns: returns}, Merge: merge, New: create}
	aggregates[name] = append(aggregates[name], f)
	return f
}

// grow returns states with length at least n, the new ones set to fill.
func grow[T comparable](states []T, n int, fill T) []T {
	old := len(states)
	if n <= old {
		return states
	}
	states = vector.Resize(states, n)
	for i := old; i < n; i++ {
		states[i] = fill
	}
	return states
}

// presence tracks which groups have had a value. Until it meets a NULL they all have, and it keeps nothing.
type presence struct {
	groups int
	seen   []bool
	values vector.Vector
	of     []int32
	rows   []int32
}

// dropNulls notes the groups that get a value, and returns the batch without its NULLs.
func (p *presence) dropNulls(arg *vector.Vector, groups Groups) (*vector.Vector, []int32) {
	before := p.groups
	p.groups = groups.Count
	if arg.Valid == nil && len(p.seen) == 0 {
		return arg, groups.Of
	}
	p.seen = grow(grow(p.seen, before, true), groups.Count, false)
	if arg.Valid == nil {
		p.rows = append(p.rows[:0], vector.Identity(len(groups.Of))...)
	} else {
		p.rows = simd.SelectBits(vector.Resize(p.rows, len(groups.Of)), arg.Valid)
	}
	p.of = vector.Resize(p.of, len(p.rows))
	vector.Gather(p.of, groups.Of, p.rows)
	for _, g := range p.of {
		p.seen[g] = true
	}
	p.values.Pick(arg, p.rows)
	return &p.values, p.of
}

// finish makes NULL the results of groups that had no value, and forgets all groups.
func (p *presence) finish(out *vector.Vector) {
	for g, seen := range p.seen {
		if !seen {
			out.SetNull(g)
		}
	}
	for g := p.groups; g < out.Len; g++ {
		out.SetNull(g)
	}
	p.groups, p.seen = 0, p.seen[:0]
}
