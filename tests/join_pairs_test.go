package tests

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// withLongTables has l and r, whose pairs with equal keys would be 45 billion. s sorts as t does.
func withLongTables(t *testing.T) *pgx.Conn {
	conn := connect(t, serve(t).DSN())
	ask(t, conn, "set statement_timeout = '1 min'")
	ask(t, conn, "create table l as select i as t, i % 2 as k, lpad(i::text, 7, '0') as s "+
		"from generate_series(1, 300000) i")
	ask(t, conn, "create table r as select * from l")
	return conn
}

// expectEach checks how many values some queries give, and their least and greatest. In them @ stands for a condition.
func expectEach(t *testing.T, conn *pgx.Conn, condition, want string, queries ...string) {
	t.Helper()
	for _, query := range queries {
		query = strings.ReplaceAll(query, "@", condition)
		expect(t, conn, "select count(d), min(d), max(d) from ("+query+") t (d)", want)
	}
}

func TestAsOfJoinsDoNotListAllPairsHoweverTheyAreWritten(t *testing.T) {
	conn := withLongTables(t)
	const rival = "q.k = l.k and q.t <= l.t - 2"
	expectEach(t, conn, "r.k = l.k and r.t <= l.t - 2", "299998 | 2 | 2",
		"select l.t - n.t from l, lateral (select t from r where @ order by t desc limit 1) n",
		"select l.t - n.t from l, lateral (select t from r where @ order by t desc fetch first row with ties) n",
		"select 2 + 0 * n.t from l, lateral (select t from r where @ limit 1) n",
		"select l.t - (select max(t) from r where @) from l",
		"select l.t - (select (array_agg(t order by t desc))[1] from r where @) from l",
		"select l.t - (select arg_max(t, s) from r where @) from l",
		"select distinct on (l.t) l.t - r.t from l, r where @ order by l.t, r.t desc",
		"select distinct on (l.t, r.k) l.t - r.t from l, r where @ order by l.t, r.k, l.s, r.t desc",
		"select d from (select l.t - r.t d, rank() over (partition by l.t order by r.t desc) from l, r where @) t "+
			"where rank = 1",
		"select d from (select l.t - r.t d, row_number() over (partition by l.t order by r.t desc) n "+
			"from l left join r on @ left join r p on p.s = r.s) t where n in (0, 1)",
		"select l.t - p.t from l join r p on p.k = l.k and p.t = (select max(t) from r where @)",
		"select l.t - p.t from l join r p on p.k = l.k and p.t in (select max(t) from r where @)",
		"select 2 * m::int from (select p.t in (select max(t) from r where @) m from l, r p) t where m",
		"select l.t - p.t from l left join r p on p.t in (select t from r where @ order by t desc limit 1)",
		"select l.t - p.t from l join r p on (p.k, p.t) = (select k, t from r where @ order by t desc limit 1)",
		"select l.t - p.t from r p, l where p.k = l.k and p.t = (select max(t) from r where r.k = p.k and t < l.t)",
		"select l.t - r.t from l join r on @ where not exists (select from r q where "+rival+" and q.t > r.t)",
		"select l.t - r.t from l left join r on @ and not exists (select from r q where "+rival+" and q.t > r.t)",
		"select l.t - r.t from l left join r on @ where not exists (select from r q where "+rival+" and q.t > r.t)",
		"select l.t - (select t from r where @ and not exists (select from r q where "+rival+" and q.t > r.t)) from l",
		"select l.t - r.t from l join r on @ where r.t >= all (select t from r q where "+rival+")",
		"select l.t - r.t from l left join r on @ left join r q on "+rival+" and (q.t, q.s) > (r.t, r.s) "+
			"where q.s is null",
	)
	// These have too many keys for each to be searched for each row.
	ask(t, conn, "create table wide as select t, t % 50000 as k from l")
	const latest = "p.k = l.k and p.t = (select max(t) from wide where k = p.k and t < l.t)"
	expectEach(t, conn, latest, "250000 | 50000 | 50000",
		"select l.t - p.t from wide l left join wide p on @",
		"select l.t - (select t from wide p where @) from wide l",
	)
	expectEach(t, conn, "r.s < l.s", "299998 | 2 | 2",
		"select l.t - (select t from r where r.k = l.k and @ order by s desc limit 1) from l",
		"select l.t - (select t from r where r.k <> 1 - l.k and @ order by s desc limit 1) from l",
		"select l.t - (select t from r where r.k = l.k and @ order by s desc fetch first row with ties) from l",
		"select l.t - r.t from l join (select *, lead(s) over (partition by k order by s) from r) r "+
			"on r.k = l.k and @ and (l.s <= lead or lead is null)",
	)
}

