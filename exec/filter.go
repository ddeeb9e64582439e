package exec

import (
	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func (p *pipeline) filter(n *plan.Filter, want []plan.ColID, emit vector.Emit) error {
	layout := layoutFor(n, want)
	passing, out := eval.NewFilter(n.Conds, layout, p.meter()), newPicker(want, layout)
	return p.lend(n.Input, layout, func(b *vector.Batch) error {
		rows, err := passing(b)
		if err != nil {
			return err
		}
		return out.emit(b, rows, emit)
	})
}

// picker takes some columns and rows of batches.
type picker struct {
	ordinals []int
	view     vector.Batch
	picked   *vector.Batch
}

func newPicker(want, layout []plan.ColID) *picker {
	return &picker{ordinals: eval.Ordinals(want, layout)}
}

// pick returns any rows of b, good until the next call.
func (k *picker) pick(b *vector.Batch, rows []int32) *vector.Batch {
	view := k.view.Project(b, k.ordinals)
	if vector.IsIdentity(rows, b.Len) {
		return view
	}
	if k.picked == nil {
		k.picked = vector.Blank(len(k.ordinals))
	}
	k.picked.Pick(view, rows)
	return k.picked
}

// emit passes on the given rows, which rise, if there are any.
func (k *picker) emit(b *vector.Batch, rows []int32, emit vector.Emit) error {
	switch len(rows) {
	case 0:
		return nil
	case b.Len:
		rows = vector.Identity(b.Len)
	}
	return emit(k.pick(b, rows))
}
