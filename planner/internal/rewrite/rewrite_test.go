package rewrite_test

import (
	"testing"

	"github.com/zarrowdb/zarrow/internal/types"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/planner/internal/rewrite"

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

func TestWhatFollowsFromOtherKeysAndSumsIsNotAggregated(t *testing.T) {
	q := plannertest.Rewritten(t, `select day, day - 1, sum(id + 1), sum(id + 2), sum(id - 3), sum(4 * id), sum(5 - id),
		sum(id + 6) from sales group by 1, 2`)
	a := plannertest.Nodes[*plan.Aggregate](q.Root)[0]
	if len(a.Keys) != 1 || len(a.Calls) != 4 {
		t.Errorf("the aggregate is %s", a.Describe(*q.Columns))
	}
}

func TestACostlyExpressionIsComputedOnce(t *testing.T) {
	const documents = "(select max(day::text) d from sales) s"
	pick := function.JSONPick(types.JSON)
	for sql, costly := range map[string]string{
		"select md5(day::text) from sales where md5(day::text) < 'a'":                        "md5",
		"select md5(day::text) from sales s join buyers b on md5(day::text) = country::text": "md5",
		"select d::json ->> 'a' from " + documents + " where d::json ->> 'b' = ''":           pick,
	} {
		q := plannertest.Rewritten(t, sql)
		rewrite.ShareExpressions(q)
		calls := 0
		plan.Walk(q.Root, func(n plan.Node) {
			for _, e := range n.Exprs() {
				if e.Any(func(e *plan.Expr) bool { return e.IsCall(costly) }) {
					calls++
				}
			}
		})
		if err := q.Validate(); calls != 1 || err != nil {
			t.Errorf("%s: %s is called %d times (%v)", sql, costly, calls, err)
		}
	}
}

func TestOnlyComparisonsThatSpareAQuotientTryFloatsFirst(t *testing.T) {
	for having, want := range map[string]bool{
		"avg(id) > 3": true,
		"case when avg(id) = 0 then 0 else stddev(id) / avg(id) end > 1": true,
		"avg(id) - max(id) > 3":                  false, // A difference may cancel the digits that floats have.
		"sum(id) * 1.5 > 3":                      false,
		"random()::numeric / count(*) > max(id)": false,
	} {
		q := plannertest.Rewritten(t, "select day from sales group by 1 having "+having)
		rewrite.CompareRoughly(q)
		isRough := func(e *plan.Expr) bool { return e.IsCall(function.Rough(">")) }
		got := plannertest.Nodes[*plan.Filter](q.Root)[0].Conds[0].Any(isRough)
		if err := q.Validate(); got != want || err != nil {
			t.Errorf("%s: got %v, %v", having, got, err)
		}
	}
}

func TestRowsAreNumberedOnlyAsFarAsAConditionWants(t *testing.T) {
	for cond, want := range map[string]int64{
		"n = 1": 1, "n < 4": 3, "n between 2 and 5": 5, "n in (3, 1)": 3, "n > 2": 0,
	} {
		q := plannertest.Rewritten(t,
			"select 1 from (select row_number() over (partition by day order by id) n from sales) s where "+cond)
		var got int64
		for _, limit := range plannertest.Nodes[*plan.Limit](q.Root) {
			got = limit.Count
		}
		if got != want {
			t.Errorf("%s: the limit is %d, want %d", cond, got, want)
		}
	}
}

func TestOnlyTheFirstItemOfAnArrayIsCollectedIfNoOtherIsRead(t *testing.T) {
	for subscript, want := range map[string]bool{"[1]": true, "[2]": false, "[1:2]": false} {
		q := plannertest.Rewritten(t, "select (array_agg(id order by day))"+subscript+" from sales")
		calls := plannertest.Nodes[*plan.Aggregate](q.Root)[0].Calls
		if len(calls) != 1 || (calls[0].Func == function.FirstItem) != want {
			t.Errorf("%s: the calls are %+v", subscript, calls)
		}
	}
}
