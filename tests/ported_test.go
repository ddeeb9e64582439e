package tests

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

const sales = `create table sales as select * from
	(values (1, 'a', 10), (2, 'a', 30), (3, 'b', null), (4, 'b', 5), (5, 'a', 20)) t(id, shop, amount)`

func TestSQLFromOtherEngines(t *testing.T) {
	conn := connect(t, serve(t, "--data", t.TempDir()).DSN())
	ask(t, conn, sales)
	ask(t, conn, "copy sales to 'Sales.csv'")
	ask(t, conn, "create view last as select * exclude amount from sales qualify rank() over (order by id desc) = 1")
	const prices = "(values (2, 'old'), (4, 'new'), (null, 'none')) p(k, v)"
	for _, c := range [][2]string{
		{"select * from last", "5 | a"},
		{
			"select id, rank() over w n from sales window w as (partition by shop order by -id) qualify n = 1 order " +
				"by 1",
			"4 | 1;5 | 1",
		},
		{"select shop, sum(amount) s from sales group by all qualify rank() over (order by s) = 1", "b | 5"},
		{"select 1, upper(shop), count(*) from sales group by all order by 2", "1 | A | 3;1 | B | 2"},
		{"select 1, count(*) from sales where false group by all", "1 | 0"},
		{"select s.* except (shop) replace (cast(id as int) + 1 as amount) from sales s where id = 1", "1 | 2"},
		{"select try_cast(x as int2) from unnest(array['7', 'x', '70000', null]) x", "7;NULL;NULL;NULL"},
		{
			"select try_cast('2024-02-30' as date), try_cast(1e9 as numeric(4, 1)), try_cast(1 as text)",
			"NULL | NULL | 1",
		},
		{"select lag(amount) ignore nulls over (order by id) from sales order by id", "NULL;10;30;30;5"},
		{"select lead(amount ignore nulls) over (order by id) from sales order by id", "30;5;5;20;NULL"},
		{"select last_value(amount) ignore nulls over (order by id) from sales order by id", "10;30;30;5;20"},
		{
			"select median(amount), arg_max(id, amount), min_by(shop, amount), count_if(amount > 9) from sales",
			"15 | 2 | b | 3",
		},
		{"select approx_percentile(amount, 0.5), arg_max(amount, id) filter (where id < 4) from sales", "10 | 30"},
		{"select arg_max(id, amount) over (order by id) from sales order by id", "1;2;2;2;2"},
		{"select v from sales s asof join " + prices + " on s.id >= p.k order by id", "old;old;new;new"},
		{"select v from sales s asof left join " + prices + " on k + 0 > id order by id", "old;new;new;NULL;NULL"},
		{"select 1 a, 2 b union all by name select 3 c, 4 a order by a", "1 | 2 | NULL;4 | NULL | 3"},
		{"select sum(amount) from 'Sales.csv' where shop is distinct from 'x.csv'", "65"},
		{
			"select date_diff('month', date '2023-12-31', date '2024-01-01'), date_diff('day', '2024-03-01', " +
				"'2024-02-28 23:00')",
			"1 | -2",
		},
		{
			"select round(2.345::float8, 2), ifnull(null, 1), if(false, 1, 2.5), year(date '2024-05-06')",
			"2.35 | 1 | 2.5 | 2024",
		},
		{`select regexp_extract('ab12', '([a-z]+)(\d+)', 2), regexp_extract('ab', '\d') = ''`, "12 | t"},
		{
			"select * from (select shop, amount from sales) s pivot (sum(amount) for shop in ('a', 'b' as other, 'c'))",
			"60 | 5 | NULL",
		},
		{
			"select id, a_n, b_top from sales pivot (count(*) as n, max(amount) as top for shop in ('a', 'b')) p " +
				"where p.id in (1, 4) order by 1",
			"1 | 1 | NULL;4 | 0 | 5",
		},
		{
			"select * from sales unpivot (v for what in (id, amount as 'paid')) where shop = 'b' order by v",
			"b | id | 3;b | id | 4;b | paid | 5",
		},
		{"select count(*), count(v) from sales unpivot include nulls (v for what in (amount))", "5 | 4"},
		{"summarize select shop, amount from sales where id > 2",
			"shop | text | a | b | 2 | NULL | NULL | NULL | NULL | NULL | 3 | 0.00;" +
				"amount | integer | 5 | 20 | 2 | 12.5 | 10.606601717798213 | 8.75 | 12.5 | 16.25 | 3 | 33.33"},
		{"describe last", "id | integer | t;shop | text | t"},
		{"show tables", "Sales;last;sales"},
		// These are valid in PostgreSQL, and keep their meaning.
		{"select qualify.id from sales qualify where id = 1", "1"},
		{"select count(*) from sales asof join " + prices + " on id >= k", "6"},
	} {
		if got := strings.ReplaceAll(ask(t, conn, c[0]), "\n", ";"); got != c[1] {
			t.Errorf("%s: got %s, want %s", c[0], got, c[1])
		}
	}
	for sql, code := range map[string]string{
		"select try_cast(id as int), * exclude (shop), oops from sales":   "42703",
		"select * exclude (oops) from sales":                              "42703",
		"select try_cast(id as int) from sales group by all limit 1 oops": "42601",
	} {
		if got, want := expectError(t, conn, sql, code), strings.Index(sql, "oops")+1; int(got) != want {
			t.Errorf("%s: the error is at %d, want %d", sql, got, want)
		}
	}
	expectError(t, conn, "select try_cast(1 / (id - 1) as int2) from sales", "22012")
	expectError(t, conn, "select from sales s asof join "+prices+" on id = k", "42601", "one inequality")
}

