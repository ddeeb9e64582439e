package exchange

import (
	"github.com/zarrowdb/zarrow/exchange/internal/block"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file serves wide shuffles, in which a task often has only a few rows for each partition. It gathers them all,
// and stores them as one batch in the order of their partitions. A batch for each would cost more than its rows do, to
// fill and for the garbage collector to trace.

const (
	leastPackedPartitions = 32
	mostPackedBytes       = 2 << 20
)

// packer is a Writer that takes each partition's rows in one call.
type packer struct {
	rows []int32
	runs []block.Run
}

func (p *packer) Write(partition int, _ *vector.Batch, rows []int32) error {
	p.rows = append(p.rows, rows...)
	p.runs = append(p.runs, block.Run{Partition: int32(partition), End: int32(len(p.rows))})
	return nil
}
func (*packer) Flush() error { return nil }
func (*packer) Close()       {}

// packOrDeal deals what produce emits to w, unless all of it is little enough to be packed.
func (o *Output) packOrDeal(produce func(vector.Emit) error, p Partitioner, w Writer) error {
	_, keepsOrder := w.(hashWriter)
	if !keepsOrder || p.Count() < leastPackedPartitions {
		return dealAll(produce, p, w, o.columns)
	}
	gathered := vector.NewBatch(o.columns)
	return dealAll(func(emit vector.Emit) error {
		err := produce(func(b *vector.Batch) error {
			if gathered == nil {
				return emit(b)
			}
			if o.gather(gathered, b) {
				return nil
			}
			earlier := gathered
			gathered = nil
			o.held.Release() // The partitions' buffers now reserve for these rows.
			if err := earlier.Chunks(emit); err != nil {
				return err
			}
			return emit(b)
		})
		if err != nil || gathered == nil || o.pack(gathered, p) {
			return err
		}
		o.held.Release()
		return gathered.Chunks(emit)
	}, p, w, o.columns)
}

// gather reports false if a batch is too much to add.
func (o *Output) gather(gathered, b *vector.Batch) bool {
	const copies = 3 // Its buffers double, and packing copies them.
	bytes := gathered.Size() + b.Size() + b.CopiedBytes()
	expected := int64(o.rowsEach*len(o.open)) * b.Size() / int64(max(b.Len, 1))
	if max(bytes, expected) > mostPackedBytes || gathered.Len+b.Len > maxChunkRows || !o.held.TryResize(copies*bytes) {
		return false
	}
	for i := 0; gathered.Len == 0 && i < len(b.Cols); i++ {
		gathered.Cols[i].Reserve(o.rowsEach*len(o.open), 0)
	}
	gathered.Append(b)
	return true
}

// pack reports whether it has stored the rows.
func (o *Output) pack(b *vector.Batch, p Partitioner) bool {
	order := &packer{rows: make([]int32, 0, b.Len), runs: make([]block.Run, 0, p.Count())}
	if b.Len == 0 || p.Deal(b, order) != nil || len(order.runs) < leastPackedPartitions/2 {
		return false
	}
	packed := vector.NewBatch(o.columns)
	packed.AppendRows(b, order.rows)
	return o.chunks.AddPacked(packed, order.runs, o.chunkBytes)
}
