package tests

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/zarrowdb/zarrow/tests/internal/sample"
)

// sized gives the tables l and r so many rows.
func sized(tables string, left, right int) string {
	return strings.NewReplacer("$l", strconv.Itoa(left), "$r", strconv.Itoa(right)).Replace(tables)
}

// searchTables have NULLs, ties, and keys that only one side has.
const searchTables = `
create table l as select i as id, nullif(i % 5, 4) as k, nullif(i * 37 % 101, 7) as x, nullif(i * 11 % 97, 3)::int8 as y
from generate_series(1, $l) i;
create table r as select i as id, nullif(i % 4 + 1, 2) as k, nullif(i * 13 % 89, 5) as x, nullif(i * 13 % 89 + i % ` +
	`9, 8)::int8 as y
from generate_series(1, $r) i`

// bandCondition limits the difference between a value of each side.
func bandCondition(pick func(...string) string) string {
	difference := func(as string) string {
		return fmt.Sprintf("("+as+" - "+as+")", pick("l.x", "r.x"), pick("l.y", "r.y", "r.x"))
	}
	number := difference(pick(
		"%s", "(%s / 10.0)", "%s::numeric(9,2)", "(%s / 10.0)::float8", "(%s / 10.0)::real",
		"(date '2020-01-01' + %s::int)",
		"(%s + 9000000000000000000)",
		"coalesce(%s::float8, 'NaN')", "coalesce(%s::float8, '-inf')", "coalesce(%s::numeric, 'inf')",
	))
	span := difference(pick("(timestamp '2020-03-01' + %s * interval '6 hours')", "to_timestamp(%s * 21600.0)"))
	limit := pick(" < ", " <= ", " > ", " >= ", " = ", " between -1 and ") + pick("0", "0.3", "2", "-1")
	return pick(
		number+limit, "abs"+number+limit, "abs"+number+" / 3.0"+limit,
		"abs(extract(epoch from "+span+")) / 43200"+limit,
		span+pick(" between '-1 day' and '6 hours'", " > '0.5 months'", " <= '-12 hours'"),
	)
}

// hiddenCondition compares the sides under NOT, CASE, GREATEST or a test for NULL.
func hiddenCondition(pick func(...string) string, as string, compare func(left, right string) string) string {
	of := func(column string) string { return fmt.Sprintf(as, column) }
	either := func() string {
		return pick(compare("l.x", "r.x"), compare("r.y", "l.x"), "l.y = r.y", "l.x <> r.x", "r.k = 1", "l.y is null",
			"(l.x, l.k) = (r.x, r.k)", "(l.x, l.k, l.y) <> (r.x, r.k, r.y)", "(l.k, l.x) < (r.k, r.x)", "null::bool")
	}
	return pick(
		"not ("+either()+pick(" or ", " and ")+either()+")",
		compare("l.x", "r.x")+" and ("+of(pick("r.y", "l.x", "r.x"))+" is null or "+compare("r.y", "l.x")+")",
		fmt.Sprintf(pick("greatest", "greatest", "least")+"(%s, %s) "+pick("<", "<=", ">")+" least(%s, %s)",
			of("l.x"), of("r.x"), of("l.y"), of("r.y")),
		"case when "+either()+" then "+either()+pick("", " when "+either()+" then "+either())+
			pick("", " else "+either())+" end",
		pick("", "not ")+"coalesce("+either()+", "+pick("true", "false", either())+")",
		"("+either()+pick("", " and "+either())+") is "+pick("true", "not true", "false", "not false"),
	)
}

// quantifiedQuery compares a value or a row with all or any of a subquery's.
func quantifiedQuery(pick func(...string) string, as, right string) string {
	operator := pick("<", "<=", ">", ">=", "<>", "=") + pick(" any ", " all ")
	where := pick("true", "true", "r.k = l.k", "r.x > 80", "r.x = 3", "r.x is null")
	from := " from " + right + " where " + where + ")"
	test := pick(
		fmt.Sprintf(as+operator+"(select "+as, "l.x", pick("r.x", "r.y"))+from,
		"(l.x, l.k)"+pick(" in ", " not in ")+"(select r.x, r.k"+from,
		"(l.x, l.y, l.k)"+pick(" in ", " not in ")+"(select r.x, r.y, r.k"+from,
	)
	return pick("select id from l where "+test, "select id, "+test+" from l")
}

