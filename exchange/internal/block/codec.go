package block

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"sync"

	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"

	"github.com/zarrowdb/zarrow/exchange/internal/blockpb"
	"github.com/zarrowdb/zarrow/internal/invariants"
	"github.com/zarrowdb/zarrow/internal/simd"
)

func init() { encoding.RegisterCodecV2(codec{encoding.GetCodecV2(proto.Name)}) }

// codec sends a chunk straight from the batch's buffers. Protocol Buffers would copy it once more at each end.
// Other messages go as usual.
//
// The chunk's bytes are followed by the number of chunks that were merged into it, and by a checksum of both.
// All of that may be compressed, and one last byte says how.
type codec struct{ encoding.CodecV2 }

// outgoing is a chunk on its way out.
type outgoing struct {
	parts  parts
	crc    uint32
	chunks int
	codec  blockpb.Codec
}

// incoming is a chunk that has arrived. It is empty unless it is sound.
type incoming struct{ Delivery }

func (codec) Name() string { return "chunks" }

func (c codec) Marshal(message any) (out mem.BufferSlice, err error) {
	p, ok := message.(outgoing)
	if !ok {
		return c.CodecV2.Marshal(message)
	}
	trailer := binary.LittleEndian.AppendUint32(nil, uint32(p.chunks))
	trailer = binary.LittleEndian.AppendUint32(trailer, simd.Checksum(p.crc, trailer))
	p.parts = append(p.parts, trailer)
	if p.codec != blockpb.Codec_NONE {
		p.parts = parts{compress(p.codec, bytes.Join(p.parts, nil))}
	}
	for _, part := range append(p.parts, []byte{byte(p.codec)}) {
		out = append(out, mem.SliceBuffer(part))
	}
	return out, nil
}

func (c codec) Unmarshal(in mem.BufferSlice, message any) error {
	p, ok := message.(*incoming)
	if !ok {
		return c.CodecV2.Unmarshal(in, message)
	}
	const trailerBytes = 8
	data, crc := unpack(in)
	end := len(data) - trailerBytes
	if end >= 0 && crc == residue {
		p.Data, p.Chunks, p.WireBytes = data[:end], int(binary.LittleEndian.Uint32(data[end:])), int64(in.Len())
	}
	return nil
}

// unpack returns all of a message but its last byte, decompressed, and the checksum of that. It is empty if it is
// damaged.
func unpack(in mem.BufferSlice) (data []byte, crc uint32) {
	if in.Len() == 0 {
		return nil, 0
	}
	data = takeBuffer(in.Len() - 1)
	at := 0
	var codec blockpb.Codec
	for _, frame := range in {
		part := frame.ReadOnlyData()
		if at+len(part) > len(data) {
			codec, part = blockpb.Codec(part[len(part)-1]), part[:len(part)-1]
		}
		crc = simd.CopyChecksum(crc, data[at:], part)
		at += len(part)
	}
	if codec == blockpb.Codec_NONE {
		return data, crc
	}
	defer Encoded{Data: data}.Recycle()
	plain, err := decompress(codec, data)
	if err != nil {
		return nil, 0
	}
	return plain, simd.Checksum(0, plain)
}

// residue is the CRC of any bytes that are followed by their own.
var residue = simd.Checksum(0, make([]byte, crc32.Size))

// spare holds the buffers of chunks that have been used up. A new one would cost as much as receiving it, in clearing
// and page faults.
var spare sync.Pool

// takeBuffer uses only a spare one that fits closely, since a chunk may be kept and counts for its size alone.
func takeBuffer(size int) []byte {
	if buffer, ok := spare.Get().(*[]byte); ok && size <= cap(*buffer) && cap(*buffer) <= size+size/4 {
		return (*buffer)[:size]
	}
	return make([]byte, size, size+size/16)
}

// Recycle gives up a chunk that came from another worker. Nothing decoded from it may be used afterwards.
func (e Encoded) Recycle() {
	invariants.Poison(e.Data)
	spare.Put(&e.Data)
}
