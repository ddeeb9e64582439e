package block

import (
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/zarrowdb/zarrow/exchange/internal/blockpb"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Serve offers the store's chunks on a gRPC server.
func (s *Store) Serve(server grpc.ServiceRegistrar) {
	blockpb.RegisterBlocksServer(server, service{store: s})
}

type service struct {
	blockpb.UnimplementedBlocksServer
	store *Store
}

func encodeChunk(id ChunkID) *blockpb.ChunkID {
	return &blockpb.ChunkID{Output: id.Output.Encode(), Index: id.Index}
}

func decodeChunk(m *blockpb.ChunkID) ChunkID { return ChunkID{DecodeOutputID(m.Output), m.Index} }

func (s service) Fetch(request *blockpb.FetchRequest, stream grpc.ServerStreamingServer[blockpb.Chunk]) error {
	for wanted := request.Chunks; len(wanted) > 0; {
		first := decodeChunk(wanted[0])
		o, err := s.store.find(first)
		if err != nil {
			return status.Error(codes.NotFound, err.Error())
		}
		var chunk outgoing
		if small := s.smallRun(wanted, request.MayMerge); len(small) > 1 {
			chunk, err = merge(small)
		} else {
			chunk, err = o.outgoing(int(first.Index))
		}
		if err != nil {
			return status.Error(codes.DataLoss, err.Error())
		}
		chunk.codec = request.Codec
		if err := stream.SendMsg(chunk); err != nil {
			return err
		}
		wanted = wanted[chunk.chunks:]
	}
	return nil
}

// smallRun returns the leading chunks that are in memory, and so small that each would cost more to send than to copy.
func (s service) smallRun(wanted []*blockpb.ChunkID, mayMerge bool) (run []*vector.Batch) {
	const smallBytes, mostBytes = 16 << 10, 256 << 10
	for bytes := 0; mayMerge && len(run) < len(wanted) && bytes < mostBytes; {
		id := decodeChunk(wanted[len(run)])
		o, err := s.store.find(id)
		if err != nil {
			break // The error is reported when this chunk is the first.
		}
		p := o.chunks[id.Index]
		if p.batch == nil || p.size > smallBytes {
			break
		}
		rows := p.rows()
		if rows.Len > smallBytes {
			break
		}
		run = append(run, rows)
		bytes += max(int(p.size), rows.Len)
	}
	return run
}

func merge(chunks []*vector.Batch) (outgoing, error) {
	merged := vector.NewBatch(chunks[0].Types())
	for _, b := range chunks {
		merged.Append(b)
	}
	stream, err := encodeParts(merged)
	return outgoing{parts: stream, crc: stream.checksum(), chunks: len(chunks)}, err
}

func (s service) Locate(request *blockpb.LocateRequest, stream grpc.ServerStreamingServer[blockpb.Location]) error {
	for _, id := range request.Outputs {
		o, err := s.store.output(DecodeOutputID(id))
		if err != nil {
			return status.Error(codes.NotFound, err.Error())
		}
		first, _ := slices.BinarySearch(o.status.Partitions, request.From)
		end, _ := slices.BinarySearch(o.status.Partitions, max(request.From, request.To))
		if err := stream.Send(&blockpb.Location{
			First: int32(first), Partitions: o.status.Partitions[first:end], Sizes: o.status.Sizes[first:end],
		}); err != nil {
			return err
		}
	}
	return nil
}
