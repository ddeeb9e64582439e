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
	"github.com/zarrowdb/zarrow/internal/team"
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
	if n.Overlapping {
		return w.runOverlapping(n, layout)
	}
	if err := p.runFor(n, n.Input, layout, w.add); err != nil {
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
	chunks := w.spill.Part(0)
	outline, err := w.functions.Outline(chunks)
	if err != nil {
		return err
	}
	return w.functions.RunLarge(window.Part{
		Outline: outline, Chunks: chunks, To: len(chunks), Stride: 1, Reserve: w.reservation.Resize, Show: w.show,
	})
}

// runOverlapping gives the rows of the task's own block. It fetches the chunks of other blocks as it needs them.
func (w *windower) runOverlapping(n *plan.Window, layout []plan.ColID) (err error) {
	const stride = 6
	read, _ := n.Input.(*plan.Read) // The planner has made it so.
	columns, ordinals := w.columns.Types(read.Cols), eval.Ordinals(layout, read.Cols)
	part := window.Part{Stride: stride, Reserve: w.reservation.Resize, Show: w.show}
	for _, block := range w.blocks(plan.Input{Stage: read.Input.Stage, Access: plan.Everything}) {
		if block.First.Output.Task == w.ID.Task {
			part.From, part.To = len(part.Chunks), len(part.Chunks)+len(block.Sizes)
		}
		for i := range block.Sizes {
			one := []exchange.Block{{Address: block.Address, First: block.Chunk(i), Sizes: block.Sizes[i : i+1]}}
			part.Chunks = append(part.Chunks, func() (chunk *vector.Batch, err error) {
				err = w.shuffle.Fetch(w.ctx, one, columns, func(b *vector.Batch) error {
					chunk = new(vector.Batch).Project(b, ordinals)
					flatten(chunk, readBy(n, layout))
					return nil
				})
				return chunk, err
			})
		}
	}
	part.Outline, err = once(w.pipeline, n, "a window's outline",
		func(*memory.Reservation, *team.Team) (*window.Outline, error) {
			return w.functions.Outline(part.Chunks)
		})
	if err != nil {
		return err
	}
	return w.functions.RunLarge(part)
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
