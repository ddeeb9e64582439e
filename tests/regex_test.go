package tests

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// randomPattern gives a pattern whose match can usually be divided among its groups in several ways.
func randomPattern(random *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var pattern strings.Builder
	for range 1 + random.IntN(3) {
		atom := pick("a", "b", "c", ".", "[ab]", "(ab)", "(a|ab)", "(bc|b|)")
		if depth > 0 && random.IntN(2) == 0 {
			atom = "(" + randomPattern(random, depth-1) + pick("", "", "|"+randomPattern(random, 0)) + ")"
		}
		pattern.WriteString(atom + pick("", "", "", "*", "*", "+", "?", "*?", "+?", "??", "{1,2}", "{0,2}", "{1,1}?"))
	}
	return pattern.String()
}

func TestRegularExpressionsDivideAMatchAsPostgresDoes(t *testing.T) {
	conn, reference := connect(t, serve(t).DSN()), postgres(t)
	const texts = "unnest(array['', 'a', 'ab', 'abc', 'aab', 'abab', 'abcbc', 'babca', 'aabbcc', 'cababcab']) s"
	for s := *seed; s < *seed+10**queries; s++ {
		sql := "select regexp_match(s, '" + randomPattern(rand.New(rand.NewPCG(s, 5)), 2) + "') from " + texts
		expect(t, conn, sql, ask(t, reference, sql))
	}
}

func TestRepeatedStringsGiveTheSameMatches(t *testing.T) {
	conn, oracle := connect(t, serve(t).DSN()), postgres(t)
	for _, strings := range []string{"n % 50", "n / 3", "n"} { // few, more than are kept, and all different
		sql := `select count(m), sum(m::int8 * (n % 7)), sum(c) from (
			select n, (regexp_match(s, 'a(\d+)1'))[1] m, regexp_count(s, '[0-4]') c
			from (select n, 'a' || nullif(` + strings + `, 11) s from generate_series(1, 250000) n offset 0) t) u`
		expect(t, conn, sql, ask(t, oracle, sql))
	}
}

func TestAnEmptyMatchAtTheEndIsSeenWherePostgresSeesIt(t *testing.T) {
	conn, reference := connect(t, serve(t).DSN()), postgres(t)
	const texts = "unnest(array['', 'a', 'b', 'ab', 'ba', 'aa', 'aab', 'abab', 'bé', 'éa']) s"
	for _, group := range []string{"()", "(a)?", "(a*)", "(b|)"} {
		for _, other := range []string{`^\1`, `\1`, `a\1`, `\1b`, `b\1$`, `^.\1`, `(?=a)\1`} {
			pattern := "'$" + group + "|" + other + "'"
			sql := "select s ~ " + pattern + ", regexp_replace(s, " + pattern + ", '-', 'g') from " + texts
			expect(t, conn, sql, ask(t, reference, sql))
		}
	}
}
