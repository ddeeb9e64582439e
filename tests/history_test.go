package tests

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/zarrowdb/zarrow/tests/internal/rig"

	"github.com/jackc/pgx/v5/pgconn"
)

func TestEveryStatementIsRecordedWithItsOutcome(t *testing.T) {
	p := serve(t)
	conn, rival := connect(t, p.DSN()+"&application_name=report"), connect(t, p.DSN())
	ask(t, conn, "create table t as select 1 as n; create user u password 'hunter2'")
	ask(t, conn, "grant insert on t to u")
	_, err := conn.PgConn().CopyFrom(t.Context(), strings.NewReader("2\n"), "copy t from stdin")
	must(t, err)
	expectError(t, conn, "selec 1", "42601")
	expectError(t, conn, "create user v pasword 'hunter2'", "42601")
	_, err = conn.Prepare(t.Context(), "bad", "select missing from t")
	expectCode(t, err, "42703")
	expectError(t, conn, "set role u; select * from t", "42501")

	// The UPDATE itself goes well, and its commit at the Sync does not.
	pipeline := conn.PgConn().StartPipeline(t.Context())
	pipeline.SendQueryParams("update t set n = 3", nil, nil, nil, nil)
	pipeline.SendFlushRequest()
	must(t, pipeline.Flush())
	first, err := pipeline.GetResults()
	must(t, err)
	must(t, first.(*pgconn.ResultReader).Read().Err)
	ask(t, rival, "delete from t")
	must(t, pipeline.Sync())
	expectCode(t, pipeline.Close(), "40001")

	const ofReport = " from zarrow.queries where application = 'report'"
	expect(t, rival, "select role, sql, state, coalesce(sqlstate, tag)"+ofReport+" order by id",
		`zarrow | create table t as select 1 as n | finished | SELECT 1
zarrow | CREATE ROLE u … | finished | CREATE ROLE
zarrow | grant insert on t to u | finished | GRANT
zarrow | copy t from stdin | finished | COPY 1
zarrow | selec 1 | failed | 42601
zarrow | create user v pasword … | failed | 42601
zarrow | select missing from t | failed | 42703
zarrow | set role u | finished | SET
u | select * from t | failed | 42501
zarrow | update t set n = 3 | failed | 40001`)
	expect(t, rival, "select distinct client"+ofReport, conn.PgConn().Conn().LocalAddr().String())
	log := p.Log()
	if !strings.Contains(log, `code=42703 error="column \"missing\" does not exist"`) ||
		strings.Contains(log, "hunter2") {
		t.Errorf("the log is %s", log)
	}
}

func TestTheHistoryOutlivesItsCoordinatorButNotItsRole(t *testing.T) {
	warehouse := t.TempDir()
	first, second := serve(t, "--warehouse", warehouse), serve(t, "--warehouse", warehouse)
	ask(t, connect(t, second.DSN()), "create user u")
	ask(t, connect(t, as(first.DSN(), "u", "")), "select 1 as mine from generate_series(1, 2) group by 1")
	const mine = " from zarrow.queries where sql like 'select 1 as mine%'"
	awaitAnswer(t, connect(t, as(second.DSN(), "u", "")), "select count(*)"+mine, "1")

	ask(t, connect(t, first.DSN()), "select 1 as last_words")
	first.Signal(syscall.SIGTERM)
	first.Wait()
	again := serve(t, "--warehouse", warehouse)
	conn := connect(t, again.DSN())
	expect(t, conn, "select count(*) from zarrow.queries where sql = 'select 1 as last_words'", "1")
	expect(t, conn, "select count(*) - count(distinct id) from zarrow.queries", "0")
	page := get(t, again, "/queries/"+ask(t, conn, "select id"+mine))
	if !strings.Contains(page, "Operators") || !strings.Contains(page, "Tasks by worker") {
		t.Errorf("the old query's page is %s", page)
	}
	ask(t, conn, "drop role u; create user u")
	expect(t, connect(t, as(again.DSN(), "u", "")), "select count(*)"+mine, "0")
	for _, path := range filesIn(filepath.Join(warehouse, "_history", "ids")) {
		expectError(t, conn, "select * from read_csv('"+path+"')", "42501")
	}
}

func TestAHistoryThatCannotBeSavedFailsNoQuery(t *testing.T) {
	warehouse := t.TempDir()
	must(t, os.WriteFile(filepath.Join(warehouse, "_history"), nil, 0o600))
	p := serve(t, "--warehouse", warehouse)
	conn := connect(t, p.DSN())
	ask(t, conn, "create table t as select 1")
	expect(t, conn, "select count(*) from zarrow.queries", "1")
	if !strings.Contains(p.Log(), "cannot save the history") {
		t.Error("the log does not say so")
	}
}

// sleepAndDawdle runs a query that is slow by itself, and then one whose rows are read late.
func sleepAndDawdle(t *testing.T, conn *pgx.Conn) {
	t.Helper()
	ask(t, conn, "select pg_sleep(0.3)")
	rows, err := conn.Query(t.Context(), "select repeat('x', 1000) from generate_series(1, 50000)")
	must(t, err)
	time.Sleep(2 * time.Second)
	rows.Close()
}

func TestOnlyTimeSpentWaitingForTheClientIsItsFault(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	sleepAndDawdle(t, conn)
	expect(t, conn, "select client_wait > 250 from zarrow.queries order by id", "f\nt")
}

func TestAFullDiskUnderTheHistoryFailsNoQuery(t *testing.T) {
	if !isolated(t) {
		return
	}
	must(t, exec.Command("ip", "link", "set", "lo", "up").Run())
	warehouse := t.TempDir()
	history := filepath.Join(warehouse, "_history")
	must(t, os.Mkdir(history, 0o700))
	must(t, syscall.Mount("tmpfs", history, "tmpfs", 0, "size=1m"))
	t.Cleanup(func() { must(t, syscall.Unmount(history, syscall.MNT_DETACH)) })
	p := serve(t, "--warehouse", warehouse)
	conn, filler := connect(t, p.DSN()), filepath.Join(history, "filler")
	if err := os.WriteFile(filler, make([]byte, 2<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk gave %v", err)
	}
	ask(t, conn, "create table t as select 1 as n")
	must(t, rig.Await(func() error {
		if !strings.Contains(p.Log(), "no space left on device") {
			return errors.New("the log does not tell of the full disk")
		}
		return nil
	}))
	expect(t, conn, "insert into t values (2); select sum(n) from t", "3")

	// What waited in memory is saved once there is room.
	must(t, os.Remove(filler))
	other := connect(t, serve(t, "--warehouse", warehouse).DSN())
	awaitAnswer(t, other, "select count(*) from zarrow.queries where sql like 'create table t%'", "1")
}
