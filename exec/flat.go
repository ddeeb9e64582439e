package exec

import (
	"sync"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// flattening passes batches on with some columns flat: those that an operator compares or computes on. The others
// keep their children, if they have any.
func flattening(columns []types.Type, isRead func(ordinal int) bool, emit vector.Emit) vector.Emit {
	var ordinals []int
	for i, t := range columns {
		if t.CanNest() && isRead(i) {
			ordinals = append(ordinals, i)
		}
	}
	if ordinals == nil {
		return emit
	}
	var out vector.Batch
	scratch := make([]vector.Vector, len(ordinals))
	return func(b *vector.Batch) error {
		out.Len, out.Cols = b.Len, append(out.Cols[:0], b.Cols...)
		for i, ordinal := range ordinals {
			out.Cols[ordinal] = b.Cols[ordinal].Flat(&scratch[i])
		}
		return emit(&out)
	}
}

// runFor is run for an input of n, with the columns that n reads flat.
func (p *pipeline) runFor(n, input plan.Node, layout []plan.ColID, emit vector.Emit) error {
	return p.run(input, layout, flattening(p.columns.Types(layout), readBy(n, layout), emit))
}

// readBy finds out which columns n reads only when it is first asked, since few batches have a nested one.
func readBy(n plan.Node, layout []plan.ColID) func(ordinal int) bool {
	uses := sync.OnceValue(n.Uses)
	return func(ordinal int) bool { return uses().Has(layout[ordinal]) }
}

// flatten replaces the columns that are read with flat ones.
func flatten(chunk *vector.Batch, isRead func(ordinal int) bool) {
	for i, col := range chunk.Cols {
		if col.IsNested() && isRead(i) {
			chunk.Cols[i] = col.Flat(new(vector.Vector))
		}
	}
}

func everyColumn(int) bool { return true }
