package tests

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/zarrowdb/zarrow/tests/internal/rig"
)

func asRoleR(p *rig.Process) string { return strings.Replace(p.DSN(), "zarrow@", "r@", 1) }

// inBackground starts a statement, and returns a wait for its outcome.
func inBackground(t *testing.T, conn *pgx.Conn, sql string) (wait func() error) {
	ended := make(chan error, 1)
	go func() {
		_, err := query(context.Background(), conn, sql)
		ended <- err
	}()
	wait = sync.OnceValue(func() error { return <-ended })
	t.Cleanup(func() {
		_ = conn.PgConn().Conn().Close()
		_ = wait()
	})
	return wait
}

func cancelInConsole(t *testing.T, p *rig.Process, watcher *pgx.Conn, condition string) {
	t.Helper()
	awaitAnswer(t, watcher, "select count(*) from zarrow.queries where "+condition, "1")
	id := ask(t, watcher, "select id from zarrow.queries where "+condition)
	response, err := http.Post("http://"+p.Ready["http"]+"/queries/"+id+"/cancel", "", nil)
	must(t, err)
	must(t, response.Body.Close())
}

func TestARoleCannotLiftItsLimits(t *testing.T) {
	p := serve(t)
	root := connect(t, p.DSN())
	ask(t, root, "create role r login connection limit 2; create role other; grant other to r")
	ask(t, root, "alter role r set max_statement_time = '200ms'")
	expect(t, root, "select rolconnlimit from pg_roles where rolname = 'r'", "2")
	conn := connect(t, asRoleR(p))
	for _, sql := range []string{
		"set max_statement_time = 0",
		"select set_config('MAX_STATEMENT_TIME', '0', false)",
		"set max_running_queries = 9",
		"alter role r set max_statement_time = 0",
		"alter role r reset max_statement_time",
		"alter role r connection limit -1",
	} {
		expectError(t, conn, sql, "42501")
	}
	_, err := pgx.Connect(t.Context(), asRoleR(p)+"&max_statement_time=0")
	expectCode(t, err, "42501")
	ask(t, conn, "alter role r reset all; reset all; set statement_timeout = '1h'; set role other")
	expectError(t, conn, endless, "57014", "timeout")
	expect(t, connect(t, asRoleR(p)), "show max_statement_time", "200ms")
	_, err = pgx.Connect(t.Context(), asRoleR(p))
	expectCode(t, err, "53300", `role "r"`)
}

func TestARolesQueriesWaitForItsOthers(t *testing.T) {
	p := serve(t)
	root := connect(t, p.DSN())
	ask(t, root, "create role r login; alter role r set max_running_queries = 1")
	const states = "select string_agg(state, ' ' order by id) from zarrow.queries where role = 'r'"
	first := inBackground(t, connect(t, asRoleR(p)), endless)
	// A statement is running for a moment before it is planned too, and the second could overtake it then.
	awaitAnswer(t, root, "select count(*) > 0 from zarrow.stages s join zarrow.queries q on q.id = s.query_id "+
		"where q.role = 'r'", "t")
	awaitAnswer(t, root, states, "running")
	second := inBackground(t, connect(t, asRoleR(p)), "select count(*) from generate_series(1, 1000)")
	awaitAnswer(t, root, states, "running queued")
	cancelInConsole(t, p, root, "role = 'r' and state = 'running'")
	expectCode(t, first(), "57014", "user request")
	must(t, second())
}

func TestARoleKeepsToItsShareOfMemoryAndScratch(t *testing.T) {
	p := serve(t, "--memory", "512MB", "--scratch-limit", "1GB", "--set", "stage_reuse=off")
	root := connect(t, p.DSN())
	ask(t,
		root,
		"create role r login; alter role r set max_memory_percent = 2; alter role r set max_scratch_percent = 5",
	)
	sorted := func(rows int) string {
		return fmt.Sprintf("select repeat(md5(i::text), 30) from generate_series(1, %d) i order by 1", rows)
	}
	const large = "select length(repeat('x', 100000000 + i)) from generate_series(1, 1) i"
	ask(t, root, large)
	conn := connect(t, asRoleR(p))
	expectError(t, conn, large, "53200", "max_memory_percent")
	// What an idle cursor holds counts against the role's other sessions.
	ask(t, conn, "begin; declare c cursor for "+sorted(14_000)+"; fetch 1 from c")
	expectError(
		t, connect(t, asRoleR(p)), "select count(*) from ("+sorted(100_000)+" offset 1) t", "53100", "role's limit",
	)
	expect(t, root, "select count(*) from ("+sorted(100_000)+" offset 1) t", "99999")
	ask(t, conn, "commit")
	awaitNothingHeld(t, p)
}

func TestOrdinaryRolesCannotShutOutASuperuser(t *testing.T) {
	p := serve(t, "--max-connections", "7", "--memory", "128MB", "--cores", "2")
	setup := connect(t, p.DSN())
	ask(t, setup, "create role r login")
	must(t, setup.Close(t.Context()))
	must(t, rig.Await(func() error {
		if metric(t, p, "zarrow_sessions") > 0 {
			return errors.New("the session has not ended")
		}
		return nil
	}))
	for range 7 {
		inBackground(t, connect(t, asRoleR(p)), endless)
	}
	_, err := pgx.Connect(t.Context(), asRoleR(p))
	expectCode(t, err, "53300")
	for range 300 { // Sockets that never log in.
		socket, err := net.Dial("tcp", p.Ready["listen"])
		must(t, err)
		t.Cleanup(func() { _ = socket.Close() })
	}
	root := connect(t, p.DSN())
	awaitAnswer(t, root, "select count(*) from zarrow.queries where role = 'r' and state <> 'planning'", "7")
	ask(t, root, "set statement_timeout = '20s'")
	expect(t, root, "select count(*) from (select i % 10 from generate_series(1, 5000000) i group by 1) t", "10")
	ask(t, root, "select pg_cancel_backend(pid) from pg_stat_activity where usename = 'r'")
	awaitNothingHeld(t, p)
}

