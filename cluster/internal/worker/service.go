package worker

import (
	"context"
	"fmt"

	"google.golang.org/grpc"

	"github.com/zarrowdb/zarrow/cluster/internal/rpc"
	"github.com/zarrowdb/zarrow/cluster/internal/rpc/pb"
	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/plan"
)

// Serve offers the worker's executors and blocks on a gRPC server.
func (w *Worker) Serve(server grpc.ServiceRegistrar) {
	pb.RegisterExecutorServer(server, service{worker: w})
	w.Node.Serve(server)
}

type service struct {
	pb.UnimplementedExecutorServer
	worker *Worker
}

// attachment is the worker's end of a remote Link.
type attachment struct {
	*Executor
	outbox *rpc.Outbox[pb.Report]
	stages map[exchange.QueryID]map[int32]*plan.Stage
}

func (s service) Attach(stream grpc.BidiStreamingServer[pb.Order, pb.Report]) error {
	a := &attachment{outbox: rpc.NewOutbox[pb.Report](), stages: map[exchange.QueryID]map[int32]*plan.Stage{}}
	a.Executor = s.worker.Attach(func(o Outcome) { a.outbox.Post(&pb.Report{Report: &pb.Report_Outcome{Outcome: encodeOutcome(o)}}) }, a.announce)
	defer a.Close()
	defer context.AfterFunc(s.worker.Draining, func() { a.outbox.Post(&pb.Report{Report: &pb.Report_Draining{}}) })()
	return rpc.Converse(stream, a.outbox, a.obey)
}

func (a *attachment) announce(labels []exchange.Label, maker uint64) {
	m := &pb.Shelved{Maker: maker}
	for _, label := range labels {
		m.Labels = append(m.Labels, encodeLabel(label))
	}
	a.outbox.Post(&pb.Report{Report: &pb.Report_Shelved{Shelved: m}})
}

func (a *attachment) obey(m *pb.Order) error {
	switch order := m.Order.(type) {
	case *pb.Order_WorkerId:
		if order.WorkerId != a.worker.id {
			return fmt.Errorf("worker %s has been replaced by %s", order.WorkerId, a.worker.id)
		}
		if a.worker.Draining.Err() != nil {
			return fmt.Errorf("worker %s is draining", a.worker.id)
		}
		a.outbox.Post(&pb.Report{Report: &pb.Report_Attached{}})
		a.announce(a.worker.Node.Labels(), 0)
	case *pb.Order_Launch:
		return a.launch(order.Launch)
	case *pb.Order_Kill:
		a.Kill(decodeID(order.Kill))
	case *pb.Order_Discard:
		a.Discard(decodeID(order.Discard))
	case *pb.Order_Retire:
		a.Retire(decodeID(order.Retire))
	case *pb.Order_Release:
		delete(a.stages, decodeID(order.Release).QueryID)
		a.Release(decodeID(order.Release).QueryID)
	}
	return nil
}

func (a *attachment) launch(m *pb.Task) (err error) {
	task := decodeTask(m)
	id := task.ID
	if a.stages[id.QueryID] == nil {
		a.stages[id.QueryID] = map[int32]*plan.Stage{}
	}
	if m.Stage != nil {
		if a.stages[id.QueryID][id.Stage], err = plan.DecodeStage(m.Stage); err != nil {
			return fmt.Errorf("decoding stage %d: %w", id.Stage, err)
		}
	}
	task.Stage = a.stages[id.QueryID][id.Stage]
	a.Launch(task)
	return nil
}
