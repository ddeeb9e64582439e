package exchange

import (
	"github.com/zarrowdb/zarrow/exchange/internal/block"
	"github.com/zarrowdb/zarrow/exchange/internal/fetch"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Limits on a chunk. The one on bytes is lowered where the cap on bytes in flight is small.
const (
	maxChunkBytes = 1 << 20
	maxChunkRows  = 1 << 20
)

// Output cuts a map task's rows into chunks, and keeps each partition's rows in the order in which they come.
type Output struct {
	chunks     *block.Output
	columns    []types.Type
	chunkBytes int64
	open       []*vector.Batch // by partition
	held       *memory.Reservation
}

// Append adds the given rows of b to a partition.
func (o *Output) Append(partition int, b *vector.Batch, rows []int32) error {
	if o.open[partition] == nil {
		o.open[partition] = vector.NewBatch(o.columns)
	}
	open := o.open[partition]
	before := open.Footprint()
	if open.Len == 0 && len(rows) < b.Len && b.Len >= vector.BatchSize/2 {
		// After a full batch more are likely, and growing step by step would copy the rows many times.
		const batches, mostRows = 16, 1024
		for _, col := range open.Cols {
			col.Reserve(min(batches*len(rows), mostRows), 0)
		}
	}
	open.AppendRows(b, rows)
	if grown := open.Footprint() - before; grown > 0 && !o.held.TryGrow(grown) {
		return o.closeAll()
	}
	// Short of the limit, since a chunk past it is copied.
	if open.Size() < o.chunkBytes*3/4 && open.Len < maxChunkRows {
		return nil
	}
	o.open[partition] = nil
	if open.Size() <= 2*o.chunkBytes { // one long row says nothing of the next
		o.open[partition] = open.Like()
	}
	return o.add(partition, open)
}

// add stores a batch, in parts if it is too large.
func (o *Output) add(partition int, b *vector.Batch) error {
	parts := min(int((b.Size()-1)/o.chunkBytes)+1, b.Len)
	if parts <= 1 {
		return o.chunks.Add(partition, b)
	}
	view := vector.Blank(len(b.Cols))
	for i := range parts {
		view.Slice(b, i*b.Len/parts, (i+1)*b.Len/parts)
		part := vector.NewBatch(o.columns)
		part.Append(view)
		if err := o.add(partition, part); err != nil {
			return err
		}
	}
	return nil
}

func (o *Output) closeAll() error {
	o.held.Release()
	for partition, open := range o.open {
		o.open[partition] = nil
		if open != nil && open.Len > 0 {
			if err := o.add(partition, open); err != nil {
				return err
			}
		}
	}
	return nil
}

// Write runs a map task's side of a shuffle: it partitions what produce emits, and commits it under id.
func (t *Task) Write(
	id OutputID, m Manager, schema Schema, p Partitioner, produce func(vector.Emit) error,
) (*Status, error) {
	out := &Output{
		chunks:     t.node.store.NewOutput(t.quota),
		columns:    schema.Columns,
		open:       make([]*vector.Batch, p.Count()),
		held:       t.Reserve("a shuffle write"),
		chunkBytes: min(max(t.fetcher.MaxInFlight/fetch.RequestsInFlight, 1), maxChunkBytes),
	}
	w, written := m.NewWriter(t, schema, out), false
	defer func() {
		w.Close()
		out.held.Release()
		t.spilled += out.chunks.Spilled()
		if !written {
			out.chunks.Discard()
		}
	}()
	err := dealAll(produce, p, w, schema.Columns)
	if err == nil {
		err = w.Flush()
	}
	if err == nil {
		err = out.closeAll()
	}
	if err != nil {
		return nil, err
	}
	written = true
	return out.chunks.Commit(id)
}
