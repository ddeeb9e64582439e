package tests

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

var kills = flag.Int("kills", 8, "how many times to kill a server that is writing")

// step returns the statement that takes a warehouse from step n-1 to n. After each, every row of ledger has the same
// step. The table mirror has that step too.
func step(n int) string {
	return fmt.Sprintf(
		"begin; update mirror set step = %d; comment on table mirror is '%[1]d'; %s; commit", n, changeLedger(n),
	)
}

func changeLedger(n int) string {
	switch n % 4 {
	case 0:
		return fmt.Sprintf("update ledger set step = %d", n)
	case 1:
		return fmt.Sprintf(
			"delete from ledger; insert into ledger select %d, i %% 3, i from generate_series(1, 3000) i", n,
		)
	case 2:
		return fmt.Sprintf(
			"create table next with (partition_by = part) as select %d as step, part, i from ledger; drop table "+
				"ledger; alter table next rename to ledger",
			n,
		)
	default:
		return fmt.Sprintf(
			"insert into ledger select %d, part, i from ledger; delete from ledger where step < %[1]d", n,
		)
	}
}

func TestKillingAWriterLosesNoCommitAndShowsNoPart(t *testing.T) {
	flags := []string{"--warehouse", t.TempDir(), "--set=vacuum_retention=0"}
	p := serve(t, flags...)
	conn := connect(t, p.DSN())
	ask(t, conn,
		"create table ledger with (partition_by = part) as select 0 as step, i % 3 as part, i from "+
			"generate_series(1, 3000) i",
	)
	ask(t, conn, "create table mirror as select 0 as step; comment on table mirror is '0'")
	done, unacknowledged := 0, 0
	for run := range *kills {
		r := rand.New(rand.NewPCG(*seed, uint64(run)))
		time.AfterFunc(time.Duration(r.Int64N(int64(150*time.Millisecond))), p.Kill)
		var err error
		for err == nil {
			_, err = query(t.Context(), conn, step(done+1))
			if err == nil {
				done++
				if r.IntN(4) == 0 {
					_, err = query(t.Context(), conn, "vacuum")
				}
			}
		}
		if errors.As(err, new(*pgconn.PgError)) {
			t.Fatalf("run %d: %v", run, err)
		}
		p.Wait()
		p = serve(t, flags...)
		conn = connect(t, p.DSN())
		state := func(n int) string { return fmt.Sprint(n, " | 3000 | 4501500") }
		if got := ask(t, conn, "select step, count(*), sum(i) from ledger group by 1"); got == state(done+1) {
			done, unacknowledged = done+1, unacknowledged+1
		} else if got != state(done) {
			t.Fatalf("run %d: after step %d the table has %s", run, done, got)
		}
		expect(t, conn, "select name from zarrow.tables where kind = 'table'", "ledger\nmirror")
		expect(t, conn, "select step, obj_description('mirror'::regclass) from mirror", fmt.Sprint(done, " | ", done))
	}
	t.Logf("%d commits, of which %d were not acknowledged", done, unacknowledged)
	if done == 0 {
		t.Error("nothing was committed")
	}
}

func TestAWriteThatLosesAWorkerAddsItsRowsOnce(t *testing.T) {
	conn, all := cluster(t, 2)
	watcher, ended := connect(t, all[0].DSN()), make(chan error)
	go func() {
		_, err := query(t.Context(), conn, "create table once as select i from generate_series(1, 8000000) i")
		ended <- err
	}()
	awaitAnswer(t, watcher,
		"select count(*) from zarrow.stages s join zarrow.queries q on q.id = query_id where sql like 'create%' and "+
			"tasks > 1",
		"1",
	)
	all[1].Kill()
	must(t, <-ended)
	expect(t, watcher,
		"select retried_tasks > 0 from zarrow.stages s join zarrow.queries q on q.id = query_id where sql like "+
			"'create%'",
		"t",
	)
	expect(t, conn, "select count(*), sum(i) from once", "8000000 | 32000004000000")
}

func TestAFullDiskFailsOnlyItsStatement(t *testing.T) {
	if !isolated(t) {
		return
	}
	must(t, exec.Command("ip", "link", "set", "lo", "up").Run())
	warehouse := t.TempDir()
	must(t, syscall.Mount("tmpfs", warehouse, "tmpfs", 0, "size=512k"))
	t.Cleanup(func() { must(t, syscall.Unmount(warehouse, syscall.MNT_DETACH)) })
	// With more cores, the other tasks of a failed statement give their space back a moment after it ends, and the disk
	// would not stay full.
	conn := connect(t, serve(t, "--warehouse", warehouse, "--cores", "1").DSN())
	ask(t, conn, "create table small as select 1::float8 as n")
	expectError(t, conn, "insert into small select random() from generate_series(1, 300000)", "53100")
	ask(t, conn, "insert into small values (2)")
	filler := filepath.Join(warehouse, "filler")
	if err := os.WriteFile(filler, make([]byte, 1<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("the disk did not fill: %v", err)
	}
	for _, sql := range []string{"truncate small", "drop table small", "update small set n = 0"} {
		expectError(t, conn, sql, "53100")
	}
	must(t, os.Remove(filler))
	expect(t, conn, "insert into small values (3); select sum(n) from small", "6")
}
