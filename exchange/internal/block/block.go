// Package block stores the output of map tasks and serves it to other workers.
//
// One attempt at a task makes one output. The output's rows for one partition are a block,
// and a block is held and moved in chunks of bounded size, each an Arrow record.
package block

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// QueryID names a query among all applications.
type QueryID struct {
	App   uint64
	Query int64
}

// OutputID names what one attempt at a task writes.
type OutputID struct {
	QueryID
	Stage, Task, Attempt int32
}

func (id OutputID) String() string { return fmt.Sprintf("stage %d task %d", id.Stage, id.Task) }

// Encode returns the id as messages carry it.
func (id OutputID) Encode() []byte {
	data := make([]byte, 0, encodedIDBytes)
	data = binary.LittleEndian.AppendUint64(data, id.App)
	data = binary.LittleEndian.AppendUint64(data, uint64(id.Query))
	for _, n := range []int32{id.Stage, id.Task, id.Attempt} {
		data = binary.LittleEndian.AppendUint32(data, uint32(n))
	}
	return data
}

const encodedIDBytes = 28

// DecodeOutputID undoes Encode. Anything else gives the zero id, which names no output.
func DecodeOutputID(data []byte) (id OutputID) {
	if len(data) != encodedIDBytes {
		return id
	}
	id.App = binary.LittleEndian.Uint64(data)
	id.Query = int64(binary.LittleEndian.Uint64(data[8:]))
	id.Stage = int32(binary.LittleEndian.Uint32(data[16:]))
	id.Task = int32(binary.LittleEndian.Uint32(data[20:]))
	id.Attempt = int32(binary.LittleEndian.Uint32(data[24:]))
	return id
}

// ChunkID names a chunk by its index in its output.
type ChunkID struct {
	Output OutputID
	Index  int32
}

// Status describes a committed output. It has an entry for each chunk, by rising partition, and so none for an empty
// block.
type Status struct {
	ID         OutputID
	Address    string
	Partitions []int32
	Sizes      []uint32
	Rows       int64
}

// Block is where to find one output's rows for one partition.
type Block struct {
	Address string
	// First is the first chunk. The others follow it, one for each of Sizes.
	First ChunkID
	Sizes []uint32
}

// Chunk returns the id of the block's chunk i.
func (b Block) Chunk(i int) ChunkID { return ChunkID{b.First.Output, b.First.Index + int32(i)} }

// Bytes returns the size of the block's Arrow buffers.
func (b Block) Bytes() (total int64) {
	for _, size := range b.Sizes {
		total += int64(size)
	}
	return total
}

// AppendBlocks appends the blocks of the partitions from from up to to.
func (s *Status) AppendBlocks(blocks []Block, from, to int32) []Block {
	i, _ := slices.BinarySearch(s.Partitions, from)
	for i < len(s.Partitions) && s.Partitions[i] < to {
		first := i
		for i < len(s.Partitions) && s.Partitions[i] == s.Partitions[first] {
			i++
		}
		blocks = append(blocks, Block{Address: s.Address, First: ChunkID{s.ID, int32(first)}, Sizes: s.Sizes[first:i]})
	}
	return blocks
}

// FetchError reports output that could not be had from where it should be. The cure is to compute it again.
type FetchError struct {
	Output  OutputID
	Address string
	// Unreachable is set if the worker gave no answer at all, so that its other outputs are no better off.
	Unreachable bool
	Cause       error
}

// Lost returns the FetchError for a cause.
func Lost(output OutputID, address string, cause error) error {
	return &FetchError{Output: output, Address: address, Unreachable: errors.Is(cause, errUnreachable), Cause: cause}
}

func (e *FetchError) Error() string {
	if IsStored(e.Address) {
		return fmt.Sprintf("cannot fetch the output of %s from the shuffle store: %v", e.Output, e.Cause)
	}
	return fmt.Sprintf("cannot fetch the output of %s from %s: %v", e.Output, e.Address, e.Cause)
}

func (e *FetchError) Unwrap() error { return e.Cause }
