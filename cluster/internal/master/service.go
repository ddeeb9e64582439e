package master

import (
	"log/slog"

	"google.golang.org/grpc"

	"github.com/zarrowdb/zarrow/cluster/internal/rpc"
	"github.com/zarrowdb/zarrow/cluster/internal/rpc/pb"
)

// Serve offers the master on a gRPC server.
func (m *Master) Serve(server grpc.ServiceRegistrar) {
	pb.RegisterMasterServer(server, service{master: m})
}

type service struct {
	pb.UnimplementedMasterServer
	master *Master
}

// check is called with each message, and so at least once a second.
func (m *Member) check() error {
	if m == nil {
		return nil
	}
	select {
	case <-m.Over:
		return errNotLeading
	default:
		return nil
	}
}

func (s service) Join(stream grpc.BidiStreamingServer[pb.WorkerHello, pb.Leadership]) error {
	if leader, self := s.master.Leader(); !self && leader != nil {
		return stream.Send(leader)
	}
	var member *Member
	var worker *pb.Worker
	outbox := rpc.NewOutbox[pb.Leadership]()
	err := rpc.Converse(stream, outbox, func(hello *pb.WorkerHello) error {
		if hello.Worker == nil {
			return member.check()
		}
		joined, err := s.master.AddWorker(hello.Worker, hello.Epoch)
		if err == nil {
			member, worker = joined, hello.Worker
			slog.Info("worker registered", "id", worker.Id, "address", worker.Address, "state", worker.State)
			outbox.Post(member.Leader)
		}
		return err
	})
	if member != nil {
		slog.Info("worker gone", "id", worker.Id, "cause", rpc.Plain(err))
		member.Leave()
	}
	return err
}

func (s service) Watch(stream grpc.BidiStreamingServer[pb.ApplicationHello, pb.Membership]) error {
	var member *Member
	outbox := rpc.NewOutbox[pb.Membership]()
	err := rpc.Converse(stream, outbox, func(hello *pb.ApplicationHello) (err error) {
		if hello.Application == nil || member != nil {
			return member.check()
		}
		member, err = s.master.AddApplication(hello.Application, hello.Epoch, outbox.Post)
		return err
	})
	if member != nil {
		member.Leave()
	}
	return err
}
