package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

func TestTasksEncodeALargeResultAsTheCoordinatorWould(t *testing.T) {
	conn, _ := cluster(t, 2)
	ask(t, conn, "set timezone = 'Asia/Kolkata'; set datestyle = 'German'; set bytea_output = 'escape'")
	const rows = `select n, nullif(n % 7, 0) / 3.0, to_timestamp(n), array[n::text], n::text::bytea
		from generate_series(1, 50000) n order by 1 offset 3`
	ask(t, conn, "begin; declare c cursor for "+rows)
	if ask(t, conn, rows) != ask(t, conn, "fetch all from c") {
		t.Error("the rows differ from a cursor's")
	}
	for _, format := range []int16{0, 1} {
		result, _ := conn.Query(t.Context(), "select n::int8 from generate_series(1, $1::int) n order by 1",
			pgx.QueryResultFormats{format}, 50000)
		numbers, err := pgx.CollectRows(result, pgx.RowTo[int64])
		if err != nil || len(numbers) != 50000 || numbers[49999] != 50000 {
			t.Fatalf("format %d gives %d rows: %v", format, len(numbers), err)
		}
	}
	// A message takes at least 12 bytes, and the number alone 4.
	ask(t, conn, "select n::int4 as lean from generate_series(1, 50000) n")
	expect(t, conn, `select sum(s.output_bytes) > 12 * 50000
		from zarrow.stages s join zarrow.queries q on q.id = s.query_id
		where q.sql like 'select n::int4 as lean%'`, "t")
}

func TestTasksParseALargeCopy(t *testing.T) {
	warehouse := t.TempDir()
	p := coordinator(t, "--warehouse", warehouse)
	worker(t, p.Ready["rpc"])
	conn := connect(t, p.DSN())
	awaitWorkers(t, conn, 1)
	ask(t, conn, "create table t (k int primary key, s text, d date, made text default 'x'); set datestyle = 'DMY'")
	var text strings.Builder
	text.WriteString("k,s,d\n")
	for k := range 100_000 {
		fmt.Fprintf(&text, "%d,\"%s\n\\.\nend\",02/01/2020\n", k, strings.Repeat("s", 90))
	}
	load := func(tail string) error {
		const sql = "copy t (k, s, d) from stdin (format csv, header)"
		_, err := conn.PgConn().CopyFrom(t.Context(), strings.NewReader(text.String()+tail), sql)
		return err
	}
	expectCode(t, load("x,,\n"), "22P02", "COPY t", "line 300002, column k")
	expectCode(t, load("7,,\n"), "23505")
	expect(t, conn, "select count(*) from t", "0")
	must(t, load("\\.\n"+strings.Repeat("not read\n", 300_000)))
	expect(t, conn, "select count(*), max(k), min(length(s)), max(d), min(made) from t",
		"100000 | 99999 | 97 | 2020-01-02 | x")
	expect(t, conn, `select s.tasks > 0 from zarrow.stages s join zarrow.queries q on q.id = s.query_id
		where q.sql like 'copy t%' and q.error like '%line 300002%'`, "t")
	for _, path := range filesIn(warehouse) {
		if _, err := os.Stat(path); err == nil && filepath.Ext(path) == ".copy" {
			t.Errorf("%s is left", path)
		}
	}
}
