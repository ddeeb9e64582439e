package exchange

import (
	"math"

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
	// expectedRows is as in Task.
	expectedRows int64
	// isShort is set once memory has been refused. Room that may not be filled would then only make the chunks tiny.
	isShort bool
}

// Append adds the given rows of b to a partition.
func (o *Output) Append(partition int, b *vector.Batch, rows []int32) error {
	var before int64
	if o.open[partition] == nil {
		o.open[partition] = o.newChunk(b, len(rows))
	} else {
		before = o.open[partition].Footprint()
	}
	open := o.open[partition]
	open.AppendRows(b, rows)
	if grown := open.Footprint() - before; grown > 0 && !o.held.Fits(o.held.Bytes()+grown) {
		o.isShort = true
		return o.closeAll()
	}
	// Short of the limit, since a chunk past it is copied.
	if open.Size() < o.chunkBytes*3/4 && open.Len < maxChunkRows {
		return nil
	}
	o.open[partition] = nil
	if open.Size() <= 2*o.chunkBytes && !o.isShort { // one long row says nothing of the next
		o.open[partition] = open.Like()
	}
	return o.add(partition, open)
}

// newChunk makes room for the rows that are likely to follow a partition's first, which are some of b's. Growing step
// by step would copy them many times.
func (o *Output) newChunk(b *vector.Batch, rows int) *vector.Batch {
	const batches, mostGuessed = 16, 1024
	room := 0
	if rows < b.Len && b.Len >= vector.BatchSize/2 {
		room = min(batches*rows, mostGuessed)
	}
	if o.expectedRows > 0 {
		rowBytes := max(b.Size()/int64(max(b.Len, 1)), 1)
		for _, col := range b.Cols {
			rowBytes += int64(col.UsualLength())
		}
		room = min(withSpread(o.expectedRows, len(o.open)), int(o.chunkBytes/rowBytes))
	}
	chunk := vector.NewBatch(o.columns)
	for i := 0; !o.isShort && room > rows && i < len(chunk.Cols); i++ {
		stringBytes := 0
		if o.expectedRows > 0 {
			stringBytes = room * b.Cols[i].UsualLength()
		}
		chunk.Cols[i].Reserve(room, stringBytes)
	}
	return chunk
}

// withSpread returns a share of some rows that chance seldom exceeds.
func withSpread(rows int64, partitions int) int {
	const drift, deviations = 1.05, 2.5
	share := float64(rows) / float64(partitions)
	return int(drift*share + deviations*math.Sqrt(share))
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
		chunks:       t.node.store.NewOutput(t.quota),
		columns:      schema.Columns,
		open:         make([]*vector.Batch, p.Count()),
		held:         t.Reserve("a shuffle write"),
		chunkBytes:   min(max(t.fetcher.MaxInFlight/fetch.RequestsInFlight, 1), maxChunkBytes),
		expectedRows: t.ExpectedRows,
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
	// Any other manager's writer must see the rows.
	if _, isPlain := w.(hashWriter); isPlain && p.Count() >= leastPackedPartitions {
		produce = out.packing(produce, p)
	}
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
