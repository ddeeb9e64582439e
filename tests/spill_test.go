package tests

import (
	"crypto/md5"
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// lastQuery picks out the stages of the latest query that had any, before the one that asks.
const lastQuery = " from zarrow.stages where query_id = (select max(query_id) from zarrow.stages)"

// skewed has half its rows under the key 0.
const skewed = "(select i, i * (i % 2) as k, i / 7 as seventh, 'text ' || i % 1000 as s from generate_series(1, " +
	"150000) i)"

func TestEveryOperatorSpills(t *testing.T) {
	scratch := t.TempDir()
	p := serve(t, "--memory", "1MB", "--scratch", scratch, "--set", "shuffle_partitions=1", "--set", "stage_reuse=off")
	ample, short := connect(t, serve(t).DSN()), connect(t, p.DSN())
	queries := []string{
		"select k, count(*), min(s), sum(i) from T group by 1",
		"select k, count(distinct s), count(distinct i), avg(i) from T group by 1",
		"select k, string_agg(s, ',' order by i) from T group by 1",
		"select k, length(string_agg(s, case when i % 3 = 0 then null else ', ' end)), length(json_agg(s)::text) " +
			"from T group by 1",
		"select k, array_agg(nullif(i, 4) order by s desc, i), sum(i), json_object_agg(i, s order by i desc), " +
			"jsonb_agg(s order by i) filter (where i % 5 > 1) from T group by 1",
		"select k, string_agg(distinct s, '-' order by s desc), count(distinct seventh), string_agg(nullif(s, 'text " +
			"1'), '' order by i), min(s) from T group by 1",
		"select k, i % 3, string_agg(s, '' order by i) from T group by rollup (1, 2) having count(*) <> 25000",
		"select string_agg(s, ',' order by i desc), string_agg(s, ',') filter (where i < 0), jsonb_object_agg(s, " +
			"length(s)) from T",
		"select k, mode() within group (order by s desc), percentile_cont(0.37) within group (order by i), " +
			"percentile_cont(0.9) within group (order by i) from T group by 1",
		"select percentile_disc(array[1, null, 0.5, 0, 0.50001]) within group (order by nullif(s, 'text 7') desc) " +
			"filter (where k > 0), mode() within group (order by nullif(k, 0)) from T",
		"select i from T order by s, i limit 90000",
		"select i, (select max(i) from T b where b.k = a.k) from T a",
		"select i, exists (select from T b where b.k = a.i - 1 and b.i <> a.i + 1), i in (select nullif(k, 9) from " +
			"T b) from T a",
		"select a, count(*) from generate_series(1, 3) a left join T on i % 4 > a group by 1",
	}
	// Both sides have the large key, and few pairs of it pass.
	for _, kind := range []string{"inner", "left", "right", "full"} {
		queries = append(
			queries,
			"select a.i, b.i from (select * from T where k > 0 or i < 40) a "+kind+
				" join T b on a.k = b.k and a.i % 5 < b.i % 4 and (b.k > 0 or b.i % 1000 = 2)",
		)
	}
	for _, call := range []string{
		"row_number() over (W i), ntile(7) over (W i), lag(s, 9000) over (W i), lead(i, 2, -1) over (W i)",
		"rank() over (W seventh), dense_rank() over (W s), percent_rank() over (W s), cume_dist() over (W seventh)",
		"sum(i) over (partition by k), sum(i) over (W seventh), max(s) over (W i rows between 2 following and " +
			"unbounded following)",
		"count(*) over (W seventh range between 900 preceding and 5 following exclude ties), sum(i) over (W seventh " +
			"groups between unbounded preceding and 1 preceding)",
		"first_value(i) over (W i), last_value(i) over (W i rows between current row and unbounded following), " +
			"nth_value(i, 3) over (W i rows 5 preceding)",
	} {
		queries = append(queries, "select i, "+strings.ReplaceAll(call, "W", "partition by k order by")+" from T")
	}
	for _, q := range queries {
		sql := "select count(*), sum(ascii(md5(r::text)) * length(r::text)) from (" +
			strings.ReplaceAll(q, "T", "t") + ") r"
		sql = "with t as not materialized " + skewed + sql
		expect(t, short, sql, ask(t, ample, sql))
		expect(t, short, "select sum(spilled_bytes) > 0"+lastQuery, "t")
	}
	awaitIdle(t, scratch, p)
}

func TestAGroupMayBeLargerThanMemory(t *testing.T) {
	scratch := t.TempDir()
	p := serve(t, "--memory", "1MB", "--scratch", scratch, "--set", "stage_reuse=off")
	conn := connect(t, p.DSN())
	const rows = " from (select i, repeat('x', 1000) || 100000 + i as s from generate_series(1, 100000) i) t" // 100MB
	expect(t, conn,
		"select right(percentile_disc(0.25) within group (order by s), 7), right(mode() "+
			"within group (order by s), 7)"+rows,
		"x125000 | x100001",
	)

	falling := md5.New()
	for i := 200000; i > 100000; i-- {
		_, _ = fmt.Fprint(falling, strings.Repeat("x", 1000), i)
	}
	expect(t, conn, "select md5(string_agg(s, '' order by i desc))"+rows, hex.EncodeToString(falling.Sum(nil)))
	expect(t, conn,
		"select count(*), max(length(s)), min(length(s)) from (select string_agg(s, ',') as s"+rows+
			" group by greatest(i, 90000)) g",
		"10001 | 90629999 | 1006",
	)
	expect(t, conn, "select cardinality(array_agg(s)), length(json_agg(s)::text)"+rows, "100000 | 101000000")
	expectError(t, conn, "select length(upper(string_agg(s, '')))"+rows, "54000", "text results exceed")
	expectError(t, conn, "select string_agg(s, '')"+rows, "53200", "a long row needs")
	awaitIdle(t, scratch, p)
}

func TestAFunctionsResultIsBoundedByMemory(t *testing.T) {
	conn := connect(t, serve(t, "--memory", "64MB").DSN())
	expectError(t, conn, "select length(repeat('x', 500000000 + i)) from generate_series(1, 1) i", "54000", "64MB")
	expectError(t, conn,
		"select count(*) from generate_series(1, 1) i, generate_series(i, 100000000)", "54000", "at most 16MB")
	expect(t, conn, "select length(repeat('x', 5000000 + i)) from generate_series(1, 1) i", "5000001")
}

func TestTheScratchLimitFailsOnlyItsQuery(t *testing.T) {
	scratch := t.TempDir()
	p := serve(t, "--memory", "1MB", "--scratch", scratch, "--scratch-limit", "2MB")
	conn := connect(t, p.DSN())
	expectError(t, conn, "select count(distinct i) from generate_series(1, 3000000) i", "53100", "--scratch-limit")
	expectError(t, conn,
		"select length(string_agg(i::text, ',')) from generate_series(1, 3000000) i",
		"53100",
		"--scratch-limit",
	)
	awaitIdle(t, scratch, p)
	expect(t, conn, "select count(distinct i) from generate_series(1, 50000) i", "50000")
}

func TestACoordinatorKeepsLittleOfALargeResultInMemory(t *testing.T) {
	scratch := t.TempDir()
	c := coordinator(t, "--scratch", scratch)
	worker(t, c.Ready["rpc"])
	conn := connect(t, c.DSN())
	expect(t, conn,
		"begin; declare c cursor for select i, repeat('x', 2000) || i from generate_series(1, "+
			"30000) i; move 29999 in c",
		"",
	)
	if held := metric(t, c, "zarrow_reserved_bytes"); held > 32<<20 || filesIn(scratch) == nil {
		t.Errorf("it holds %d bytes of one task's 60MB", held)
	}
	expect(t, conn, "fetch all from c", "30000 | "+strings.Repeat("x", 2000)+"30000")
	ask(t, conn, "commit")
	awaitIdle(t, scratch, c)
}

func TestPlansAdaptToExactSizes(t *testing.T) {
	dsn := serve(t, "--cores", "2", "--set", "stage_reuse=off").DSN()
	conn, plain := connect(t, dsn), connect(t, dsn)
	ask(t, plain, "set broadcast_threshold = 0; set shuffle_partitions = 2")
	// The planner takes each condition of this kind to pass a quarter of the rows.
	const all, few = "i + 1 > 0 and i + 2 > 0 and i + 3 > 0 and i + 4 > 0", "i + 0 < 9"
	join := func(left, leftCond, right, rightCond string) string {
		return fmt.Sprintf(
			"select count(*), sum(a.i), sum(b.i) from (select i, %s as k from generate_series(1, 1200000) i where "+
				"%s) a left join (select i from generate_series(1, %s) i where %s) b on k = b.i",
			left,
			leftCond,
			right,
			rightCond,
		)
	}
	for _, c := range [][3]string{
		{"0", "select k % 3, count(*) from big group by 1 order by 1", "merged"},
		{"0", join("i * (i % 2)", "true", "100000", "true"), "split a partition"},
		{"0", join("i", few, "300000", all), "swapped the join's sides"},
		{"1MB", join("i", "true", "900000", few), "broadcast the join's build side"},
		{"1MB", join("i", "true", "900000", all), "planned again to shuffle"},
		{
			"0",
			"select count(*) from big join (select * from mid where id + 0 < 0) m using (k) join few on few.s = big.s",
			"has no rows",
		},
		{"0", "select count(*) from (select * from generate_series(1, 90000000000) limit 5) s", "computed only"},
	} {
		ask(t, conn, "set broadcast_threshold = '"+c[0]+"'")
		if plan := ask(t, conn, "explain analyze "+c[1]); !strings.Contains(plan, c[2]) {
			t.Errorf("the plan does not say %q:\n%s", c[2], plan)
		}
		expect(t, conn, c[1], ask(t, plain, c[1]))
	}
}

// Each share of a partition would index the other side's again.
func TestASkewedPartitionIsSplitLessIfItsOtherSideIsLargeToo(t *testing.T) {
	conn := connect(t, serve(t, "--cores", "2", "--set", "stage_reuse=off").DSN())
	ask(t, conn, "set broadcast_threshold = 0")
	shares := func(rightRows string) int {
		plan := ask(t, conn, "explain analyze select count(b) from generate_series(1, 2000000) a left join "+
			"generate_series(1, "+rightRows+") b on a / 9999999 = b / 9999999 and a between b and b + 1")
		found := regexp.MustCompile(`split a partition of \S+ among (\d+) tasks`).FindStringSubmatch(plan)
		if found == nil {
			t.Fatalf("no partition was split:\n%s", plan)
		}
		count, _ := strconv.Atoi(found[1])
		return count
	}
	if small, large := shares("1000"), shares("1500000"); small < 8 || large > 4 {
		t.Errorf("there are %d shares beside a small side, and %d beside a large one", small, large)
	}
}

func TestQueriesWaitTheirTurnWhenMemoryIsShort(t *testing.T) {
	dsn := serve(t, "--memory", "64MB", "--set", "stage_reuse=off").DSN()
	watcher := connect(t, dsn)
	var running sync.WaitGroup
	for i := range 5 {
		conn := connect(t, dsn)
		running.Go(func() {
			_, _ = query(t.Context(), conn, "select count(*) from generate_series(1, 900000000000) i where i % 7 = 0")
		})
		const planned = "select count(*) from zarrow.queries where sql like '%% 7 = 0' and state <> 'planning'"
		awaitAnswer(t, watcher, planned, strconv.Itoa(i+1))
	}
	const states = "select string_agg(state, ' ' order by id) from zarrow.queries where sql like '%% 7 = 0'"
	awaitAnswer(t, watcher, states, "running running running running queued")
	ask(t, watcher, "select pg_cancel_backend(pid) from pg_stat_activity where query like '%% 7 = 0'")
	running.Wait()
}
