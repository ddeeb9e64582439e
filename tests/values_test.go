package tests

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// awkward holds some values of each type, as an array's text.
var awkward = map[string]string{
	"bool": "{t,f}", "int2": "{-32768,7}", "int4": "{0,2147483647}", "int8": "{-9223372036854775808}",
	"float4": "{-0,1e-30,NaN}", "float8": "{0.1,-Infinity}", "text": `{"","a,b"}`, "char(3)": "{a}",
	"bytea":         `{"\\x00ff"}`,
	"numeric":       "{0.0,1.50,-1e40,1e-40,NaN,Infinity,0.33333333333333333333}",
	"numeric(12,2)": "{-0.5}", "numeric(38,18)": "{1e19}", "numeric(70,30)": "{1e39,0.5}",
	"date":      `{infinity,"0044-03-15 BC"}`,
	"time":      "{24:00}",
	"timetz":    "{01:02:03.5-09:30}",
	"interval":  `{"1 mon -2 days"}`,
	"timestamp": `{"2024-02-29 01:02:03.000004"}`, "timestamptz": "{-infinity}", "jsonb": `{"[1.0, null]"}`,
	"uuid": "{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}", "bit(9)": "{100000001}", "varbit": `{"",01}`,
	"inet": "{::ffff:1.2.3.4,10.0.0.1/8}", "cidr": "{10/8}", "int4range": `{empty,"(,3]"}`, "int8range": `{"[1,9)"}`,
	"numrange": `{"(1.0,2.50]"}`, "daterange": `{"[2024-01-01,)"}`, "tsrange": `{"[2024-01-01,2025-01-01)"}`,
	"tstzrange": `{"(,2024-01-01 00:00+02]"}`,
}

func TestEveryTypeComesBackUnchanged(t *testing.T) {
	conn := connect(t, serve(t, "--data", t.TempDir(), "--workers", "2", "--memory", "64kB").DSN())
	ask(t, conn, "set shuffle_partitions = 3")
	for name, values := range awkward {
		source := fmt.Sprintf(`select n, v, array[v, null] list, array[[v], [v]] grid
			from unnest('%s'::%s[] || null::%[2]s) with ordinality u(v, n)`, values, name)
		want := ask(t, conn, source+" order by n")
		ask(t, conn, fmt.Sprintf(
			"drop table if exists t, back; create table t (n bigint, v %s, list %[1]s[], grid %[1]s[])", name,
		))
		ask(t, conn, "insert into t "+source)
		expect(t, conn, "select * from t order by n", want)
		expect(t, conn, "select distinct t.* from t, generate_series(1, 3000) i where n + i > 0 order by n", want)

		ask(t, conn, "copy t to 'all.parquet'")
		const typed = "select n, v::%s, list::%[1]s[], grid::%[1]s[] from read_parquet('all.parquet') order by n"
		expect(t, conn, fmt.Sprintf(typed, name), want)

		for _, format := range []string{"text", "binary"} {
			var sent bytes.Buffer
			_, err := conn.PgConn().CopyTo(t.Context(), &sent, "copy t to stdout (format "+format+")")
			must(t, err)
			ask(t, conn, "truncate t")
			_, err = conn.PgConn().CopyFrom(t.Context(), &sent, "copy t from stdin (format "+format+")")
			must(t, err)
			expect(t, conn, "select * from t order by n", want)
		}
	}
}

func TestAComputedNumericColumnTakesAnyLaterValue(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	ask(t, conn, "create table rates as select 0.0 as rate; insert into rates values (0.0825), (1e30)")
	expect(t, conn,
		"select rate from rates where rate < 1e40 order by 1", "0.0\n0.0825\n1000000000000000000000000000000")
}

// writeArrow writes rows, given as JSON, with a writer that is not ours.
func writeArrow(t *testing.T, path, rows string, fields ...arrow.Field) {
	t.Helper()
	table, err := array.TableFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), []string{rows})
	must(t, err)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.Create(path)
	must(t, err)
	must(t, pqarrow.WriteTable(table, file, 100, nil, pqarrow.DefaultWriterProps()))
}

func nullable(name string, t arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true}
}

func TestNestedColumnsAndNanosecondsKeepTheirTypes(t *testing.T) {
	folder := t.TempDir()
	writeArrow(t, filepath.Join(folder, "e.parquet"), `[
		{"id": 1, "at": 1001, "s": {"os": "mac", "in": {"day": "2024-01-02"}, "sizes": [[1], [], null]}, "m": `+
		`[{"key": "a", "value": 1}]},
		{"id": 2, "at": 1000, "s": {"in": {}}, "m": []}, {"id": 3}]`,
		nullable("id", arrow.PrimitiveTypes.Int32), nullable("at", &arrow.TimestampType{Unit: arrow.Nanosecond}),
		nullable("s", arrow.StructOf(
			nullable("os", arrow.BinaryTypes.String),
			nullable("in", arrow.StructOf(nullable("day", arrow.FixedWidthTypes.Date32))),
			nullable("sizes", arrow.ListOf(arrow.ListOf(arrow.PrimitiveTypes.Int64))),
		)),
		nullable("m", arrow.MapOf(arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int32)))
	conn := connect(t, serve(t, "--data", folder, "--workers", "2").DSN())
	ask(t, conn, "create table t as select * from e; copy t to 'out.parquet'")
	for _, table := range []string{"e", "t", "out"} {
		expect(t, conn, "select * from "+table+" order by id", ask(t, conn, "select * from e order by id"))
		expect(t, conn, `select s.os, (s)."in".day + 1, s -> 'in' ->> 'day', (s.sizes)[1], m ->> 'a' from `+table+
			" order by id",
			"mac | 2024-01-03 | 2024-01-02 | [1] | 1\nNULL | NULL | NULL | NULL | NULL\nNULL | NULL | NULL | NULL | "+
				"NULL")
		expect(t, conn, "select id from "+table+" where s ->> 'os' = 'mac' and at > '1970-01-01 00:00:00.000001'", "1")
		expect(t, conn, "select count(distinct at), count(distinct at::timestamp) from "+table, "2 | 1")
	}
	if plan := ask(t, conn, "explain select s ->> 'os' from e"); !strings.Contains(plan, "s.os") {
		t.Errorf("the scan reads more than one leaf:\n%s", plan)
	}
	expectError(t, conn, `insert into t (s) values ('{"other": 1}')`, "42804", "other")
}

