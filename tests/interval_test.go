package tests

import (
	"fmt"
	"strings"
	"testing"
)

func TestFieldsOfIntervalsAgreeWithPostgres(t *testing.T) {
	reference, conn := postgres(t), connect(t, serve(t).DSN())
	const spans = `{0,-1.5 s,"13 mons -40 days 25:59",1234 years 5 mons,-100 years,"3 days 04:05:06.789012",null}`
	const names = "epoch millennium century decade year month day hour minute second millisecond microsecond"
	for name := range strings.FieldsSeq(names) {
		sql := fmt.Sprintf("select extract(%[1]s from s), date_part('%[1]s', s), "+
			"date_part(left('%[1]s', 20 + n::int), s) "+
			"from unnest('%[2]s'::interval[]) with ordinality u(s, n) order by n", name, spans)
		expect(t, conn, sql, ask(t, reference, sql))
	}
}

func TestAnEpochThatIsTooLongIsRefused(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	const longest = "interval '98700 years 35570000 days 853600000 hours'"
	for _, sql := range []string{
		"select extract(epoch from " + longest + ")",
		"select date_part('epoch', -" + longest + " * i) from generate_series(1, 1) i",
		"select date_part(f, " + longest + ") from unnest(array['epoch']) f",
	} {
		expectError(t, conn, sql, "22008", "interval out of range")
	}
	expect(t, conn, "select extract(epoch from interval '98700 years 35570000 days')", "6187983120000.000000")
}
