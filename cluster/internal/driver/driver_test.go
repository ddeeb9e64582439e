package driver

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/zarrowdb/zarrow/cluster/internal/history"
	"github.com/zarrowdb/zarrow/cluster/internal/rpc/pb"
	"github.com/zarrowdb/zarrow/cluster/internal/worker"
	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

const (
	simulatedWorkers = 1000
	simulatedSlots   = 4
	maps, reducers   = 10_000, 2000
)

// simulated is a worker whose tasks take no time. Each map has a block for every reducer.
type simulated struct{ orders chan worker.Order }

func (s simulated) Launch(o worker.Order)   { s.orders <- o }
func (simulated) Kill(exchange.OutputID)    {}
func (simulated) Discard(exchange.OutputID) {}
func (simulated) Release(exchange.QueryID)  {}

func simulate(attached *sync.WaitGroup, partitions *atomic.Int64) worker.Connector {
	sizes := slices.Repeat([]uint32{1000}, reducers)
	return func(ctx context.Context, info *pb.Worker, events worker.Events) error {
		s := simulated{make(chan worker.Order, simulatedSlots)}
		events.Attached(s)
		attached.Done()
		for {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case order := <-s.orders:
				task := order.Task
				task.Inputs = task.ListBlocks()
				output := &exchange.Status{ID: task.ID, Address: info.Address}
				if task.ID.Stage == 0 {
					output.Partitions, output.Sizes = slices.Clone(vector.Identity(reducers)), slices.Clone(sizes)
				} else if wide := task.Wide[0]; len(wide.Directory) > maps {
					partitions.Add(int64(wide.To - wide.From))
				}
				events.Ended(worker.Outcome{ID: task.ID, Output: output})
			}
		}
	}
}

// BenchmarkLargeShuffle times the real driver from submission to result. Tasks are built in full, but cross no network.
func BenchmarkLargeShuffle(b *testing.B) {
	own, err := worker.New(worker.Config{Cores: 1, Memory: 1 << 20, Scratch: b.TempDir()})
	if err != nil {
		b.Fatal(err)
	}
	var attached sync.WaitGroup
	var partitions atomic.Int64
	attached.Add(simulatedWorkers)
	d := New(Config{Own: own, History: history.Open(history.Config{}), Connect: simulate(&attached, &partitions)})
	defer d.Close()
	membership := &pb.Membership{Grants: map[string]int32{}}
	for i := range simulatedWorkers {
		id := strconv.Itoa(i)
		membership.Workers = append(membership.Workers, &pb.Worker{Id: id, Address: id})
		membership.Grants[id] = simulatedSlots
	}
	d.Update(membership)
	attached.Wait()
	query := &plan.Query{Count: plan.Unlimited, Stages: []*plan.Stage{
		{ID: 0, Sources: make([]plan.Source, maps), Partitioning: plan.Partitioning{Count: reducers, Fixed: true}},
		{ID: 1, Inputs: []plan.Input{{Stage: 0}}},
	}}
	for b.Loop() {
		if _, err := d.Begin(
			Request{}, history.Running,
		).Plan(b.Context()).Run(query, Options{}).Next(b.Context()); err != nil || partitions.Swap(0) != reducers {
			b.Fatalf("not every partition was read: %v", err)
		}
	}
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(b.N*(maps+reducers))/b.Elapsed().Seconds(), "tasks/s")
	b.ReportMetric(float64(usage.Maxrss)/1024, "peak-MB")
}

func (simulated) Retire(exchange.OutputID) {}

func (simulated) Save(exchange.OutputID, exchange.Label, string) {}
