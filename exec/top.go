package exec

import (
	"slices"
	"sync/atomic"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// topRows gathers candidates for the first rows in an order, and now and then cuts them down to the best.
type topRows struct {
	order       []vector.SortKey
	keep        int
	best, spare *vector.Batch
	// full is set once best begins with keep rows in order. The last of those rules out most later rows.
	full  bool
	sieve vector.RowSieve
}

// add reports whether it has made a cut.
func (l *topRows) add(b *vector.Batch) bool {
	rows := vector.Identity(b.Len)
	if l.full {
		rows = l.sieve.Pass(l.order, b, l.best, l.keep-1, false)
	}
	l.best.AppendRows(b, rows)
	if l.best.Len < 2*l.keep {
		return false
	}
	l.cut()
	return true
}

func (l *topRows) cut() {
	sorted := vector.Sort(l.best, l.order)
	l.spare.Reset()
	l.spare.AppendRows(l.best, sorted[:min(l.keep, len(sorted))])
	l.best, l.spare, l.full = l.spare, l.best, len(sorted) >= l.keep
}

func (p *pipeline) top(n *plan.Sort, layout []plan.ColID, schema exchange.Schema, emit vector.Emit) error {
	reservation := p.shuffle.Reserve("a top-N sort")
	defer reservation.Release()
	l := &topRows{
		order: schema.Order,
		keep:  int(n.Keep),
		best:  vector.NewBatch(schema.Columns),
		spare: vector.NewBatch(schema.Columns),
	}
	sorter := p.shuffle.NewSorter(schema) // takes over if even the best do not fit
	defer sorter.Close()
	early := &earlyTop{layout: layout, rows: l}
	if project, ok := n.Input.(*plan.Project); ok {
		early.keys, p.byNode[project].top = earlyKeys(n.Order, project, p.columns), early
	}
	err := p.runFor(n, n.Input, layout, func(b *vector.Batch) error {
		if l == nil {
			return sorter.Add(b)
		}
		if first := schema.Order[0]; l.add(b) && n.SharesThreshold {
			p.Shared.threshold.raise(first, l.best.Cols[first.Col], l.keep-1)
		}
		if reservation.Fits(l.best.Footprint()+l.spare.Footprint()) || isOneBatch(l.best) {
			return nil
		}
		reservation.Release()
		b, l, early.rows = l.best, nil, nil
		return b.Chunks(bounded(sorter.Add))
	})
	if err != nil {
		return err
	} else if l == nil {
		return sorter.Drain(emit)
	}
	l.cut()
	return emit(l.best)
}

// threshold is a value of a top-N sort's first key by which some task has found enough rows. It is a fact about the
// stage's input, so it holds whatever becomes of that task. It is a vector of one row, which is not NULL and never
// changes.
type threshold struct{ atomic.Pointer[vector.Vector] }

// raise offers one row of a column.
func (b *threshold) raise(key vector.SortKey, column *vector.Vector, row int) {
	if column.IsNull(row) {
		return
	}
	offered := vector.New(column.Type)
	offered.AppendRows(column, []int32{int32(row)})
	for old := b.Load(); old == nil || len(vector.NotAfter(nil, key, old, offered, 0)) == 0; old = b.Load() {
		if b.CompareAndSwap(old, offered) {
			return
		}
	}
}

// test passes the rows that are not after the threshold.
func (b *threshold) test(n *plan.Scan) *scanTest {
	key := vector.SortKey{Desc: n.Top.Desc, NullsFirst: n.Top.NullsFirst}
	var rows []int32
	return &scanTest{columns: []int{slices.Index(n.Cols, n.Top.Col)}, passing: func(
		batch *vector.Batch,
	) ([]int32, error) {
		value := b.Load()
		if value == nil {
			return vector.Identity(batch.Len), nil
		}
		rows = vector.NotAfter(rows, key, batch.Cols[0], value, 0)
		return rows, nil
	}}
}

// predicates says the same to statistics.
func (b *threshold) predicates(n *plan.Scan) []tabular.PruningPredicate {
	value := b.Load()
	if n.Top == nil || value == nil {
		return nil
	}
	predicate := tabular.PruningPredicate{
		Field:   n.Field(n.Top.Col).Stored(),
		Outcome: function.Less | function.Equal,
		Values:  []types.Value{value.Value(0)},
		OrNull:  n.Top.NullsFirst,
	}
	if n.Top.Desc {
		predicate.Outcome = predicate.Outcome.Mirror()
	}
	return []tabular.PruningPredicate{predicate}
}
