package worker

import (
	"context"

	"google.golang.org/grpc"

	"github.com/zarrowdb/zarrow/cluster/internal/rpc/pb"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/storage"
)

// This file has both ends of the call by which a worker reads a footer for a coordinator.

// ReadFooter asks the worker at the other end of a connection.
func ReadFooter(ctx context.Context, conn grpc.ClientConnInterface, file object.Info) ([]storage.Excerpt, error) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	stream, err := pb.NewExecutorClient(conn).ReadFooter(ctx, &pb.FooterRequest{
		Path: []byte(file.Path), Version: file.Version, Size: file.Size,
		Keys: object.KeysIn(ctx), WithoutCache: object.IsWithoutCache(ctx),
	})
	if err != nil {
		return nil, err
	}
	footer, err := stream.Recv()
	excerpts := make([]storage.Excerpt, len(footer.GetExcerpts()))
	for i := range excerpts {
		excerpts[i] = storage.Excerpt{Offset: footer.Offsets[i], Data: footer.Excerpts[i]}
	}
	return excerpts, err
}

func (s service) ReadFooter(request *pb.FooterRequest, stream grpc.ServerStreamingServer[pb.Footer]) error {
	ctx := object.WithKeys(stream.Context(), request.Keys)
	if request.WithoutCache {
		ctx = object.WithoutCache(ctx)
	}
	file := object.Info{Path: string(request.Path), Version: request.Version, Size: request.Size}
	excerpts, err := s.worker.config.Files.ReadFooter(ctx, file)
	if err != nil {
		return err
	}
	footer := new(pb.Footer)
	for _, excerpt := range excerpts {
		footer.Offsets = append(footer.Offsets, excerpt.Offset)
		footer.Excerpts = append(footer.Excerpts, excerpt.Data)
	}
	return stream.Send(footer)
}
