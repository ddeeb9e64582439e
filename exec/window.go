package exec

import (
	"math"
	"slices"
	"sort"

	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/exec/internal/window"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// window gathers whole partitions, some thousands of rows of them at a time, and computes its calls on all of those at once.
func (p *pipeline) window(n *plan.Window, want []plan.ColID, emit vector.Emit) error {
	layout := plan.SetOf(layoutFor(n, want)...).Intersect(n.Input.Output()).IDs()
	reservation := p.shuffle.Reserve("a window's partition")
	defer reservation.Release()
	offered := slices.Clone(layout)
	for _, call := range n.Calls {
		offered = append(offered, call.ID)
	}
	held, part, functions := vector.NewBatch(p.columns.Types(layout)), vector.Blank(len(layout)), window.New(n, layout, p.ctx.Err)
	var out vector.Batch
	flush := func() error {
		defer held.Reset()
		results, err := functions.Run(held)
		if err != nil {
			return err
		}
		all := &vector.Batch{Cols: slices.Concat(held.Cols, results), Len: held.Len}
		return out.Project(all, eval.Places(want, offered)).Chunks(p.checked(emit))
	}
	partition := plan.SortKeys(plan.Ascending(n.Partition), layout)
	err := p.run(n.Input, layout, func(b *vector.Batch) error {
		// The rows are sorted, so those that continue the last partition come first.
		same := sort.Search(b.Len, func(i int) bool {
			return held.Len < vector.BatchSize || vector.CompareRows(partition, b, i, held, held.Len-1) != 0
		})
		if held.Len >= vector.BatchSize && same < b.Len {
			part.Slice(b, 0, same)
			held.Append(part)
			if err := flush(); err != nil {
				return err
			}
			part.Slice(b, same, b.Len)
			b = part
		}
		if held.Append(b); held.Len > math.MaxInt32/2 {
			return sqlerr.New(sqlerr.ProgramLimitExceeded, "a window's partition has more than a billion rows")
		}
		return reservation.Resize(held.Footprint() + int64(held.Len*window.BytesPerRow*len(n.Calls)))
	})
	if err != nil || held.Len == 0 {
		return err
	}
	return flush()
}
