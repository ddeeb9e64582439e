package tests

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/zarrowdb/zarrow/tests/internal/rig"
)

func TestARollingUpgradeKeepsEveryAnswer(t *testing.T) {
	next := filepath.Join(t.TempDir(), "zarrow")
	build := exec.Command("go", "build", "-o", next,
		"-ldflags=-X github.com/zarrowdb/zarrow/cluster/internal/rpc.version=next",
		"github.com/zarrowdb/zarrow/cmd/zarrow")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	address, err := rig.FreeAddress()
	must(t, err)
	zooKeeper(t, t.TempDir(), address)
	flags := []string{"--zookeeper", address, "--warehouse", t.TempDir(), "--drain-timeout", "1m"}
	old := coordinator(t, flags...)
	oldWorker := worker(t, old.Ready["rpc"])
	conn := connect(t, old.DSN())
	awaitWorkers(t, conn, 1)
	ask(t, conn, "create table t as select 1 as n")

	fresh := start(t, append(
		[]string{next, "coordinator", "--listen", anyPort, "--http", anyPort, "--rpc", anyPort}, flags...,
	)...)
	start(t,
		next,
		"worker",
		"--join",
		old.Ready["rpc"]+","+fresh.Ready["rpc"],
		"--rpc",
		anyPort,
		"--scratch",
		t.TempDir(),
	)
	upgraded := connect(t, fresh.DSN())
	awaitWorkers(t, upgraded, 1)
	expect(t, upgraded, "select sum(n) from t", "1")

	ask(t, conn, "begin; insert into t values (2)")
	old.Signal(syscall.SIGTERM)
	must(t, rig.Await(func() error {
		if !strings.Contains(get(t, old, "/readyz"), "draining") {
			return errors.New("it is not draining")
		}
		return nil
	}))
	// A client that names both goes to the new one, while the open transaction ends on the old.
	either := strings.Replace(old.DSN(), old.Ready["listen"], old.Ready["listen"]+","+fresh.Ready["listen"], 1)
	expect(t, connect(t, either), "select address from zarrow.coordinators", fresh.Ready["rpc"])
	expect(t, conn, "select sum(n) from t", "3")
	ask(t, conn, "commit")
	oldWorker.Signal(syscall.SIGTERM)
	if old.Wait() != 0 || oldWorker.Wait() != 0 {
		t.Error("the old processes did not end cleanly")
	}
	expect(t, upgraded, "select sum(n) from t", "3")
}

func TestClustersShareAnEnsemble(t *testing.T) {
	address, err := rig.FreeAddress()
	must(t, err)
	zooKeeper(t, t.TempDir(), address)
	const leads = "select count(*), count(*) filter (where is_master) from zarrow.coordinators"
	const unresolvable = "no..such.invalid:2181," // It is refused without a look-up.
	for _, path := range []string{"/teams/a", "/teams/b"} {
		p := coordinator(t, "--zookeeper", unresolvable+address+path, "--zookeeper-auth", "team:"+path)
		awaitAnswer(t, connect(t, p.DSN()), leads, "1 | 1")
	}
	stranger := coordinator(t, "--zookeeper", address+"/teams/a", "--zookeeper-auth", "team:wrong")
	must(t, rig.Await(func() error {
		if !strings.Contains(stranger.Log(), "not authenticated") {
			return errors.New("it has not been refused")
		}
		return nil
	}))
	expect(t, connect(t, stranger.DSN()), leads, "1 | 0")
}
