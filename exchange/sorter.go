package exchange

import (
	"github.com/zarrowdb/zarrow/exchange/internal/block"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Sorter sorts any number of rows. When the budget refuses it more memory it writes a sorted run to disk, and in the end merges.
type Sorter struct {
	task        *Task
	schema      Schema
	rows        *vector.Batch
	reservation *memory.Reservation
	spill       *block.Output
	runs        []Run
}

// maxRunRows keeps row numbers within 32 bits.
const maxRunRows = 1 << 30

// NewSorter returns an empty sorter, which its owner must Close.
func (t *Task) NewSorter(schema Schema) *Sorter {
	return &Sorter{task: t, schema: schema, rows: vector.NewBatch(schema.Columns), reservation: t.Reserve("a sort"), spill: t.node.store.NewOutput()}
}

// Add copies in a batch.
func (s *Sorter) Add(b *vector.Batch) error {
	s.rows.Append(b)
	// A run of at least a batch, whatever the budget says, keeps the merge from having a run for every few rows.
	fits := s.reservation.Fits(s.rows.Footprint() + vector.SortBytesPerRow*int64(s.rows.Len))
	if s.rows.Len < vector.BatchSize || (fits && s.rows.Len < maxRunRows) {
		return nil
	}
	return s.spillRun()
}

func (s *Sorter) spillRun() error {
	var run Run
	piece := vector.NewBatch(s.schema.Columns)
	err := emitSorted(s.rows, s.schema.Order, func(b *vector.Batch) error {
		i := s.spill.Len()
		run = append(run, func() (*vector.Batch, error) { return s.spill.Load(i, s.schema.Columns) })
		piece.Reset()
		piece.Append(b)
		return s.spill.Spill(0, piece)
	})
	s.runs, s.rows = append(s.runs, run), vector.NewBatch(s.schema.Columns)
	s.reservation.Release()
	return err
}

// Drain emits all the rows in order.
func (s *Sorter) Drain(emit vector.Emit) error {
	if s.runs == nil {
		return emitSorted(s.rows, s.schema.Order, emit)
	}
	if err := s.spillRun(); err != nil {
		return err
	}
	return Merge(s.schema, s.runs, emit)
}

// Close frees the sorter's memory and file.
func (s *Sorter) Close() {
	s.reservation.Release()
	s.task.discard(s.spill)
}

func emitSorted(b *vector.Batch, order []vector.SortKey, emit vector.Emit) error {
	out := vector.Blank(len(b.Cols))
	for rows := vector.Sort(b, order); len(rows) > 0; rows = rows[out.Len:] {
		out.Pick(b, rows[:min(len(rows), vector.BatchSize)])
		if err := emit(out); err != nil {
			return err
		}
	}
	return nil
}
