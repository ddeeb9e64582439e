package estimate_test

import (
	"testing"

	"github.com/zarrowdb/zarrow/planner/internal/estimate"
	"github.com/zarrowdb/zarrow/planner/internal/plannertest"
)

func TestEstimatesOfEvenDataAreWithinAHalf(t *testing.T) {
	for sql, want := range map[string]float64{
		"select id from sales where day = 7":                    2000,
		"select id from sales where day <= 250":                 500_000,
		"select distinct buyer from sales":                      100_000,
		"select 1 from sales s join buyers b on s.buyer = b.id": 2_000_000,
		"select 1 from sales limit 9":                           9,
	} {
		q := plannertest.Rewritten(t, sql)
		if got := estimate.New(q).Of(q.Root).Rows; got < want/1.5 || got > want*1.5 {
			t.Errorf("%s: %.0f rows, want about %.0f", sql, got, want)
		}
	}
}
