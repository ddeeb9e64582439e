package block

import (
	"cmp"
	"container/list"
	"slices"

	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/simd"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Output is a list of chunks. They stay in memory while the budget allows, and the rest share one file.
// One goroutine writes it; once that is done, any may read.
type Output struct {
	store       *Store
	reservation *memory.Reservation
	chunks      []chunk
	rows        int64
	scratch     scratchFile // open only while writing
	// users counts the names under which the store has it, and label is its key in the stage cache, if it has one.
	// The store's lock guards both.
	users int
	label Label
	idle  *list.Element
}

// chunk is an entry of an output's index. Without a batch, it lies in the file.
type chunk struct {
	partition      int32
	size           uint32
	batch          *vector.Batch
	offset, length int64
	crc            uint32
	// to is set if the chunk is only the batch's rows from one up to another.
	from, to int32
}

// rows returns those of a chunk that is in memory.
func (c chunk) rows() *vector.Batch {
	if c.to == 0 {
		return c.batch
	}
	view := vector.Blank(len(c.batch.Cols))
	view.Slice(c.batch, int(c.from), int(c.to))
	return view
}

func (c chunk) encode() (parts, error) {
	if c.to == 0 {
		return encodeParts(c.batch)
	}
	own := vector.NewBatch(c.batch.Types())
	own.Append(c.rows())
	return encodeParts(own)
}

// NewOutput starts an output, which its owner must Commit or Discard.
func (s *Store) NewOutput(quota Quota) *Output {
	return &Output{
		store: s, reservation: s.memory.Under(quota.Memory).Reserve("shuffle blocks"), scratch: s.newFile(quota),
	}
}

// Len returns the number of chunks.
func (o *Output) Len() int { return len(o.chunks) }

// Spilled returns the bytes written to disk.
func (o *Output) Spilled() int64 { return o.scratch.size }

// Add takes a batch that was built by appending, and that nobody will change, as the next chunk of a partition.
func (o *Output) Add(partition int, b *vector.Batch) error {
	if !o.hold(b) {
		return o.Spill(partition, b)
	}
	o.chunks, o.rows = append(o.chunks, chunk{partition: int32(partition), size: sizeOf(b), batch: b}),
		o.rows+int64(b.Len)
	return nil
}

func (o *Output) hold(b *vector.Batch) bool {
	const perColumn = 256 // the vector itself, which counts where chunks are small
	return o.reservation.TryGrow(max(b.Footprint(), b.Size()) + perColumn*int64(len(b.Cols)))
}

// Run is some rows of a batch that belong to one partition. They begin where the run before ends.
type Run struct{ Partition, End int32 }

// AddPacked is Add for many small chunks that lie in one batch. It takes none, and reports false, if the budget lacks
// room or if one has more than so many bytes.
func (o *Output) AddPacked(b *vector.Batch, runs []Run, mostBytes int64) bool {
	chunks, view, from := make([]chunk, len(runs)), vector.Blank(len(b.Cols)), int32(0)
	for i, run := range runs {
		view.Slice(b, int(from), int(run.End))
		chunks[i] = chunk{partition: run.Partition, size: sizeOf(view), batch: b, from: from, to: run.End}
		from = run.End
		if int64(chunks[i].size) > mostBytes {
			return false
		}
	}
	if !o.hold(b) {
		return false
	}
	o.chunks, o.rows = append(o.chunks, chunks...), o.rows+int64(b.Len)
	return true
}

// sizeOf returns what a chunk counts for: the bytes of its Arrow buffers, and at least one.
func sizeOf(b *vector.Batch) uint32 { return uint32(max(b.Size(), 1)) }

// Spill is Add for a chunk that must go to disk. The batch stays the caller's.
func (o *Output) Spill(partition int, b *vector.Batch) error {
	encoded, err := Encode(b)
	if err != nil {
		return err
	}
	o.rows += int64(b.Len)
	return o.AddEncoded(partition, sizeOf(b), encoded)
}

// AddEncoded writes a chunk to disk.
func (o *Output) AddEncoded(partition int, size uint32, e Encoded) error {
	offset := o.scratch.size
	if err := o.scratch.write(e.Data); err != nil {
		return err
	}
	o.chunks = append(o.chunks, chunk{
		partition: int32(partition), size: size, offset: offset, length: int64(len(e.Data)), crc: e.CRC,
	})
	return nil
}

// Load returns chunk i, which the caller must not change.
func (o *Output) Load(i int, columns []types.Type) (*vector.Batch, error) {
	if c := o.chunks[i]; c.batch != nil {
		return c.rows(), nil
	}
	encoded, err := o.encoded(i)
	if err != nil {
		return nil, err
	}
	if simd.Checksum(0, encoded.Data) != encoded.CRC {
		return nil, diskError(ErrChecksum)
	}
	return encoded.Decode(columns), nil
}

func (o *Output) outgoing(i int) (outgoing, error) {
	if c := o.chunks[i]; c.batch != nil {
		stream, err := c.encode()
		return outgoing{parts: stream, crc: stream.checksum(), chunks: 1}, err
	}
	e, err := o.encoded(i)
	return outgoing{parts: parts{e.Data}, crc: e.CRC, chunks: 1}, err
}

func (o *Output) encoded(i int) (Encoded, error) {
	p := o.chunks[i]
	data := make([]byte, p.length)
	if err := o.scratch.readAt(data, p.offset); err != nil {
		return Encoded{}, diskError(err)
	}
	return Encoded{Data: data, CRC: p.crc}, nil
}

// Commit hands the output to the store, under id. If it fails, the output is discarded.
func (o *Output) Commit(id OutputID) (*Status, error) {
	if o.scratch.file != nil {
		if err := o.scratch.file.Close(); err != nil {
			o.Discard()
			return nil, diskError(err)
		}
	}
	slices.SortStableFunc(o.chunks, func(a, b chunk) int { return cmp.Compare(a.partition, b.partition) })
	o.store.mu.Lock()
	defer o.store.mu.Unlock()
	return o.store.name(o, id), nil
}

func (o *Output) describe(id OutputID) *Status {
	status := &Status{
		ID:         id,
		Address:    o.store.address,
		Rows:       o.rows,
		Partitions: make([]int32, len(o.chunks)),
		Sizes:      make([]uint32, len(o.chunks)),
	}
	for i, p := range o.chunks {
		status.Partitions[i], status.Sizes[i] = p.partition, p.size
	}
	return status
}

// Discard frees the output's memory and file.
func (o *Output) Discard() {
	o.reservation.Release()
	o.scratch.remove()
}
