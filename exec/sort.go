package exec

import (
	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// maxTopRows is the most rows for which keeping only the best beats a sort that can spill.
const maxTopRows = 100_000

func (p *pipeline) sort(n *plan.Sort, want []plan.ColID, emit vector.Emit) error {
	layout := layoutFor(n, want)
	schema := exchange.Schema{Columns: p.columns.Types(layout), Order: plan.SortKeys(n.Order, layout)}
	var out vector.Batch
	places, emit := eval.Places(want, layout), p.checked(emit)
	emitWanted := func(b *vector.Batch) error { return out.Project(b, places).Chunks(emit) }
	if n.Keep > 0 && n.Keep <= maxTopRows {
		return p.top(n, layout, schema, emitWanted)
	}
	sorter := p.shuffle.NewSorter(schema)
	defer sorter.Close()
	if err := p.run(n.Input, layout, sorter.Add); err != nil {
		return err
	}
	return sorter.Drain(emitWanted)
}

// top gathers candidates, and now and then cuts them down to the best. The last of those then bars most later rows.
func (p *pipeline) top(n *plan.Sort, layout []plan.ColID, schema exchange.Schema, emit vector.Emit) error {
	reservation := p.shuffle.Reserve("a top-N sort")
	defer reservation.Release()
	keep, barred := int(n.Keep), false
	best, spare := vector.NewBatch(schema.Columns), vector.NewBatch(schema.Columns)
	cut := func() {
		sorted := vector.Sort(best, schema.Order)
		spare.Reset()
		spare.AppendRows(best, sorted[:min(keep, len(sorted))])
		best, spare, barred = spare, best, true
	}
	var better []int32
	sorter := p.shuffle.NewSorter(schema) // takes over if even the best do not fit
	defer sorter.Close()
	err := p.run(n.Input, layout, func(b *vector.Batch) error {
		if best == nil {
			return sorter.Add(b)
		}
		better = better[:0]
		for i := range b.Len {
			if !barred || vector.CompareRows(schema.Order, b, i, best, keep-1) < 0 {
				better = append(better, int32(i))
			}
		}
		if best.AppendRows(b, better); best.Len >= 2*keep {
			cut()
		}
		if reservation.Fits(best.Footprint()+spare.Footprint()) || best.Len <= vector.BatchSize {
			return nil
		}
		reservation.Release()
		b, best, spare = best, nil, nil
		return b.Chunks(sorter.Add)
	})
	if err != nil {
		return err
	} else if best == nil {
		return sorter.Drain(emit)
	}
	cut()
	return emit(best)
}
