// Package election chooses the master among coordinators, in ZooKeeper.
//
// Each candidate makes an ephemeral, numbered node, and the lowest number leads. That number is the epoch, so each
// leader's is higher than the last.
package election

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zarrowdb/zarrow/cluster/internal/rpc"
	"github.com/zarrowdb/zarrow/cluster/internal/rpc/pb"
)

// sessionTimeout is how long a silent candidate keeps its place. ZooKeeper raises it to at least twice its tickTime.
const sessionTimeout = 4 * time.Second

// prefix begins the names of candidates' nodes. Coordinators with different protocols cannot work together, so
// during an upgrade each protocol has its own master.
func prefix() string { return "v" + rpc.Version() + "-master-" }

// Announce is told who leads, or nil when that is not known, and whether it is this candidate.
type Announce func(leader *pb.Leadership, self bool)

// Campaign stands for election under address until ctx ends.
func Campaign(ctx context.Context, ensemble Ensemble, address string, announce Announce) {
	rpc.Persist(ctx, "not in the election for master", func(ctx context.Context) error {
		conn, events, err := ensemble.connect()
		if err != nil {
			return err
		}
		ctx, lost := context.WithCancelCause(ctx)
		watching := make(chan struct{})
		go func() {
			defer close(watching)
			lost(watchSession(ctx, events))
			announce(nil, false)
			conn.Close() // ends a call that is waiting, and gives up the node at once
		}()
		lost(stand(ctx, conn, ensemble, address, announce))
		<-watching
		announce(nil, false)
		return context.Cause(ctx)
	})
}

// watchSession returns when the session has expired, or has been cut off for so long that it may have.
func watchSession(ctx context.Context, events <-chan zk.Event) error {
	cutOff, connected := time.NewTimer(sessionTimeout), false
	defer cutOff.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-cutOff.C:
			return errors.New("ZooKeeper cannot be reached")
		case event := <-events:
			switch {
			case event.Type != zk.EventSession:
			case event.State == zk.StateExpired:
				return zk.ErrSessionExpired
			case event.State == zk.StateHasSession:
				connected = true
				cutOff.Stop()
			case connected:
				connected = false
				cutOff.Reset(sessionTimeout)
			}
		}
	}
}

func stand(ctx context.Context, conn *zk.Conn, ensemble Ensemble, address string, announce Announce) error {
	_, folder := ensemble.split()
	acl, err := ensemble.prepare(conn)
	if err != nil {
		return err
	}
	path, err := conn.Create(folder+"/"+prefix(), []byte(address), zk.FlagEphemeralSequential, acl)
	if err != nil {
		return err
	}
	own := strings.TrimPrefix(path, folder+"/")
	for {
		names, _, changed, err := conn.ChildrenW(folder)
		if err != nil {
			return err
		}
		if !slices.Contains(names, own) {
			return fmt.Errorf("the node %s is gone", path)
		}
		first := slices.Min(slices.DeleteFunc(names, func(name string) bool {
			return !strings.HasPrefix(name, prefix())
		}))
		if err := announceNode(conn, folder, first, first == own, announce); err != nil &&
			!errors.Is(err, zk.ErrNoNode) {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
		}
	}
}

func announceNode(conn *zk.Conn, folder, name string, self bool, announce Announce) error {
	address, _, err := conn.Get(folder + "/" + name)
	if err != nil {
		return err
	}
	number, err := strconv.ParseInt(strings.TrimPrefix(name, prefix()), 10, 64)
	if err != nil {
		return err
	}
	slog.Info("master elected", "address", string(address), "epoch", number+1)
	announce(&pb.Leadership{Address: string(address), Epoch: number + 1}, self)
	return nil
}
