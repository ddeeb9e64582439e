package tests

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// quotientQuery compares exact quotients and roots with values that are equal, close or far.
func quotientQuery(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	number := func(column string) string {
		return fmt.Sprintf(pick(
			"%s::numeric", "(%s - 40)::numeric(9,2)", "(%s * -1e25)::numeric(30,1)", "(%s * 1e-30)", "(%s * 1e120)",
			"(%s + 1e17)", "coalesce(%s::numeric, 'nan')", "coalesce(%s::numeric, 'inf')",
		), column)
	}
	compare := func() string { return pick(" < ", " <= ", " = ", " <> ", " >= ", " > ") }
	limit := func() string {
		return pick("0", "1", "0.5", "-2", "0.33333333333333333333", "0.3333333333333333333",
			"1.00000000000000001", "7")
	}
	x, y := number("x"), number("y")
	quotient := pick(
		x+" / nullif("+y+", 0)", "abs("+x+" / 3) * 3", "sqrt(abs("+x+"))", x+" / 7 * "+y+" / 3",
		"case when "+y+" = 0 then "+pick("0", "null")+" else "+x+" / "+y+" end",
	)
	spread := pick("stddev", "stddev_pop", "variance", "var_pop") + "(" + pick("x", "k", x) + ")"
	return pick(
		"select id from r where "+quotient+compare()+pick(limit(), x, y+" / 2"),
		"select id, "+quotient+compare()+limit()+" from r",
		"select id % 700 from r group by 1 having "+spread+pick("", " / nullif(avg(y), 0)")+
			compare()+pick(limit(), spread),
		"select id from r where "+x+compare()+"(select avg("+y+") from l)",
	)
}

func TestComparedQuotientsAgreeWithPostgres(t *testing.T) { compareGenerated(t, quotientQuery) }

func TestAComparedQuotientStillFailsAsItWould(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	const rows = "select count(*) from generate_series(-5, 5) i, lateral (select i + 100 j) s where "
	expectError(t, conn, rows+"j::numeric / i > 1000", "22012")
	expectError(t, conn, rows+"sqrt(i::numeric) * j > 1000", "2201F")
}
