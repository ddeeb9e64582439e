package tests

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/zarrowdb/zarrow/tests/internal/rig"
)

// long has several stages, and keeps workers busy for long enough to be interrupted.
const (
	long = "select count(*), sum(c) from (select i % 50000, count(*) c from generate_series(1, 30000000) i " +
		"group by 1) g"
	longAnswer = "50000 | 30000000"
)

func zooKeeper(t testing.TB, folder, address string) *rig.Process {
	t.Helper()
	p, err := rig.StartZooKeeper(folder, address)
	need(t, err)
	t.Cleanup(p.Kill)
	return p
}

// during runs the long query, and calls interrupt once some of its tasks have committed.
func during(t *testing.T, dsn string, interrupt func()) *pgx.Conn {
	t.Helper()
	conn, watcher, got := connect(t, dsn), connect(t, dsn), make(chan string)
	go func() {
		a, err := query(t.Context(), conn, long)
		got <- fmt.Sprint(a.rows, err)
	}()
	awaitAnswer(t, watcher,
		"select count(*) > 0 from zarrow.stages join zarrow.queries q on q.id = query_id where state = 'running' "+
			"and output_rows > 200000",
		"t",
	)
	interrupt()
	if <-got != "["+longAnswer+"] <nil>" {
		t.Errorf("the query did not give %s", longAnswer)
	}
	return watcher
}

// ofLong selects from the stages of the last run of the long query. Polling may have pushed it out of the history, so
// it must not have been long ago.
const ofLong = " from zarrow.stages where query_id = (select max(id) from zarrow.queries where sql like '%30000000) " +
	"i group%' and sql not like '%zarrow.%')"

func TestQueryWaitsForAWorkerAndUsesOneThatJoins(t *testing.T) {
	c := coordinator(t)
	time.AfterFunc(200*time.Millisecond, func() { worker(t, c.Ready["rpc"]) })
	conn := during(t, c.DSN(), func() { worker(t, c.Ready["rpc"]) })
	expect(t, conn, "select sum(remote_blocks) > 0"+ofLong, "t")
}

func TestDrainHandsOverBlocksAndRecomputesNothing(t *testing.T) {
	_, all := cluster(t, 2)
	conn := during(t, all[0].DSN(), func() {
		all[1].Signal(syscall.SIGTERM)
		if code := all[1].Wait(); code != 0 {
			t.Errorf("exit %d", code)
		}
	})
	expect(t, conn, "select sum(retried_tasks)"+ofLong, "0")
	awaitAnswer(t, conn, "select state from zarrow.workers order by 1", "alive\nlost")
}

func TestRestartedWorkerIsNewAndClearsScratch(t *testing.T) {
	scratch := t.TempDir()
	_, all := cluster(t, 1, "--scratch", scratch, "--memory", "6MB")
	conn := during(t, all[0].DSN(), func() {
		all[1].Kill()
		left := filesIn(scratch)
		if left == nil {
			t.Fatal("the dead worker had no files")
		}
		all[1] = worker(t, all[0].Ready["rpc"], "--scratch", scratch, "--rpc", all[1].Ready["rpc"])
		if _, err := os.Stat(left[0]); err == nil {
			t.Errorf("%s is still there", left[0])
		}
	})
	expect(t, conn, "select sum(retried_tasks) > 0"+ofLong, "t")
	expect(t, conn,
		"select count(distinct id), count(distinct address), min(state), max(state) from zarrow.workers",
		"2 | 1 | alive | lost",
	)
}

func TestFrozenWorkerIsFoundAndComesBack(t *testing.T) {
	conn, all := cluster(t, 2)
	all[1].Signal(syscall.SIGSTOP)
	awaitAnswer(t, conn, "select state from zarrow.workers order by 1", "alive\nlost")
	all[1].Signal(syscall.SIGCONT)
	awaitWorkers(t, conn, 2)
	response, err := http.Get("http://" + all[1].Ready["http"] + "/readyz")
	must(t, err)
	must(t, response.Body.Close())
	if response.StatusCode != http.StatusOK {
		t.Errorf("/readyz: %s", response.Status)
	}
}

func TestHighAvailability(t *testing.T) {
	address, err := rig.FreeAddress()
	must(t, err)
	folder, scratch := t.TempDir(), t.TempDir()
	keeper := zooKeeper(t, folder, address)
	first := coordinator(t, "--zookeeper", address)
	const master = "select address from zarrow.coordinators where is_master"
	awaitAnswer(t, connect(t, first.DSN()), master, first.Ready["rpc"])
	second := coordinator(t, "--zookeeper", address, "--max-cores", "3")
	var workers []*rig.Process
	for range 2 { // they know only the coordinator that does not lead, which sends them on
		workers = append(workers, worker(
			t, second.Ready["rpc"], "--cores", "2", "--scratch", scratch, "--memory", "24MB",
		))
	}
	conn := connect(t, second.DSN())
	const granted = "select count(*), sum(granted_cores) from zarrow.workers where state = 'alive'"
	awaitAnswer(t, conn, granted, "2 | 3")
	awaitAnswer(t, connect(t, first.DSN()), granted, "2 | 4")

	// The master dies with a query of its own running. The other's goes on, and the dead one's is cleared away.
	doomed, ended := connect(t, first.DSN()), make(chan error)
	go func() {
		_, err := query(context.Background(), doomed, endless)
		ended <- err
	}()
	during(t, second.DSN(), first.Kill)
	if <-ended == nil {
		t.Error("a query outlived its coordinator")
	}
	awaitIdle(t, scratch, workers...)
	awaitAnswer(t, conn, master, second.Ready["rpc"])
	either := fmt.Sprintf("postgres://zarrow@%s,%s/zarrow", first.Ready["listen"], second.Ready["listen"])
	expect(t, connect(t, either), "select count(*) from people", "5")

	// Without ZooKeeper there is no master, and queries still run.
	during(t, second.DSN(), keeper.Kill)
	awaitAnswer(t, conn, master, "")
	expect(t, conn, "select count(*) from big", "120000")
	zooKeeper(t, folder, address)
	awaitAnswer(t, conn, master, second.Ready["rpc"])
	awaitAnswer(t, conn, granted, "2 | 3")
}
