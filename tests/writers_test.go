package tests

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
)

func otherWriters(t *testing.T) *pgx.Conn {
	folder, err := filepath.Abs("testdata/writers")
	must(t, err)
	return connect(t, serve(t, "--data", folder).DSN())
}

func TestWhatOtherWritersMake(t *testing.T) {
	conn := otherWriters(t)
	expect(t, conn, "select * from int96", "1969-12-31 23:59:59.999999\n2024-02-29 12:00:00.25\nNULL")
	expect(t, conn,
		"select * from read_parquet('integer_*.parquet')",
		"-1.25 | -0.001\n99999.99 | 123456789012.345\nNULL | NULL",
	)
	expect(t, conn,
		"select count(*), count(d) from split_lz4 where r * 4 * 1000003::float8 = n and coalesce(d * 2, r) = r",
		"300 | 257",
	)
	for _, table := range []string{"orders", "read_delta('orders')"} {
		expect(t, conn,
			"select id, city, note from "+table+" order by id",
			"2 | a/b | NULL\n3 | NULL | NULL\n4 | a/b | late",
		)
		expect(t, conn, "select count(*) from "+table+" where city = 'a/b'", "2")
	}
	expectError(t, conn, "insert into orders values (5)", "42809")
}

func TestDurationsAreIntervals(t *testing.T) {
	conn := otherWriters(t)
	expect(t, conn, "select s, ms, us, ns, lap.took, lap.n, waits from durations order by id",
		"00:01:30 | 00:00:01.5 | 24:00:00.000001 | 00:00:00.000001 | 00:00:02.5 | 7 | {00:01:00,NULL}\n"+
			"-00:00:01 | -00:00:00.001 | -00:00:00.000001 | -00:00:00.000002 | NULL | 8 | {}\n"+
			"NULL | NULL | NULL | NULL | NULL | NULL | NULL")
	expect(t, conn, "select id from durations where s > '1 minute' and ms < '2 seconds'", "1")
}

func TestNanosecondsAreDroppedOnlyWhenAsked(t *testing.T) {
	conn := otherWriters(t)
	for column, want := range map[string]string{
		"took": "00:00:00.000001", "clock": "00:00:00.000001", "at": "1970-01-01 00:00:00.000001",
		"lap": `{"took": "00:00:00.000001"}`, "lap.took": "00:00:00.000001",
	} {
		values := "select distinct " + column + " from "
		expect(t, conn, values+"read_parquet('nanoseconds.parquet', microseconds => true)", want)
		expectError(t, conn, values+"nanoseconds", "22008", "nanoseconds.parquet", "microseconds => true")
	}
	expect(t, conn, "select sum(id) from nanoseconds", "3")
}

func TestWideDecimalsKeepEveryDigit(t *testing.T) {
	conn := otherWriters(t)
	expect(t, conn, "select wide - 1e45, s.x + 1 from wide_decimals where wide > 0 order by wide",
		"0.00000000000000000001 | 1"+strings.Repeat("0", 50)+"\n0.00000000000000000002 | 0")
	expect(t, conn, "select count(distinct wide), min(wide) from wide_decimals", "3 | -0.50000000000000000000")
	ask(t, conn, "create table t as select wide, s.x from wide_decimals")
	expect(t, conn, "select * from t order by 1", ask(t, conn, "select wide, s.x from wide_decimals order by 1"))
	ask(t, conn, "create table nested as select s from wide_decimals")
	expect(t, conn, "select s from nested order by s.x", ask(t, conn, "select s from wide_decimals order by s.x"))
}

func TestNestedLeavesAreWrittenBackExactly(t *testing.T) {
	folder := t.TempDir()
	must(t, os.CopyFS(folder, os.DirFS("testdata/writers")))
	conn := connect(t, serve(t, "--data", folder).DSN())
	big := strings.Repeat("9", 39) + ".00000000000000000001"
	expect(t, conn, `select s ->> 'at', s.x, s #>> '{in,at}', m from fine_leaves where id = 1`,
		"1970-01-01T00:00:00.000001001 | "+big+" | 1969-12-31T23:59:59.999999999+00:00 | "+
			`{"1970-01-01T00:00:00.000002": null, "1970-01-01T00:00:00.000001001": `+big+`}`)

	ask(t, conn, "create view many as select id + 4 * i as id, s, m, l, ll "+
		"from fine_leaves, generate_series(0, 9999) i")
	ask(t, conn, "create table in_delta as select * from many")
	ask(t, conn, "create table in_iceberg with (format = 'iceberg') as select * from many")
	ask(t, conn, "create table from_json as select * from many limit 0")
	ask(t, conn, "insert into from_json "+
		"select id, s::text::jsonb, m::text::jsonb, l::text::jsonb[], ll::text::jsonb[] from many")
	ask(t, conn, fmt.Sprintf("copy (select * from in_delta) to '%s/copy.parquet' (compression zstd)", folder))
	for _, table := range []string{"in_delta", "in_iceberg", "from_json", "read_parquet('copy.parquet')"} {
		for _, query := range []string{
			"select s, m, l, ll, count(*) from %s group by 1, 2, 3, 4 order by min(id)",
			"select id, s, m, l, ll from %s where id %% 9001 < 3 order by id",
			"select count(distinct s.at), sum(s.x), sum(s.took), max(s.clock), sum(s.n) from %s",
			"select distinct pg_typeof(s.x), pg_typeof(s.took), pg_typeof(s.clock), pg_typeof(s.n) from %s",
			// The statistics are those of the nearest values, which would refute these.
			"select count(*) from %s where s.x > 1e38",
			"select count(*) from %s where s.at > '1970-01-01 00:00:00.000001'",
		} {
			expect(t, conn, fmt.Sprintf(query, table), ask(t, conn, fmt.Sprintf(query, "many")))
		}
	}
	for _, format := range []string{"delta", "iceberg"} {
		const parts = "select id, ll[1] as first, l[1] as entry, s.in as inner_part from fine_leaves order by id"
		ask(t, conn, fmt.Sprintf("create table %s_parts with (format = '%[1]s') as %s", format, parts))
		expect(t, conn, "select * from "+format+"_parts order by id", ask(t, conn, parts))
	}
	expectError(t, conn, `insert into in_delta (s) values ('{"x": 1e-21}')`, "22000", "more digits")
	expectError(t, conn, `insert into in_iceberg (s) values ('{"x": 1e40}')`, "22003", `"s"`)
}

