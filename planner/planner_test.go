package planner

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/parser"
	"github.com/zarrowdb/zarrow/planner/internal/plannertest"
)

func planned(t testing.TB, sql string, options Options) *plan.Query {
	t.Helper()
	sources, err := parser.Parse(parser.Postgres, sql)
	if err != nil {
		t.Fatal(err)
	}
	options.Validate = true
	q, err := Plan(Statement{Syntax: sources[0].Statement}, plannertest.Catalog{}, nil, options)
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
			d.MaybeScanArgs(t, "workers", &options.Workers)
			if d.HasArg("no-broadcast") {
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
		// So that no two parts are twins.
		sql += fmt.Sprintf(" join buyers t%d on t%[1]d.id = t%d.country and t%[1]d.id <> %[1]d", i, i-1)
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
