package master

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/rpc/pb"
)

func TestCappedApplicationsGetDifferentCores(t *testing.T) {
	var r roster
	for _, id := range []string{"a", "b", "gone"} {
		r.putWorker(&pb.Worker{Id: id, Address: id, Cores: 2})
	}
	r.loseWorker("gone")
	for id, limit := range []int32{1, 1, 0, 9} {
		r.putApplication(&pb.Application{Id: uint64(id), MaxCores: limit})
	}
	if got, want := fmt.Sprint(r.grants()), "map[0:map[a:1] 1:map[b:1] 2:map[a:2 b:2] 3:map[a:2 b:2]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheEndOfAnOldRegistrationDoesNotRemoveANewOne(t *testing.T) {
	m := New()
	m.SetLeader(&pb.Leadership{Address: "m"}, true)
	var latest *pb.Membership
	_, err1 := m.AddApplication(&pb.Application{}, 0, func(news *pb.Membership) { latest = news })
	old, err2 := m.AddWorker(&pb.Worker{Id: "w", Cores: 1}, 0)
	renewed, err3 := m.AddWorker(&pb.Worker{Id: "w", Cores: 1}, 0)
	if err := errors.Join(err1, err2, err3); err != nil {
		t.Fatal(err)
	}
	old.Leave()
	if latest.Grants["w"] != 1 {
		t.Error("the worker is gone")
	}
	renewed.Leave()
	if latest.Grants["w"] != 0 || latest.Workers[0].State != pb.Worker_LOST {
		t.Error("the worker is still there")
	}
}

// A master that was paused still believes that it leads. Both ends must put that right.
func TestEpochFencesADeposedMaster(t *testing.T) { synctest.Test(t, testEpochFencesADeposedMaster) }

func testEpochFencesADeposedMaster(t *testing.T) {
	m, old := New(), &pb.Leadership{Address: "old", Epoch: 1}
	m.SetLeader(old, true)
	member, err := m.AddWorker(&pb.Worker{Id: "a"}, 1)
	if err != nil {
		t.Fatal(err)
	}
	var f fence
	if err := f.pass(&pb.Leadership{Address: "new", Epoch: 2}); err != nil || f.pass(old) == nil {
		t.Errorf("a member that has seen epoch 2 listens to epoch 1, %v", err)
	}
	if _, err := m.AddWorker(&pb.Worker{Id: "b"}, f.current()); !errors.Is(err, errNotLeading) ||
		member.check() == nil {
		t.Errorf("the old master goes on, %v", err)
	}
	if _, err := m.AddWorker(&pb.Worker{Id: "a"}, 1); err == nil {
		t.Error("the old master takes a member that has not heard")
	}
	time.Sleep(fenceMemory + time.Second)
	if _, err := m.AddWorker(&pb.Worker{Id: "b"}, f.current()); err != nil {
		t.Errorf("a master that is still elected never recovers from a lost epoch: %v", err)
	}
}
