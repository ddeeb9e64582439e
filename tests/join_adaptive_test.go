package tests

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// adaptiveTables have NULLs, ties and values that are not finite. A few hundred rows make a join build more indexes.
const adaptiveTables = `
create table l as select i as id, nullif(i % 5, 4) as k, nullif(i * 37 % 401, 7) as x,
	nullif(i * 11 % 97, 3)::int8 as y,
	case i when 200 then 'NaN' when 300 then 'inf' else nullif(i * 53 % 499, 9) / 8.0::float8 end as f,
	timestamptz '2020-01-31' + nullif(i * 29 % 700, 5) * interval '31 hours' as t
from generate_series(1, $l) i;
create table r as select i as id, nullif(i % 3 + 1, 2) as k, nullif(i * 13 % 389, 5) as x,
	nullif(i * 7 % 89, 8)::int8 as y,
	case i when 20 then 'NaN' when 30 then '-inf' else nullif(i * 31 % 503, 9) / 8.0::float8 end as f,
	timestamptz '2020-01-31' + nullif(i * 17 % 900, 5) * interval '23 hours' as t
from generate_series(1, $r) i`

// measure is arithmetic on both sides, which # and @ stand for, that is small for few pairs and never fails.
func measure(pick func(...string) string) string {
	as := pick("", "", "::float8", "::numeric", "::real", "::numeric(9,2)")
	return strings.ReplaceAll(pick(
		"abs(#.x$ + @.x$ - 400)", "abs(#.x$ * @.y$ - 900) / 20", "abs(#.f - @.f) * 9",
		"(#.x | @.x) - (#.x & @.x)", "abs(#.x$ - @.x$) * 99 / (@.x + 1)",
		"sqrt((#.x - @.x)::float8 ^ 2 + (#.y - @.y) ^ 2)", "(#.x$ - @.x$) * (#.x$ - @.x$) + abs(#.f - @.f)",
		"abs(#.x - coalesce(@.x, #.x)) + abs(#.y - coalesce(@.y, 0))", "(#.x + @.x) % 211",
		"abs(#.x$ - @.y$ - 9) * #.k",
		"greatest(#.x$, @.x$) - least(#.x$, @.x$)", "abs(round((#.x - @.x) / 3.0, 1))", "abs((#.x$ - @.x$)::int / 2)",
		"abs(width_bucket(#.x$, @.x$, @.x$ + (2 * @.k - 5) * 9, 4) - 2) * 2",
		"case when @.k = 1 then abs(#.x - @.y) when #.y < @.y then #.x + @.x end", "abs(#.t::date - @.t::date)",
		"abs(extract(epoch from #.t - @.t)) / 86400", "abs(date_part('day', #.t - @.t) - 30)",
		"abs(extract(year from age(#.t, @.t)) * 12 + extract(month from age(#.t, @.t)) - 25) * 9",
		"abs(extract(epoch from #.t + @.k * interval '1 month' - @.t)) / 86400",
		"round(300 * acos(least(1, sin(radians(#.y)) * sin(radians(@.y)) + "+
			"cos(radians(#.y)) * cos(radians(@.y)) * cos(radians(#.x - @.x)))))",
	), "$", as)
}

// parameterized is a condition that is simple once a few values of the side @ are fixed.
func parameterized(pick func(...string) string) string {
	return pick(
		"#.x & (-1 << @.k) = @.x", "#.x % (@.k + 90) = @.y", "left(#.id::text, length(@.x::text)) = @.x::text",
		"date_trunc((array['day', 'week', 'month'])[@.k], #.t) = date_trunc('day', @.t)",
		"jsonb_build_object('1', #.x, '3', #.y) ->> @.k::text = @.x::text",
		"#.t + @.k * interval '1 week' between @.t and @.t + '1 day'",
		"(#.x || '.' || @.k) like (@.x || '%')", "#.id::text ~ ('^\\d{' || @.k || '}\\D?$') and #.x < @.x - 350",
		"(1 << #.k) & (@.y % 4) <> 0 and #.id % 40 = 0", "md5(#.x::text || @.k) = md5(@.id::text)",
		"#.x || '.' || (array[1.0, 1.00, 1])[@.k] = @.x || '.1.0'",
		"#.x || '.' || (array['0', '-0'])[@.k]::float8 = @.x || '.-0'",
		"md5(#.x::text || @.k) = md5(@.x::text || #.k)", "left(#.id::text, @.k) = left(@.id::text, #.k + 1)",
		"case when @.x > 0 then #.x % (@.k + 1) = 0 and 1000 / @.x > 200 end",
		"case when #.x > 0 then 1000 / #.x = @.x * @.k else @.id = 3 end",
	)
}

