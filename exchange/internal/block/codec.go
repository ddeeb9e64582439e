package block

import (
	"encoding/binary"
	"hash/crc32"
	"sync"

	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"

	"github.com/zarrowdb/zarrow/internal/simd"
)

func init() { encoding.RegisterCodecV2(codec{encoding.GetCodecV2(proto.Name)}) }

// codec sends a piece as its bytes and then its checksum, straight from the batch's buffers. Protocol Buffers would
// copy it once more at each end. Other messages go as usual.
type codec struct{ encoding.CodecV2 }

// outgoing is a piece on its way out.
type outgoing struct {
	parts parts
	crc   uint32
}

// incoming is a piece that has arrived. It is empty unless it is sound.
type incoming struct {
	Encoded
	sound bool
}

func (codec) Name() string { return "pieces" }

func (c codec) Marshal(message any) (out mem.BufferSlice, err error) {
	p, ok := message.(outgoing)
	if !ok {
		return c.CodecV2.Marshal(message)
	}
	for _, part := range append(p.parts, binary.LittleEndian.AppendUint32(nil, p.crc)) {
		out = append(out, mem.SliceBuffer(part))
	}
	return out, nil
}

func (c codec) Unmarshal(in mem.BufferSlice, message any) error {
	p, ok := message.(*incoming)
	if !ok {
		return c.CodecV2.Unmarshal(in, message)
	}
	data := takeBuffer(in.Len())
	at, crc := 0, uint32(0)
	for _, frame := range in {
		crc, at = simd.CopyChecksum(crc, data[at:], frame.ReadOnlyData()), at+frame.Len()
	}
	if end := len(data) - crc32.Size; end >= 0 && crc == residue {
		*p = incoming{Encoded{Data: data[:end], CRC: binary.LittleEndian.Uint32(data[end:])}, true}
	}
	return nil
}

// residue is the CRC of any bytes that are followed by their own.
var residue = simd.Checksum(0, make([]byte, crc32.Size))

// spare holds the buffers of pieces that have been used up. A new one would cost as much as receiving it, in clearing and page faults.
var spare sync.Pool

// takeBuffer uses only a spare one that fits closely, since a piece may be kept and counts for its size alone.
func takeBuffer(size int) []byte {
	if buffer, ok := spare.Get().(*[]byte); ok && size <= cap(*buffer) && cap(*buffer) <= size+size/4 {
		return (*buffer)[:size]
	}
	return make([]byte, size, size+size/16)
}

// Recycle gives up a piece that came from another worker. Nothing decoded from it may be used afterwards.
func (e Encoded) Recycle() { spare.Put(&e.Data) }
