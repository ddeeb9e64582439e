package tests

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// asOf has the parts of a join on an inequality. In them @ stands for r, or for another name of it.
type asOf struct {
	pick func(...string) string
	// where begins with key, which may be empty. value is what the partners are ordered by, in a direction.
	key, where, value, direction string
}

// The planner expects many pairs for each row once tables have some hundred rows for each key.
var (
	twoKeys = []string{"@.id % 2 = l.id % 2 and "}
	anyKeys = []string{"", "@.k = l.k and ", twoKeys[0]}
)

func newAsOf(random *rand.Rand, keys []string) asOf {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	sides := [][2]string{
		{"@.x", "l.x"}, {"@.x", "l.x - 5"}, {"@.t", "l.t - interval '9 days'"}, {"@.f", "l.f / 2"}, {"@.k", "l.k"},
		{"@.x / 9", "l.x::text::int / 9"}, {"lower(@.x::text)", "l.x::text"}, {"@.y", "400 / l.x"},
	}[random.IntN(8)]
	a := asOf{pick: pick, key: pick(keys...), direction: pick("", " desc", " desc")}
	guard := ""
	if strings.HasPrefix(sides[1], "400 /") {
		guard = "l.x > 0 and "
	}
	a.where = a.key + guard + sides[0] + pick(" < ", " <= ", " > ", " >= ") + sides[1] +
		pick("", "", "", "", "", " and @.x > 0 and 400 / @.x > 1", " and @.id <> l.id + 1", " and @.id % 7 > l.k * 1")
	if a.key != "" && random.IntN(8) == 0 {
		a.where = a.key + "l.y > 5"
	}
	if random.IntN(16) == 0 { // The planner cannot tell that this leaves no row.
		a.where += " and @.id + 0 <> @.id"
	}
	a.value = pick(sides[0], sides[0], sides[0], "@.x", "@.y::text")
	return a
}

func named(table, text string) string { return strings.ReplaceAll(text, "@", table) }

// pairs joins the tables in any way.
func (a asOf) pairs() string {
	lookup := a.pick("", "", "", " left join (values (1), (1), (2)) v (k) on v.k = r.k")
	return " from " + a.pick("l, r where "+a.where, "r join l on "+a.where+lookup, "l left join r on "+a.where+lookup)
}

// summed makes one row of a query's columns a and b.
func summed(query string) string {
	return "select count(*), sum(a * 1000 + coalesce(b, 0)) from (" + named("r", query) + ") t"
}

// firstOfGroups keeps the first pairs of each row of l, or of each of its groups if there is a class.
func (a asOf) firstOfGroups(class string) string {
	pick, order := a.pick, a.value+a.direction
	return pick(
		"select distinct on (l.id"+class+") l.id a, r.id b"+a.pairs()+" order by l.id"+class+", "+
			pick("", "l.y, ")+order+", r.id",
		"select * from (select l.id a, r.id b, "+pick("rank", "dense_rank")+"() over (partition by "+
			pick("l.id", "l.id", "l.y")+class+" order by "+order+pick("", ", r.k")+") n"+a.pairs()+") t where n "+
			pick("in (3, 1)", pick("= ", "<= ", "< ")+pick("1", "2", "4"), "<= 2"),
		"select * from (select l.id a, r.id b, row_number() over (partition by l.id"+class+" order by "+order+
			", r.id) n"+a.pairs()+") t where n <= "+pick("1", "2", "5"),
		"select l.id a, "+pick("0", "max(l.y)", "min(r.x)", "max(r.id)")+" b"+a.pairs()+" group by l.id"+class,
	)
}

// asOfQuery finds the latest or earliest partners of each row of l, in one of the ways in which people write that.
func asOfQuery(random *rand.Rand) string {
	a := newAsOf(random, anyKeys)
	pick, order, rows := a.pick, a.value+a.direction, a.pick("1", "1", "3")
	return summed(pick(
		"select l.id a, n.id b from l left join lateral (select r.id from r where "+a.where+" order by "+order+
			pick(", r.id limit "+rows, " fetch first "+rows+" rows with ties")+") n on true",
		"select l.id a, n.id b from l, lateral (select distinct on (r.y % 3) r.id from r where "+a.where+
			" order by r.y % 3, "+order+", r.id) n",
		"select l.id a, count(n) b from l, lateral (select 1 n from r where "+a.where+" limit "+rows+") n group by 1",
		a.firstOfGroups(""),
	))
}