// searchQuery makes a range, band, overlap, as-of or OR join, or takes the first rows of each group.
func searchQuery(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	as := pick("%s", "%s", "%s::text", "(%s / 4.0)", "%s::numeric(9,2)", "%s::numeric(30,2)", "(%s - 50)::float8")
	compare := func(left, right string) string {
		return fmt.Sprintf(as+" %s "+as, left, pick("<", "<=", ">", ">="), right)
	}
	key, extra := pick("", "l.k = r.k and "), pick("", "", " and (l.id + r.id) % 3 = 0")
	on := pick(
		key+compare("l.x", "r.x"),
		key+compare("r.x", "l.x")+" and "+compare("l.y", "r.x"),
		key+compare("l.x", "r.x")+" and "+compare("l.y", "r.y"),
		key+fmt.Sprintf(as+" <> "+as, pick("(l.x / 100)", "l.k"), pick("(r.x / 88)", "r.k")),
		key+"l.x between r.x and r.y",
		key+"l.x between r.x - 2 and r.x + 2",
		key+bandCondition(pick),
		key+bandCondition(pick),
		key+hiddenCondition(pick, as, compare),
		key+hiddenCondition(pick, as, compare),
		key+hiddenCondition(pick, as, compare),
		"(l.x = r.x or l.y = r.y and l.k = r.k or l.x is not distinct from r.id)",
		key+"("+pick("l.x = r.x", "l.x between r.x and r.x + 1", "l.id < r.x - 90", "l.x::text like r.id || '_'")+
			" or "+pick("r.y is null", "l.y is null", "l.id < 9 and r.id > 2290", "l.y = r.id",
			"l.y between r.y and r.x - 80")+")",
	) + extra
	right := pick("r", "r", "r", "(select * from r where id < 0) r", "(select * from r where id < 40) r")
	order := pick("r.x", "r.x desc", "r.x nulls first", "r.x desc nulls last", "r.y") +
		pick(", r.id", ", r.k desc, r.id desc")
	rows := pick("1", "1", "3", "40")
	nearest := "select r.id from " + right + " where " + key + "r.x " + pick("<", "<=", ">", ">=") + " l.x" + extra +
		" order by " + order + " limit " + rows
	return pick(
		"select count(*), sum(l.id * coalesce(r.id, 1)), sum(r.id) from l "+pick("", "left", "right")+" join "+right+
			" on "+on,
		"select count(*), sum(l.id), sum(r.id) from l full join "+right+" on l.k = r.k and "+on,
		"select id from l where "+pick("", "not")+" exists (select from "+right+" where "+on+")",
		"select id, y in (select r.y from "+right+" where "+on+") from l",
		"select l.id, n.id from l "+pick("", "left")+" join lateral ("+nearest+pick("", " offset 1")+
			") n on true where l.y > 9",
		"select * from (select id, row_number() over ("+pick("", "partition by k", "partition by y, k")+
			" order by "+order+") n from r) t where n "+pick("<=", "<", "=")+" "+rows,
		quantifiedQuery(pick, as, right),
		quantifiedQuery(pick, as, right),
		"select distinct on (y::text) id from r order by y::text, "+order,
	)
}

