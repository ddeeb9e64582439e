package exec

import (
	"errors"

	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func (p *pipeline) limit(n *plan.Limit, want []plan.ColID, emit vector.Emit) error {
	if n.Count == 0 {
		return nil
	}
	if len(n.Thin) > 0 {
		return p.thin(n, want, emit)
	}
	if len(n.Per) > 0 {
		return p.limitEach(n, want, emit)
	}
	enough := errors.New("the limit has been reached") // a value of its own, so that a limit below does not catch it
	window, view := plan.Quota{Offset: n.Offset, Count: n.Count}, vector.Blank(len(want))
	err := p.run(n.Input, want, func(b *vector.Batch) error {
		if from, to := window.Take(b.Len); from < to {
			view.Slice(b, from, to)
			if err := emit(view); err != nil {
				return err
			}
		}
		if window.Count == 0 {
			return enough
		}
		return nil
	})
	if errors.Is(err, enough) {
		return nil
	}
	return err
}

// limitEach applies a limit to each run of rows that agree in n.Per.
func (p *pipeline) limitEach(n *plan.Limit, want []plan.ColID, emit vector.Emit) error {
	layout := layoutFor(n, want)
	per, out := eval.Ordinals(n.Per, layout), newPicker(want, layout)
	run := vector.NewBatch(p.columns.Types(n.Per)) // the key of the current run
	var keys vector.Batch
	var window plan.Quota
	var rows []int32
	return p.runFor(n, n.Input, layout, func(b *vector.Batch) error {
		keys.Project(b, per)
		rows = rows[:0]
		for i := range b.Len {
			if run.Len == 0 || !vector.SameRow(&keys, i, run, 0) {
				run.Reset()
				run.AppendRows(&keys, []int32{int32(i)})
				window = plan.Quota{Offset: n.Offset, Count: n.Count}
			}
			if from, to := window.Take(1); from < to {
				rows = append(rows, int32(i))
			}
		}
		return out.emit(b, rows, emit)
	})
}
