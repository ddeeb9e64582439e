package zarrow

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWhatIsCommittedIsThereWhenTheWarehouseIsOpenedAgain(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "it's here")
	source := "memory=64MB TimeZone=Asia/Tokyo warehouse='" + strings.ReplaceAll(folder, "'", "''") + "'"
	db, err := sql.Open("zarrow", source)
	must(t, err)
	_, err = db.Exec("create table t (id int primary key, at timestamptz, note text)")
	must(t, err)
	for id, commits := range []bool{true, false} {
		tx, err := db.Begin()
		must(t, err)
		_, err = tx.Exec("insert into t values ($1, $2, $3)", id, time.Unix(0, 0), strings.Repeat("x", 1<<20))
		must(t, err)
		if commits {
			must(t, tx.Commit())
		} else {
			must(t, tx.Rollback())
		}
	}
	_, err = db.Exec("insert into t values (0)")
	if failure, ok := errors.AsType[*pgconn.PgError](err); !ok || failure.Code != "23505" {
		t.Errorf("a second row with the key gave %v", err)
	}
	must(t, db.Close())

	db, err = sql.Open("zarrow", source)
	must(t, err)
	var got string
	must(t, db.QueryRow("select string_agg(concat_ws(' ', id, at, length(note)), ';') from t").Scan(&got))
	if got != "0 1970-01-01 09:00:00+09 1048576" {
		t.Errorf("got %q", got)
	}
	must(t, db.Close())
}

func TestAContextStopsAQuery(t *testing.T) {
	db, err := sql.Open("zarrow", "warehouse="+t.TempDir())
	must(t, err)
	defer func() { must(t, db.Close()) }()
	ctx, stop := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer stop()
	_, err = db.ExecContext(ctx, "select sum(i % 7) from generate_series(1, 1e13::bigint) i")
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	for running := 1; running > 0; time.Sleep(10 * time.Millisecond) {
		must(t, db.QueryRow("select count(*) from zarrow.queries where state = 'running'").Scan(&running))
	}
}

func TestABadSourceNamesItsFault(t *testing.T) {
	for source, want := range map[string]string{
		"data": "expected key=value", "memory=lots": "memory", "colour=red": "colour",
	} {
		_, err := sql.Open("zarrow", source)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", source, err)
		}
	}
}
