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
	a.Executor = s.worker.Attach(Events{Ended: a.ended, Progressed: a.progressed, Saved: a.saved, Cached: a.announce})
	defer a.Close()
	defer context.AfterFunc(s.worker.Draining, func() { a.outbox.Post(&pb.Report{Report: &pb.Report_Draining{}}) })()
	return rpc.Converse(stream, a.outbox, a.obey)
}

func (a *attachment) ended(o Outcome) {
	a.outbox.Post(&pb.Report{Report: &pb.Report_Outcome{Outcome: encodeOutcome(o)}})
}

func (a *attachment) progressed(o Outcome) {
	a.outbox.Post(&pb.Report{Report: &pb.Report_Progress{Progress: encodeOutcome(o)}})
}

func (a *attachment) saved(id exchange.OutputID, address string, err error) {
	m := &pb.Saved{Id: id.Encode(), Address: address}
	if err != nil {
		m.Failure = encodeFailure(err)
	}
	a.outbox.Post(&pb.Report{Report: &pb.Report_Saved{Saved: m}})
}

func (a *attachment) announce(labels []exchange.Label, maker uint64) {
	m := &pb.Cached{Maker: maker}
	for _, label := range labels {
		m.Labels = append(m.Labels, encodeLabel(label))
	}
	a.outbox.Post(&pb.Report{Report: &pb.Report_Cached{Cached: m}})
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
	case *pb.Order_Save:
		a.Save(exchange.DecodeOutputID(order.Save.Id), decodeLabel(order.Save.Label), order.Save.Path)
	case *pb.Order_Kill:
		a.Kill(exchange.DecodeOutputID(order.Kill))
	case *pb.Order_Discard:
		a.Discard(exchange.DecodeOutputID(order.Discard))
	case *pb.Order_Retire:
		a.Retire(exchange.DecodeOutputID(order.Retire))
	case *pb.Order_Release:
		delete(a.stages, exchange.DecodeOutputID(order.Release).QueryID)
		a.Release(exchange.DecodeOutputID(order.Release).QueryID)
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
		a.stages[id.QueryID][id.Stage], err = plan.DecodeStage(m.Stage)
		if err != nil {
			return fmt.Errorf("decoding stage %d: %w", id.Stage, err)
		}
	}
	task.Stage = a.stages[id.QueryID][id.Stage]
	a.Launch(task)
	return nil
}
