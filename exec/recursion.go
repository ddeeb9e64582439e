package exec

import (
	"slices"

	"github.com/zarrowdb/zarrow/exec/internal/hashtable"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// recursion emits each round as it is made, so a limit above can end one that would not end.
func (p *pipeline) recursion(n *plan.Recursion, want []plan.ColID, emit vector.Emit) error {
	reservation := p.shuffle.Reserve("a recursive query")
	defer reservation.Release()
	columns, out := p.columns.Types(n.Cols), newPicker(want, n.Cols)
	seen, previous, round := hashtable.NewTable(columns), vector.NewBatch(columns), vector.NewBatch(columns)
	var scratch hashtable.Scratch
	var fresh []int32
	take := func(b *vector.Batch) error {
		rows := vector.Identity(b.Len)
		if n.Distinct {
			fresh = seen.InsertNew(&scratch, b, fresh)
			slices.Sort(fresh)
			rows = fresh
		}
		round.AppendRows(b, rows)
		if err := reservation.Resize(seen.Footprint() + previous.Footprint() + round.Footprint()); err != nil {
			return err
		}
		return out.emit(b, rows, emit)
	}
	err := p.run(n.Base, n.Cols, take)
	for err == nil && round.Len > 0 {
		previous, round = round, previous
		round.Reset()
		p.rounds[n.Cols[0]] = previous
		err = p.run(n.Step, n.Cols, take)
	}
	return err
}
