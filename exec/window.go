package exec

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/exec/internal/window"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// windower gathers whole partitions, some thousands of rows of them at a time, and computes its calls on all of those
// at once. A partition that does not fit goes to disk.
type windower struct {
	*pipeline
	functions   *window.Functions
	partition   []vector.SortKey
	reservation *memory.Reservation
	// show emits the rows of b from from up to to, with their results.
	show func(b *vector.Batch, results []*vector.Vector, from, to int) error

	// While spill holds the current partition, held has only its first row.
	held  *vector.Batch
	spill *exchange.Spill
}

func (p *pipeline) window(n *plan.Window, want []plan.ColID, emit vector.Emit) error {
	layout := plan.SetOf(layoutFor(n, want)...).Intersect(n.Input.Output()).IDs()
	offered := slices.Clone(layout)
	for _, call := range n.Calls {
		offered = append(offered, call.ID)
	}
	w := &windower{
		pipeline:    p,
		functions:   window.New(n, layout, p.ID.Task, p.meter()),
		partition:   plan.SortKeys(plan.Ascending(n.Partition), layout),
		reservation: p.shuffle.Reserve("the rows that a window's frame spans"),
		held:        vector.NewBatch(p.columns.Types(layout)),
	}
	defer w.reservation.Release()
	defer w.closeSpill()
	indexes, out := eval.Ordinals(want, offered), vector.Blank(len(want))
	w.show = func(b *vector.Batch, results []*vector.Vector, from, to int) error {
		out.Slice(new(vector.Batch).Project(&vector.Batch{Cols: slices.Concat(b.Cols, results)}, indexes), from, to)
		return out.Chunks(emit)
	}
	if err := p.run(n.Input, layout, w.add); err != nil {
		return err
	}
	return w.flush()
}

func (w *windower) add(b *vector.Batch) error {
	if w.held.Len < vector.BatchSize && w.spill == nil {
		w.held.Append(b)
		return nil
	}
	// The rows are sorted, so those that continue the last partition come first.
	same := sort.Search(b.Len, func(i int) bool {
		return vector.CompareRows(w.partition, b, i, w.held, w.held.Len-1) != 0
	})
	part := vector.Blank(len(b.Cols))
	part.Slice(b, 0, same)
	if err := w.extend(part); err != nil || same == b.Len {
		return err
	}
	err := w.flush()
	part.Slice(b, same, b.Len)
	w.held.Append(part)
	return err
}

// extend adds rows to the last partition.
func (w *windower) extend(b *vector.Batch) error {
	if w.spill != nil {
		return w.write(b)
	}
	w.held.Append(b)
	if w.reservation.Fits(w.functions.Footprint(w.held)) && w.held.Len < math.MaxInt32/2 {
		return nil
	}
	all, part := w.held, vector.Blank(len(b.Cols))
	start := sort.Search(all.Len, func(i int) bool {
		return vector.CompareRows(w.partition, all, i, all, all.Len-1) == 0
	})
	part.Slice(all, 0, start)
	err := w.compute(part)
	w.held, w.spill = vector.NewBatch(all.Types()), w.shuffle.NewSpill(all.Types(), 1)
	w.held.AppendRows(all, []int32{int32(start)})
	defer w.reservation.Release()
	part.Slice(all, start, all.Len)
	return cmp.Or(err, part.Chunks(w.write))
}

func (w *windower) write(b *vector.Batch) error { return w.spill.Write(0, b, vector.Identity(b.Len)) }

func (w *windower) closeSpill() {
	if w.spill != nil {
		w.spill.Close()
		w.spill = nil
	}
}

func (w *windower) flush() error {
	defer w.held.Reset()
	if w.spill == nil {
		return w.compute(w.held)
	}
	defer w.closeSpill()
	if err := w.spill.Flush(); err != nil {
		return err
	}
	return w.functions.RunLarge(w.spill.Part(0), w.reservation.Resize, w.show)
}

func (w *windower) compute(b *vector.Batch) error {
	if b.Len == 0 {
		return nil
	}
	results, err := w.functions.Run(b)
	if err != nil {
		return err
	}
	return w.show(b, results, 0, b.Len)
}
