package exec

import (
	"slices"

	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func (p *pipeline) project(n *plan.Project, want []plan.ColID, emit vector.Emit) error {
	// A column that is wanted twice is still computed once, which matters if it is volatile.
	distinct := plan.SetOf(want...).IDs()
	exprs := make([]*plan.Expr, len(distinct))
	for i, id := range distinct {
		exprs[i] = p.columns.Ref(id)
	}
	for _, d := range n.Defs {
		if i, isWanted := slices.BinarySearch(distinct, d.ID); isWanted {
			exprs[i] = d.Expr
		}
	}
	var out vector.Batch
	indexes, layout := eval.Ordinals(want, distinct), plan.Uses(exprs...).IDs()
	compute := eval.Computing(exprs, layout, p.meter(), func(b *vector.Batch) error {
		return emit(out.Project(b, indexes))
	})
	return p.lend(n.Input, layout, p.byNode[n].top.sieving(layout, compute))
}

// compute emits the values of expressions over an input's rows, all flat.
func (p *pipeline) compute(input plan.Node, exprs []*plan.Expr, emit vector.Emit) error {
	layout := plan.Uses(exprs...).IDs()
	columns := make([]types.Type, len(exprs))
	for i, e := range exprs {
		columns[i] = e.Type
	}
	emit = p.forKeeping(flattening(columns, everyColumn, emit))
	return p.lend(input, layout, eval.Computing(exprs, layout, p.meter(), emit))
}