func TestAFolderLosesNoDigitAndMergesNoValues(t *testing.T) {
	folder := lake(t, map[string]string{
		"days/a.csv": "day\n25/04/2024\n", "days/b.csv": "day\n03/05/2024\n",
		"builds/v=1.1/a.csv": "n\n1\n", "builds/v=1.10/a.csv": "n\n2\n", "builds/v=/a.csv": "n\n3\n",
		"floats.jsonl": `{"x": NaN}` + "\n" + `{"x": 1.5}`,
	})
	writeArrow(t, filepath.Join(folder, "mixed/a.parquet"), `[{"x": "9007199254740993", "y": 1}]`,
		nullable("x", arrow.PrimitiveTypes.Int64), nullable("y", arrow.PrimitiveTypes.Int32), nullable("z", arrow.Null))
	writeArrow(t, filepath.Join(folder, "mixed/b.parquet"), `[{"x": 0.30000000000000004, "y": "a", "z": "2024-01-01"}]`,
		nullable("x", arrow.PrimitiveTypes.Float64),
		nullable("y", arrow.BinaryTypes.String),
		nullable("z", arrow.FixedWidthTypes.Date32))
	conn := connect(t, serve(t, "--data", folder).DSN())
	expect(t, conn, "select max(day) from days", "2024-05-03")
	expect(t, conn, "select v, v is null from builds where n > 1 order by n desc", "(empty) | f\n1.10 | f")
	expect(t, conn, "select x + 1 from floats", "NaN\n2.5")
	expect(t, conn,
		"select x, y, z + 1 from mixed order by x",
		"0.30000000000000004 | a | 2024-01-02\n9007199254740993 | 1 | NULL",
	)
}

func TestTheTableIsFoundWithinItsMargins(t *testing.T) {
	folder := lake(t, map[string]string{
		"bank.csv": "Account,XX00\nFrom,2024-01-01\n\nDay,Text,Amount\n,,[EUR]\n2024-01-02,a,1.5\n2024-01-03,b," +
			"2\nTotal,,3.5\n\nSource: a bank\n",
		"pandas.csv": ",0,1\n0,5,6\n", "long.csv": "a,b\n1,2\n3,4,5\n", "mark.csv": "a;b\n1,799;x\n-;y\n",
	})
	config, err := pgx.ParseConfig(serve(t, "--data", folder).DSN())
	must(t, err)
	var notices []string
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { notices = append(notices, n.Message) }
	conn, err := pgx.ConnectConfig(t.Context(), config)
	must(t, err)
	expect(t, conn, "select sum(amount), max(day) from bank", "3.5 | 2024-01-03")
	for _, want := range []string{"lines 1 to 2", "skip => 0", "line 5 ", "line 8 ", "line 10 ", "keep => true"} {
		if !strings.Contains(strings.Join(notices, "\n"), want) {
			t.Errorf("no notice has %q: %q", want, notices)
		}
	}
	expect(t, conn, "select count(*) from read_csv('bank.csv', keep => true)", "5")
	expect(t, conn, `select "1" from pandas`, "6")
	expect(t, conn, "select sum(column3) from read_csv('long.csv', fill => true)", "5")
	expect(t, conn, "select sum(a) from read_csv('mark.csv', decimal => ',', null => '-')", "1.799")
}

func TestALimitHoldsWhenAQueryStartsAgainForMoreDigits(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	const powers = `select i, sum(x * x * x * x) from
		(select i, (i * 1234567.123)::numeric(18,3) x from generate_series(1, 10) i) t group by i order by i`
	all := strings.Split(ask(t, conn, powers), "\n")
	expect(t, conn, powers+" limit 3 offset 5", strings.Join(all[5:8], "\n"))
	expect(t, conn, powers+" offset 9", all[9])
}

func TestADecimalThatOverflowsOnlyInALateTaskStillGivesItsDigits(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	a, err := query(t.Context(), conn, `select n * n from (select (i / 1500000 * 1e19 + 1)::numeric(21, 0) as n
		from generate_series(1, 1500000) i where i % 1000 = 0) s`)
	must(t, err)
	if last := a.rows[len(a.rows)-1]; len(a.rows) != 1500 || last != "100000000000000000020000000000000000001" {
		t.Errorf("the last of %d rows is %s", len(a.rows), last)
	}
}

func TestOldStringsAndAliasedRowsAreAsInPostgres(t *testing.T) {
	conn, reference := connect(t, serve(t).DSN()), postgres(t)
	for _, sql := range []string{
		"select row_to_json(p) from (select min(id) from few) p (renamed)",
		"select row_to_json(r) ->> 'k', row_to_json(r) ->> 'y' from few r (x, y) order by x",
		"set standard_conforming_strings = off",
		`select 'a\tb', 'it\'s', text'\x41', e'\\', $q$\n'$q$, /* ' /* \ */ */ '\\' as "'\", 'c'` +
			"\n" + `'\101' -- '`,
		"reset standard_conforming_strings",
		`select 'a\tb'`,
	} {
		expect(t, conn, sql, ask(t, reference, sql))
	}
}
