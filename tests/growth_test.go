package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// shape is a kind of statement that can be made at any size.
type shape struct {
	name string
	// n is the smaller size. The larger is ten times that.
	n int
	// statements returns the statements that set things up, and last the one that is measured.
	statements func(n int) []string
}

// each joins a text for each number from 1 to n. In the text, # is that number and ~ the one before.
func each(n int, text, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.NewReplacer("#", strconv.Itoa(i+1), "~", strconv.Itoa(i)).Replace(text)
	}
	return strings.Join(parts, separator)
}

// listed is a shape with one list, which stands at %s.
func listed(name string, n int, frame, item, separator string) shape {
	return shape{name, n, func(n int) []string { return []string{fmt.Sprintf(frame, each(n, item, separator))} }}
}

func chained(name string, n int, step string) shape {
	return shape{name, n, func(n int) []string {
		steps := each(n, "c# as ("+step+")", ", ")
		return []string{fmt.Sprintf(
			"with c0 as (select k, r v from n), %s select sum(v) from c%d where v > 0", steps, n,
		)}
	}}
}

func nested(name string, n int, opening, closing string) shape {
	return shape{name, n, func(n int) []string {
		return []string{"select sum(" + each(n, opening, "") + "k" + each(n, closing, "") + ") from n"}
	}}
}

func overColumns(name string, n int, item string) shape {
	return shape{name, n, func(n int) []string {
		return []string{
			"drop table if exists wide",
			"create table wide as select " + each(n, "g * # % 1009 c#", ", ") + " from generate_series(1, 2000) g",
			"select " + each(n, item, ", ") + " from wide",
		}
	}}
}

func ofViews(name string, n int, definition string) shape {
	return shape{name, n, func(n int) []string {
		return []string{
			"drop view if exists v0 cascade", "create view v0 as select k, r from n",
			each(n, "create view v# as "+definition, "; "), fmt.Sprintf("select sum(r) from v%d", n),
		}
	}}
}

const growthSetup = "create table n as select k, k % 5 r, 'name' || k as name from generate_series(0, 24) k"

var shapes = []shape{
	chained("chained CASE", 50, "select k, case when v > # then v - 1 else v + 1 end v from c~"),
	chained("chained filters", 50, "select k, v + 1 v from c~ where v <> -#"),
	chained("chained left joins", 40, "select k, v + r v from c~ left join n using (k)"),
	chained("chained groupings", 40, "select k, max(v) + 1 v from c~ group by k"),
	chained("chained windows", 40, "select k, rank() over (partition by k % (# + 1) order by v) v from c~"),
	chained("CTEs that are read twice", 20, "select k, greatest(a.v, b.v) v from c~ a join c~ b using (k)"),
	ofViews("chained views", 15, "select k, r + 1 r from v~"),
	ofViews("views that are read twice", 10, "select k, greatest(a.r, b.r) r from v~ a join v~ b using (k)"),
	listed("inner joins", 70, "select count(*) from n t0 %s", "join n t# on t#.k = t~.k", " "),
	listed("left joins", 70, "select count(*) from n t0 %s", "left join n t# on t#.k = t0.k + #", " "),
	listed("union all", 80, "select sum(k) from (%s) t", "select k + # k from n", " union all "),
	listed("union", 80, "select sum(k) from (%s) t", "select k + # k from n", " union "),
	listed("correlated counts", 40, "select %s from n o", "(select count(*) from n where n.r = o.r and k > #)", ", "),
	listed("scalar subqueries", 40, "select %s from n", "(select max(k + #) from n)", ", "),
	listed(
		"EXISTS", 40, "select count(*) from n o where %s", "exists (select from n where n.r = o.r and k <> #)", " and ",
	),
	listed("IN subqueries", 40, "select count(*) from n where %s", "k in (select k from n where k <> -#)", " and "),
	listed("calls of one window", 100, "select %s from n", "sum(k + #) over (order by k)", ", "),
	listed("windows", 20, "select %s from n", "sum(k) over (partition by k % (# + 1))", ", "),
	listed("aggregates", 150, "select r, %s from n group by r", "sum(k + #)", ", "),
	listed("grouping keys", 100, "select count(*) from n group by %s", "k + #", ", "),
	listed("sort keys", 100, "select k from n order by %s", "k + #", ", "),
	listed("select list", 150, "select %s from n", "k + #", ", "),
	listed("IN list", 5000, "select count(*) from n where k in (%s)", "#", ", "),
	listed("VALUES", 2000, "select sum(a) from (values %s) t (a, b)", "(#, 'x#')", ", "),
	listed("array", 5000, "select count(*) from n where k = any (array[%s])", "#", ", "),
	listed("OR", 500, "select count(*) from n where %s", "(k = # and r <> ~)", " or "),
	listed("AND", 500, "select count(*) from n where %s", "k + r <> -#", " and "),
	listed("WHEN", 500, "select sum(case %s end) from n", "when k = -# then r + #", " "),
	nested("nested calls", 40, "abs(", " - #)"),
	nested("nested NULLIF", 40, "nullif(", ", -#)"),
	nested("nested simple CASE", 20, "case ", " when -# then 0 when # then 1 else 2 end"),
	nested("nested BETWEEN", 15, "(", " between -# and #)::int"),
	overColumns("columns", 100, "sum(c#)"),
	overColumns("distinct counts", 50, "count(distinct c#)"),
	{"tables", 50, func(n int) []string {
		return []string{
			each(n, "create table if not exists t# as select # k", "; "),
			"select sum(k) from (" + each(n, "select k from t#", " union all ") + ") t",
		}
	}},
	{"files", 2000, func(n int) []string { return []string{fmt.Sprintf("select sum(v) from files%d", n)} }},
}