// assembled compares arrays or texts that are made of both sides.
func assembled(pick func(...string) string) string {
	as := pick("", "::text", "::float8", "::numeric(9,2)")
	return strings.ReplaceAll(pick(
		"array[#.x$, @.k$] "+pick("=", "<", ">=", "<>")+" array[@.x$"+pick("", ", #.k$", ", #.k$")+"]",
		"not array[@.k$, #.x$] "+pick("<>", "<", ">")+" array[#.k$, @.x$]",
		"#.x::text || @.k = @.x::text || #.k", "#.k::text || @.x = (#.id % 5)::text || #.y || @.k",
		"#.k::text || @.k || #.x = #.k::text || #.k || @.x", "concat(#.x, '-', @.k) = concat(@.x, '-', #.k)",
		"concat(#.k, @.x) = concat(@.k, #.x) is not false", "concat(#.x, @.y) = concat(@.x, #.y)",
		"(#.x + @.x"+pick("", "::numeric(9,2)", "::float8")+")::text "+
			pick("= '400'", "= '400.00'", "in ('7', '8.00', null)", "= @.y::text", "= 'x'"),
		"(#.x - @.x)::varchar(1) = '7'", "not (#.x - @.x * 1.0)::text = '7'",
		"(#.t - @.t)::text = "+pick("'08:00:00'", "'-1 days -06:00:00'", "'1 mon'"),
		fmt.Sprintf(pick("cardinality(%s)", "array_length(%s, 1)"), "array_positions(array[#.x, #.id], @.x)")+
			pick(" > 0", " = 2", " is not null", " < 1"),
	), "$", as)
}

// wildcard is a condition in which a NULL, or a CASE, says what is compared.
func wildcard(pick func(...string) string) string {
	one := func(column string) string {
		return strings.ReplaceAll(pick(
			"#.$ = coalesce(@.$, #.$)", "(@.$ is null or @.$ = #.$)", "coalesce(@.$, #.$, 0) = coalesce(#.$, 0)",
			"nullif(#.$, @.$) is null", "case @.k when 1 then #.$ when 3 then #.id end::int8 = @.$",
			"#.$::text like coalesce(@.$ || '_', #.$::text)", "not #.$ <> coalesce(@.$, #.$)",
			"#.$ between coalesce(@.$, #.$) and coalesce(@.$ + @.k, #.$)",
		), "$", column)
	}
	return one("x") + pick("", " and "+one("y"), " and "+one("k")+" and "+one("y"))
}

