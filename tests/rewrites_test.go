package tests

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// windowQuery has calls of every kind over one window with no PARTITION BY.
func windowQuery(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	tied := "order by " + pick("x", "k desc", "y nulls first, k", "x::text", "id / 1000")
	isTotal := random.IntN(2) == 0
	calls := []string{"id"}
	for range 1 + random.IntN(3) {
		arg := pick("x", "y", "k", "(y / 4.0)")
		call := pick(pick("sum(", "count(", "min(", "avg(")+arg+")", "max(x::text)", "sum("+arg+")", "bool_or(x > 87)")
		start, end := pick("unbounded preceding", "current row"), pick("current row", "unbounded following")
		switch kind := random.IntN(6); {
		case kind == 0:
			calls = append(calls, pick("rank()", "dense_rank()", "percent_rank()", "cume_dist()")+" over w")
		case kind == 1:
			calls = append(calls, call+" over ()")
		case kind == 2 || !isTotal:
			unit := pick("range", "groups")
			calls = append(calls, fmt.Sprintf("%s over (w %s between %s and %s)", call, unit, start, end))
		case kind == 3:
			offset := pick("", ", 0", ", 3", ", -2, -1", ", 400")
			ranking := pick("row_number()", "ntile(7)", "ntile(5000)", pick("lag(", "lead(")+arg+offset+")")
			calls = append(calls, ranking+" over w")
		default:
			if kind == 4 {
				start = pick("100 preceding", "3 preceding", "current row")
				end = pick("current row", "2 following", "90 following") + pick("", "", " exclude current row")
			}
			call = pick(call, pick("first_value(", "last_value(")+arg+")")
			calls = append(calls, fmt.Sprintf("%s over (w rows between %s and %s)", call, start, end))
		}
	}
	if isTotal {
		tied += ", id"
	}
	return fmt.Sprintf("select %s from r where id < %s window w as (%s)",
		strings.Join(calls, ", "), pick("0", "2", "30", "9999", "9999"), tied)
}

func TestWindowsComputedByRangesAgreeWithPostgres(t *testing.T) { compareGenerated(t, windowQuery) }

// farWindowQuery has frames that reach into other tasks' ranges, which only reading those can serve.
func farWindowQuery(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	unit, order := pick("range", "groups"), pick("x", "y desc", "x nulls first", "id")
	call := pick("sum(y)", "count(x)", "min(y::text)", "avg(x)", "bool_and(x > 3)")
	offsets := []string{"0", "2", "30", "1200"}
	if random.IntN(2) == 0 {
		unit, order = "rows", order+", id"
		call = pick(call, "first_value(y)", "nth_value(x, 1100)", "lag(x, 1500)", "lead(y, k)",
			"string_agg(k::text, '')")
	}
	frame := pick(
		pick(offsets...)+" preceding and "+pick(offsets...)+" following",
		"unbounded preceding and "+pick(offsets...)+pick(" preceding", " following"),
		pick(offsets...)+" following and unbounded following",
	) + pick("", "", " exclude current row", " exclude ties")
	// The sum of floats must lose the very digits that PostgreSQL's does.
	return fmt.Sprintf(`select id, md5((%s over (w %s between %s))::text), rank() over w, %s
		from r where id < %s window w as (order by %s)`, call, unit, frame,
		map[bool]string{
			true: "(sum(y / 7::float8) over (w rows unbounded preceding))::text", false: "0",
		}[unit == "rows"],
		pick("2", "30", "9999", "9999"), order)
}

func TestWindowsThatReadTheirNeighboursAgreeWithPostgres(t *testing.T) {
	compareSomeGenerated(t, 2**queries, farWindowQuery)
	plan := ask(t, connect(t, serve(t, "--cores", "2").DSN()), `explain analyze select max(s) from
		(select sum(n) over (order by n % 100000 range 7 preceding) s from generate_series(1, 600000) n) t`)
	if !regexp.MustCompile(`(?s)neighbours.*?\| 4 tasks|\| 4 tasks.*?neighbours`).MatchString(plan) {
		t.Errorf("four tasks should compute the window:\n%s", plan)
	}
}

// manyWindowsQuery has so many windows that they are computed apart and joined.
func manyWindowsQuery(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	calls := []string{"x"}
	for i := range 17 + random.IntN(25) {
		key := fmt.Sprintf(pick("x %% %d", "coalesce(y, 0) / %d", "id %% %d, k"), i+2)
		calls = append(calls, pick(
			"sum(y) over (partition by "+key+")",
			"rank() over (order by "+key+")",
			"lag(k) over (partition by "+key+" order by id desc)",
			"count(y + 1) over (partition by "+key+" order by x range between 5 preceding and current row)",
			"max(id) over (partition by k, y)",
		))
	}
	rows := pick("r", "(select *, rank() over (order by id) n from r) r", "(select * from r order by id limit 9) r")
	return fmt.Sprintf("select %s from %s where id < %s", strings.Join(calls, ", "), rows, pick("0", "2", "30", "200"))
}

func TestManyWindowsAgreeWithPostgres(t *testing.T) {
	compareSomeGenerated(t, *queries, manyWindowsQuery)
}

