package block

import (
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/zarrowdb/zarrow/exchange/internal/blockpb"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Serve offers the store's pieces on a gRPC server.
func (s *Store) Serve(server grpc.ServiceRegistrar) {
	blockpb.RegisterBlocksServer(server, service{store: s})
}

type service struct {
	blockpb.UnimplementedBlocksServer
	store *Store
}

func encodePiece(id PieceID) *blockpb.PieceID {
	return &blockpb.PieceID{Output: id.Output.Encode(), Index: id.Index}
}

func decodePiece(m *blockpb.PieceID) PieceID { return PieceID{DecodeOutputID(m.Output), m.Index} }

func (s service) Fetch(request *blockpb.FetchRequest, stream grpc.ServerStreamingServer[blockpb.Piece]) error {
	for wanted := request.Pieces; len(wanted) > 0; {
		first := decodePiece(wanted[0])
		o, err := s.store.find(first)
		if err != nil {
			return status.Error(codes.NotFound, err.Error())
		}
		var piece outgoing
		if small := s.smallRun(wanted, request.MayMerge); len(small) > 1 {
			piece, err = merge(small)
		} else {
			piece, err = o.outgoing(int(first.Index))
		}
		if err != nil {
			return status.Error(codes.DataLoss, err.Error())
		}
		piece.codec = request.Codec
		if err := stream.SendMsg(piece); err != nil {
			return err
		}
		wanted = wanted[piece.pieces:]
	}
	return nil
}

// smallRun returns the leading pieces that are in memory, and so small that each would cost more to send than to copy.
func (s service) smallRun(wanted []*blockpb.PieceID, mayMerge bool) (run []*vector.Batch) {
	const smallBytes, mostBytes = 16 << 10, 256 << 10
	for bytes := 0; mayMerge && len(run) < len(wanted) && bytes < mostBytes; {
		id := decodePiece(wanted[len(run)])
		o, err := s.store.find(id)
		if err != nil {
			break // The error is reported when this piece is the first.
		}
		p := o.pieces[id.Index]
		if p.batch == nil || p.size > smallBytes || p.batch.Len > smallBytes {
			break
		}
		run = append(run, p.batch)
		bytes += max(int(p.size), p.batch.Len)
	}
	return run
}

func merge(pieces []*vector.Batch) (outgoing, error) {
	merged := vector.NewBatch(pieces[0].Types())
	for _, b := range pieces {
		merged.Append(b)
	}
	stream, err := encodeParts(merged)
	return outgoing{parts: stream, crc: stream.checksum(), pieces: len(pieces)}, err
}

func (s service) Locate(request *blockpb.LocateRequest, stream grpc.ServerStreamingServer[blockpb.Location]) error {
	for _, id := range request.Outputs {
		o, err := s.store.output(DecodeOutputID(id))
		if err != nil {
			return status.Error(codes.NotFound, err.Error())
		}
		first, _ := slices.BinarySearch(o.status.Partitions, request.From)
		end, _ := slices.BinarySearch(o.status.Partitions, max(request.From, request.To))
		if err := stream.Send(&blockpb.Location{First: int32(first), Partitions: o.status.Partitions[first:end], Sizes: o.status.Sizes[first:end]}); err != nil {
			return err
		}
	}
	return nil
}
