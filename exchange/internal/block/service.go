package block

import (
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/zarrowdb/zarrow/exchange/internal/blockpb"
)

// Serve offers the store's pieces on a gRPC server.
func (s *Store) Serve(server grpc.ServiceRegistrar) {
	blockpb.RegisterBlocksServer(server, service{store: s})
}

type service struct {
	blockpb.UnimplementedBlocksServer
	store *Store
}

func encodeID(o OutputID, index int32) *blockpb.PieceID {
	return &blockpb.PieceID{App: o.App, Query: o.Query, Stage: o.Stage, Task: o.Task, Attempt: o.Attempt, Index: index}
}

func decodeID(m *blockpb.PieceID) PieceID {
	return PieceID{OutputID{QueryID{m.App, m.Query}, m.Stage, m.Task, m.Attempt}, m.Index}
}

func (s service) Fetch(request *blockpb.FetchRequest, stream grpc.ServerStreamingServer[blockpb.Piece]) error {
	for _, p := range request.Pieces {
		o, err := s.store.find(decodeID(p))
		if err != nil {
			return status.Error(codes.NotFound, err.Error())
		}
		piece, err := o.outgoing(int(p.Index))
		if err != nil {
			return status.Error(codes.DataLoss, err.Error())
		}
		if err := stream.SendMsg(piece); err != nil {
			return err
		}
	}
	return nil
}

func (s service) Locate(request *blockpb.LocateRequest, stream grpc.ServerStreamingServer[blockpb.Location]) error {
	for _, id := range request.Outputs {
		o, err := s.store.output(decodeID(id).Output)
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
