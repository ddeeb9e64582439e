package tests

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/zarrowdb/zarrow/tests/internal/rig"
)

func expectReuse(t *testing.T, conn *pgx.Conn, sql string, want bool) {
	t.Helper()
	ask(t, conn, sql)
	if got := ask(t, conn, "select bool_or(reused)"+lastQuery) == "t"; got != want {
		t.Errorf("%s: reused is %v", sql, got)
	}
}

func TestWhatPreventsReuse(t *testing.T) {
	dsn := serve(t).DSN()
	conn := connect(t, dsn)
	const sums = "(select k, sum(n) as n from big where id > 5 group by k) s"
	expectReuse(t, conn, "select max(n) from "+sums, false)
	expectReuse(t, connect(t, dsn), "select * from "+sums+" order by n", true)
	expectReuse(t, conn, "select max(n) from "+strings.Replace(sums, "5", "6", 1), false)
	for _, key := range []string{"random() < 0.5", "d < now()"} {
		for range 2 {
			expectReuse(t, conn, "select count(*) from big group by "+key, false)
		}
	}
	const local = "select count(*) from big group by d::timestamptz"
	expectReuse(t, conn, local, false)
	expectReuse(t, conn, "set time zone 'Asia/Tokyo'; "+local, false)
	expectReuse(t, conn, local, true)
	expectReuse(t, conn, "set stage_reuse = off; "+local, false)
	ask(t, conn, "create user guest")
	expectError(t, connect(t, as(dsn, "guest", "")), local, "42501")
}

func TestRowsThatProveTooManyAreNotKeptForOtherQueries(t *testing.T) {
	conn := connect(t, serve(t, "--memory", "64MB").DSN())
	ask(t, conn, "create table t as select i, i % 6000 as k from generate_series(1, 600000) i")
	// The planner takes this side for one row.
	const side = "(select * from t where i <= 60000 and i / 999999 = 0) b"
	const sql = "select sum(a.i # b.i) > 0, count(*) from t a join " + side + " using (k)"
	expect(t, conn, sql, "t | 6000000")
	if plan := ask(t, conn, "explain analyze "+sql); !strings.Contains(plan, "to keep no rows for other queries") {
		t.Errorf("the plan did not change:\n%s", plan)
	}
	const pairs = "explain select sum(a.i # b.i) from t a join "
	if plan := ask(t, conn, pairs+side+" on a.i < b.i"); strings.Contains(plan, "kept") {
		t.Errorf("a join with no key is kept:\n%s", plan)
	}
}

func TestQueriesShareWhatLiesUnderTheirLastStep(t *testing.T) {
	dsn := serve(t, "--workers", "2").DSN()
	on, off := connect(t, dsn), connect(t, dsn)
	ask(t, off,
		`set stage_reuse = off; create table facts as select i, i % 700 as k, i % 9 as v from generate_series(1, `+
			`600000) i;
create view joined as select s, d, i * 2 as twice, v, 1 / v as risky from facts join mid on id = facts.k where i % `+
			`5 = 0`)
	check := func(stages string, first string, others ...string) {
		t.Helper()
		expect(t, on, first, ask(t, off, first))
		for _, sql := range others {
			expect(t, on, sql, ask(t, off, sql))
			expect(t, on, "select count(*) filter (where reused)"+lastQuery, stages)
		}
	}
	check(
		"1",
		"select k, sum(i) from facts where v = 0 group by 1 order by 1",
		"select k % 2, min(i) from facts where v = 0 group by 1 order by 1",
	)
	for threshold, stages := range map[string]string{"0": "3", "'10MB'": "2"} { // the join's stage and those before it
		ask(t, on, "set broadcast_threshold = "+threshold)
		check(
			stages,
			"select s, sum(v) from joined group by 1 order by 1",
			"select max(twice), count(distinct d) from joined",
			"select twice, s from joined order by v, twice limit 3",
		)
	}
}

