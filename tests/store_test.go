package tests

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/zarrowdb/zarrow/tests/internal/rig"
)

// slowReducer has a quick first stage, and then one that takes seconds.
const slowReducer = `select count(*), sum(n)
	from (select i % 64 as k, count(*) as n from generate_series(1, 40000000) i group by 1) g,
	generate_series(1, 200000 + k) j where md5(j::text) = md5('1')`

const slowAnswer = "64 | 40000000"

// ofSlow picks its first stage.
const ofSlow = ` from zarrow.stages s join zarrow.queries q on q.id = query_id
	where sql like 'select count(*), sum(n)%' and s.id = 0`

// onceSaved sends slowReducer, and returns when its first stage is in the shuffle store.
func onceSaved(t *testing.T, dsn string) <-chan string {
	t.Helper()
	conn, got := connect(t, dsn), make(chan string, 1)
	go func() {
		a, err := query(t.Context(), conn, slowReducer)
		got <- fmt.Sprint(a.rows, err)
	}()
	awaitAnswer(t, connect(t, dsn), "select tasks > 0 and saved_tasks = tasks"+ofSlow, "t")
	return got
}

func TestAQuerySurvivesTheLossOfEveryWorker(t *testing.T) {
	store := t.TempDir()
	p := coordinator(t, "--shuffle-store", store, "--set=shuffle_partitions=64") // so many that chunks are packed
	join, conn := p.Ready["rpc"], connect(t, p.DSN())
	workers := []*rig.Process{worker(t, join), worker(t, join)}
	awaitWorkers(t, conn, 2)
	expect(t, conn, "select count(distinct team) from people", "3")
	if saved := metric(t, p, "zarrow_saved_outputs_total"); saved != 0 {
		t.Errorf("a short query saved %d outputs", saved)
	}
	got := onceSaved(t, p.DSN())
	if metric(t, workers[0], "zarrow_safe_to_stop")+metric(t, workers[1], "zarrow_safe_to_stop") == 2 {
		t.Error("busy workers call themselves safe to stop")
	}
	workers[0].Kill()
	workers[1].Kill()
	must(t, rig.Await(func() error {
		if metric(t, p, "zarrow_waiting_tasks") == 0 {
			return errors.New("no task waits for a worker")
		}
		return nil
	}))
	worker(t, join, "--cores", "2")
	if answer := <-got; answer != "["+slowAnswer+"] <nil>" {
		t.Errorf("got %s", answer)
	}
	expect(t, conn, "select computed_tasks - tasks"+ofSlow, "0")
	expect(t, conn, "select sum(stored_bytes) > 0 from zarrow.stages", "t")
	awaitIdle(t, store)
}

func TestADamagedStoreOnlyCostsWork(t *testing.T) {
	store := t.TempDir()
	p := coordinator(t, "--shuffle-store", store)
	first := worker(t, p.Ready["rpc"], "--cores", "2")
	got := onceSaved(t, p.DSN())
	for _, path := range filesIn(store) {
		contents, err := os.ReadFile(path)
		must(t, err)
		must(t, os.WriteFile(path, bytes.Repeat([]byte{0x5a}, len(contents)), 0o600))
	}
	first.Kill()
	worker(t, p.Ready["rpc"], "--cores", "2")
	if answer := <-got; answer != "["+slowAnswer+"] <nil>" {
		t.Errorf("got %s", answer)
	}
	conn := connect(t, p.DSN())
	expect(t, conn, "select computed_tasks > tasks, output_rows = 64 * tasks"+ofSlow, "t | t") // Rows count once.
	awaitIdle(t, store)
}

func TestAQuerySentAgainGoesOnFromTheStore(t *testing.T) {
	store := t.TempDir()
	first := serve(t, "--shuffle-store", store)
	got := onceSaved(t, first.DSN())
	first.Kill()
	<-got
	conn := connect(t, serve(t, "--shuffle-store", store).DSN())
	expect(t, conn, slowReducer, slowAnswer)
	expect(t, conn, "select computed_tasks"+ofSlow, "0")
	awaitIdle(t, store)
}

func TestWhatACrashLeavesInTheStoreIsRemoved(t *testing.T) {
	store := t.TempDir()
	first := serve(t, "--shuffle-store", store)
	got := onceSaved(t, first.DSN())
	first.Kill()
	<-got
	serve(t, "--shuffle-store", store, "--shuffle-retention", "1s")
	awaitIdle(t, store)
}

func TestOnlyTheTasksOfNewFilesRun(t *testing.T) {
	dsn := serve(t).DSN()
	on, off := connect(t, dsn), connect(t, dsn)
	ask(t, off, "set stage_reuse = off; create table facts (i int, k int)")
	for range 3 {
		ask(t, off, "insert into facts select i, i % 700 from generate_series(1, 600000) i")
	}
	for _, sql := range []string{
		"select k % 3, sum(i) from facts group by 1 order by 1",
		"select s, sum(i) from facts join mid on id = facts.k group by 1 order by 1",
	} {
		ask(t, on, sql)
		ask(t, off, "insert into facts values (5, 5)")
		want := ask(t, off, sql)
		expect(t, on, sql, want)
		expect(t, on, "select count(*)"+lastQuery+" and computed_tasks between 1 and tasks / 2", "1")
	}
}

func TestBlocksAreCompressedWhenAsked(t *testing.T) {
	conn, _ := cluster(t, 2)
	ask(t, conn, "set stage_reuse = off")
	const sql = "select count(m) from (select i % 300000, min('some text') m from generate_series(1, 900000) i " +
		"group by 1) g"
	for mode, isSmaller := range map[string]string{"on": "t", "off": "f"} {
		expect(t, conn, "set shuffle_compression = "+mode+"; "+sql, "300000")
		expect(t, conn, "select sum(wire_bytes) < 0.7 * sum(remote_bytes)"+lastQuery, isSmaller)
	}
}
