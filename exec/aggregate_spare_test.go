package exec

import (
	"runtime"
	"testing"

	"github.com/zarrowdb/zarrow/internal/plan"
)

func TestSpareTablesServeOneTaskOfTheirOwnAggregate(t *testing.T) {
	var spare spareTables
	own, other, tables := new(plan.Aggregate), new(plan.Aggregate), new(groupTables)
	spare.put(own, tables)
	if spare.take(other) != nil || spare.take(own) != tables || spare.take(own) != nil {
		t.Error("the tables went to another aggregate, to none, or to two tasks")
	}
	spare.put(own, new(groupTables))
	runtime.GC()
	if spare.take(own) != nil {
		t.Error("tables that nothing reserves for have outlived a collection")
	}
}