// containmentQuery joins on a pattern, an array, a range, a network or a period, with either side the larger.
func containmentQuery(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	text := pick("'Ab' || #.x || '.é' || #.y || '_cdefgh' || #.k", "(#.id * 7)::text", "#.x::char(4)")
	pattern := pick(
		" like 'Ab' || @.x || '%'", " ilike '%' || @.x || '.É_' || @.k || '%'", " like @.x::text",
		" like '%' || @.y || '!_cdefgh%' escape '!'", " like repeat('%', @.k) || left(@.x::text, @.k) || '%'",
		" ~ (@.x || '\\.é' || @.k || '*')", " ~* ('^aB' || @.x || '?1')", " ~ (@.x || '|' || @.y)",
		" ~ (@.k || '{0}7$')", " like repeat('_', @.k)", " like repeat('_', @.x % 20) || '%'",
		" ~ ('^\\w{' || @.k || ',4}$')", " ~ ('(?i)^(aB|x)(' || @.x || '|' || @.y || ')\\y')",
		" ~* ('[É' || @.k || '][' || @.x || ']+.|^' || @.y || '$')",
		" similar to '(Ab|' || @.k || ')(' || @.x || '|7)%'",
		" ~ (@.x || '[0-9]?\\d')", " similar to '%' || @.x || '_é%'", " ^@ ('Ab' || @.k)",
	)
	array := func(of string) string {
		return strings.ReplaceAll(pick(
			"array[#.x, #.k]", "array[#.x, #.x]", "(array[#.x, #.k, 3])[1:#.k]", "array[#.x]",
		), "#", of)
	}
	as := pick("::int[]", "::text[]", "::numeric[]")
	span := func(of string) string {
		return strings.ReplaceAll("case when #.id % 50 > 0 then numrange(#.x / 2.0, #.x / 2.0 + #.k) end", "#", of)
	}
	network := "set_masklen('10.0.0.0'::inet + %[1]s.x * 3, 32 - %[1]s.k)"
	period := "(date '2020-01-01' + %[1]s.x, date '2020-01-01' + %[1]s.y::int)"
	on := pick(
		"("+text+")"+pick(" like", " ilike", " ~")+" any (array['%b' || @.x || '.%', @.y::text, null])",
		pick("regexp_match", "substring", "regexp_substr")+"("+text+", @.x || '\\.') is not null",
		pick("regexp_count", "regexp_instr")+"("+text+", '^A.' || @.x) > 0", "regexp_like("+text+", 'AB' || @.x, 'i')",
		"#.x || '.' || #.k = "+pick("@.x || '.' || #.k", "#.x || ('.' || @.k)",
			"left(#.x::text, 1) || @.k || '.' || #.k"),
		pick("jsonb_build_object(coalesce(#.x, 0), 1, 'é\"', #.k)", "jsonb_build_array(#.x::text, #.k)",
			"to_jsonb(#.x::text)")+
			pick(" ? @.x::text", " ?| array[@.x::text, @.k::text]", " ?& (array[@.x::text, 'é\"'])[1:@.k - 1]"),
		"("+text+")"+pattern, "("+text+")"+pattern, "("+text+")"+pattern,
		"position(@.x || '.' in "+text+") "+pick("> 0", "= 3", "< 4"),
		array("#")+as+pick(" && ", " @> ", " <@ ")+array("@")+as, "@.x = any ("+array("#")+")",
		span("#")+pick(" && ", " @> ", " <@ ", " -|- ", " << ", " >> ", " &< ", " &> ")+span("@"),
		fmt.Sprintf(pick("not isempty(%s * %s)", "%s * %s <> 'empty'", "(%s && %s or l.y = r.y)"),
			span("#"), span("@")),
		"array_position("+array("#")+", @.x)"+pick(" > 0", " is not null", " is null", " = 2"),
		"@.x "+pick("<", "=", "<>")+pick(" any", " all")+" (array[#.x, #.k + 85])",
		"int4range(#.x, #.x + #.k, '[]') @> @.x",
		"daterange(date '2020-01-01' + #.x, null) @> coalesce(date '2020-01-01' + @.x, 'infinity')",
		fmt.Sprintf(network, "#")+pick(" << ", " <<= ", " >> ", " >>= ", " && ")+fmt.Sprintf(network, "@"),
		fmt.Sprintf(period, "#")+" overlaps "+fmt.Sprintf(period, "@"),
		pick("jsonb_build_object('x', #.x, 'k', array[#.k, 2.0])", "jsonb_build_array(#.x, #.k * 10)")+
			pick(" @> ", " <@ ")+pick(
			"jsonb_build_object('x', @.x * 1.0)", "jsonb_build_object('k', (array[@.k])[1:@.k], 'x', @.x)",
			"to_jsonb(@.x)", "jsonb_build_array(@.x, @.k * 10.0)", "jsonb_strip_nulls(jsonb_build_object('x', @.y))",
		),
	)
	on = pick("", "", "l.id % 3 = r.id % 3 and ") + on
	sides := [][]string{{"#", "l", "@", "r"}, {"#", "r", "@", "l"}}[random.IntN(2)]
	on = strings.NewReplacer("#.", sides[1]+".", "@.", sides[3]+".").Replace(on)
	right := pick("(select * from r where id < 400) r", "(select * from r where id < 40) r")
	return pick(
		"select count(*), sum(l.id * coalesce(r.id, 1)), sum(r.id) from l "+pick("", "left", "right")+" join "+right+
			" on "+on,
		"select id from l where "+pick("", "not")+" exists (select from "+right+" where "+on+")",
		"select count(v), count(nullif(v, true)) from (select "+on+" v from l, "+right+") t",
	)
}

func TestContainmentJoinsAgreeWithPostgres(t *testing.T) { compareGenerated(t, containmentQuery) }

func TestJoinSearchesAndGroupLimitsAgreeWithPostgres(t *testing.T) { compareGenerated(t, searchQuery) }

