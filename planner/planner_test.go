package planner

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/parser"
)

// catalog has tables of bigint columns, each given as the number of values that it ranges over. The first is the number of rows.
type catalog struct{}

var tables = map[string][]struct {
	name   string
	values int64
}{
	"items":   {{"id", 8_000_000}, {"sale", 2_000_000}, {"product", 10_000}, {"price", 1000}},
	"sales":   {{"id", 2_000_000}, {"buyer", 100_000}, {"day", 1000}},
	"buyers":  {{"id", 100_000}, {"country", 50}},
	"regions": {{"id", 50}, {"size", 5}},
}

func (catalog) Table(_, name string) (*tabular.Table, error) {
	t := &tabular.Table{Name: name, Rows: tables[name][0].values, Stats: map[string]tabular.FieldStats{}}
	for _, column := range tables[name] {
		t.Fields = append(t.Fields, tabular.Field{Name: column.name, Type: types.Of(types.Int8)})
		t.Stats[column.name] = tabular.FieldStats{Range: tabular.Range{Known: true, Min: types.IntValue(1), Max: types.IntValue(column.values)}}
	}
	t.RangeOf = func(_ tabular.Split, field string) tabular.Range { return t.Stats[field].Range }
	t.Splits = func([]tabular.Bound) ([]tabular.Split, error) { return []tabular.Split{{Rows: t.Rows}}, nil }
	return t, nil
}

func (catalog) Files(string, []string, map[string]string) (*tabular.Table, error)  { return nil, nil }
func (catalog) PastTable(_, _ string, _ map[string]string) (*tabular.Table, error) { return nil, nil }
func (catalog) Enum(string, []string) (types.Type, error)                          { return types.Type{}, nil }
func (catalog) Routines(string, []string) ([]*tabular.Routine, error)              { return nil, nil }
func (catalog) CanRead(string) bool                                                { return false }
func (catalog) TableNames(string) []string                                         { return nil }
func (catalog) CheckFiles() error                                                  { return nil }
func (catalog) Functions(string) ([]*function.Scalar, error)                       { return nil, nil }
func (catalog) Schemas() ([]string, error)                                         { return nil, nil }
func (catalog) Setting(string) (string, error)                                     { return "", nil }
func (catalog) Budget() *Budget                                                    { return nil }
func (catalog) Now() time.Time                                                     { return time.Time{} }

func planned(t testing.TB, sql string, options Options) *plan.Query {
	t.Helper()
	sources, err := parser.Parse(parser.Postgres, sql)
	if err != nil {
		t.Fatal(err)
	}
	options.Validate = true
	q, err := Plan(Statement{Syntax: sources[0].Statement}, catalog{}, nil, options)
	if err != nil {
		t.Fatal(err)
	}
	return q
}

// TestPlans compares with the plans in testdata, which -rewrite writes anew.
func TestPlans(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			options := Options{Workers: 1, Slots: 2, BroadcastThreshold: 64 << 20}
			if d.MaybeScanArgs(t, "workers", &options.Workers); d.HasArg("no-broadcast") {
				options.BroadcastThreshold = 0
			}
			return strings.Join(planned(t, d.Input, options).Explain().Lines(), "\n") + "\n"
		})
	})
}

func TestStagesThatMayDifferBetweenRunsAreMarked(t *testing.T) {
	for sql, want := range map[string]string{
		"select day, sum(id) from sales group by 1 order by 2":              "[true true true]",
		"select count(*) from sales group by random()":                      "[false true]",
		"select max(id) from (select id from sales limit 5) s":              "[false false]",
		"select day, sum(id::float8) from sales group by 1 order by 2":      "[true false true]",
		"select id from sales order by day":                                 "[true true true]",
		"select count(*) from (select * from sales order by day limit 3) s": "[false false]",
	} {
		var got []bool
		for _, s := range planned(t, sql, Options{}).Stages {
			got = append(got, s.Repeatable)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s: repeatable %v, want %s", sql, got, want)
		}
	}
}

func chain(n int) string {
	sql := "select count(*) from buyers t0"
	for i := 1; i < n; i++ {
		sql += fmt.Sprintf(" join buyers t%d on t%[1]d.id = t%d.country and t%[1]d.id <> %[1]d", i, i-1) // so that no two parts are twins
	}
	return sql
}

func TestLargeJoinsHaveNoCrossProduct(t *testing.T) {
	for _, n := range []int{12, 64, 150} {
		explained := strings.Join(planned(t, chain(n), Options{}).Explain().Lines(), "\n")
		if joins := strings.Count(explained, "Hash inner join"); joins != n-1 {
			t.Errorf("%d tables have %d hash joins", n, joins)
		}
	}
}

func BenchmarkPlan64Tables(b *testing.B) {
	for b.Loop() {
		planned(b, chain(64), Options{})
	}
}
