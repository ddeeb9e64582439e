package exec

import (
	"slices"

	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func (p *pipeline) project(n *plan.Project, want []plan.ColID, emit vector.Emit) error {
	// A column that is wanted twice is still computed once, which matters if it is volatile.
	distinct := plan.SetOf(want...).IDs()
	exprs := make([]*plan.Expr, len(distinct))
	for i, id := range distinct {
		exprs[i] = p.columns.Ref(id)
		if d := slices.IndexFunc(n.Defs, func(d plan.Def) bool { return d.ID == id }); d >= 0 {
			exprs[i] = n.Defs[d].Expr
		}
	}
	var out vector.Batch
	places, layout := eval.Places(want, distinct), plan.Uses(exprs...).IDs()
	return p.lend(n.Input, layout, computing(exprs, layout, func(b *vector.Batch) error { return emit(out.Project(b, places)) }))
}

// compute emits the values of expressions over an input's rows.
func (p *pipeline) compute(input plan.Node, exprs []*plan.Expr, emit vector.Emit) error {
	layout := plan.Uses(exprs...).IDs()
	return p.lend(input, layout, computing(exprs, layout, p.reservingLists(input, emit)))
}

func computing(exprs []*plan.Expr, layout []plan.ColID, emit vector.Emit) vector.Emit {
	program := eval.Compile(exprs, layout)
	return func(b *vector.Batch) error {
		results, err := program.Run(b)
		if err != nil {
			return err
		}
		return emit(results)
	}
}
