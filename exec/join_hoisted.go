package exec

import (
	"slices"

	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// hoisted is a join that computes once for each row what its conditions compute from one side alone, and not once for
// each pair. That may fail on a row that no pair would have reached, so the planner cannot do it: here the join then
// goes on as it was.
type hoisted struct {
	*join
	// side and batch have the columns of the original's, and then those that have been computed.
	side    *buildSide
	batch   vector.Batch
	program *eval.Program
	tests   *pairTests
	// unused is the first column id that is still free.
	unused plan.ColID
}

// hoist returns nil if the right side's part cannot be computed.
func (j *join) hoist(side *buildSide) *hoisted {
	first := plan.ColID(len(j.columns))
	n, left, right := j.Hoisted(first)
	h := &hoisted{
		join: &join{Join: n, pipeline: j.pipeline}, side: side, unused: first + plan.ColID(len(left)+len(right)),
	}
	extend := func(layout []plan.ColID, defs []plan.Def) (_ []plan.ColID, exprs []*plan.Expr) {
		layout = slices.Clip(layout)
		for _, def := range defs {
			layout, exprs = append(layout, def.ID), append(exprs, def.Expr)
		}
		return layout, exprs
	}
	var ofLeft, ofRight []*plan.Expr
	h.left, ofLeft = extend(j.left, left)
	h.right, ofRight = extend(j.right, right)
	if ofRight != nil {
		x := j.later(side, "hoisted", 0, func(m *meter.Meter) *laterIndex { return j.extended(side, ofRight, m) })
		if x == nil {
			return nil
		}
		h.side = x.side
	}
	h.program, h.tests = eval.Compile(ofLeft, j.left, j.meter()), newPairTests(n, h.left, h.right, j.meter())
	return h
}

// extended returns a build side with more columns.
func (j *join) extended(side *buildSide, exprs []*plan.Expr, m *meter.Meter) *laterIndex {
	rows := side.ownRows()
	values, err := j.computeAll(exprs, rows, m, m.Account(0))
	if err != nil {
		return nil
	}
	for _, column := range values.Cols {
		column.Seal()
	}
	rows = &vector.Batch{Cols: slices.Concat(side.rows.Cols, values.Cols), Len: rows.Len}
	return &laterIndex{
		side:  &buildSide{rows: rows, count: side.count, index: side.index, later: side.later},
		bytes: values.Footprint(),
	}
}

// start may be called on nil.
func (h *hoisted) start(b *vector.Batch) {
	if h == nil {
		return
	}
	h.batch.Len = 0
	if values, err := h.program.Run(b); err == nil {
		h.batch.Cols, h.batch.Len = append(append(h.batch.Cols[:0], b.Cols...), values.Cols...), b.Len
	}
}

// isReady reports whether h, which may be nil, serves the current batch.
func (h *hoisted) isReady() bool { return h != nil && h.batch.Len > 0 }
