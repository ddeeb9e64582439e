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
	indexes := eval.Ordinals(want, layout)
	emitWanted := func(b *vector.Batch) error { return out.Project(b, indexes).Chunks(emit) }
	if n.Keep > 0 && n.Keep <= maxTopRows {
		return p.top(n, layout, schema, emitWanted)
	}
	sorter := p.shuffle.NewSorter(schema)
	defer sorter.Close()
	if err := p.runFor(n, n.Input, layout, sorter.Add); err != nil {
		return err
	}
	return sorter.Drain(emitWanted)
}
