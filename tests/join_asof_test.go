package tests

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// asOf has the parts of a join on an inequality. In them @ stands for r, or for another name of it.
type asOf struct {
	pick func(...string) string
	// where begins with key, which may be empty. value is what the partners are ordered by, in a direction.
	key, where, value, direction string
}

func newAsOf(random *rand.Rand) asOf {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	sides := [][2]string{
		{"@.x", "l.x"}, {"@.x", "l.x - 5"}, {"@.t", "l.t - interval '9 days'"}, {"@.f", "l.f / 2"},
		{"@.x / 9", "l.x::text::int / 9"}, {"lower(@.x::text)", "l.x::text"}, {"@.y", "400 / l.x"},
	}[random.IntN(7)]
	a := asOf{pick: pick, key: pick("", "@.k = l.k and "), direction: pick("", " desc", " desc")}
	guard := ""
	if strings.HasPrefix(sides[1], "400 /") {
		guard = "l.x > 0 and "
	}
	a.where = a.key + guard + sides[0] + pick(" < ", " <= ", " > ", " >= ") + sides[1] +
		pick("", "", "", "", " and @.x > 0 and 400 / @.x > 1", " and @.id <> l.id + 1", " and @.id % 7 > l.k * 1")
	if random.IntN(8) == 0 {
		a.key, a.where = "@.k = l.k and ", "@.k = l.k and l.y > 5"
	}
	// The planner cannot tell that this leaves no row.
	a.where += pick("", "", "", "", "", "", "", "", "", " and @.id + 0 <> @.id")
	a.value = pick(sides[0], sides[0], sides[0], "@.x", "@.y::text")
	return a
}

func named(table, text string) string { return strings.ReplaceAll(text, "@", table) }

// pairs joins the tables in any way.
func (a asOf) pairs() string {
	lookup := a.pick("", "", " left join (values (1), (1), (2)) v (k) on v.k = r.k")
	return " from " + a.pick("l, r where "+a.where, "r join l on "+a.where+lookup, "l left join r on "+a.where+lookup)
}

// summed makes one row of a query's columns a and b.
func summed(query string) string {
	return "select count(*), sum(a * 1000 + coalesce(b, 0)) from (" + named("r", query) + ") t"
}

// asOfQuery finds the latest or earliest partners of each row of l, in one of the ways in which people write that.
func asOfQuery(random *rand.Rand) string {
	a := newAsOf(random)
	pick, order, rows := a.pick, a.value+a.direction, a.pick("1", "1", "3")
	// A class makes groups within the partners of one row.
	class := pick("", "", ", r.k", ", r.y % 4", ", coalesce(r.k, 1), r.x > 99", ", (r.id + l.id) % 2")
	return summed(pick(
		"select l.id a, n.id b from l left join lateral (select r.id from r where "+a.where+" order by "+order+
			pick(", r.id limit "+rows, " fetch first "+rows+" rows with ties")+") n on true",
		"select l.id a, n.id b from l, lateral (select distinct on (r.y % 3) r.id from r where "+a.where+
			" order by r.y % 3, "+order+", r.id) n",
		"select l.id a, count(n) b from l, lateral (select 1 n from r where "+a.where+" limit "+rows+") n group by 1",
		"select distinct on (l.id"+class+") l.id a, r.id b"+a.pairs()+" order by l.id"+class+", "+
			pick("", "l.y, ")+order+", r.id",
		"select * from (select l.id a, r.id b, "+pick("rank", "dense_rank")+"() over (partition by "+
			pick("l.id", "l.id", "l.y")+class+" order by "+order+pick("", ", r.k")+") n"+a.pairs()+") t where n "+
			pick("in (3, 1)", pick("= ", "<= ", "< ")+pick("1", "2", "4"), "<= 2"),
		"select * from (select l.id a, r.id b, row_number() over (partition by l.id"+class+" order by "+order+
			", r.id) n"+a.pairs()+") t where n <= "+pick("1", "2", "5"),
		"select l.id a, "+pick("0", "max(l.y)", "min(r.x)", "max(r.id)")+" b"+a.pairs()+" group by l.id"+class,
	))
}

// few is for the queries in which PostgreSQL may run a subquery for each pair.
const few = "(select * from l where id % 100 = 0) l"

// asOfKeyQuery joins r by what a subquery finds for each row of l.
func asOfKeyQuery(random *rand.Rand) string {
	a := newAsOf(random)
	pick, from := a.pick, " from r q where "+named("q", a.where)
	if a.key != "" && random.IntN(2) == 0 {
		from = strings.ReplaceAll(from, "q.k = l.k", "q.k = r.k")
	}
	key, extreme := a.key, pick("min", "max")+"("+named("q", a.value)+")"
	if a.key != "" && random.IntN(4) == 0 {
		key = ""
	}
	first := from + " order by " + named("q", a.value) + a.direction + ", q.id limit "
	on := key + pick(
		a.value+pick(" = ", " = ", " in ", " = any ")+"(select "+extreme+from+")",
		"r.x in (select q.x"+first+"4)",
		"(r.k, "+a.value+") in (select q.k, "+extreme+from+" group by 1)",
		"(r.x, r.id) = (select q.x, q.id"+first+"1)",
	) + pick("", " and l.y > 9", " and r.id % 3 > 0", " and l.id + r.id > 400")
	const both = "select l.id a, r.id b from "
	return summed(pick(
		both+few+pick(" join r on ", " left join r on ", ", r where ")+on,
		both+"r join "+few+" on "+on,
		"select l.id a, (select sum(r.id) from r where "+on+") b from "+few,
	))
}

