package joinorder_test

import (
	"testing"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/estimate"
	"github.com/zarrowdb/zarrow/planner/internal/joinorder"
	"github.com/zarrowdb/zarrow/planner/internal/plannertest"
)

func TestTablesWrittenInABadOrderAreNotCrossJoined(t *testing.T) {
	q := plannertest.Rewritten(t, `select price from items i, regions r, sales s, buyers b
		where i.sale = s.id and s.buyer = b.id and b.country = r.id and r.size = 1`)
	estimator := estimate.New(q)
	joins := plannertest.Nodes[*plan.Join](joinorder.Reorder(q.Root, estimator))
	for _, join := range joins {
		if rows := estimator.Of(join).Rows; len(join.Keys) == 0 || rows > 2_000_000 {
			t.Errorf("a join has %d keys and gives %.0f rows", len(join.Keys), rows)
		}
	}
	if len(joins) != 3 {
		t.Errorf("there are %d joins", len(joins))
	}
}