func adaptiveQuery(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	near := func() string { return measure(pick) + pick(" < 3", " <= 9", " = 2", " between 1 and 4", " in (0, 5)") }
	on := pick("", "", "l.id % 2 = r.id % 2 and ") + "(" + pick(
		near(), near(), near(), near()+" and "+pick("l.id < r.id", "l.id <> r.id", "l.k is not null", "r.id % 9 > 0"),
		near()+" or "+pick(near(), "l.x::text = r.y::text", "l.id::text like r.x || '_'", parameterized(pick)),
		"not "+measure(pick)+" > 3",
		"#.x between @.x and @.x + 30 and #.y between @.y and @.y + 5",
		"#.x::text >= @.x::text and (#.x::text < nullif(@.x, 100)::text || '1' or @.y = 1)",
		parameterized(pick), parameterized(pick), parameterized(pick), wildcard(pick), wildcard(pick),
		assembled(pick), assembled(pick),
	) + ")"
	right := pick("r", "r", "r", "r", "r", "(select * from r where id < 0) r")
	some := pick("true", "true", "l.id % 2 = r.id % 2", "l.id <> r.id", "r.x <= l.x", "l.k = 1", "r.k <> l.k", near(),
		"l.k::text < r.k::text", "case when r.x > 0 then md5(l.k::text || 9 / r.x) < '4' else true end")
	by := pick(measure(pick), measure(pick), "r.f", "r.t", "r.x::text")
	order := by + pick("", "", " desc", " nulls first", " desc nulls last")
	rows := pick("1", "1", "3")
	sides := [][]string{{"#.", "l.", "@.", "r."}, {"#.", "r.", "@.", "l."}}[random.IntN(2)]
	return strings.NewReplacer(sides...).Replace(pick(
		"select count(*), sum(l.id * coalesce(r.id, 1)), sum(r.id) from l join "+right+" on "+on,
		"select count(*), sum(l.id * coalesce(r.id, 1)), sum(r.id) from l "+pick("left", "right")+" join "+right+
			" on "+on,
		"select count(*), sum(l.id), sum(r.id) from l full join "+right+" on l.id % 2 = r.id % 2 and "+on,
		"select l.id, r.id from l left join "+right+" on "+pick(on, "l.id % 2 = r.id % 2 and "+some)+" where "+
			pick("r.id", "r.id", "r.x", "r.k")+" is null",
		"select distinct "+pick("l.x", "l.id % 7, l.k", "r.x", "l.k, r.k")+" from l join "+right+" on "+pick(on, some),
		// This is planned as a right semi or anti join, with all its rows under one key.
		"select id from l where "+pick("", "not")+" exists (select from (select * from r union all select * from r) r "+
			"where l.id / 1000 = r.id / 1000 and "+on+")",
		"select id from l where "+pick("", "not")+" exists (select from "+right+" where "+on+")",
		"select id, k in (select r.k from "+right+" where "+on+") from l",
		"select l.id, n.id from l left join lateral (select r.id from "+right+" where "+some+" order by "+order+
			", r.id limit "+rows+pick("", " offset 1")+") n on true",
		"select id, v from (select l.id, "+by+" v, row_number() over (partition by l.id order by "+order+") n from l "+
			pick("", "left")+" join "+right+" on "+some+") t where n <= "+rows,
		"select l.id, "+pick("min", "max")+"("+by+") from l "+pick("", "left")+" join "+right+" on "+some+" group by 1",
	))
}

func TestAdaptiveJoinsAgreeWithPostgres(t *testing.T) {
	compareOnTables(t, sized(adaptiveTables, 420, 640), 3**queries, adaptiveQuery)
}

// All pairs would be 10 billion, which no test's time allows.
const manyRows = "generate_series(1, 100000)"

func TestJoinsOnArithmeticAndParametersDoNotTryAllPairs(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	ask(t, conn, "set statement_timeout = '1 min'")
	const degrees = "radians(%s / 2000.0::float8)"
	north, south := fmt.Sprintf(degrees, "#"), fmt.Sprintf(degrees, "@")
	for condition, want := range map[string]string{
		"power(# + @, 1.5) = 1000":                                                    "99",
		"abs(# - @) < 0.00002 * greatest(#, @)":                                       "200000",
		"sqrt((# % 400 - @ % 400) ^ 2 + (# / 400 - @ / 400) ^ 2) < 1.1 and # < @":     "199349",
		"md5(# || '.' || @ % 3) = md5(@ || '.' || 0)":                                 "33333",
		"left(#::text, length(@::text)) = @::text":                                    "488895",
		"#::text ~ ('\\w{' || @ % 3 + 1 || '}\\s')":                                   "0",
		"md5(#::text) = md5(@::text) or power(# + @, 1.5) = 1000":                     "100098",
		"# = @ or left(#::text, length(@::text) + 1) = @ || '7'":                      "138889",
		"int8range(@, @ + # % 3) && int8range(#, # + 1)":                              "100000",
		"not isempty(int4range(#, # + 1) * int4range(@, @ + 2))":                      "199999",
		"int4range(#, # + 1) << int4range(@ - 99997, @)":                              "3",
		"# <= any (array[@ - 99998, 0])":                                              "3",
		"array_position(array[#, # + 1], @) is not null":                              "199999",
		"extract(epoch from age(to_timestamp(#), to_timestamp(@))) between 0 and 1":   "199999",
		"coalesce(md5(#::text) = md5(@::text), false)":                                "100000",
		"(# | @) - (# & @) < 2":                                                       "199998",
		"# || '.' = @ || left('.', # % 2)":                                            "50000",
		"md5(#::text) = coalesce(md5(nullif(@, 1)::text), md5(#::text))":              "199999",
		"#::text like any (array[@ || '', @ || '_'])":                                 "199991",
		"jsonb_build_array(#::text) ?| array[@::text, 'x']":                           "100000",
		"array[#, @] = array[@, #]":                                                   "100000",
		"array[#, @] < array[@ - 99997, #]":                                           "3",
		"#::text || '.' || @ = @::text || '.' || #":                                   "100000",
		"concat(#, @, '.', #) = concat(#, #, '.', @)":                                 "100000",
		"left(#::text, @ % 2 + 6) = left(@::text, # % 2 + 6)":                         "100000",
		"cardinality(array_positions(array[#, # + 1], @)) > 0":                        "199999",
		"width_bucket(#, @, @ + 2, 1) = 1":                                            "199999",
		"(# - @)::text in ('0', '1')":                                                 "199999",
		"extract(day from to_timestamp(# * 86400.0) - to_timestamp(@ * 86400.0)) = 3": "99997",
		fmt.Sprintf("acos(least(1, sin(%[1]s) * sin(%[2]s) + cos(%[1]s) * cos(%[2]s) * cos(# %% 2 - @ %% 2))) < 1e-6",
			north, south): "100000",
	} {
		// Either side may be the one that is built.
		for _, names := range [][]string{{"#", "a", "@", "b"}, {"#", "b", "@", "a"}} {
			on := strings.NewReplacer(names...).Replace(condition)
			expect(t, conn, "select count(*) from "+manyRows+" a join "+manyRows+" b on "+on, want)
		}
	}
}