func TestSameAnswersWithAndWithoutReuse(t *testing.T) {
	folder, r := t.TempDir(), rand.New(rand.NewPCG(*seed, 4))
	must(t, os.Mkdir(filepath.Join(folder, "log"), 0o700))
	write := func(name int) { // every version has the same size and time
		path := filepath.Join(folder, "log", fmt.Sprint(name, ".csv"))
		must(t, os.WriteFile(path, fmt.Appendf(nil, "k,v\n%d,%d\n%d,7\n", r.IntN(4), r.IntN(9), r.IntN(4)), 0o600))
		must(t, os.Chtimes(path, time.Time{}, time.Unix(1e9, 0)))
	}
	write(0)
	dsn := serve(t, "--data", folder, "--workers", "2", "--memory", "2MB").DSN() // small enough to evict
	on, off := connect(t, dsn), connect(t, dsn)
	ask(t, off, "set stage_reuse = off; create table t as select i % 5 as k, i as v from generate_series(1, 20000) i")
	questions := []string{
		"select k, sum(v) from t where v > $1 group by 1",
		"select k, sum(v) from log where v > $1 group by 1",
		"select v from t where v % 7 = $1 order by 1",
		"select log.k, count(distinct t.v) from t join log using (k) where log.v >= $1 group by 1",
		"with c as (select k, max(v) m from t group by 1) select a.k, b.m from c a join c b on a.k = b.k + $1",
		"select t.k, count(*), sum(log.v) from t left join log on log.v = t.v + $1 group by 1",
		"select t.v % 3, count(log.k) from t full join log on log.v = t.v - $1 group by 1",
		"select k, count(*) from t where not exists (select from log where log.v = t.v + $1) group by 1",
		"select k, count(*) from log where exists (select from t where log.v = t.v + $1) group by 1",
		"select a.k, sum(b.v) from t a join log on a.v = log.v + $1 join log b on b.k = a.k group by 1",
	}
	compare := func(question string, n int) {
		sql := "select md5(string_agg(r::text, ',' order by r::text)) from (" + question + ") r"
		var got, want *string
		must(t, on.QueryRow(t.Context(), sql, n).Scan(&got))
		must(t, off.QueryRow(t.Context(), sql, n).Scan(&want))
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("%s with %d differs", sql, n)
		}
	}
	// What is evicted later on depends on timing, so both kinds of reuse are proved while the cache is still empty.
	compare(questions[0], 0)
	compare(questions[0], 0)
	expect(t, on, "select count(*) > 0 from zarrow.stages where reused", "t")
	ask(t, on, "insert into t values (1, 3)")
	compare(questions[0], 0)
	expect(t, on, "select count(*) > 0 from zarrow.stages where computed_tasks between 1 and tasks - 1", "t")

	for range 3 * *queries {
		// The same question comes before and after a change, so that there is something stale to reuse.
		question, n := questions[r.IntN(len(questions))], r.IntN(2)
		compare(question, n)
		switch r.IntN(8) {
		case 0:
			write(r.IntN(3))
		case 1:
			must(t, os.RemoveAll(filepath.Join(folder, "log", fmt.Sprint(1+r.IntN(2), ".csv"))))
		case 2:
			writes := []string{
				"insert into t values (%d, 3)", "update t set v = v + 1 where k = %d", "delete from t where v = %d",
			}
			ask(t, on, fmt.Sprintf(writes[r.IntN(len(writes))], r.IntN(5)))
		case 3:
			ask(t, on, "set broadcast_threshold = "+[]string{"0", "'1MB'"}[r.IntN(2)])
		}
		compare(question, n)
	}
}

func TestQueriesShareAStageThatIsUnderWay(t *testing.T) {
	dsn := serve(t).DSN()
	const sql = "select i % 3, count(*) from generate_series(1, 90000000) i group by 1 order by 1"
	var both sync.WaitGroup
	for range 2 {
		conn := connect(t, dsn)
		both.Go(func() {
			if a, err := query(t.Context(), conn, sql); err != nil || a.rows[2] != "2 | 30000000" {
				t.Errorf("got %v, %v", a.rows, err)
			}
		})
	}
	both.Wait()
	expect(
		t, connect(t, dsn), "select count(*) filter (where reused), count(*) from zarrow.stages where id = 0", "1 | 2",
	)
}

