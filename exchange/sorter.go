package exchange

import (
	"slices"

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

const (
	// maxRunRows keeps row numbers within 32 bits.
	maxRunRows = 1 << 30
	// A run has a batch or minRunBytes, whatever the budget says, so that the merge has no run for every few rows.
	minRunBytes = 4 << 20
)

// NewSorter returns an empty sorter, which its owner must Close.
func (t *Task) NewSorter(schema Schema) *Sorter {
	return &Sorter{task: t, schema: schema, rows: vector.NewBatch(schema.Columns), reservation: t.Reserve("a sort"), spill: t.node.store.NewOutput()}
}

// Add copies in a batch.
func (s *Sorter) Add(b *vector.Batch) error {
	s.rows.Append(b)
	fits := s.reservation.Fits(s.rows.Footprint() + vector.SortBytesPerRow*int64(s.rows.Len))
	if (s.rows.Len < vector.BatchSize && s.rows.Size() < minRunBytes) || (fits && s.rows.Len < maxRunRows) {
		return nil
	}
	return s.spillRun()
}

func (s *Sorter) spillRun() error {
	defer s.reservation.Release()
	rows, piece := s.rows, vector.NewBatch(s.schema.Columns)
	s.rows = vector.NewBatch(s.schema.Columns)
	// The merge holds a piece of every run.
	pieceRows := int(min(max(spillPieceBytes*int64(rows.Len)/max(rows.Size(), 1), 1), vector.BatchSize))
	var run Run
	for some := range slices.Chunk(vector.Sort(rows, s.schema.Order), pieceRows) {
		i := s.spill.Len()
		run = append(run, func() (*vector.Batch, error) { return s.spill.Load(i, s.schema.Columns) })
		piece.Reset()
		piece.AppendRows(rows, some)
		if err := s.spill.Spill(0, piece); err != nil {
			return err
		}
	}
	s.runs = append(s.runs, run)
	return nil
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
