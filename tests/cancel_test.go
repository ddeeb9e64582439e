package tests

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/zarrowdb/zarrow/tests/internal/rig"
)

const largeSetup = `create table c as select k, md5(k::text) s from generate_series(1, 60000) k;
	create table bulky as select k, repeat(md5(k::text), 30000) s from generate_series(1, 12) k`

// hungry holds statements that want much memory or time. Each $ becomes a random size.
var hungry = []string{
	"select b.s, c.k from bulky b, c where c.k < $ order by c.s limit 1",
	"select length(s) from (select b.s || c.k s from bulky b, c where c.k < $ / 20 order by 1 offset 1) t",
	"select count(distinct b.s || c.k) from bulky b, c where c.k < $",
	"select c.k % 3, length(string_agg(b.s, '')) from bulky b, c where c.k < $ / 10 group by 1",
	"select count(*) from (select repeat(s, $) r, k from c) a join (select repeat(s, $) r, k from c) b using (r)",
	"select sum(length(repeat(s, $ * 10))) from c",
	"select max(lpad(s, $ * 3000, 'xy')) from c",
	"select sum(length(case when c.k % 2 = 0 then b.s else c.s end)) from bulky b, c",
	"select sum(length(coalesce(nullif(c.s, c.s), b.s))) from bulky b, c",
	"select sum(length(a)) from (select string_agg(s, ',') over (order by k) a from c) t",
	"select sum(length(a)) from (select string_agg(s, ',') over (order by k rows between current row and $ " +
		"following) a from c) t",
	"select max(length(a)) from (select lag(b.s) over (order by c.k) a from bulky b, c where c.k < $) t",
	"select max(length(a)) from (select first_value(repeat('x', $ * 300)) over (order by k) a from c) t",
	"select count(*) from c where repeat('a', 2000000) || s like '%' || repeat('a_', $) || 'b%'",
	"select count(*) from bulky where s ~ ('(.*[0-9]){' || least($, 200) || '}é')",
	"select sum(length(regexp_replace(s || 'é', '(.*[0-9]){30}x|[0-9]', 'y', 'g'))) from bulky",
	"select sum(regexp_count(b.s, '.')) from bulky b, c",
	"select sum(length(btrim(repeat('é', $ * 300) || k, repeat('ü', $ * 100) || 'é'))) from c",
	"select sum(length(translate(b.s, repeat('ü', $ * 100), c.s))) from bulky b, c",
	"select count(*) from (select jsonb_agg(k) j from c) a, c where a.j @> (a.j || to_jsonb(c.k))",
	"select count(*) from (select array_agg(s) j from c) a, c where a.j @> (a.j || c.s)",
	"select count(*) from (select array_agg(k::numeric) j, array_agg(-k::numeric) i from c) a, c where a.j && (a.i " +
		"|| -c.k::numeric)",
	"select count(*) from (select jsonb_agg(k) j from c) a, c where jsonb_path_exists(a.j, ('$$[*] ? (@ == $$[*] + " +
		"' || c.k || '.5)')::jsonpath)",
	"select sum(sqrt(k * 1e900 + $) + ln(k + 1e-900)) from c",
	"select count(*) from c a, c b where md5(a.s || b.s) < '0'",
	"with recursive r (n, s) as (select k, s from c union select n + 60000, repeat(md5(s), $ / 100 + 1) from r) " +
		"select count(*) from r",
	"with recursive r (s) as (select 'x' union all select s || s from r) select max(length(s)) from r",
	"select length(u) from bulky b, c, unnest(string_to_array(b.s, 'a')) u where c.k < $ order by u desc limit 3",
	"select b.s from bulky b, c where c.k < $ / 30",
	"select length(repeat('x', $ * 20000) || repeat('y', $ * 20000))",
	"create temporary table copied as select b.s || c.k s from bulky b, c where c.k < $ / 10",
	"select count(*) from c where k in (" + strings.Repeat("$, ", 60000) + "0)",
	"select sum(k) from (" + strings.Repeat("select k + $ k from c where k < 9 union all ", 800) + "select 1) t",
}

func hungryStatement(random *rand.Rand) string {
	sizes := regexp.MustCompile(`\$\$?`)
	return sizes.ReplaceAllStringFunc(hungry[random.IntN(len(hungry))], func(mark string) string {
		if mark == "$$" {
			return "$"
		}
		return strconv.Itoa(1 + random.IntN(3000))
	})
}

// awaitNothingHeld waits until a server holds nothing and runs nothing.
func awaitNothingHeld(t testing.TB, p *rig.Process) {
	t.Helper()
	must(t, rig.Await(func() error {
		for _, name := range []string{"zarrow_running_tasks", "zarrow_reserved_bytes", "zarrow_scratch_bytes"} {
			if value := metric(t, p, name); value != 0 {
				return fmt.Errorf("%s is %d", name, value)
			}
		}
		return nil
	}))
}

// cancelAtRandom runs hungry statements, and returns the server and the longest time from a cancel until all was free.
func cancelAtRandom(t testing.TB, statements int) (p *rig.Process, slowest time.Duration, slowestSQL string) {
	p = serve(t, "--memory", "128MB", "--scratch-limit", "2GB", "--set", "stage_reuse=off")
	conn, random := connect(t, p.DSN()), rand.New(rand.NewPCG(*seed, 17))
	ask(t, conn, largeSetup)
	for range statements {
		sql, ended := hungryStatement(random), make(chan error, 1)
		go func() {
			_, err := query(t.Context(), conn, "begin; "+sql)
			ended <- err
		}()
		var err error
		var cancelled time.Time
		delay := time.Duration(random.Float64() * random.Float64() * float64(time.Second))
		// A request that comes between two statements is lost.
		for done := false; !done; delay = 100 * time.Millisecond {
			select {
			case err = <-ended:
				done = true
			case <-time.After(delay):
				cancelled = cmp.Or(cancelled, time.Now())
				must(t, conn.PgConn().CancelRequest(t.Context()))
			}
		}
		failure, _ := errors.AsType[*pgconn.PgError](err)
		if err != nil && (failure == nil || !regexp.MustCompile(`^(57014|53|54)`).MatchString(failure.Code)) {
			t.Fatalf("%.200s: %v", sql, err)
		}
		ask(t, conn, "rollback")
		awaitNothingHeld(t, p)
		if took := time.Since(cancelled); !cancelled.IsZero() && took > slowest {
			slowest, slowestSQL = took, sql
		}
	}
	return p, slowest, slowestSQL
}

func TestCancelledStatementsLeaveNothingBehind(t *testing.T) { cancelAtRandom(t, 60) }

// BenchmarkCancel reports the worst of b.N statements, under a budget of 128MB.
func BenchmarkCancel(b *testing.B) {
	p, slowest, sql := cancelAtRandom(b, b.N)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	must(b, err)
	peak, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	must(b, err)
	b.ReportMetric(float64(peak)/1024, "peak-MB")
	b.ReportMetric(slowest.Seconds()*1000, "ms-to-stop")
	b.Logf("slowest to stop: %.200s", sql)
}
