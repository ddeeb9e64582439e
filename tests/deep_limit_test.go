package tests

import (
	"strings"
	"testing"
)

func TestADeepOffsetMovesOnlyTheRowsThatCouldBeWanted(t *testing.T) {
	conn, reference := connect(t, serve(t, "--workers", "2").DSN()), postgres(t)
	const table = `create table wide as select i id, nullif(i * 7919::int8 % 1009, 5) few,
		nullif(i % 10 = 0, false)::int rare,
		case when i % 999 = 0 then 'nan' else i * 31 % 5003 / 8::float8 end f, (i % 4001)::varchar(9) word,
		(i % 777 / 4.0)::numeric(9, 2) price
		from generate_series(1, 400000) i`
	ask(t, conn, table)
	ask(t, reference, table)
	for _, order := range []string{
		"few", "few desc", "rare", "rare nulls first", "rare desc nulls last", "f desc", "word", "price desc",
	} {
		for _, where := range []string{"", "where id % 3 > 0 "} {
			sql := "select *, id + 1 from wide " + where + "order by " + order + ", id offset 120000 limit 3"
			expect(t, conn, sql, ask(t, reference, sql))
			if plan := ask(t, conn, "explain "+sql); !strings.Contains(plan, "last key") {
				t.Errorf("%s sorts every row:\n%s", sql, plan)
			}
		}
	}
}
