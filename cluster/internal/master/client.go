package master

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/rpc"
	"github.com/zarrowdb/zarrow/cluster/internal/rpc/pb"
)

// fence refuses a master whose epoch is lower than one seen before.
type fence struct {
	epoch int64
	seen  time.Time
}

// fenceMemory outlasts any deposed master's belief that it leads. Forgetting then lets a cluster outlive the loss of
// ZooKeeper's data.
const fenceMemory = time.Minute

func (f *fence) current() int64 {
	if time.Since(f.seen) > fenceMemory {
		f.epoch = 0
	}
	return f.epoch
}

// pass is called with each message from a master. leader is nil in a heartbeat.
func (f *fence) pass(leader *pb.Leadership) error {
	if leader.GetAddress() != "" {
		if leader.Epoch < f.current() {
			return fmt.Errorf("master %s has epoch %d, and there has been a later one", leader.Address, leader.Epoch)
		}
		f.epoch = leader.Epoch
	}
	f.seen = time.Now()
	return nil
}

// KeepWorker keeps a worker registered with whichever coordinator leads, until ctx ends.
// state gives its present state, which is sent again when draining is done.
func KeepWorker(ctx, draining context.Context, network *rpc.Network, coordinators []string, state func() *pb.Worker) {
	var f fence
	var turn int
	var leader string // as another coordinator has named it
	rpc.Persist(ctx, "not registered with a master", func(ctx context.Context) error {
		address := leader
		leader = ""
		if address == "" {
			address, turn = coordinators[turn%len(coordinators)], turn+1
		}
		conn, err := network.Dial(address)
		if err != nil {
			return err
		}
		stream, err := pb.NewMasterClient(conn).Join(ctx)
		if err == nil {
			epoch := f.current()
			hello := func() *pb.WorkerHello { return &pb.WorkerHello{Worker: state(), Epoch: epoch} }
			outbox := rpc.NewOutbox(hello())
			defer context.AfterFunc(draining, func() { outbox.Post(hello()) })()
			err = rpc.Converse(stream, outbox, func(m *pb.Leadership) error {
				if m.Address != "" && m.Address != address {
					leader = m.Address
				}
				return f.pass(m)
			})
		}
		return fmt.Errorf("%s: %w", address, rpc.Plain(err))
	})
}

// KeepApplication keeps an application registered with the leader that m knows of, until ctx ends.
func (m *Master) KeepApplication(
	ctx context.Context, network *rpc.Network, a *pb.Application, update func(*pb.Membership),
) {
	var f fence
	rpc.Persist(ctx, "application not registered with a master", func(ctx context.Context) error {
		leader, self := m.Leader()
		switch {
		case leader == nil:
			update(nil)
			return errors.New("none is elected")
		case self:
			return m.Follow(ctx, a, f.current(), update)
		}
		conn, err := network.Dial(leader.Address)
		if err != nil {
			return err
		}
		stream, err := pb.NewMasterClient(conn).Watch(ctx)
		if err != nil {
			return err
		}
		return rpc.Converse(stream, rpc.NewOutbox(&pb.ApplicationHello{Application: a, Epoch: f.current()}),
			func(news *pb.Membership) error {
				if now, _ := m.Leader(); now.GetEpoch() > leader.Epoch {
					return errors.New("another has been elected")
				}
				err := f.pass(news.Leader)
				if err == nil && news.Leader != nil {
					update(news)
				}
				return err
			})
	})
}
