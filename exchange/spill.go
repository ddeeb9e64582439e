package exchange

import (
	"cmp"

	"github.com/zarrowdb/zarrow/exchange/internal/block"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// spillChunkBytes is about the size of what a task writes for itself at a time.
const spillChunkBytes = 128 << 10

// Spill keeps rows on disk for the task that wrote them, in parts. Its owner must Close it.
type Spill struct {
	task    *Task
	columns []types.Type
	file    *block.Output
	parts   []spillPart
	held    *memory.Reservation
}

type spillPart struct {
	open   *vector.Batch
	chunks Run
	rows   int
}

// NewSpill starts a scratch file for rows that are divided into so many parts.
func (t *Task) NewSpill(columns []types.Type, parts int) *Spill {
	return &Spill{
		task:    t,
		columns: columns,
		file:    t.node.store.NewOutput(t.quota),
		parts:   make([]spillPart, parts),
		held:    t.Reserve("a spill"),
	}
}

// Write adds the given rows of b to a part.
func (s *Spill) Write(part int, b *vector.Batch, rows []int32) error {
	const chunkRows = 8 * vector.BatchSize
	p := &s.parts[part]
	if p.open == nil {
		p.open = vector.NewBatch(s.columns)
		s.held.TryGrow(2 * spillChunkBytes) // it cannot make do with less
	}
	p.rows += len(rows)
	p.open.AppendRows(b, rows)
	if p.open.Size() < spillChunkBytes && p.open.Len < chunkRows {
		return nil
	}
	return s.cut(p)
}

func (s *Spill) cut(p *spillPart) error {
	defer p.open.Reset()
	i := s.file.Len()
	p.chunks = append(p.chunks, func() (*vector.Batch, error) {
		if err := s.task.cancelled(); err != nil {
			return nil, err
		}
		return s.file.Load(i, s.columns)
	})
	return cmp.Or(s.task.cancelled(), s.file.Spill(0, p.open))
}

// Flush must follow the last Write.
func (s *Spill) Flush() error {
	defer s.held.Release()
	for i := range s.parts {
		p := &s.parts[i]
		if p.open != nil && p.open.Len > 0 {
			if err := s.cut(p); err != nil {
				return err
			}
		}
		p.open = nil
	}
	return nil
}

// Close removes the file.
func (s *Spill) Close() {
	s.held.Release()
	s.task.discard(s.file)
}

// Rows returns how many a part has.
func (s *Spill) Rows(part int) int { return s.parts[part].rows }

// Part returns a part's rows, in the order in which they were written.
func (s *Spill) Part(part int) Run { return s.parts[part].chunks }

// Each emits the run's rows in batches of at most vector.BatchSize.
func (r Run) Each(emit vector.Emit) error {
	for _, load := range r {
		b, err := load()
		if err == nil {
			err = b.Chunks(emit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