func TestUndo(t *testing.T) {
	conn := connect(t, serve(t, "--data", t.TempDir()).DSN())
	ask(t, conn, sales)
	ask(t, conn, "update sales set amount = 0")
	const history = "select string_agg(concat_ws(' ', version, role, operation), ', ' order by version) from " +
		"zarrow.history"
	expect(t, conn, history+" where name = 'sales'", "0 zarrow CREATE TABLE, 1 zarrow UPDATE")
	expect(t, conn, "select sum(s.amount) from public.sales for version as of 0 s", "65")
	expect(t, conn, "select sum(amount) from sales timestamp as of now() + interval '1 hour'", "0")
	expectError(t, conn, "select * from sales for version as of 9", "22023")
	expectError(t, conn, "create view v as select * from sales for version as of 0", "0A000")
	ask(t, conn, "call zarrow.restore('sales', 0)")
	expect(t, conn, "select count(*), sum(amount) from sales", "5 | 65")
	ask(t, conn, "insert overwrite table sales select * from sales where shop = 'b'")
	expect(t, conn, "select count(*), sum(amount) from sales", "2 | 5")

	ask(t, conn, "alter table sales drop column shop")
	expectError(t, conn, "call zarrow.restore('sales', 0)", "0A000", "other columns")
	ask(t, conn, "create role clerk; grant select (id), insert on sales to clerk; set role clerk")
	expectError(t, conn, "select id from sales for version as of 0", "42501")
	expectError(t, conn, "insert overwrite sales values (1, 1)", "42501")
	expect(t, conn, "select count(*) from zarrow.history where name = 'sales'", "0")
}

func TestTheExamplesForPortingRun(t *testing.T) {
	page, err := os.ReadFile("../docs/porting.md")
	must(t, err)
	conn := connect(t, serve(t, "--data", t.TempDir()).DSN())
	for _, block := range regexp.MustCompile("(?s)```sql\n(.*?)\n```").FindAllSubmatch(page, -1) {
		for line := range strings.Lines(string(block[1])) {
			ask(t, conn, line)
		}
	}
	expect(t, conn, "select count(*) from sales", "3") // The last example has undone the overwrite.
}