func TestWorkStopsThoughTheClientDoesNotRead(t *testing.T) {
	p := serve(t)
	watcher := connect(t, p.DSN())
	for _, sql := range []string{
		"select i from generate_series(1, 9000000000) i", "copy (select generate_series(1, 9000000000)) to stdout",
	} {
		conn := connect(t, p.DSN())
		ask(t, conn, "set statement_timeout = '700ms'")
		results := conn.PgConn().Exec(t.Context(), sql)
		awaitAnswer(t, watcher, "select state from zarrow.queries where sql = '"+sql+"'", "cancelled")
		expectCode(t, results.Close(), "57014", "timeout")
	}
	results := connect(t, p.DSN()).PgConn().Exec(t.Context(), "select -i from generate_series(1, 9000000000) i")
	cancelInConsole(t, p, watcher, "sql like 'select -i%' and state = 'running'")
	expectCode(t, results.Close(), "57014", "user request")
	awaitNothingHeld(t, p)
}

func TestTheWorkBehindACursorCanBeStopped(t *testing.T) {
	p := serve(t)
	conn := connect(t, p.DSN())
	ask(t, conn, "begin; set local statement_timeout = '300ms'; declare c cursor for "+endless)
	awaitNothingHeld(t, p)
	expectError(t, conn, "fetch 1 from c", "57014", "timeout")
	ask(t, conn, "rollback; begin; declare c cursor for "+endless)
	must(t, conn.PgConn().CancelRequest(t.Context()))
	awaitNothingHeld(t, p)
	expectError(t, conn, "fetch 1 from c", "57014", "user request")
}

func TestPlanningIsShownReservedAndCancelled(t *testing.T) {
	p := serve(t, "--memory", "128MB")
	conn := connect(t, p.DSN())
	slow := "select " +
		each(900, "strpos(md5(repeat('#', 1000000)), 'x') + regexp_count(repeat('a', 99999), 'a+?b')", ", ")
	planning := inBackground(t, conn, slow)
	cancelInConsole(t, p, connect(t, p.DSN()), "state = 'planning'")
	expectCode(t, planning(), "57014")
	expectError(t, conn, "select "+each(200, "repeat('#', 2000000)", ", "), "53200", "planning")
	expectError(t, conn, "select 1 in ("+strings.Repeat("1,", 2_000_000)+"1)", "53200", "parsing")
	awaitNothingHeld(t, p)
}

func TestLargeValuesAreTakenAFewAtATime(t *testing.T) {
	conn := connect(t, serve(t, "--memory", "128MB").DSN())
	ask(t, conn, largeSetup)
	expect(t, conn, "select sum(length(repeat(s, 10000))) from c where k <= 3000", "960000000")
	expect(t, conn, "select count(*) from c where k <= 3000 and length(repeat(s, 10000 + k % 2)) > 320000", "1500")
	expect(t, conn, "select length(b.s), c.k from bulky b, c where c.k < 300 order by c.k desc limit 1", "960000 | 299")
	expect(t, conn,
		"select count(*), min(length(s)) from (select b.s || c.k s from bulky b, c where c.k <= 25 order by 1 "+
			"offset 1) t",
		"299 | 960001")
}

func TestRecursionSpillsWhatItHasSeen(t *testing.T) {
	conn := connect(t, serve(t, "--memory", "16MB").DSN())
	// Each round comes back to rows of earlier ones, and every number below the modulus is reached.
	const sql = `with recursive r (n, s) as (
			select i, repeat('x', 40) from generate_series(0, 49999) i
			union select (n + step) % 300000, s from r, (values (50000), (100000), (0)) v (step))
		select count(*), sum(n) from r`
	expect(t, conn, sql, "300000 | 44999850000")
	if plan := ask(t, conn, "explain analyze "+sql); !regexp.MustCompile(`Recursion .*spilled`).MatchString(plan) {
		t.Errorf("the recursion did not spill:\n%s", plan)
	}
}

func TestExplainShowsEachOperatorAndEveryWrite(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	ask(t, conn, "create table t as select i k from generate_series(1, 1000) i")
	var plans []struct {
		Plan struct {
			Type  string `json:"Node Type"`
			Plans []struct {
				Rows int `json:"Actual Rows"`
			}
		}
	}
	must(t, json.Unmarshal(
		[]byte(ask(t, conn, "explain (analyze, format json) select k + 1 from t where k > 990")), &plans,
	))
	if root := plans[0].Plan; root.Type != "Project" || root.Plans[0].Rows != 10 {
		t.Errorf("got %+v", root)
	}
	for _, sql := range []string{
		"insert into t select k from t where k <= 10",
		"update t set k = 0 where k = 1000",
		"delete from t where k = 999",
		"merge into t using (values (5000)) s (k) on t.k = s.k when not matched then insert values (s.k)",
		"create table u as select * from t",
	} {
		const state = "select count(*), sum(k), to_regclass('u') from t"
		before := ask(t, conn, state)
		for _, explain := range []string{"explain ", "explain analyze "} {
			expect(t, conn, state, before)
			if plan := ask(t, conn, explain+sql); !strings.Contains(plan, "Write to") {
				t.Errorf("%s%s:\n%s", explain, sql, plan)
			}
		}
	}
	expect(t, conn, "select count(*), sum(k) from u", "1010 | 503556")
}