func TestTheNearestPartnersAreFoundWithoutTheOthers(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	ask(t, conn, "set statement_timeout = '1 min'")
	for value, want := range map[string]string{
		"(select b from @ order by abs(3 * b - a), b limit 1)":                      "1666683334",
		"(select b from @ where a::text <> b::text order by abs(b - a), b limit 1)": "4999950002",
		"(select max(b) from @ where b < a)":                                        "4999950000",
		"(select max(b % 1000) from @ where b < a)":                                 "99400500",
		"(select min(abs(3 * b - a)) from @)":                                       "66668",
	} {
		value = strings.ReplaceAll(value, "@", manyRows+" b")
		expect(t, conn, "select sum("+value+") from "+manyRows+" a", want)
	}
}

// The scheduler builds a shuffled join on the side that turns out smaller, but these keep partners for one side's rows.
func TestJoinsThatKeepFewPartnersAreNotSwapped(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	ask(t, conn, "set broadcast_threshold = 0")
	ask(t, conn, "create table events as select i % 50 as k, i as t from generate_series(51, 10050) i")
	ask(t, conn, "create table prices as select i % 50 as k, i as t from generate_series(1, 400000) i")
	for order, want := range map[string]string{
		"and p.t < e.t order by p.t desc": "10000 | -50 | -50",
		"order by p.t + e.t desc":         "10000 | 389950 | 399900",
	} {
		expect(t, conn, "select count(*), min(n.t - e.t), max(n.t - e.t) from events e, "+
			"lateral (select p.t from prices p where p.k = e.k "+order+" limit 1) n", want)
	}
}

func TestKeysWithManyRowsAreSearched(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	ask(t, conn, "set statement_timeout = '1 min'")
	// The semi and anti joins are planned to build on their own, smaller side.
	const larger = "(select from generate_series(1, 1000000) b where a % 2 = b % 2 and b - 5 > a * 5)"
	expect(t, conn, "select count(*) from generate_series(1, 200000) a where exists "+larger, "199998")
	expect(t, conn, "select count(*) from generate_series(1, 200000) a where not exists "+larger, "2")
	expect(t, conn, "select count(distinct a) from generate_series(1, 500000) a "+
		"join generate_series(1, 500000) b on a % 2 = b % 2 and b > a", "499998")
	for _, tested := range []string{"b", "c"} {
		expect(t, conn, "select count(*) from generate_series(1, 500000) a left join "+
			"(select nullif(i, 7) as b, i as c from generate_series(1, 500000) i) t on a % 2 = c % 2 and b > a "+
			"where "+tested+" is null", "2")
	}
	// All rows but those of one key have a key of their own.
	const skewed = "(select i, greatest(i, 400000) as k from generate_series(1, 800000) i)"
	ask(t, conn, "set shuffle_partitions = 1")
	expect(t, conn, "select count(*) from "+skewed+" a join "+skewed+" b on a.k = b.k and a.i between b.i and b.i + 1",
		"1199999")
}