func TestSparksTimesMeanWhatItMeant(t *testing.T) {
	conn := otherWriters(t)
	for table, day := range map[string]string{
		"spark_2": "1500-01-01", "spark_3_legacy": "1500-01-01", "spark_3": "1500-01-10",
	} {
		expect(t, conn, "select day, at, s.day from "+table+" order by 1",
			fmt.Sprintf("%s | %[1]s 00:00:00.000001 | %[1]s\n2022-01-08 | 1970-01-01 00:00:00 | NULL", day))
		// The statistics are in the file's calendar too.
		const onThatDay = "select count(*) from %s where day = '%s' and at::date <= '%[2]s'"
		expect(t, conn, fmt.Sprintf(onThatDay, table, day), "1")
	}
	expect(t, conn, "select s from int96_nested",
		`{"at": "2024-02-29T12:00:00.25+00:00", "all": ["1500-01-10T00:00:00+00:00", null]}`+"\nNULL")
}

func TestAShreddedVariantIsPutTogether(t *testing.T) {
	conn := otherWriters(t)
	expect(t, conn, "select v from shredded order by id", strings.Join([]string{
		`{"a": 1, "in": {"b": true}, "tags": ["x", "y"]}`,
		`{"a": "one", "more": 1.5, "tags": ["z", 3]}`,
		`[1, 2]`,
		`{"in": {"b": null, "c": 2}}`,
		`null`,
	}, "\n"))
	expect(t, conn, "select id, v -> 'tags' ->> 1 from shredded where v ->> 'a' = 'one'", "2 | 3")
}

func compressed(t *testing.T, suffix, text string) string {
	t.Helper()
	var out bytes.Buffer
	var w io.WriteCloser = gzip.NewWriter(&out)
	var err error
	if suffix == ".zst" {
		w, err = zstd.NewWriter(&out)
		must(t, err)
	}
	_, err = io.WriteString(w, text)
	must(t, errors.Join(err, w.Close()))
	return out.String()
}

func TestTextFilesHoweverTheyAreSaved(t *testing.T) {
	const first, second = `{"name": "Zoë", "day": "2024-01-31", "n": 1}`,
		`{"n": null, "day": "2024-02-01", "name": "a\tb"}`
	const lines, table = first + "\n" + second + "\n", "name,day,n\nZoë,2024-01-31,1\na\tb,2024-02-01,\n"
	wide := func(text string) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		must(t, err)
		return encoded
	}
	files := map[string]string{
		"lines.jsonl":         lines,
		"array.json":          "[\n  " + first + ",\n  " + second + "\n]",
		"spaced.json":         "\uFEFF" + first + "\r\n\r\n" + second,
		"wide_lines.jsonl":    wide(lines),
		"gzip_lines.jsonl.gz": compressed(t, ".gz", lines),
		"zstd_lines.json.zst": compressed(t, ".zst", lines),
		"wide.csv":            wide(table),
		"gzip.csv.gz":         compressed(t, ".gz", table),
		"zstd.csv.zst":        compressed(t, ".zst", table),
	}
	conn := connect(t, serve(t, "--data", lake(t, files)).DSN())
	const summary, want = "select name, day + 1, n + 1 from ", "Zoë | 2024-02-01 | 2\na\tb | 2024-02-02 | NULL"
	for file := range files {
		name, _, _ := strings.Cut(file, ".")
		expect(t, conn, summary+`"`+name+`"`, want)
	}
	expect(t, conn, summary+"read_json('arr*.json')", want)
	expect(t, conn, "select count(*) from read_json('*_lines.*')", "6")
	expect(t, conn, "select n || '!' from read_json('lines.jsonl', types => 'n numeric(3,1)') where n > 0", "1.0!")
}

func TestBytesThatAreNotUTF8NameTheOption(t *testing.T) {
	conn := connect(t,
		serve(t, "--data", lake(t, map[string]string{
			"a.csv": "name,n\nZo\xeb,1\n", "b.json": "{\"name\": \"Zo\xeb\"}",
		})).DSN(),
	)
	for _, call := range []string{"read_csv('a.csv'", "read_json('b.json'"} {
		expectError(t, conn, "select * from "+call+")", "22021", "encoding", "line ")
		expect(t, conn, "select name from "+call+", encoding => 'latin1')", "Zoë")
	}
}
