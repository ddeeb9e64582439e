package tests

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// asOfQuery finds the latest or earliest partners of each row of l, in one of the ways in which people write that.
func asOfQuery(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	sides := [][2]string{
		{"@.x", "l.x"}, {"@.x", "l.x - 5"}, {"@.t", "l.t - interval '9 days'"}, {"@.f", "l.f / 2"},
		{"@.x / 9", "l.x::text::int / 9"}, {"lower(@.x::text)", "l.x::text"}, {"@.y", "400 / l.x"},
	}[random.IntN(7)]
	key := pick("", "@.k = l.k and ")
	guard := ""
	if strings.HasPrefix(sides[1], "400 /") {
		guard = "l.x > 0 and "
	}
	where := key + guard + sides[0] + pick(" < ", " <= ", " > ", " >= ") + sides[1] +
		pick("", "", "", " and @.x > 0 and 400 / @.x > 1", " and @.id <> l.id + 1", " and @.id % 7 > l.k * 1")
	value := pick(sides[0], sides[0], sides[0], "@.x")
	order, rows := value+pick("", " desc", " desc"), pick("1", "1", "3")
	of := func(table, text string) string { return strings.ReplaceAll(text, "@", table) }
	best := of("q", "(select "+pick("min", "max")+"("+value+") from r q where "+where+")")
	if key != "" && random.IntN(2) == 0 {
		best = strings.ReplaceAll(best, "q.k = l.k", "q.k = r.k")
	}
	// PostgreSQL may run that subquery for each pair, so those are few.
	const few = "(select * from l where id % 40 = 0) l"
	return "select count(*), sum(a * 1000 + coalesce(b, 0)) from (" + of("r", pick(
		"select l.id a, n.id b from l left join lateral (select r.id from r where "+where+" order by "+order+
			pick(", r.id limit "+rows, " fetch first "+rows+" rows with ties")+") n on true",
		"select distinct on (l.id) l.id a, r.id b from l, r where "+where+" order by l.id, "+order+", r.id",
		"select * from (select l.id a, r.id b, "+pick("rank", "dense_rank")+"() over (partition by "+
			pick("l.id", "l.id", "l.y")+" order by "+order+pick("", ", r.k")+") n from l "+
			pick(", r where ", "left join r on ")+where+") t where n "+pick("= ", "<= ", "< ")+pick("1", "2", "4"),
		"select l.id a, r.id b from "+pick(few+" join r on ", "r join "+few+" on ", few+", r where ")+key+value+" = "+
			best+pick("", " and l.y > 9", " and r.id % 3 > 0", " and l.id + r.id > 400"),
		"select distinct l.id a, 0 b from l, r where "+where,
	)) + ") t"
}

func TestAsOfJoinsAgreeWithPostgres(t *testing.T) {
	// The planner expects many pairs for each row of these.
	compareOnTables(t, sized(adaptiveTables, 1500, 2100), *queries, asOfQuery)
}

func TestAsOfJoinsDoNotListAllPairsHoweverTheyAreWritten(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	ask(t, conn, "set statement_timeout = '1 min'")
	// All pairs with equal keys would be 125 billion.
	ask(t, conn, "create table l as select i as t, i % 2 as k from generate_series(1, 500000) i")
	ask(t, conn, "create table r as select * from l")
	const earlier = "r.k = l.k and r.t <= l.t - 2"
	for _, partners := range []string{
		"select l.t - n.t from l, lateral (select t from r where @ order by t desc limit 1) n",
		"select l.t - n.t from l, lateral (select t from r where @ order by t desc fetch first row with ties) n",
		"select l.t - (select max(t) from r where @) from l",
		"select l.t - (select t from r where r.k = l.k and lpad(r.t::text, 7, '0') < lpad(l.t::text, 7, '0') " +
			"order by lpad(r.t::text, 7, '0') desc limit 1) from l",
		"select distinct on (l.t) l.t - r.t from l, r where @ order by l.t, r.t desc",
		"select d from (select l.t - r.t d, rank() over (partition by l.t order by r.t desc) from l, r where @) t " +
			"where rank = 1",
		"select l.t - p.t from l join r p on p.k = l.k and p.t = (select max(t) from r where @)",
		"select l.t - p.t from r p, l where p.k = l.k and p.t = (select max(t) from r where r.k = p.k and t < l.t)",
	} {
		partners = strings.ReplaceAll(partners, "@", earlier)
		expect(t, conn, "select count(d), min(d), max(d) from ("+partners+") t (d)", "499998 | 2 | 2")
	}
}
