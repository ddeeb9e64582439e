package block

import (
	"encoding/binary"
	"hash/crc32"
	"sync"

	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"

	"github.com/zarrowdb/zarrow/exchange/internal/blockpb"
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
	p, ok := message.(*blockpb.Piece)
	if !ok {
		return c.CodecV2.Unmarshal(in, message)
	}
	data := takeBuffer(in.Len())
	in.CopyTo(data)
	end := len(data) - crc32.Size
	if end < 0 {
		return ErrChecksum
	}
	p.Data, p.Crc32C = data[:end], binary.LittleEndian.Uint32(data[end:])
	return nil
}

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
