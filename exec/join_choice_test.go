package exec

import (
	"math"
	"testing"

	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// An index that was not asked about a row still holds the values of an earlier one. If it were charged for this row,
// it could come to be built for those values, from a batch that has gone.
func TestAChooserChargesOnlyTheIndexesThatItAsked(t *testing.T) {
	all := vector.Identity(1000)
	column := vector.New(bigint)
	column.AppendValue(constant(7).Value)
	h := &hoisted{batch: vector.Batch{Cols: []*vector.Vector{column}, Len: 1}}
	layout := []plan.ColID{1}
	indexesWith := func(value *leftValue) *valueIndexes {
		return &valueIndexes{
			hoisted: h, fromLeft: newPicker(layout, layout), price: math.MaxInt,
			parameters: eval.Compile([]*plan.Expr{plan.Column(1, bigint)}, layout, nil),
			known:      map[string]*leftValue{string(appendIdentity(nil, &h.batch, 0)): value},
			values:     &h.batch, current: value,
		}
	}
	findsMost := func(*vector.Batch, int32, []int32, int) ([]int32, bool) { return all[:900], true }
	asked, spared := &leftValue{cost: len(all), rows: 1, isTried: true, search: findsMost}, &leftValue{rows: 1}
	c := &chooser{
		join: &join{Join: new(plan.Join)}, isActive: true, number: 1,
		planned:   func(int32, int32, []int32, int) []int32 { return all[:500] },
		asPlanned: candidate{cost: 500, pairs: len(all)},
		byValue:   []*valueIndexes{indexesWith(asked), indexesWith(spared)},
	}
	if found := c.partners(0, 0, all, math.MaxInt); len(found) != 500 {
		t.Errorf("%d partners, want the planned search's 500", len(found))
	}
	if asked.rows != 2 || spared.rows != 1 {
		t.Errorf("the indexes have been charged for %d and %d rows, want 2 and 1", asked.rows, spared.rows)
	}
}