// sharingQuery repeats expressions, also where only some rows reach them, or has keys or sums that follow from others.
func sharingQuery(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	costly := func(table string) string {
		return strings.ReplaceAll(pick(
			"md5($.x::text)", "concat($.k, 'a')", "length(concat($.x, $.y))::text", "coalesce($.x::text, 'none')",
			`$.j::jsonb ->> 'x'`, `$.j::jsonb -> 'o' ->> 'k'`, `$.j::json ->> 'missing'`,
		), "$", table)
	}
	const with = `with
		d as materialized (select *, json_build_object('x', x, 'o', json_build_object('k', k))::text j from r),
		e as materialized (select *, json_build_object('x', x, 'y', y)::text j from l) `
	a, b, risky := costly("d"), costly("e"), "(100 / d.x)::text"
	var sums []string
	for i := range 7 {
		term := pick("$ + #", "$ - #", "# - $", "$ * #", "# + $")
		sums = append(sums, strings.Replace(pick("sum(", "sum(", "sum(", "avg(")+term+")", "#", fmt.Sprint(i), 1))
	}
	return with + pick(
		fmt.Sprintf("select %s, length(%s), %s from d where id > 9 and %s > '2'",
			a, a, costly("d"), pick(a, costly("d"))),
		fmt.Sprintf("select %s, count(%s) from d where %s is not null group by 1", a, costly("d"), a),
		fmt.Sprintf("select %s, %s from e %s join d on d.id = e.id + 100 and %s = %s",
			a, b, pick("", "left", "right", "full"), a, pick(b, "concat(e.k, 'a')")),
		fmt.Sprintf("select %s from e where %s in (select %s from d where %s < '5')", b, b, a, a),
		fmt.Sprintf("select case when x > 0 then %s end, case when x > 1 then %s end from d", risky, risky),
		fmt.Sprintf("select %s from d where x <> 0 and %s < '3'", risky, risky),
		"select x, x - 1, concat(k, x), k, 'same', count(*) from r where id < "+pick("0", "999")+
			" group by 1, 2, 3, 4, 5",
		"select x::text, x, count(*) from r group by rollup (1, 2)",
		"select "+strings.ReplaceAll(strings.Join(sums, ", "), "$", pick("x", "y", "k::int2"))+
			" from r where id < "+pick("0", "999")+pick("", " group by k"),
	)
}

func TestSharedExpressionsAgreeWithPostgres(t *testing.T) { compareGenerated(t, sharingQuery) }

func TestFactoredSumsOverflowAsTheirRowsWould(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	const sums = "select sum(i + 1), sum(i + 2), sum(i + 3), sum(i + 4), sum(i + 5) from (values (0), (%d)) v (i)"
	expectError(t, conn, fmt.Sprintf(sums, 2147483643), "22003")
	expect(t, conn, fmt.Sprintf(sums, 2147483642), "2147483644 | 2147483646 | 2147483648 | 2147483650 | 2147483652")
}

// topQuery orders by keys that tie, and then perhaps by values that are computed only for the rows that may still win.
func topQuery(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	key := func() string {
		return pick("k", "y", "n", "s", "half", "x::text", "id % 3") + pick("", " desc", " nulls first")
	}
	rows := "(select r.*, n, 'abcdefgh' || y s from r, generate_series(1, 9) n offset 0) t"
	return fmt.Sprintf("select id, n, k, y, s, x / 2.0 half from %s order by %s, %s, id, n limit %s",
		rows, key(), key(), pick("1", "7", "3000"))
}

func TestTopRowsAgreeWithPostgres(t *testing.T) { compareSomeGenerated(t, *queries, topQuery) }

func TestGroupsKeepTheirSumsWhenAFarKeyComesLate(t *testing.T) {
	expect(t, connect(t, serve(t).DSN()), `select count(*) filter (where s <> k), count(*) from (
		select k, sum(k) s from unnest(array(select generate_series(1, 400000)::int8) || 1e15::int8) k group by k) t`,
		"0 | 400001")
}

func TestManyDistinctCountsShareOneExchange(t *testing.T) {
	conn, reference := connect(t, serve(t, "--workers", "2").DSN()), postgres(t)
	const sql = "select sum(n * k), count(*) from (select k, count(distinct v) n from many group by k) t"
	for _, c := range []*pgx.Conn{conn, reference} {
		ask(t, c, `create temp table many as
			select nullif(i / 5, 7) k, nullif(i * i % 3, 2) v from generate_series(1::int8, 40000) i`)
	}
	expect(t, conn, sql, ask(t, reference, sql))
	if plan := ask(t, conn, "explain "+sql); strings.Count(plan, "hash exchange") != 1 {
		t.Errorf("the plan is\n%s", plan)
	}
}

func TestARowIsGroupedByItsFields(t *testing.T) {
	conn, reference := connect(t, serve(t).DSN()), postgres(t)
	for _, sql := range []string{
		"select distinct (k % 5, s) from big order by 1",
		"select (k % 3, null::int, (b % 2, 1)) r, k % 2, count(*) from big group by 1, 2 order by 1, 2",
		"select r, count(*) from (select (k % 3, b % 2) r from big where id < 0) t group by 1",
		"select row_to_json(r)::text from (select distinct t r from (select k % 3 a, b % 2 b from big) t) d order by 1",
	} {
		expect(t, conn, sql, ask(t, reference, sql))
	}
	plan := ask(t, conn, "explain select distinct (k, b) from big")
	if !strings.Contains(plan, "Partial aggregate by k, b") {
		t.Errorf("the rows are built before they are grouped:\n%s", plan)
	}
}
