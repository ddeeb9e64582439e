package tests

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	engine "github.com/zarrowdb/zarrow/cluster"
	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/vector"
)

const (
	selfJoin      = "select count(*), count(distinct b.u), sum(a.n) from big a join big b on a.id = b.id"
	ofLatestQuery = " from zarrow.stages where query_id = (select max(id) from zarrow.queries where sql not like " +
		"'%zarrow.%')"
	shuffleAllJoins = "set broadcast_threshold = 0; "
)

func TestBlocksAreFetchedLocallyAndRemotelyWithinTheCap(t *testing.T) {
	conn, _ := cluster(t, 2)
	want := ask(t, conn, selfJoin)
	for _, manager := range []string{"HASH", "Sort"} {
		ask(t, conn, shuffleAllJoins+"set max_bytes_in_flight = '100kB'; set shuffle_manager = "+manager)
		expect(t, conn, selfJoin, want)
		expect(t, conn,
			"select sum(local_blocks) > 0, sum(remote_blocks) > 0, sum(remote_bytes) > 500000, sum(fetch_wait) > 0, "+
				"max(peak_bytes_in_flight) between 51200 and 102400"+ofLatestQuery, "t | t | t | t | t")
	}
	analyzed := ask(t, conn, "explain analyze "+selfJoin)
	for _, phrase := range []string{
		"hash exchange on a.id", "local block", "remote block", "peak in flight", "with the sort shuffle manager",
	} {
		if !strings.Contains(analyzed, phrase) {
			t.Errorf("no %q in\n%s", phrase, analyzed)
		}
	}
}

// With this many maps, reducers ask the workers where their blocks are.
func TestWideShuffle(t *testing.T) {
	conn, _ := cluster(t, 2)
	expect(t, conn, "set shuffle_partitions = 300; select count(*), sum(n), max(n) from "+
		"(select id % 1000, count(*) n from (select distinct id from big) d group by 1) g", "1000 | 120000 | 120")
	expect(t, conn, "select max(tasks), max(remote_blocks) > 10000"+ofLatestQuery, "300 | t")
}

func TestRowsComeInFileOrderWithoutAShuffle(t *testing.T) {
	conn, _ := cluster(t, 2)
	ask(t, conn, "set shuffle_manager = sort; set max_bytes_in_flight = '16kB'")
	if ask(t, conn, "select id from big") != ask(t, conn, "select * from generate_series(0, 119999)") {
		t.Error("the rows are out of order")
	}
	expect(t, conn, "select id from big limit 2 offset 100000", "100000\n100001")
}

func TestStatisticsPruneRowGroups(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	const sql = "select count(*) from big where id between 8999 and 9000"
	if plan := ask(t, conn, "explain "+sql); !strings.Contains(plan, "Scan big, 2 row groups") {
		t.Errorf("not pruned:\n%s", plan)
	}
	expect(t, conn, sql, "2")
	expect(t, conn, "select id from sales where weight > 1e30", "4") // NaN is in no statistic, and greater than all
}

func TestShufflesAndSortsSpillAndCleanUp(t *testing.T) {
	scratch := t.TempDir()
	conn, all := cluster(t, 2, "--memory", "4MB", "--scratch", scratch)
	const sorted = "select i from generate_series(1, 600000) i order by i % 1000 desc, i offset 599998"
	for _, manager := range []string{"hash", "sort"} {
		expect(t, conn, "set shuffle_partitions = 2; set shuffle_manager = "+manager+"; "+sorted, "599000\n600000")
		expect(t, conn, "select sum(spilled_bytes) > 1000000"+ofLatestQuery, "t")
		awaitIdle(t, scratch, all...)
	}
	expectError(t, conn, "select 1 / (i - 599999) from generate_series(1, 600000) i order by i", "22012")
	expect(t, conn, "select count(*) from (select distinct i from generate_series(1, 600000) i) d", "600000")
	expectError(t, conn,
		"select string_agg(repeat('x', 999), '') from generate_series(1, 100000) i",
		"53200",
		"a long row",
		"4MB",
	)
	expect(t, conn,
		"select sum(retried_tasks) from zarrow.stages join zarrow.queries q on q.id = query_id where state = 'failed'",
		"0",
	)
	awaitIdle(t, scratch, all...)
}

func TestSystemTablesAnswerWithNoWorker(t *testing.T) {
	p := coordinator(t)
	conn := connect(t, p.DSN())
	expect(t, conn, "select 1 + 1, count(*) from zarrow.workers", "2 | 0")
	expect(t, conn, "select address, is_master from zarrow.coordinators", p.Ready["rpc"]+" | t")
	expectError(t, conn, "set worker_wait = '300ms'; select count(*) from people", "53000", "no worker", "300ms")
	expect(t, conn, "select state, count(*) from zarrow.queries group by 1 order by 1", "failed | 1\nfinished | 3")
}

// countingManager is a shuffle manager of the test's own. It writes as the hash manager does, counts the rows that it
// reads, and can panic.
type countingManager struct {
	exchange.Manager
	rows   atomic.Int64
	panics atomic.Bool
}

func (m *countingManager) Read(
	ctx context.Context, task *exchange.Task, schema exchange.Schema, blocks []exchange.Block, emit vector.Emit,
) error {
	return m.Manager.Read(ctx, task, schema, blocks, func(b *vector.Batch) error {
		m.rows.Add(int64(b.Len))
		if m.panics.Load() {
			panic("on purpose")
		}
		return emit(b)
	})
}

var counting = &countingManager{Manager: exchange.InOrder}

func init() { exchange.Register("Counting", counting) }

func TestRegisteredManagerIsUsedAndItsPanicFailsOneQuery(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	c, err := engine.StartCoordinator(engine.CoordinatorConfig{
		Data:      []string{data},
		Listen:    anyPort,
		Workers:   2,
		Resources: engine.Resources{Cores: 2, Memory: 1 << 28, Scratch: t.TempDir()},
	})
	must(t, err)
	defer c.Close()
	conn := connect(t, "postgres://zarrow@"+c.Listen)
	ask(t, conn, shuffleAllJoins+"set shuffle_manager = COUNTING")
	const join = "select count(*) from big a join big b using (id)"
	counting.panics.Store(true)
	expectError(t, conn, join, "XX000", "on purpose")
	counting.panics.Store(false)
	counting.rows.Store(0)
	expect(t, conn, join, "120000")
	if counting.rows.Load() < 240_000 {
		t.Errorf("the manager read %d rows", counting.rows.Load())
	}
}
