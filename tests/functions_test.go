package tests

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/types"
)

// samples holds values of each type, with its edge cases, as SQL.
var samples = map[types.Kind][]string{
	types.Bool:             {"true", "false"},
	types.Int2:             {"3", "-2", "0"},
	types.Int4:             {"2", "1", "0", "-1", "3", "12"},
	types.Int8:             {"5", "-7", "0", "20"},
	types.Numeric:          {"2.5", "0.25", "-1.75", "3", "0", "1234.5"},
	types.Float4:           {"1.5", "-0.25", "0"},
	types.Float8:           {"0.5", "-2.25", "0", "1", "30", "1234.5"},
	types.Text:             {"ab", "a,b,,Ab c", "", "b", "é ü", ","},
	types.Char:             {"ab ", "a"},
	types.Bytea:            {`\x00ff61`, "a", ""},
	types.Date:             {"2024-02-29", "1969-12-31", "2021-01-03"},
	types.Time:             {"23:30:15.5", "00:00"},
	types.Timestamp:        {"2024-03-10 02:30:15.25", "1969-12-31 23:59:59", "2023-01-31"},
	types.Timestamptz:      {"2024-03-09 12:00:00-05", "2024-11-03 05:30:00+00", "2000-01-31 23:59:59.999+09"},
	types.Interval:         {"1 day", "1 year 2 months 40 days 25:30:01.5", "-90 minutes", "0"},
	types.Enum:             {"sad", "ok", "happy"},
	types.UUID:             {"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "00000000-0000-0000-0000-000000000001"},
	types.JSON:             {`{"b": [1, null], "ab":{"b":null}}`, `["ab", 2, {"b": 1}]`, `"b"`, "null"},
	types.JSONB:            {`{"b": [1, null], "ab":{"b":null}}`, `["ab", 2, {"b": 1}]`, `{"b": [1]}`, `"ab"`, "[]"},
	types.Bit:              {"1", "0"},
	types.VarBit:           {"", "0110"},
	types.TimeTZ:           {"23:30:15.5+02", "00:00-09:30"},
	types.Inet:             {"10.1.2.3", "10.1.2.3/8", "ff::1/64"},
	types.CIDR:             {"10.1/16", "10/8"},
	types.Int4Range:        {"[1,5)", "[3,9]", "[5,)", "empty"},
	types.Int8Range:        {"[1,5)", "(,7)"},
	types.NumRange:         {"(0.25,2.5]", "(2.5,3.00)", "[0,3]"},
	types.DateRange:        {"[2021-01-03,2024-02-29]", "(,)"},
	types.TimestampRange:   {"[2023-01-31,2024-01-01)", "[2024-01-01,)"},
	types.TimestamptzRange: {"(,2024-03-09 12:00-05]", "empty"},
	types.Text.Array():     {"{b}", "{ab,b}", "{b,0}", "{}", "{1}"},
	types.Int4.Array():     {"{1,2,3}", "{2}", "{}", "{3,NULL,2}", "{{1,2},{3,4}}", "[0:1]={2,1}"},
	types.Float8.Array():   {"{0.25,NULL,1}"},
}

// words holds what the text arguments of some functions must be to get past their checks, by place.
var words = map[string]map[int][]string{
	"extract":          {0: units},
	"date_part":        {0: units},
	"date_trunc":       {0: units, 2: zones},
	"timezone":         {0: zones},
	"make_timestamptz": {6: zones},
	"encode":           {1: {"hex", "base64", "escape"}},
	"decode":           {0: {"6162", "YWJj"}, 1: {"hex", "base64", "escape"}},
	"convert_to":       {1: {"UTF8"}},
	"convert_from":     {1: {"UTF8"}},
	"normalize":        {1: {"NFC", "NFKD"}},
	"is_normalized":    {1: {"NFC", "NFKD"}},
	"current_setting":  {0: {"TimeZone"}},
	"int4range":        {2: brackets}, "int8range": {2: brackets}, "numrange": {2: brackets},
	"daterange": {2: brackets}, "tsrange": {2: brackets}, "tstzrange": {2: brackets},
}

var (
	units = strings.Fields(
		"millennium century decade year quarter month day isoyear doy dow isodow hour minute second milliseconds " +
			"microseconds epoch timezone",
	)
	brackets = []string{"[]", "[)", "(]", "()"}
	zones    = []string{"UTC", "Asia/Kolkata", "america/sao_paulo", "EST", "UTC+3"}
	paths    = []string{"$.b", "$.b[0] == 1", "strict $[1]", "$.**.b ? (@ > $b)", "$.size() > 1"}
	// takesPath matches the functions whose second argument is a jsonpath.
	takesPath = regexp.MustCompile(`^(jsonb_path_.*|@[?@])$`)
)

// unlike matches the functions whose results depend on the moment or the server, and the forms that are not calls.
var unlike = regexp.MustCompile(
	`^(information_schema.*|random|gen_random_uuid|now|(clock|statement|transaction)_timestamp|current_.*|` +
		`session_user|version|local.*|grouping|any_value|approx_count_distinct)$`,
)

// callOf writes a query that calls a function on samples.
func callOf(e function.Entry, r *rand.Rand) string {
	var args []string
	for i, k := range e.Params {
		if k == function.Any || k.Element() == function.Element {
			k = types.Int4 | k&types.Unknown.Array()
		}
		choices := samples[k]
		if own := words[e.Name][i]; own != nil && k == types.Text {
			choices = own
		}
		switch {
		case i == 1 && takesPath.MatchString(e.Name):
			args = append(args, "'"+paths[r.IntN(len(paths))]+"'")
		case k == types.Record:
			args = append(args, "row(1, 'a b', null)")
		case choices == nil || r.IntN(12) == 0:
			args = append(args, "null::"+k.Short())
		default:
			args = append(args, fmt.Sprintf("'%s'::%s", choices[r.IntN(len(choices))], k.Short()))
		}
		args[i] = strings.Replace(args[i], "anyenum", "mood", 1)
		args[i] = strings.Replace(args[i], "::_"+k.Element().Short(), "::"+k.Element().Short()+"[]", 1)
	}
	switch last := len(args) - 1; {
	case e.Section == function.Operators:
		return "select " + strings.Join(slices.Insert(args, last, e.Name), " ")
	case e.WithinGroup:
		return fmt.Sprintf(
			`select "%s"(%s) within group (order by %s) from people`,
			e.Name,
			strings.Join(args[:last], ", "),
			args[last],
		)
	case e.Section == function.Windows:
		return fmt.Sprintf(`select "%s"(%s) over (order by team) from people`, e.Name, strings.Join(args, ", "))
	case slices.Contains(e.Params, types.Enum): // Clients get an enum as text.
		return fmt.Sprintf(`select "%s"(%s)::text from people`, e.Name, strings.Join(args, ", "))
	case e.Section == function.Aggregates:
		return fmt.Sprintf(`select "%s"(%s) from people`, e.Name, cmp.Or(strings.Join(args, ", "), "*"))
	case slices.Contains([]string{"coalesce", "nullif", "greatest", "least"}, e.Name):
		return fmt.Sprintf(`select %s(%s)`, e.Name, strings.Join(args, ", "))
	default:
		return fmt.Sprintf(`select "%s"(%s)`, e.Name, strings.Join(args, ", "))
	}
}

var fraction = regexp.MustCompile(`-?\d+\.\d+(e[+-]\d+)?`)

// roughly rounds numbers to 13 digits: a float's last bits are a documented difference.
func roughly(text string) string {
	return fraction.ReplaceAllStringFunc(text, func(number string) string {
		x, _ := strconv.ParseFloat(number, 64)
		x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 12, 64), 64)
		if math.Abs(x) < 1e-3 {
			x = math.Round(x*1e14)/1e14 + 0
		}
		return strconv.FormatFloat(x, 'f', -1, 64)
	})
}

