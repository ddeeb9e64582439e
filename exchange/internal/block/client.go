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

// Client calls other workers' block services.
type Client struct {
	// Dial returns a connection to an address. It may be shared, and is not closed.
	Dial func(address string) (grpc.ClientConnInterface, error)
}

// patience is how long a worker may send nothing before it counts as frozen.
const patience = 8 * time.Second

var (
	errUnreachable = errors.New("the worker cannot be reached")
	errSilent      = fmt.Errorf("%w: it has stopped answering", errUnreachable)
)

// Fetch passes each of the pieces to receive, checked and in order, until one fails.
func (c Client) Fetch(ctx context.Context, address string, pieces []PieceID, receive func(Encoded) error) error {
	request := new(blockpb.FetchRequest)
	for _, p := range pieces {
		request.Pieces = append(request.Pieces, encodeID(p.Output, p.Index))
	}
	return call(ctx, c, address, blockpb.BlocksClient.Fetch, request, len(pieces), func(m *incoming) error {
		if !m.sound {
			return ErrChecksum
		}
		return receive(m.Encoded)
	})
}

// Locate is Store.Locate for the store at an address.
func (c Client) Locate(ctx context.Context, address string, outputs []OutputID, from, to int32) (blocks []Block, err error) {
	request := &blockpb.LocateRequest{From: from, To: to}
	for _, id := range outputs {
		request.Outputs = append(request.Outputs, encodeID(id, 0))
	}
	err = call(ctx, c, address, blockpb.BlocksClient.Locate, request, len(outputs), func(m *blockpb.Location) error {
		part := Status{ID: outputs[0], Address: address, Partitions: m.Partitions, Sizes: m.Sizes}
		for _, b := range part.AppendBlocks(nil, from, to) {
			b.First.Index += m.First
			blocks = append(blocks, b)
		}
		outputs = outputs[1:]
		return nil
	})
	if err != nil {
		return nil, Lost(outputs[0], address, err)
	}
	return blocks, nil
}

type method[Request, Reply any] func(blockpb.BlocksClient, context.Context, *Request, ...grpc.CallOption) (grpc.ServerStreamingClient[Reply], error)

// call sends a request, and passes on the n replies that it must get.
func call[Request, Declared, Reply any](
	ctx context.Context, c Client, address string, open method[Request, Declared], request *Request, n int, receive func(*Reply) error,
) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(patience, func() { cancel(errSilent) })
	defer watchdog.Stop()

	conn, err := c.Dial(address)
	if err != nil {
		return err
	}
	stream, err := open(blockpb.NewBlocksClient(conn), ctx, request, grpc.CallContentSubtype(codec{}.Name()))

	for i := 0; err == nil && i < n; i++ {
		reply := new(Reply)
		if err = stream.RecvMsg(reply); err == nil {
			watchdog.Reset(patience)
			err = receive(reply)
		}
	}
	switch failure, isStatus := status.FromError(err); {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil || !isStatus:
		return err
	case failure.Code() == codes.NotFound || failure.Code() == codes.DataLoss:
		return errors.New(failure.Message())
	default:
		return fmt.Errorf("%w: %s", errUnreachable, failure.Message())
	}
}
