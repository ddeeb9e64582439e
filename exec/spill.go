package exec

import (
	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// An operator that outgrows its memory divides its rows by key into spillParts on disk, and works on one part at a
// time. A part that is still too large is divided again, up to maxRounds times.
const (
	spillParts = 16
	maxRounds  = 6
)

// feed emits an operator's input.
type feed func(vector.Emit) error

// divided is rows on disk, in parts by key.
type divided struct {
	*exchange.Spill
	by exchange.Partitioner
}

func (p *pipeline) divide(columns []types.Type, keys []int, round int) *divided {
	return &divided{p.shuffle.NewSpill(columns, spillParts), exchange.ByHashAgain(keys, spillParts, round)}
}

func (d *divided) add(b *vector.Batch) error {
	return b.Chunks(bounded(func(b *vector.Batch) error { return d.by.Deal(b, d.Spill) }))
}

// close may be called on nil.
func (d *divided) close() {
	if d != nil {
		d.Close()
	}
}

func (p *pipeline) replay(run exchange.Run) feed {
	return func(emit vector.Emit) error { return run.Each(p.checked(emit)) }
}
