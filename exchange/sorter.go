package exchange

import (
	"cmp"
	"slices"

	"github.com/zarrowdb/zarrow/exchange/internal/block"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Sorter sorts any number of rows. When the budget refuses it more memory it writes a sorted run to disk, and in the
// end merges.
type Sorter struct {
	task        *Task
	schema      Schema
	rows        *vector.Batch
	reservation *memory.Reservation
	spill       *block.Output
	runs        []Run
	// largestChunk is the size of the largest that has been spilled.
	largestChunk int64
}

const (
	// maxRunRows keeps row numbers within 32 bits.
	maxRunRows = 1 << 30
	// A run has a batch or minRunBytes, whatever the budget says, so that the merge has no run for every few rows.
	minRunBytes = 4 << 20
)

// NewSorter returns an empty sorter, which its owner must Close.
func (t *Task) NewSorter(schema Schema) *Sorter {
	return &Sorter{
		task:        t,
		schema:      schema,
		rows:        vector.NewBatch(schema.Columns),
		reservation: t.Reserve("a sort"),
		spill:       t.node.store.NewOutput(t.quota),
	}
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
	rows := s.rows
	s.rows = vector.NewBatch(s.schema.Columns)
	run, err := s.appendChunks(nil, rows, s.sort(rows))
	s.runs = append(s.runs, run)
	return err
}

// appendChunks writes some rows of b to disk, in chunks that are small since a merge holds one of every run.
func (s *Sorter) appendChunks(run Run, b *vector.Batch, rows []int32) (Run, error) {
	chunkRows := int(min(max(spillChunkBytes*int64(b.Len)/max(b.Size(), b.CopiedBytes(), 1), 1), vector.BatchSize))
	picked, chunk := vector.Blank(len(b.Cols)), vector.NewBatch(s.schema.Columns)
	write := func(part *vector.Batch) error {
		i := s.spill.Len()
		run = append(run, func() (*vector.Batch, error) { return s.spill.Load(i, s.schema.Columns) })
		chunk.Reset()
		chunk.Append(part)
		s.largestChunk = max(s.largestChunk, chunk.Size())
		return cmp.Or(s.task.cancelled(), s.spill.Spill(0, chunk))
	}
	for some := range slices.Chunk(rows, chunkRows) {
		picked.Pick(b, some)
		if err := picked.Bounded(write); err != nil {
			return nil, err
		}
	}
	return run, nil
}

// Drain emits all the rows in order.
func (s *Sorter) Drain(emit vector.Emit) error {
	if s.runs == nil {
		return emitRows(s.rows, s.sort(s.rows), emit)
	}
	if err := s.spillRun(); err != nil {
		return err
	}
	for len(s.runs) > s.fanIn() {
		if err := s.mergeFirstRuns(); err != nil {
			return err
		}
	}
	if err := s.reservation.Insist(2 * s.largestChunk * int64(len(s.runs))); err != nil {
		return err
	}
	return Merge(s.schema, s.runs, emit)
}

// fanIn returns how many runs to merge at once. A merge holds a chunk of each, and a copy.
func (s *Sorter) fanIn() int {
	const share, leastBytes = 8, 16 << 20
	return int(max(max(s.reservation.Limit()/share, leastBytes)/(2*max(s.largestChunk, 1)), 2))
}

// mergeFirstRuns merges the first few sorted runs into one.
func (s *Sorter) mergeFirstRuns() error {
	n := s.fanIn()
	if err := s.reservation.Insist(2 * s.largestChunk * int64(n)); err != nil {
		return err
	}
	var run Run
	err := Merge(s.schema, s.runs[:n], func(b *vector.Batch) (err error) {
		run, err = s.appendChunks(run, b, vector.Identity(b.Len))
		return err
	})
	s.runs = append(s.runs[n:], run)
	return err
}

// Close frees the sorter's memory and file.
func (s *Sorter) Close() {
	s.reservation.Release()
	s.task.discard(s.spill)
}

func (s *Sorter) sort(b *vector.Batch) []int32 {
	return vector.SortMetered(b, s.schema.Order, meter.New(s.task.cancelled, s.reservation.Insist).Account(0))
}

func emitRows(b *vector.Batch, rows []int32, emit vector.Emit) error {
	out := vector.Blank(len(b.Cols))
	for ; len(rows) > 0; rows = rows[out.Len:] {
		out.Pick(b, rows[:min(len(rows), vector.BatchSize)])
		if err := out.Bounded(emit); err != nil {
			return err
		}
	}
	return nil
}
