package block

import (
	"context"
	"errors"
	"fmt"
	"time"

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

func (s service) Fetch(request *blockpb.FetchRequest, stream grpc.ServerStreamingServer[blockpb.Piece]) error {
	for _, p := range request.Pieces {
		o, err := s.store.find(PieceID{OutputID{QueryID{p.App, p.Query}, p.Stage, p.Task, p.Attempt}, p.Index})
		if err != nil {
			return status.Error(codes.NotFound, err.Error())
		}
		encoded, err := o.encoded(int(p.Index))
		if err != nil {
			return status.Error(codes.DataLoss, err.Error())
		}
		if err := stream.Send(&blockpb.Piece{Data: encoded.Data, Crc32C: encoded.CRC}); err != nil {
			return err
		}
	}
	return nil
}

// Client fetches pieces from other workers.
type Client struct {
	// Dial returns a connection to an address. It may be shared, and is not closed.
	Dial func(address string) (grpc.ClientConnInterface, error)
}

// patience is how long a worker may send nothing before it counts as frozen.
const patience = 8 * time.Second

// ErrUnreachable is wrapped by a failure to get any answer.
var ErrUnreachable = errors.New("the worker cannot be reached")

var errSilent = fmt.Errorf("%w: it has stopped answering", ErrUnreachable)

// Fetch passes each of the pieces to receive, in order, until one fails.
func (c Client) Fetch(ctx context.Context, address string, pieces []PieceID, receive func(Encoded) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(patience, func() { cancel(errSilent) })
	defer watchdog.Stop()

	conn, err := c.Dial(address)
	if err != nil {
		return err
	}
	request := &blockpb.FetchRequest{}
	for _, p := range pieces {
		o := p.Output
		request.Pieces = append(request.Pieces, &blockpb.PieceID{App: o.App, Query: o.Query, Stage: o.Stage, Task: o.Task, Attempt: o.Attempt, Index: p.Index})
	}
	stream, err := blockpb.NewBlocksClient(conn).Fetch(ctx, request)
	for i := 0; err == nil && i < len(pieces); i++ {
		var piece *blockpb.Piece
		if piece, err = stream.Recv(); err == nil {
			watchdog.Reset(patience)
			err = receive(Encoded{Data: piece.Data, CRC: piece.Crc32C})
		}
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	switch failure, isStatus := status.FromError(err); {
	case err == nil || !isStatus:
		return err
	case failure.Code() == codes.NotFound || failure.Code() == codes.DataLoss:
		return errors.New(failure.Message())
	default:
		return fmt.Errorf("%w: %s", ErrUnreachable, failure.Message())
	}
}