// compareGenerated runs queries over searchTables on one worker, on three, and with a tiny budget.
func compareGenerated(t *testing.T, generate func(*rand.Rand) string) {
	compareSomeGenerated(t, 5**queries, generate)
}

func compareSomeGenerated(t *testing.T, count uint64, generate func(*rand.Rand) string) {
	compareOnTables(t, sized(searchTables, 150, 2300), count, generate)
}

func compareOnTables(t *testing.T, tables string, count uint64, generate func(*rand.Rand) string) {
	servers := []*pgx.Conn{
		connect(t, serve(t).DSN()),
		connect(t, serve(t, "--workers", "3").DSN()),
		connect(t, serve(t, "--memory", "256kB").DSN()),
	}
	compareOnServers(t, servers, postgres(t), tables, count, generate)
}

func compareOnServers(
	t *testing.T, servers []*pgx.Conn, reference *pgx.Conn, tables string, count uint64,
	generate func(*rand.Rand) string,
) {
	for _, conn := range append(servers, reference) {
		for statement := range strings.SplitSeq(tables, ";") {
			ask(t, conn, statement)
		}
	}
	for s := *seed; s < *seed+count; s++ {
		random := rand.New(rand.NewPCG(s, 3))
		q, settings := sample.Query{SQL: generate(random)}, randomSettings(random)
		conn := servers[s%uint64(len(servers))]
		ask(t, conn, settings)
		var want []string
		var beside sync.WaitGroup
		beside.Go(func() { want = rowsOf(t, reference, q) })
		got := rowsOf(t, conn, q)
		beside.Wait()
		if diff := difference(got, want); diff != "" {
			t.Errorf("seed %d: %s\n%s;\n%s", s, diff, settings, q.SQL)
		}
	}
}

func TestJoinsThatCompareTheirSidesDoNotTryAllPairs(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	// All pairs would be 90 billion, which no test's time allows.
	const sides = "select count(*) from generate_series(1, 300000) a, "
	for query, want := range map[string]string{
		"generate_series(1, 300000) b where a between b and b + 1":                                     "599999",
		"generate_series(1, 300000) b where abs(a - b) < 2":                                            "899998",
		"generate_series(1, 300000) b where to_timestamp(a) - to_timestamp(b) between '0 s' and '1 s'": "599999",
		"generate_series(1, 300000) b where a = b or a = b + 1":                                        "599999",
		"lateral (select b from generate_series(1, 300000) b where b < a order by b desc limit 1) n":   "299999",
	} {
		expect(t, conn, sides+query, want)
	}
	expect(t, conn, `select count(*) from generate_series(1, 300000) a
		join generate_series(1, 300000) b on a / 300000 <> b / 300000`, "599998")
	for condition, want := range map[string]string{
		"'<' || a || '>' like '<' || b || '>%'":                                              "300000",
		"'x' || a || 'y' ilike '%X' || b || 'Y%'":                                            "300000",
		"'x' || b || 'y' like '%x' || a || 'y'":                                              "300000",
		"strpos('<' || a || '>', '<' || b || '>') > 0":                                       "300000",
		"b < 3000 and a < 3000 and a || '.' ~ ('^' || b || '\\.')":                           "2999",
		"repeat('x', a % 9) like repeat('_', case when b = 1 then 5 else 10 + b % 9 end)":    "33333",
		"repeat('x', b % 9 + 20 * (b / 300000)) like repeat('_', 10 + a % 9) || '%'":         "300000",
		"repeat('x', a % 9) ~ ('^\\w{' || 10 + b % 9 || '}$|^\\d{12}$')":                     "0",
		"b < 30000 and '<' || a || '>' ~ ('[<(](' || b || '|' || b + 30000 || ')[)>]')":      "59998",
		"a % 2 = b % 2 and (a = b + 2 or a = b + 1)":                                         "299998",
		"a % 2 = b % 2 and array[a] && array[b]":                                             "300000",
		"a = b or (a between b + 1 and b + 2) or b = 7":                                      "1199994",
		"jsonb_build_object('a', a, 'b', 0) @> jsonb_build_object('a', b)":                   "300000",
		"not (a < b or a > b + 1)":                                                           "599999",
		"a >= b and (nullif(b + 1, 300000) is null or a <= nullif(b + 1, 300000))":           "599999",
		"greatest(a, b) <= least(a + 1, b + 1)":                                              "899998",
		"case when a % 2 = 0 then a = b else a + 1 = b end":                                  "300000",
		"a = any (array[b, b + 1])":                                                          "599999",
		"array[a, a + 1] && array[b, -1]":                                                    "599999",
		"array[b, 0] <@ array[a, 0, a + 1]":                                                  "599999",
		"int8range(b, b + 2) @> a::int8":                                                     "599999",
		"numrange(a, a + 1) && numrange(b, b + 2)":                                           "599999",
		"'10.0.0.0'::inet + a <<= set_masklen('10.0.0.0'::inet + 2 * b, 31)":                 "299999",
		"(to_timestamp(a), '1 s'::interval) overlaps (to_timestamp(b), to_timestamp(b + 2))": "599999",
	} {
		expect(t, conn, sides+"generate_series(1, 300000) b where "+condition, want)
	}
	for condition, want := range map[string]string{
		"a > all (select b - 9 from @)":                                  "9",
		"(a < any (select b - 299990 from @)) is true":                   "9",
		"a > all (select b - 9 from @ where a % 2 = b % 2)":              "10",
		"a % 300000 / 299999 = all (select 0 from @)":                    "299999",
		"(a, -a) not in (select b + 5, nullif(-b - 5, -9) from @)":       "5",
		"((a, -a) in (select b + 5, nullif(-b - 5, -9) from @)) is null": "1",
		"a not in (select b + 6 from @ where a % 2 = b % 2)":             "6",
		"not exists (select from @ where (b / 9, b) > (a / 9, a))":       "1",
	} {
		condition = strings.ReplaceAll(condition, "@", "generate_series(1, 300000) b")
		expect(t, conn, "select count(*) from generate_series(1, 300000) a where "+condition, want)
	}
	const guarded = "select count(*) from generate_series(0, 99) a join generate_series(0, 99) b on a * b > 0 and " +
		"100 / a < 100 / b"
	expect(t, conn, guarded, ask(t, conn, strings.Replace(
		guarded, "100 / a < 100 / b", "(100 / a < 100 / b) is true", 1,
	)))
}

