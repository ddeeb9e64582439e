package tests

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

var record = flag.Bool("record", false, "rewrite testdata/*.slt with PostgreSQL's results")

// In an .slt file, blank lines separate records. A record is comments, a line that says what
// is expected, the SQL, and after a line of dashes the heading and rows.

// replay runs a record's SQL and writes the record again with the result.
func replay(t *testing.T, conn *pgx.Conn, text string) string {
	t.Helper()
	lines := strings.Split(text, "\n")
	start := slices.IndexFunc(lines, func(line string) bool { return !strings.HasPrefix(line, "#") })
	sql, _, _ := strings.Cut(strings.Join(lines[start+1:], "\n"), "\n----")
	a, err := query(t.Context(), conn, sql)
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return strings.Join(append(lines[:start:start], "statement error "+failure.Code, sql), "\n")
	}
	must(t, err)
	if a.heading == "" {
		return strings.Join(append(lines[:start:start], "statement ok "+a.tag, sql), "\n")
	}
	kind := "query rows"
	if !strings.Contains(sql[strings.LastIndex(sql, ")")+1:], "order by") && !strings.HasPrefix(sql, "fetch") &&
		len(a.rows) > 1 {
		kind += " rowsort"
		slices.Sort(a.rows)
	}
	return strings.Join(slices.Concat(lines[:start], []string{kind, sql, "----", a.heading}, a.rows), "\n")
}

func checkRecords(t *testing.T, conn *pgx.Conn, rewrite bool) {
	t.Helper()
	paths, _ := filepath.Glob("testdata/*.slt")
	if paths == nil {
		t.Fatal("no .slt files")
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(t, err)
		records := strings.Split(strings.TrimSpace(string(text)), "\n\n")
		for i, want := range records {
			records[i] = replay(t, conn, want)
			if records[i] != want && !rewrite {
				t.Errorf("%s: got\n%s\nwant\n%s", path, records[i], want)
			}
		}
		if rewrite {
			must(t, os.WriteFile(path, []byte(strings.Join(records, "\n\n")+"\n"), 0o600))
		}
	}
}

func TestRecordedResultsArePostgres(t *testing.T) { checkRecords(t, postgres(t), *record) }

func TestSQL(t *testing.T) {
	checkRecords(t, connect(t, serve(t).DSN()), false)
	checkRecords(t, connect(t, serve(t, "--memory", "64kB").DSN()), false) // so that everything spills
	conn, _ := cluster(t, 2)
	for _, manager := range []string{"hash", "sort"} {
		ask(t, conn, "set broadcast_threshold = 0; set shuffle_partitions = 3; set shuffle_manager = "+manager)
		checkRecords(t, conn, false)
	}
}

func TestApproximateCountIsClose(t *testing.T) {
	conn := connect(t, serve(t, "--workers", "2").DSN())
	expect(t, conn,
		"select abs(approx_count_distinct(u)::float8 / count(distinct u) - 1) < 0.03, "+
			"approx_count_distinct(t) from big",
		"t | 2",
	)
	expect(t, conn, "select approx_count_distinct(u) from empty", "0")
}

func TestMySQLDialect(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	expectError(t, conn, "select `id` from people limit 1, 2", "42601")
	ask(t, conn, "set sql_dialect = MySQL")
	expect(t, conn, "show sql_dialect", "mysql")
	for sql, want := range map[string]string{
		"select `ID`, ifnull(`name`, \"none\") from " +
			"`people` order by id limit 1, 2": "2 | Søren\n3 | none",
		"select team from " +
			"people order by team limit 1": "NULL",
		"select 7 / 2, 7 div 2, null <=> null, concat('a', " +
			"null), if(1 > 2, 'x', 'y')": "3.5 | 3 | t | NULL | y",
		"select 0.12345678901234567890123456789012345678, " +
			"date_add('2024-01-31', interval 1 month)": "0.12345678901234567890123456789012345678 | " +
			"2024-02-29 00:00:00",
		"select p.id, sum(amount) s from people p join sales on person = p.id " +
			"group by 1 order by s desc": "1 | 110.49\n2 | 7.25",
		"with c as (select person from sales) select count(*) from people " +
			"where id in (select * from c)": "2",
		"select count(*) from people p where not exists (select 1 from " +
			"sales where person = p.id)": "3",
		"select team, count(*) from people where team > 0 group by " +
			"team with rollup order by 1": "NULL | 4\n10 | 2\n20 | 1\n30 | 1",
		"select group_concat(id order by id desc separator '-'), group_concat(distinct team " +
			"order by team) from people": "5-4-3-2-1 | 10,20,30",
		"select date_format(sold, '%Y-%m-%d %H:%i %b %e%%'), datediff(sold, '2024-01-01'), year(sold) from sales " +
			"where id = 5": "2024-06-15 12:30 Jun 15% | 166 | 2024",
		"select id, rank() over (order by team) from people where id > 3 union " +
			"all select 0, 0 order by 1": "0 | 0\n4 | 1\n5 | 2",
		"create table `t` (`a` int not null, b varchar(5) default \"x\"); insert into t (a) values (1); create view " +
			"v as select `b` from t; select * from v": "x",
	} {
		expect(t, conn, sql, want)
	}
	var name string
	must(t, conn.QueryRow(t.Context(), "select name from people where id > ? and team = ?", 1, 10).Scan(&name))
	if name != "Søren" {
		t.Errorf("with parameters: got %q", name)
	}
	if position := expectError(t, conn, "select 1 frm people p", "42601"); position != 14 {
		t.Errorf("position %d, want 14", position)
	}
	ask(t, conn, "set sql_dialect = postgres")
	expect(t, conn, "select 7 / 2", "3")
}

func TestARowIsComparedWithTheOnlyRowOfASubquery(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	expect(t, conn, "select (1, 2) = (select 1, 2), (1, 2) < (select 1, 3), (1, 2) <> (select 1, 2 where false), "+
		"(1, 2) = (select min(i), max(i) from generate_series(1, 3) i)", "t | t | NULL | f")
	expectError(t, conn, "select (1, 2) = (select i, i from generate_series(1, 2) i)", "21000")
	expectError(t, conn, "select (1, 2) = (select 1, 2, 3)", "42601")
}
