package exec

import (
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// earlyTop lets a projection under a top-N sort skip the rows that the sort would drop.
type earlyTop struct {
	// keys are the sort's first keys, as far as they come from the projection's input.
	keys []plan.Order
	// layout is the sort's. rows is nil once it has given up on keeping the best.
	layout []plan.ColID
	rows   *topRows
}

func earlyKeys(order []plan.Order, project *plan.Project, columns plan.Columns) []plan.Order {
	if !plan.IsDeterministic(project) {
		return nil
	}
	computed := plan.Defined(project.Defs)
	for i, key := range order {
		if computed.Has(key.Col) || columns[key.Col].Type.CanNest() {
			return order[:i]
		}
	}
	return order
}

// sieving drops rows of batches whose columns are layout. It may be called on nil.
func (t *earlyTop) sieving(layout []plan.ColID, emit vector.Emit) vector.Emit {
	if t == nil || len(t.keys) == 0 {
		return emit
	}
	var sieve vector.RowSieve
	order, inSort := plan.SortKeys(t.keys, layout), plan.SortKeys(t.keys, t.layout)
	best, out := &vector.Batch{Cols: make([]*vector.Vector, len(layout))}, newPicker(layout, layout)
	return func(b *vector.Batch) error {
		l := t.rows
		if l == nil || !l.full {
			return emit(b)
		}
		for i, key := range order {
			best.Cols[key.Col] = l.best.Cols[inSort[i].Col]
		}
		return out.emit(b, sieve.Pass(order, b, best, l.keep-1, true), emit)
	}
}