// An exact search's findings are not tested again, so it must order every type as the operators do.
func TestSearchesOrderEachTypeAsPostgresDoes(t *testing.T) {
	reference, conn := postgres(t), connect(t, serve(t).DSN())
	for kind, values := range map[string]string{
		"float8":      "0,-0,NaN,inf,-inf,1e-300",
		"real":        "0,-0,NaN,inf,0.1",
		"numeric":     "1.0,1.00,NaN,inf,-inf,1e40,-0.5",
		"char(3)":     `a,"a ",ab,"",B`,
		"text":        `a,"a ",é,"",B`,
		"interval":    "1 mon,30 days,720 hours,-1 day,1 s",
		"timetz":      "10:00+01,09:00+00,09:00-01,00:00+14",
		"time":        "00:00,24:00,12:00",
		"date":        "infinity,-infinity,2020-01-01,0044-03-15 BC",
		"timestamptz": "infinity,-infinity,2020-01-01,1969-12-31 23:59:59.5",
		"bool":        "t,f",
		"oid":         "0,7,4294967295",
		"uuid":        "00000000-0000-0000-0000-000000000001,ffffffff-0000-0000-0000-000000000000",
		"inet":        "10.0.0.1/8,10.0.0.1,9.0.0.0/8,::1",
		"varbit":      "0,00,1,01",
		"jsonb":       `1,1.0,true,"[]","[1]","{}"`,
		"int4range":   `empty,"[1,2)","[1,1]","(,5)","[0,)"`,
	} {
		side := fmt.Sprintf("(select x, n from unnest('{%s,null}'::%s[]) with ordinality u(x, n), "+
			"generate_series(1, 30))", values, kind)
		for _, on := range []string{
			"a.x < b.x", "a.x >= b.x", "a.x <> b.x", "a.x <= b.x and a.n > b.n", "a.n < b.n and a.x > b.x",
			"a.n < b.n and (b.x is null or a.x < b.x)",
		} {
			sql := "select count(*), sum(a.n * 100 + b.n) from " + side + " a join " + side + " b on " + on
			expect(t, conn, sql, ask(t, reference, sql))
		}
	}
}

func TestNestedQuantifiersDoNotMultiply(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	for _, operator := range []string{"> all", "<> any", "= any"} {
		value := "1"
		for range 40 { // Repeating each operand would make a trillion copies.
			value = "case when " + value + " " + operator + " (values (0), (-1)) then 1 else 0 end"
		}
		expect(t, conn, "select "+value, "1")
	}
}
