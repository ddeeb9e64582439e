package parser

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

var incidental = regexp.MustCompile(`"(At|Pos)":\d+|"AnyCase":\w+`)

func tree(t *testing.T, dialect Dialect, sql string) string {
	t.Helper()
	sources, err := Parse(dialect, sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	text, err := json.Marshal(sources[0].Statement)
	if err != nil {
		t.Fatal(err)
	}
	return incidental.ReplaceAllString(string(text), "")
}

func TestBothGrammarsGiveOneTree(t *testing.T) {
	for postgres, mysql := range map[string]string{
		`select "a b", 'x' from t order by 1 ` +
			`nulls first limit 2 offset 1`: "select `a b`, \"x\" from t order by 1 limit 1, 2",
		"select k, count(*) from t left join u using (k) where a and b " +
			"and c group by k having $1": "SELECT k, COUNT(*) FROM t LEFT JOIN u USING (k) WHERE a && b && c GROUP " +
			"BY k HAVING ?",
		"with c as (select 1.50) select * from c where x not between 1 and 2 or y is not distinct from z or not " +
			"exists (select 1)": "with c as (select 1.50) select * from c " +
			"where x not between 1 and 2 or y <=> z or not exists (select 1)",
		"set shuffle_manager to sort": "set shuffle_manager = 'sort'",
	} {
		if a, b := tree(t, Postgres, postgres), tree(t, MySQL, mysql); a != b {
			t.Errorf("%s:\n%s\n%s", postgres, a, b)
		}
	}
}

// Each of these would overflow the C stack if it got as far as the parser.
func TestEveryKindOfChainIsBounded(t *testing.T) {
	const n = 100_000
	for name, sql := range map[string]string{
		"operators":     "select 1" + strings.Repeat("+1", n),
		"casts":         "select 1" + strings.Repeat("::int", n),
		"tests":         "select 1" + strings.Repeat(" is null", n),
		"keyword names": "select 1" + strings.Repeat("+t./**/and", n),
		"between":       "select 1" + strings.Repeat(" between 1 and 2 is null", n),
		"case":          "select 1" + strings.Repeat("+case when a or b then 1 end", n),
		"unions":        "select 1, 2" + strings.Repeat(" union select 1, 2", n),
		"joins":         "select from t" + strings.Repeat(" join t on a and b", n),
		"brackets": "select " + strings.Repeat("(", 400) + "1" +
			strings.Repeat(strings.Repeat("+1", 400)+")", 400),
	} {
		if _, err := Parse(Postgres, sql); err == nil || sqlerr.From(err).Code != sqlerr.StatementTooComplex {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestFirstLength(t *testing.T) {
	for dialect, firsts := range map[Dialect][]string{
		Postgres: {"a;", `'it''s;' ";" '\';`, `E'\';' a$b$;`, "-- ;\n/* ; /* ; */ ; */;", "$x$ ; $$ $x$ $1;"},
		MySQL:    {"`;\\` \"\\\";\";", "# ;\n1--1;"},
	} {
		for _, first := range firsts {
			if got := FirstLength(dialect, first+" b; c"); got != len(first) {
				t.Errorf("%s %q: got %d", dialect, first, got)
			}
		}
	}
}
