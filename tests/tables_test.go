package tests

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/jackc/pgx/v5"
)

// checkTwoWriters leaves 19 rows in the table shared.
func checkTwoWriters(t *testing.T, a, b *pgx.Conn) {
	t.Helper()
	ask(t, a, "create table shared (n int)")
	var writers sync.WaitGroup
	for _, conn := range []*pgx.Conn{a, b} {
		writers.Go(func() {
			for n := range 10 {
				if _, err := conn.Exec(t.Context(), "insert into shared values ($1)", n); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	expect(t, a, "begin; select count(*), sum(n) from shared", "20 | 90")
	ask(t, b, "delete from shared where n = 0; insert into shared values (100)")
	expect(t, a, "update shared set n = n + 1; select count(*), sum(n) from shared", "20 | 110")
	expectError(t, a, "commit", "40001")
	expect(t, a, "select count(*), sum(n) from shared", "19 | 190")
	ask(t, a, "begin; create table rival (n int)")
	ask(t, b, "create table rival (n int)")
	expectError(t, a, "commit", "40001")
}

func TestTwoCoordinatorsShareAWarehouse(t *testing.T) {
	warehouse := t.TempDir()
	a, b := connect(t, serve(t, "--warehouse", warehouse).DSN()), connect(t, serve(t, "--warehouse", warehouse).DSN())
	checkTwoWriters(t, a, b)
	ask(t, a, "begin; select * from shared")
	ask(t, b, "insert into rival values (1)")
	expect(t, a, "select count(*) from rival", "0")
	ask(t, a, "rollback; create temp table own as select 1")
	expectError(t, b, "select * from own", "42P01")
	must(t, a.Close(t.Context()))
	awaitIdle(t, filepath.Join(warehouse, "temporary"))
}

func dataFiles(warehouse string) int {
	return len(slices.DeleteFunc(filesIn(warehouse), func(path string) bool {
		return !strings.HasPrefix(filepath.Base(path), "part-")
	}))
}

func TestPartitionsAndVacuum(t *testing.T) {
	warehouse := t.TempDir()
	conn := connect(t, serve(t, "--warehouse", warehouse, "--workers", "2").DSN())
	files := func(after string, want int) {
		t.Helper()
		ask(t, conn, after)
		if dataFiles(warehouse) != want {
			t.Errorf("%s: %d files, want %d", after, dataFiles(warehouse), want)
		}
	}
	files("create table parts with (partition_by = 't') as select id, t from big", 3)
	files("insert into parts values (-1, true), (-2, null)", 5)
	files("begin; insert into parts values (0, false); rollback", 5)
	want := ask(t, conn, "select t, count(*), sum(id) from parts group by 1 order by 1")
	files("vacuum parts", 7)
	ask(t, conn, "set vacuum_retention = 0")
	files("vacuum", 3)
	expect(t, conn, "select t, count(*), sum(id) from parts group by 1 order by 1", want)
	if plan := ask(t, conn, "explain select id from parts where t = true"); !strings.Contains(plan, "1 row group") {
		t.Errorf("no partition is pruned:\n%s", plan)
	}
	expectError(t, conn, "begin; vacuum", "25001")
	files("rollback; drop table parts", 3)
	files("vacuum", 0)
}

func TestMergeRewritesOnlyTheFilesThatItMust(t *testing.T) {
	warehouse := t.TempDir()
	conn := connect(t, serve(t, "--warehouse", warehouse).DSN())
	ask(t, conn,
		"create table parts with (partition_by = 'part') as select id, id % 3 as part from generate_series(1, 6) id",
	)
	const merge = "merge into parts p using (values (1), (7)) s (id) on p.id = s.id "
	ask(t, conn, merge+"when not matched then insert values (s.id, 0)")
	ask(t, conn, merge+"when matched and s.id = 1 then update set part = 5")
	expect(t, conn,
		"select part, sum(zarrow.public.parts.id) from parts group by 1 order by 1",
		"0 | 16\n1 | 4\n2 | 7\n5 | 1",
	)
	if files := dataFiles(warehouse); files != 3+1+3 {
		t.Errorf("%d files, want the first three, the insert's, and three in place of the two that matched", files)
	}
	expectError(t, conn, merge+"and random() < 0.5 when matched then delete", "0A000", "volatile")
}

func TestRestatingACommentConflictsWithNoOne(t *testing.T) {
	a, b := twoCoordinators(t)
	ask(t, a, "create table model (n int); comment on table model is 'kept'")
	ask(t,
		a,
		"begin; insert into model values (1); comment on table model is 'kept'; comment on column model.n is null",
	)
	ask(t, b, "grant select on model to public")
	expect(t, a, "commit; select count(*) from model", "1")
}

func TestInfinityIsReadFromTextAndNamesNoPartition(t *testing.T) {
	conn := connect(t, serve(t, "--data", t.TempDir()).DSN())
	ask(t, conn, "create table open with (partition_by = 'until') as select 1 as n, date '2024-01-01' as until")
	expectError(t, conn, "insert into open values (2, 'infinity')", "0A000", "partition column")
	ask(t, conn, "copy (select date '-infinity' as since) to 'ends.csv' with (header)")
	expect(t, conn,
		"select since, isfinite(since) from read_csv('ends.csv', header => true, types => 'since date')",
		"-infinity | f",
	)
}

func TestColumnsAreListedInTheirOrder(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	ask(t, conn, "create table mixed (z text, y int, x date, w int[], v bool)")
	expect(t, conn,
		"select column_name, data_type from information_schema.columns where table_name = 'mixed'",
		"z | text\ny | integer\nx | date\nw | ARRAY\nv | boolean",
	)
}

func TestCopy(t *testing.T) {
	folder := t.TempDir()
	conn, oracle := connect(t, serve(t, "--data", folder, "--data", data).DSN()), postgres(t)
	const rows = `select id, k, n, w, f, s || E'\t"\\,\n' as s, nullif(s, 'a') as u, d, t from mid order by id`
	ask(t, conn, "create table landed as "+rows+" limit 0")
	for _, options := range []string{"", "(format csv, header, null 'NA', delimiter ';')", "(format binary)"} {
		var got, want bytes.Buffer
		_, err := oracle.PgConn().CopyTo(t.Context(), &want, "copy ("+rows+") to stdout "+options)
		must(t, err)
		tag, err := conn.PgConn().CopyFrom(
			t.Context(), bytes.NewReader(want.Bytes()), "truncate landed; copy landed from stdin "+options,
		)
		must(t, err)
		_, err = conn.PgConn().CopyTo(t.Context(), &got, "copy landed to stdout "+options)
		must(t, err)
		if tag.String() != "COPY 700" || !bytes.Equal(got.Bytes(), want.Bytes()) {
			t.Errorf("%s: %s, and other bytes than PostgreSQL's", options, tag)
		}
	}
	ask(t, conn, "copy landed to 'a.parquet'; copy landed to 'b.csv'")
	for _, file := range []string{"a", "b"} {
		expect(t, conn, "select id, k, n, w, f::float8, s, u, d, t from "+file, ask(t, oracle, rows))
	}
	ask(t, conn,
		"copy landed to 'c.bin' (format binary); copy landed from 'b.csv'; copy landed from 'c.bin' (format binary)",
	)
	expect(t, conn,
		"select min(n), count(*) from (select count(*) as n from landed group by id, k, n, w, f, s, u, d, t) g",
		"3 | 700",
	)
	ask(t, conn, "create table few_columns (a int, b text default 'x', c int) partition by list (c)")
	_, err := conn.CopyFrom(
		t.Context(), pgx.Identifier{"few_columns"}, []string{"c", "a"}, pgx.CopyFromRows([][]any{{1, 2}, {3, nil}}),
	)
	must(t, err)
	_, err = conn.PgConn().CopyFrom(
		t.Context(), strings.NewReader("1\ty\t1\nmany\ty\t1\n"), "copy few_columns from stdin",
	)
	expectCode(t, err, "22P02", "line 2, column a")
	_, err = conn.PgConn().CopyFrom(
		t.Context(),
		io.MultiReader(strings.NewReader("1\ty\t1\n"), iotest.ErrReader(io.ErrClosedPipe)),
		"copy few_columns from stdin",
	)
	expectCode(t, err, "57014")
	expect(t, conn, "select * from few_columns order by c", "2 | x | 1\nNULL | x | 3")
}

// testdata/warehouse1 was written by testdata/warehouse1.sql, in format 1, and must never be written again.
func TestAWarehouseOfFormat1Opens(t *testing.T) {
	warehouse := t.TempDir()
	must(t, os.CopyFS(warehouse, os.DirFS("testdata/warehouse1")))
	conn := connect(t, serve(t, "--warehouse", warehouse).DSN())
	expect(t, conn, "select * from every_type",
		`t | 1 | 2 | 3 | 4.50 | 0.125 | 1.5 | 2.5 | é | abc | ab   | \x00ff | 2024-02-29 | 12:34:56.5 | 2024-01-01 `+
			`01:02:03 | `+
			`2024-06-01 10:00:00+00 | 1 mon 2 days 00:00:03 | a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11 | {"b":1} | {"a": `+
			`[2]} | {1,NULL} | {"a b"}`)
	ask(t, conn, "insert into shop.stock (id) values (9)")
	expect(t, conn,
		"select * from shop.stock order by id",
		"1 | nut | a/b | NULL\n3 | bolt | NULL | NULL\n9 | none | NULL | NULL",
	)
	expect(t, conn, "select * from shop.numbers order by 1", "1\n3\n9")
	expect(t, conn, "select comment from zarrow.tables where name = 'stock'", "What is on the shelves")
	expectError(t, conn, "insert into shop.stock (item) values ('x')", "23502")
	expectError(t, conn, "select * from dropped", "42P01")
	ask(t, conn,
		"alter table shop.stock drop column item; alter table shop.stock rename id to code; "+
			"update every_type set i = 7",
	)
	ask(t, conn, "vacuum")
	expectError(t, conn, "alter table shop.stock drop column code", "2BP01")
	again := connect(t, serve(t, "--warehouse", warehouse).DSN())
	expect(t, again, "select sum(number), (select i from every_type) from shop.numbers", "13 | 7")
	must(t, os.WriteFile(
		filepath.Join(warehouse, "_catalog", "00000000000000000099.checkpoint.json"), []byte(`{"format": 99}`), 0o600,
	))
	if out, _ := run("", "sql", "--warehouse", warehouse, "-c", "select 1"); !strings.Contains(out, "format 99") {
		t.Errorf("a newer format gave %s", out)
	}
}