func growthServer(t testing.TB, fileCounts ...int) *pgx.Conn {
	folder := t.TempDir()
	for _, n := range fileCounts {
		table := filepath.Join(folder, fmt.Sprint("files", n))
		must(t, os.Mkdir(table, 0o700))
		for i := range n {
			must(t, os.WriteFile(filepath.Join(table, fmt.Sprint(i, ".csv")), fmt.Appendf(nil, "v\n%d\n", i), 0o600))
		}
	}
	conn := connect(t, serve(t, "--data", folder, "--set", "stage_reuse=off", "--set", "statement_timeout=20s").DSN())
	ask(t, conn, growthSetup)
	return conn
}

// prepare returns the statement that is measured.
func (s shape) prepare(t testing.TB, conn *pgx.Conn, n int) string {
	all := s.statements(n)
	for _, sql := range all[:len(all)-1] {
		ask(t, conn, sql)
	}
	return all[len(all)-1]
}

// TestLargeStatementsGivePostgreSQLsAnswers takes each shape at a size at which a cost that doubles would never end,
// where PostgreSQL can bear that.
func TestLargeStatementsGivePostgreSQLsAnswers(t *testing.T) {
	conn, reference := growthServer(t), postgres(t)
	ask(t, reference, growthSetup)
	doublesInPostgres := []string{"chained CASE", "views that are read twice", "nested BETWEEN"}
	for _, s := range shapes[:len(shapes)-1] {
		n := min(s.n, 40)
		ask(t, conn, s.prepare(t, conn, n))
		if slices.Contains(doublesInPostgres, s.name) {
			n = 7
		}
		got := strings.Split(ask(t, conn, s.prepare(t, conn, n)), "\n")
		want := strings.Split(ask(t, reference, s.prepare(t, reference, n)), "\n")
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("%s: got %.200q, want %.200q", s.name, got, want)
		}
	}
}

// BenchmarkGrowth reports how much longer each shape takes at ten times the size, by the best of five runs.
func BenchmarkGrowth(b *testing.B) {
	files := shapes[len(shapes)-1].n
	conn := growthServer(b, files, 10*files)
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			var best [2]time.Duration
			for i, n := range []int{s.n, 10 * s.n} {
				sql := s.prepare(b, conn, n)
				best[i] = time.Hour
				for range 5 {
					began := time.Now()
					ask(b, conn, sql)
					best[i] = min(best[i], time.Since(began))
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(best[1].Seconds()*1000, "ms")
			b.ReportMetric(best[1].Seconds()/best[0].Seconds(), "times")
		})
	}
}