func outcome(t *testing.T, conn *pgx.Conn, sql string) string {
	a, err := query(t.Context(), conn, sql)
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return "error " + failure.Code
	}
	must(t, err)
	slices.Sort(a.rows)
	return roughly(a.heading + " = " + strings.Join(a.rows, "; "))
}

func TestEveryFunctionAgreesWithPostgres(t *testing.T) {
	oracle, conn := postgres(t), connect(t, serve(t).DSN())
	for _, c := range []*pgx.Conn{oracle, conn} {
		ask(t, c, "set time zone 'America/New_York'; create type mood as enum ('sad', 'ok', 'happy')")
	}
	r := rand.New(rand.NewPCG(*seed, 3))
	for _, e := range function.Entries() {
		for i := uint64(0); i < *queries/6+1 && !unlike.MatchString(e.Name); i++ {
			sql := callOf(e, r)
			// What is refused is no wrong answer.
			if got, want := outcome(t, conn, sql), outcome(t, oracle, sql); got != want && got != "error 0A000" {
				t.Errorf("%s\ngot  %.200s\nwant %.200s", sql, got, want)
				break
			}
		}
	}
}

func TestSeriesAndJoinsOfEachRowAgreeWithPostgres(t *testing.T) {
	oracle, conn := postgres(t), connect(t, serve(t).DSN())
	for _, c := range []*pgx.Conn{oracle, conn} {
		ask(t, c, `create table spans as select i, nullif(i % 7 - 3, 2) a, nullif(i % 11 - 5, 4)::int8 b,
			(array[1, 2, -1, -3, null])[i % 5 + 1] step, (array['x', null, '', 'é' || i])[i % 3 + 1:i % 6] words
			from generate_series(1, 5000) i`)
	}
	for _, sql := range []string{
		"select count(*), sum(i * g), sum(n * g) from spans, generate_series(a, a * a) with ordinality s(g, n)",
		"select count(*), count(g), sum(i * g) from spans left join generate_series(a, b, step) g on true",
		"select count(x), count(y), sum(i * x), sum(x * y) from " +
			"(select i, generate_series(a, 2) x, generate_series(b, 0, step) y from spans) t",
		"select sum(g) from spans, generate_series(9223372036854775800 + a, 9223372036854775807, 3) g",
		"select sum(g) from spans, generate_series(-2147483648 + abs(a), 2147483647, 2147483647) g",
		"select sum(g) from spans, generate_series(9223372036854775807 - i, -1, -9223372036854775807 - 1) g",
		"select sum(g) from spans, generate_series(1, i % 9 / 8 * 3000) g where i < 500",
		"select count(*) from spans, generate_series(nullif(a, 0), 9, a) g",
		"select count(*) from spans, generate_series(a, 9, a) g",
		"select md5(string_agg(format('%s|%%|%s|%L', array_to_string(words, nullif(i % 4, 0)::text), " +
			"string_to_array(array_to_string(words, ',', '-'), nullif(left(',', a), ''), 'x'), a), " +
			"'' order by i)) from spans",
	} {
		if got, want := outcome(t, conn, sql), outcome(t, oracle, sql); got != want {
			t.Errorf("%s\ngot  %.200s\nwant %.200s", sql, got, want)
		}
	}
}
