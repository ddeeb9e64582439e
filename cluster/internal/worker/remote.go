package worker

import (
	"context"

	"github.com/zarrowdb/zarrow/cluster/internal/rpc"
	"github.com/zarrowdb/zarrow/cluster/internal/rpc/pb"
	"github.com/zarrowdb/zarrow/exchange"
)

// Order is a task as a driver hands it over. What is costly to prepare is left to be done off the driver's lock.
type Order struct {
	// Task has no blocks listed yet.
	Task *Task
	// Stage returns its stage, encoded.
	Stage func() []byte
}

// Link is a driver's hold on an executor, in this process or another. No method waits.
type Link interface {
	Launch(Order)
	// Save copies an output to a path in the shuffle store.
	Save(id exchange.OutputID, label exchange.Label, path string)
	Kill(exchange.OutputID)
	Discard(exchange.OutputID)
	Retire(stage exchange.OutputID)
	Release(exchange.QueryID)
}

// Events is how an executor answers.
type Events struct {
	Attached func(Link)
	Draining func()
	// Ended is called once for each task, and Progressed now and then before that, with only the metrics.
	Ended, Progressed func(Outcome)
	// Saved answers a Save, unless the query has been released before it.
	Saved func(id exchange.OutputID, address string, err error)
	// Cached lists outputs that the worker keeps. maker is the application that has just made them, or 0.
	Cached func(labels []exchange.Label, maker uint64)
}

// Connector attaches to a worker, and returns the cause when that has ended or ctx has. By then no more events come.
type Connector func(ctx context.Context, worker *pb.Worker, events Events) error

type direct struct{ *Executor }

func (d direct) Launch(o Order) { d.Executor.Launch(o.Task) }

// Connect is the Connector for this worker, from within its process.
func (w *Worker) Connect(ctx context.Context, _ *pb.Worker, events Events) error {
	e := w.Attach(events)
	events.Attached(direct{e})
	events.Cached(w.Node.Labels(), 0)
	<-ctx.Done()
	events.Draining() // so that nothing is launched while it closes
	e.Close()
	return ctx.Err()
}

// remote is a Link over gRPC.
type remote struct {
	outbox *rpc.Outbox[pb.Order]
	// sent holds the stages that the worker has. Only the outbox's goroutine uses it.
	sent map[exchange.QueryID]map[int32]bool
}

// Over returns the Connector for workers in other processes.
func Over(network *rpc.Network) Connector {
	return func(ctx context.Context, worker *pb.Worker, events Events) error {
		conn, err := network.Dial(worker.Address)
		if err != nil {
			return err
		}
		stream, err := pb.NewExecutorClient(conn).Attach(ctx)
		if err != nil {
			return err
		}
		r := &remote{
			outbox: rpc.NewOutbox(&pb.Order{Order: &pb.Order_WorkerId{WorkerId: worker.Id}}),
			sent:   map[exchange.QueryID]map[int32]bool{},
		}
		return rpc.Converse(stream, r.outbox, func(m *pb.Report) error {
			switch report := m.Report.(type) {
			case *pb.Report_Attached:
				events.Attached(r)
			case *pb.Report_Draining:
				events.Draining()
			case *pb.Report_Cached:
				var labels []exchange.Label
				for _, label := range report.Cached.Labels {
					labels = append(labels, decodeLabel(label))
				}
				events.Cached(labels, report.Cached.Maker)
			case *pb.Report_Outcome:
				events.Ended(decodeOutcome(report.Outcome))
			case *pb.Report_Progress:
				events.Progressed(decodeOutcome(report.Progress))
			case *pb.Report_Saved:
				var err error
				if report.Saved.Failure != nil {
					err = decodeFailure(report.Saved.Failure)
				}
				events.Saved(exchange.DecodeOutputID(report.Saved.Id), report.Saved.Address, err)
			}
			return nil
		})
	}
}

func (r *remote) Launch(o Order) {
	r.outbox.PostLater(func() *pb.Order {
		task := o.Task
		task.Inputs = task.ListBlocks()
		m, id := encodeTask(task), task.ID
		if r.sent[id.QueryID] == nil {
			r.sent[id.QueryID] = map[int32]bool{}
		}
		// Only a task that computes has the final plan.
		if !r.sent[id.QueryID][id.Stage] && !task.FromCache && task.Adopt == nil {
			m.Stage, r.sent[id.QueryID][id.Stage] = o.Stage(), true
		}
		return &pb.Order{Order: &pb.Order_Launch{Launch: m}}
	})
}

func (r *remote) Save(id exchange.OutputID, label exchange.Label, path string) {
	r.outbox.Post(&pb.Order{Order: &pb.Order_Save{Save: &pb.Save{
		Id: id.Encode(), Label: encodeLabel(label), Path: path,
	}}})
}

func (r *remote) Kill(id exchange.OutputID) {
	r.outbox.Post(&pb.Order{Order: &pb.Order_Kill{Kill: id.Encode()}})
}

func (r *remote) Discard(id exchange.OutputID) {
	r.outbox.Post(&pb.Order{Order: &pb.Order_Discard{Discard: id.Encode()}})
}

func (r *remote) Retire(stage exchange.OutputID) {
	r.outbox.Post(&pb.Order{Order: &pb.Order_Retire{Retire: stage.Encode()}})
}

func (r *remote) Release(id exchange.QueryID) {
	r.outbox.PostLater(func() *pb.Order {
		delete(r.sent, id)
		return &pb.Order{Order: &pb.Order_Release{Release: exchange.OutputID{QueryID: id}.Encode()}}
	})
}