func TestAQueryStartsFromWhatItsDeadCoordinatorFinished(t *testing.T) {
	address, err := rig.FreeAddress()
	must(t, err)
	zooKeeper(t, t.TempDir(), address)
	survivor := coordinator(t, "--zookeeper", address)
	second := connect(t, survivor.DSN())
	awaitAnswer(t, second, "select count(*) from zarrow.coordinators where is_master", "1")
	victim := coordinator(t, "--zookeeper", address)
	first, watcher := connect(t, victim.DSN()), connect(t, victim.DSN())
	worker(t, survivor.Ready["rpc"], "--cores", "2")
	awaitWorkers(t, first, 1)
	awaitWorkers(t, second, 1)

	const sql = "select sum(n), count(*) from (select k, count(*) n from big group by 1) g join generate_series(0, " +
		"99999999) i on k = i % 20000000 - 1"
	var sent sync.WaitGroup
	sent.Go(func() { _, _ = query(t.Context(), first, sql) })
	awaitAnswer(t, watcher, "select count(*) > 0 from zarrow.stages where id = 2 and tasks > 0", "t")
	victim.Kill()
	sent.Wait()
	got := ask(t, second, sql)
	expect(t, second, "select count(*) filter (where reused) >= 2"+lastQuery, "t")
	expect(t, second, "select 5 * count(k), 5 * count(distinct k) from big", got)
}

func TestLosingReusedOutputAfterRowsHaveBeenSent(t *testing.T) {
	conn, all := cluster(t, 2)
	ask(t, conn, "set shuffle_partitions = 40")
	const sql = "select n, count(*) from (select i % 90000 as k, sum(i) as n from generate_series(1, 400000) i " +
		"group by 1) g group by 1"
	expectReuse(t, conn, sql, false)
	ask(t, conn, "begin; declare c cursor for "+sql+"; fetch 10 from c")
	expect(t, conn, "select bool_or(reused)"+lastQuery, "t")
	all[1].Kill()
	rest, err := query(t.Context(), conn, "fetch all from c")
	must(t, err)

	expect(t, conn, "select count(*) - 10 from ("+sql+") s", fmt.Sprint(len(rest.rows)))
}

func TestAShuffledJoinIsComputedOnlyForNewFiles(t *testing.T) {
	folder := t.TempDir()
	must(t, os.Mkdir(filepath.Join(folder, "log"), 0o700))
	dsn := serve(t, "--data", folder, "--workers", "2").DSN()
	on, off := connect(t, dsn), connect(t, dsn)
	ask(t, on, "set broadcast_threshold = 0")
	ask(t, off, `set stage_reuse = off;
		create table users as select i as id, i % 300 as city from generate_series(1, 20000) i;
		create table cities as select i as id, i % 5 as land from generate_series(0, 299) i`)
	add := func(file, rows int) {
		ask(t, off, fmt.Sprintf("copy (select i %% 21000 as who, i + %d as v from generate_series(1, %d) i) "+
			"to 'log/%[1]d.parquet'", file, rows))
	}
	questions := []string{
		"select land, sum(v + city) from log join users u on who = u.id join cities c on city = c.id " +
			"group by 1 order by 1",
		"select (city + v) % 4, count(*) from users right join log on who = id group by 1 order by 1",
		"select v % 4, count(*) from log where not exists (select from users where who = id) group by 1 order by 1",
	}
	// Only a stage that joins the first file's rows reads so many bytes.
	check := func(isCheap bool) {
		t.Helper()
		for _, sql := range questions {
			expect(t, on, sql, ask(t, off, sql))
			got := ask(t, on, "select count(*)"+lastQuery+" and local_bytes + remote_bytes > 500000")
			if (got == "0") != isCheap {
				t.Errorf("%s: %s stages read the large file's rows", sql, got)
			}
		}
	}
	add(0, 150_000)
	check(false)
	for file := 1; file <= 11; file++ { // which is more layers than are kept apart
		add(file, 200)
		check(true)
	}
	must(t, os.Remove(filepath.Join(folder, "log", "3.parquet")))
	check(true)
	ask(t, off, "delete from users where id = 7")
	check(false)
}
