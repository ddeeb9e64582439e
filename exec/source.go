package exec

import (
	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func (p *pipeline) values(n *plan.Values, want []plan.ColID, emit vector.Emit) error {
	all := vector.NewBatch(p.columns.Types(n.Cols))
	for _, row := range n.Rows {
		all.AppendValues(row...)
	}
	if err := p.meter().Account(0).Hold(all.Footprint()); err != nil {
		return err
	}
	return new(vector.Batch).Project(all, eval.Ordinals(want, n.Cols)).Chunks(emit)
}

func (p *pipeline) series(n *plan.Series, want []plan.ColID, emit vector.Emit) error {
	var out vector.Batch
	all, indexes := vector.Blank(1), make([]int, len(want))
	emitAll := func() error { return emit(out.Project(all, indexes)) }
	for from := p.Source.From; from < p.Source.To; from += int64(all.Len) {
		all.Len = int(min(p.Source.To-from, vector.BatchSize))
		values := vector.Make[int64](all.Cols[0], p.columns[n.Col].Type, all.Len)
		for i := range values {
			values[i] = n.Start + (from+int64(i))*n.Step
		}
		if err := p.input.pass(float64(all.Len), emitAll); err != nil {
			return err
		}
	}
	return nil
}