// classQuery makes groups within the partners of each row.
func classQuery(random *rand.Rand) string {
	a := newAsOf(random, twoKeys)
	class := a.pick("", ", r.k", ", r.y % 4", ", r.y / 9", ", coalesce(r.k, 1), r.x > 99", ", (r.id + l.id) % 3")
	return summed(a.firstOfGroups(class))
}

// few is for the queries in which PostgreSQL may run a subquery for each pair.
const few = "(select * from l where id % 100 = 0) l"

// asOfKeyQuery joins r by what a subquery finds for each row of l.
func asOfKeyQuery(random *rand.Rand) string {
	a := newAsOf(random, anyKeys)
	pick, from := a.pick, " from r q where "+named("q", a.where)
	if a.key != "" && random.IntN(2) == 0 {
		from = strings.ReplaceAll(from, "q.k = l.k", "q.k = r.k")
	}
	key, extreme := a.key, pick("min", "max")+"("+named("q", a.value)+")"
	if random.IntN(3) == 0 { // The subquery is then for each group of r, of which one is NULL.
		key = ""
		from = " from r q where q.k is not distinct from r.k and " + named("q", strings.TrimPrefix(a.where, a.key))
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
	a := newAsOf(random, anyKeys)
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
		both+pick(" join", " left join")+" r on "+on+" left join r q on "+isRival+
			" where "+pick("q.id", "q.id", "q.y")+" is null",
		both+" join r on "+on+" where "+a.value+pick(" >= ", " <= ", " > ")+"all (select "+value+" from r q where "+
			where+")",
	))
}

// totalQuery aggregates the partners of each row of l.
func totalQuery(random *rand.Rand, keys []string) string {
	a := newAsOf(random, keys)
	pick := a.pick
	call := func() string {
		return pick(
			"count(*)", "count(r.x)", "sum(r.x)", "round(avg(r.y) * 9)", "sum(r.x * r.y)", "max(r.y)", "min(r.x)",
			"length(max(r.x::text))", "count(*) filter (where r.x > 99)", "sum(coalesce(r.x, 5))",
			"count(distinct r.k)", "sum(r.x::float8)::int8", "bool_and(r.x > 3)::int", "sum(1)",
			"(array_agg(r.id order by "+a.value+a.direction+", r.id))[1]",
		)
	}
	if random.IntN(3) == 0 {
		return summed("select l.id a, (select " + call() + " + " + call() + " from r where " + a.where + ") b from l")
	}
	calls := call() + " + " + pick(call(), call(), "count(l.y)", "max(l.x)", "sum(l.x)")
	return summed(pick(
		"select l.id a, "+calls+" b"+a.pairs()+" group by l.id"+pick("", "", ", r.k", ", r.y % 4"),
		"select l.id + (r.x is null)::int + coalesce(r.k, 7) a, "+calls+" b"+a.pairs()+
			" group by l.id, r.x is null, coalesce(r.k, 7)",
		"select l.k a, "+calls+" b"+a.pairs()+" group by 1",
		"select 0 a, "+calls+" b"+a.pairs(),
	))
}

func TestAsOfJoinsAgreeWithPostgres(t *testing.T) {
	compareOnTables(t, sized(adaptiveTables, 800, 1000), *queries, asOfQuery)
}

func TestTheFirstPartnersOfEachClassAgreeWithPostgres(t *testing.T) {
	compareOnTables(t, sized(adaptiveTables, 330, 400), 4**queries, classQuery)
}

func TestJoinsByTheKeyThatASubqueryFindsAgreeWithPostgres(t *testing.T) {
	compareOnTables(t, sized(adaptiveTables, 900, 400), *queries, asOfKeyQuery)
}

func TestPartnersWithNoRivalAgreeWithPostgres(t *testing.T) {
	compareOnTables(t, sized(adaptiveTables, 900, 400), *queries, rivalQuery)
}

func TestRunningTotalsAgreeWithPostgres(t *testing.T) {
	compareOnTables(t, sized(adaptiveTables, 330, 400), 4**queries, func(random *rand.Rand) string {
		return totalQuery(random, twoKeys)
	})
}

// With no key, the planner makes totals of a side that is very large or, as here, small.
func TestRunningTotalsWithNoKeyAgreeWithPostgres(t *testing.T) {
	compareOnTables(t, sized(adaptiveTables, 330, 400), *queries, func(random *rand.Rand) string {
		return totalQuery(random, []string{""})
	})
}
