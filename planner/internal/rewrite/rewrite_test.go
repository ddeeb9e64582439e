package rewrite_test

import (
	"testing"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/plannertest"
)

func TestPredicatePushdownStopsWhereItWouldChangeTheRows(t *testing.T) {
	for sql, want := range map[string]int{
		"select day from (select * from sales) s where day > 5":                              1,
		"select 1 from (select day, count(*) from sales group by 1) s where day > 5":         1,
		"select 1 from (select * from sales limit 3) s where day > 5":                        0,
		"select 1 from (select day, rank() over (order by id) r from sales) s where day > r": 0,
	} {
		scans := plannertest.Nodes[*plan.Scan](plannertest.Rewritten(t, sql).Root)
		if got := len(scans[0].Filters); got != want {
			t.Errorf("%s: the scan has %d filters, want %d", sql, got, want)
		}
	}
}

func TestACorrelatedSubqueryBecomesAPlainJoin(t *testing.T) {
	q := plannertest.Rewritten(t, "select (select max(price) from items where sale = s.id) from sales s")
	joins := plannertest.Nodes[*plan.Join](q.Root)
	if len(joins) != 1 || joins[0].Lateral {
		t.Errorf("the joins are %+v", joins)
	}
	if err := q.Validate(); err != nil {
		t.Error(err)
	}
}
