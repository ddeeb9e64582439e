package exchange

import (
	"sync"

	"github.com/zarrowdb/zarrow/exchange/internal/block"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file serves wide shuffles, in which a task often has only a few rows for each partition. It gathers them all,
// and stores them as one batch in the order of their partitions. A batch for each would cost more than its rows do, to
// fill and for the garbage collector to trace.

const (
	leastPackedPartitions = 32
	mostPackedBytes       = 2 << 20
)

// packer gathers a task's rows. As a Writer it notes the order in which they are dealt.
type packer struct {
	gathered vector.Batch
	rows     []int32
	runs     []block.Run
}

var packers = sync.Pool{New: func() any { return new(packer) }}

func (k *packer) Write(partition int, _ *vector.Batch, rows []int32) error {
	k.rows = append(k.rows, rows...)
	k.runs = append(k.runs, block.Run{Partition: int32(partition), End: int32(len(k.rows))})
	return nil
}
func (*packer) Flush() error { return nil }
func (*packer) Close()       {}

// packing passes on what produce emits, unless all of it is little enough to be packed.
func (o *Output) packing(produce func(vector.Emit) error, p Partitioner) func(vector.Emit) error {
	return func(emit vector.Emit) error {
		k, _ := packers.Get().(*packer)
		defer packers.Put(k)
		k.reset(o.columns)
		isGathering := true
		giveUp := func() error {
			isGathering = false
			o.held.Release() // The partitions' own buffers now reserve for these rows.
			return k.gathered.Chunks(emit)
		}
		err := produce(func(b *vector.Batch) error {
			if isGathering && o.hasRoom(&k.gathered, b) {
				k.gathered.Append(b)
				return nil
			}
			if isGathering {
				if err := giveUp(); err != nil {
					return err
				}
			}
			return emit(b)
		})
		if err != nil || !isGathering || o.pack(k, p) {
			return err
		}
		return giveUp()
	}
}

func (k *packer) reset(columns []types.Type) {
	k.gathered.Len, k.rows, k.runs = 0, k.rows[:0], k.runs[:0]
	k.gathered.Cols = vector.Resize(k.gathered.Cols, len(columns))
	for i, t := range columns {
		if k.gathered.Cols[i] == nil {
			k.gathered.Cols[i] = new(vector.Vector)
		}
		k.gathered.Cols[i].Reset(t)
	}
}

// hasRoom reports whether a batch may join those gathered.
func (o *Output) hasRoom(gathered, b *vector.Batch) bool {
	const copies = 3 // Its buffers double, and packing copies them.
	bytes := gathered.Size() + b.Size() + b.CopiedBytes()
	expected := o.expectedRows * b.Size() / int64(max(b.Len, 1))
	return max(bytes, expected) <= mostPackedBytes && gathered.Len+b.Len <= maxChunkRows &&
		o.held.TryResize(copies*bytes)
}

// pack reports whether it has stored the gathered rows.
func (o *Output) pack(k *packer, p Partitioner) bool {
	if k.gathered.Len == 0 || p.Deal(&k.gathered, k) != nil || len(k.runs) < leastPackedPartitions/2 {
		return false
	}
	packed := vector.NewBatch(o.columns)
	packed.AppendRows(&k.gathered, k.rows)
	return o.chunks.AddPacked(packed, k.runs, o.chunkBytes)
}
