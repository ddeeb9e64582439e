package exec

import (
	"cmp"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// recursion emits each round as it is made, so a limit above can end one that would not end.
func (p *pipeline) recursion(n *plan.Recursion, want []plan.ColID, emit vector.Emit) error {
	columns, out := p.columns.Types(n.Cols), newPicker(want, n.Cols)
	previous, round := p.newRowBuffer(columns), p.newRowBuffer(columns)
	defer previous.close()
	defer round.close()
	take := func(b *vector.Batch) error {
		if err := round.add(b); err != nil {
			return err
		}
		return out.emit(b, vector.Identity(b.Len), emit)
	}
	run := func(input plan.Node) error { return p.run(input, n.Cols, take) }
	if n.Distinct {
		seen := p.newSeenSet(columns, take)
		defer seen.close()
		run = func(input plan.Node) error {
			if err := p.run(input, n.Cols, flattening(columns, everyColumn, seen.add)); err != nil {
				return err
			}
			return seen.settle()
		}
	}
	err := run(n.Base)
	for err == nil && !round.isEmpty() {
		previous, round = round, previous
		round.reset()
		p.rounds[n.Cols[0]] = previous.each
		err = run(n.Step)
	}
	return err
}

func (p *pipeline) previous(n *plan.Previous, want []plan.ColID, emit vector.Emit) error {
	var out vector.Batch
	indexes := eval.Ordinals(want, n.Cols)
	return p.rounds[n.Of](func(b *vector.Batch) error { return emit(out.Project(b, indexes)) })
}

// rowBuffer keeps rows in memory while they fit, and on disk beyond that.
type rowBuffer struct {
	task        *exchange.Task
	reservation *memory.Reservation
	// rows follow those in spill, which may be nil.
	rows  *vector.Batch
	spill *exchange.Spill
}

func (p *pipeline) newRowBuffer(columns []types.Type) *rowBuffer {
	return &rowBuffer{
		task: p.shuffle, reservation: p.shuffle.Reserve("a round of a recursion"), rows: vector.NewBatch(columns),
	}
}

func (r *rowBuffer) isEmpty() bool { return r.rows.Len == 0 && r.spill == nil }

func (r *rowBuffer) add(b *vector.Batch) error {
	r.rows.Append(b)
	if r.reservation.Fits(r.rows.Footprint()) {
		return nil
	}
	if isOneBatch(r.rows) {
		return r.reservation.Insist(r.rows.Footprint())
	}
	defer r.reservation.Release()
	rows := r.rows
	r.rows = vector.NewBatch(rows.Types())
	if r.spill == nil {
		r.spill = r.task.NewSpill(rows.Types(), 1)
	}
	err := rows.Chunks(bounded(func(b *vector.Batch) error { return r.spill.Write(0, b, vector.Identity(b.Len)) }))
	return cmp.Or(err, r.spill.Flush())
}

func (r *rowBuffer) each(emit vector.Emit) error {
	if r.spill != nil {
		if err := r.spill.Part(0).Each(emit); err != nil {
			return err
		}
	}
	return r.rows.Chunks(emit)
}

func (r *rowBuffer) reset() {
	r.rows.Reset()
	if r.spill != nil {
		r.spill.Close()
		r.spill = nil
	}
}

func (r *rowBuffer) close() {
	r.reset()
	r.reservation.Release()
}
