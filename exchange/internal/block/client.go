package block

import (
	"context"
	"errors"
	"fmt"
	"sync"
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

	// links holds a *link for each address.
	links sync.Map
}

// patience is how long a worker may send nothing before it counts as frozen.
const patience = 8 * time.Second

var (
	errUnreachable = errors.New("its holder cannot be reached")
	errSilent      = fmt.Errorf("%w: it has stopped answering", errUnreachable)
)

// Fetch implements Source.
func (c *Client) Fetch(ctx context.Context, request Request, receive func(Delivery) error) error {
	known, _ := c.links.LoadOrStore(request.Address, new(link))
	l, _ := known.(*link)
	for done := 0; done < len(request.Chunks); {
		codec, most := l.choose(request.Compression, time.Now())
		m := &blockpb.FetchRequest{Codec: codec, MayMerge: request.MayMerge}
		for bytes := 0; done < len(request.Chunks) && bytes < most; done++ {
			m.Chunks = append(m.Chunks, encodeChunk(request.Chunks[done]))
			bytes += int(request.Sizes[done])
		}
		if err := c.fetch(ctx, request.Address, l, m, receive); err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) fetch(
	ctx context.Context, address string, l *link, request *blockpb.FetchRequest, receive func(Delivery) error,
) error {
	t := l.begin(time.Now())
	defer t.end()
	left := len(request.Chunks)
	return call(ctx, c, address, blockpb.BlocksClient.Fetch, request, func(m *incoming) (bool, error) {
		if m.Chunks == 0 || m.Chunks > left {
			return false, ErrChecksum
		}
		t.arrived(m.WireBytes, time.Now())
		left -= m.Chunks
		return left > 0, receive(m.Delivery)
	})
}

// Locate implements Source.
func (c *Client) Locate(
	ctx context.Context, address string, outputs []OutputID, from, to int32,
) (blocks []Block, err error) {
	request := &blockpb.LocateRequest{From: from, To: to}
	for _, id := range outputs {
		request.Outputs = append(request.Outputs, id.Encode())
	}
	err = call(ctx, c, address, blockpb.BlocksClient.Locate, request, func(m *blockpb.Location) (bool, error) {
		part := Status{ID: outputs[0], Address: address, Partitions: m.Partitions, Sizes: m.Sizes}
		for _, b := range part.AppendBlocks(nil, from, to) {
			b.First.Index += m.First
			blocks = append(blocks, b)
		}
		outputs = outputs[1:]
		return len(outputs) > 0, nil
	})
	if err != nil {
		return nil, Lost(outputs[0], address, err)
	}
	return blocks, nil
}

type method[Question, Reply any] func(
	blockpb.BlocksClient, context.Context, *Question, ...grpc.CallOption,
) (grpc.ServerStreamingClient[Reply], error)

// call sends a request, and passes on replies for as long as receive wants more.
func call[Question, Declared, Reply any](
	ctx context.Context, c *Client, address string, open method[Question, Declared], request *Question,
	receive func(*Reply) (more bool, err error),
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

	for more := true; err == nil && more; {
		reply := new(Reply)
		err = stream.RecvMsg(reply)
		if err == nil {
			watchdog.Reset(patience)
			more, err = receive(reply)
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
