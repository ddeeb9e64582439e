package plannertest

import (
	"testing"

	"github.com/zarrowdb/zarrow/internal/plan"
)

func TestNodesFindsTheScansOfTheCatalogsTables(t *testing.T) {
	scans := Nodes[*plan.Scan](Rewritten(t, "select 1 from sales, regions").Root)
	if len(scans) != 2 || scans[0].Table().Rows != 2_000_000 || scans[1].Table().Rows != 50 {
		t.Errorf("the scans are %+v", scans)
	}
}