// rivalQuery keeps the pairs for which no row of r is a better partner.
func rivalQuery(random *rand.Rand) string {
	a := newAsOf(random)
	pick, value := a.pick, named("q", a.value)
	where, beats := named("q", a.where), pick(" > ", " < ")
	if random.IntN(2) == 0 {
		where = strings.ReplaceAll(where, "q.k = l.k", "q.k = r.k")
	}
	on := pick(a.where, a.where, strings.TrimPrefix(a.where, a.key), a.key+"r.id % 9 = 0")
	isRival := where + " and " + pick(
		value+beats+a.value,
		value+pick(" >= ", " <= ")+a.value+" and q.id <> r.id",
		"("+value+", q.id)"+beats+"("+a.value+", r.id)",
		"("+value+beats+a.value+" or "+value+" = "+a.value+" and q.id > r.id)",
	)
	const both = "select l.id a, r.id b from " + few
	return summed(pick(
		both+pick(" join", " left join")+" r on "+on+pick(" where", " and")+" not exists (select from r q where "+
			isRival+")",
		"select l.id a, (select sum(r.id) from r where "+on+" and not exists (select from r q where "+isRival+
			")) b from "+few,
		both+pick(" join", " left join")+" r on "+on+" left join r q on "+isRival+" where "+pick("q.id", "q.id", "q.y")+" is null",
		both+" join r on "+on+" where "+a.value+pick(" >= ", " <= ", " > ")+"all (select "+value+" from r q where "+
			where+")",
	))
}

// totalQuery aggregates the partners of each row of l.
func totalQuery(random *rand.Rand) string {
	a := newAsOf(random)
	pick := a.pick
	call := func() string {
		return pick(
			"count(*)", "count(r.x)", "sum(r.x)", "round(avg(r.y) * 9)", "sum(r.x * r.y)", "max(r.y)", "min(r.x)",
			"length(max(r.x::text))", "count(*) filter (where r.x > 99)", "sum(coalesce(r.x, 5))", "count(distinct r.k)",
			"sum(r.x::float8)::int8", "bool_and(r.x > 3)::int", "sum(1)",
			"(array_agg(r.id order by "+a.value+a.direction+", r.id))[1]",
		)
	}
	if random.IntN(3) == 0 {
		return summed("select l.id a, (select " + call() + " + " + call() + " from r where " + a.where + ") b from l")
	}
	calls := call() + " + " + pick(call(), call(), "count(l.y)", "max(l.x)", "sum(l.x)")
	return summed(pick(
		"select l.id a, "+calls+" b"+a.pairs()+" group by l.id"+pick("", "", ", r.k", ", r.y % 4", ", r.x is null"),
		"select l.k a, "+calls+" b"+a.pairs()+" group by 1",
		"select 0 a, "+calls+" b"+a.pairs(),
	))
}

func TestAsOfJoinsAgreeWithPostgres(t *testing.T) {
	// The planner expects many pairs for each row of these.
	compareOnTables(t, sized(adaptiveTables, 1500, 2100), *queries, asOfQuery)
}

func TestJoinsByTheKeyThatASubqueryFindsAgreeWithPostgres(t *testing.T) {
	compareOnTables(t, sized(adaptiveTables, 900, 400), *queries, asOfKeyQuery)
}

func TestPartnersWithNoRivalAgreeWithPostgres(t *testing.T) {
	compareOnTables(t, sized(adaptiveTables, 900, 400), *queries, rivalQuery)
}

func TestRunningTotalsAgreeWithPostgres(t *testing.T) {
	compareOnTables(t, sized(adaptiveTables, 1500, 2100), *queries, totalQuery)
}

// withLongTables has l and r, whose pairs with equal keys would be 45 billion. s sorts as t does.
func withLongTables(t *testing.T) *pgx.Conn {
	conn := connect(t, serve(t).DSN())
	ask(t, conn, "set statement_timeout = '1 min'")
	ask(t, conn, "create table l as select i as t, i % 2 as k, lpad(i::text, 7, '0') as s from generate_series(1, 300000) i")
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
	expectEach(t, conn, "p.k = l.k and p.t = (select max(t) from wide where k = p.k and t < l.t)", "250000 | 50000 | 50000",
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
		"select l.t - p.t from l, r p where p.t = (select max(t) from r where r.k = p.k and @)",
		"select l.t - p.t from l, r p where (p.k, p.t) in (select k, max(t) from r where @ group by k)",
		"select l.t - r.t from l, r where @ and not exists (select from r q where k = r.k and t < l.t and t > r.t)",
	)
	expectEach(t, conn, "from l, r where r.t < l.t", "1199990 | 1 | 2",
		"select n from (select rank() over (partition by l.t, r.k order by r.t desc) n @) t where n <= 2",
		"select n from (select row_number() over (partition by l.t, r.k order by md5(r.s)) n @) t where n <= 2",
	)
	expectEach(t, conn, "from l, r where r.k = l.k", "599998 | 1 | 2",
		"select n from (select dense_rank() over (partition by l.t order by r.t desc) n @ and r.t <= l.t) t where n < 3",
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
	expect(t, conn, "select sum(case when r.t > 250000 then 1e308::float8 else 1 end) "+early, "19999900000")
	expect(t, conn, "select count(*) from (select distinct on (l.t, r.k) 1 "+early+
		" order by l.t, r.k, 300000 / (r.t - 250000)) t", "399997")
}

func TestARowIsComparedWithTheOnlyRowOfASubquery(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	expect(t, conn, "select (1, 2) = (select 1, 2), (1, 2) < (select 1, 3), (1, 2) <> (select 1, 2 where false), "+
		"(1, 2) = (select min(i), max(i) from generate_series(1, 3) i)", "t | t | NULL | f")
	expectError(t, conn, "select (1, 2) = (select i, i from generate_series(1, 2) i)", "21000")
	expectError(t, conn, "select (1, 2) = (select 1, 2, 3)", "42601")
}
