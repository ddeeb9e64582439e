package block

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/apache/arrow/go/v17/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/zarrowdb/zarrow/internal/simd"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Encoded is a chunk as it lies on disk and crosses the network: an Arrow IPC stream and its checksum.
type Encoded struct {
	Data []byte
	CRC  uint32
}

// ErrChecksum reports a chunk that has changed since it was encoded.
var ErrChecksum = errors.New("a block fails its checksum")

// Encode writes a batch that was built by appending.
func Encode(b *vector.Batch) (Encoded, error) {
	parts, err := encodeParts(b)
	return Encoded{Data: bytes.Join(parts, nil), CRC: parts.checksum()}, err
}

// parts is a stream that refers to the buffers that were written to it, in place of copying them.
type parts [][]byte

func (p *parts) Write(data []byte) (int, error) {
	const small = 4 << 10 // Arrow's writer may use a buffer again for its framing
	if len(data) < small {
		data = bytes.Clone(data)
	}
	*p = append(*p, data)
	return len(data), nil
}

func (p parts) length() (bytes int64) {
	for _, part := range p {
		bytes += int64(len(part))
	}
	return bytes
}

func (p parts) checksum() (crc uint32) {
	for _, part := range p {
		crc = simd.Checksum(crc, part)
	}
	return crc
}

func encodeParts(b *vector.Batch) (stream parts, err error) {
	record := b.Record()
	w := ipc.NewWriter(&stream, ipc.WithSchema(record.Schema()))
	err = errors.Join(w.Write(record), w.Close())
	return stream, err
}

// Where fields are listed in the tables of Arrow's Message.fbs, and the size of a Buffer.
const messageHeader, recordLength, recordBuffers, bufferSize = 8, 4, 8, 16

// Decode returns a view of a chunk that has been checked. Arrow's own reader would copy every buffer.
func (e Encoded) Decode(columns []types.Type) *vector.Batch {
	schema, afterSchema := cutMessage(e.Data)
	message, body := cutMessage(afterSchema)
	var record flatbuffers.Table
	message.Union(&record, flatbuffers.UOffsetT(message.Offset(messageHeader)))
	list := flatbuffers.UOffsetT(record.Offset(recordBuffers))
	buffers := make([][]byte, record.VectorLen(list))
	for i := range buffers {
		at := record.Vector(list) + flatbuffers.UOffsetT(i*bufferSize)
		// Or its footprint would include those after it.
		buffers[i] = slices.Clip(body[record.GetInt64(at):][:record.GetInt64(at+bufferSize/2)])
	}
	isNested := func(column int) bool { return !isBinary(schema, column) }
	return vector.FromBuffers(columns, isNested, int(record.GetInt64Slot(recordLength, 0)), buffers)
}

// isBinary reports whether a column of a schema's message holds strings.
func isBinary(message flatbuffers.Table, column int) bool {
	// These are from Arrow's Schema.fbs.
	const schemaFields, fieldType, largeBinary = 6, 8, 19
	var schema flatbuffers.Table
	message.Union(&schema, flatbuffers.UOffsetT(message.Offset(messageHeader)))
	at := schema.Vector(flatbuffers.UOffsetT(schema.Offset(schemaFields)))
	at += flatbuffers.UOffsetT(column * flatbuffers.SizeUOffsetT)
	field := flatbuffers.Table{Bytes: schema.Bytes, Pos: schema.Indirect(at)}
	return field.GetByteSlot(fieldType, 0) == largeBinary
}

// cutMessage takes one message's metadata from an IPC stream. Its body, if it has one, begins the rest.
func cutMessage(stream []byte) (message flatbuffers.Table, rest []byte) {
	const prefix = 8 // a marker, then the length of the metadata
	end := prefix + binary.LittleEndian.Uint32(stream[4:])
	return flatbuffers.Table{Bytes: stream[prefix:end], Pos: flatbuffers.GetUOffsetT(stream[prefix:])}, stream[end:]
}