func TestTheLatestOfEachClassAsOfEachRowIsFoundWithoutAllPairs(t *testing.T) {
	conn := withLongTables(t)
	expectEach(t, conn, "r.t < l.t", "599997 | 1 | 2",
		"select distinct on (l.t, r.k) l.t - r.t from l left join r on @ order by l.t, r.k, r.t desc",
		"select l.t - n.t from l, lateral (select distinct on (k) t from r where @ order by k, s desc) n",
		"select l.t - max(r.t) from r, l where @ group by l.t, r.k",
		"select l.t - p.t from l, r p where p.t / 2 = (select max(t / 2) from r where r.k = p.k and @)",
		"select l.t - p.t from l, r p where (p.k, p.t) in (select k, max(t) from r where @ group by k)",
		"select l.t - r.t from l, r where @ and not exists (select from r q where k = r.k and t < l.t and t > r.t)",
	)
	expectEach(t, conn, "from l, r where r.t < l.t", "1199990 | 1 | 2",
		"select n from (select rank() over (partition by l.t, r.k order by r.t desc) n @) t where n <= 2",
		"select n from (select row_number() over (partition by l.t, r.k order by md5(r.s)) n @) t where n <= 2",
	)
	// Up to four rows have the first two ranks.
	expectEach(t, conn, "r.k = l.k and r.t <= l.t and l.t > 8", "1049972 | 1 | 2",
		"select n from (select dense_rank() over (partition by l.t order by r.t / 4 desc) n from l, r where @) t "+
			"where n <= 2",
	)
	expectEach(t, conn, "from l, r where r.k = l.k", "599998 | 1 | 2",
		"select n from (select dense_rank() over (partition by l.t order by r.t desc) n @ and r.t <= l.t) t "+
			"where n < 3",
		"select distinct on (l.t, r.t % 4) r.t % 4 / 2 + 1 @ and l.t > 1 order by l.t, r.t % 4, r.s",
	)
}

func TestAggregatesOverAnInequalityDoNotListAllPairs(t *testing.T) {
	conn := withLongTables(t)
	expectEach(t, conn, "r.k = l.k and r.t < l.t", "300000 | 0 | 149999",
		"select (select count(*) from r where @) from l",
		"select count(r.s) from l left join r on @ group by l.t",
		"select coalesce(sum(r.t / r.t), 0) + 0 * max(l.t) from l left join r on @ group by l.t",
	)
	expectEach(t, conn, "r.k = l.k", "300000 | 150000 | 150000", "select count(r.s) from l, r where @ group by l.t")
	// The planner takes this side for one row.
	expect(t, conn, "select count(*) from l, (select * from r where t / 999999 = 0) r where r.t < l.t", "44999850000")
	expectEach(t, conn, "r.t <= l.t", "599999 | 1 | 150000",
		"select count(l.s) from r, l where @ group by l.t, r.k",
		"select (max(r.t) - min(r.t)) / 2 + 1 from l, r where @ group by l.t, r.k",
	)
}

func TestTotalsOfASideThatTurnsOutEmpty(t *testing.T) {
	conn := withLongTables(t)
	const none = "(select * from r where s like '%x' or t <> t) r"
	expectEach(t, conn, none, "0 | NULL | NULL", "select count(*) from l, @ group by l.t")
	expectEach(t, conn, none, "300000 | 1 | 1", "select count(*) from l left join @ on l.k = 0 group by l.t")
}

func TestRunningTotalsDoNotFailOnRowsThatAreInNoPair(t *testing.T) {
	conn := withLongTables(t)
	const early = "from (select * from l where t < 200000) l, r where r.t <= l.t"
	expect(t, conn, "select sum(sign(1.0 / (r.t - 250000))) "+early, "-19999900000")
	expect(t, conn, "select count(*) "+early+" and 1 / (r.t - 200000) + r.k < 1", "9999900001")
	expect(t, conn, "select sum(case when r.t > 250000 then 1e308::float8 else 1 end) "+early, "19999900000")
	expect(t, conn, "select count(*) from (select distinct on (l.t, r.k) 1 "+early+
		" order by l.t, r.k, 300000 / (r.t - 250000)) t", "399997")
}
