package window

import (
	"slices"
	"testing"

	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func TestRanksStartAnewInEachPartition(t *testing.T) {
	var columns plan.Columns
	bigint := types.Of(types.Int8)
	key, value := columns.Add("key", bigint), columns.Add("value", bigint)
	b := vector.NewBatch([]types.Type{bigint, bigint})
	for _, row := range [][2]int64{{1, 5}, {1, 5}, {1, 7}, {2, 7}, {2, 8}} {
		b.Cols[0].AppendValue(types.IntValue(row[0]))
		b.Cols[1].AppendValue(types.IntValue(row[1]))
		b.Len++
	}
	for name, want := range map[string][]int64{
		"row_number": {1, 2, 3, 1, 2}, "rank": {1, 1, 3, 1, 2}, "dense_rank": {1, 1, 2, 1, 2},
	} {
		call := plan.WindowCall{AggCall: plan.AggCall{ID: columns.Add(name, bigint), Func: name, Type: bigint}}
		n := &plan.Window{
			Partition: []plan.ColID{key}, Order: []plan.Order{{Col: value}}, Calls: []plan.WindowCall{call},
		}
		results, err := New(n, []plan.ColID{key, value}, 0, meter.New(t.Context().Err,
			func(int64) error {
				return nil
			})).Run(b)
		if err != nil {
			t.Fatal(err)
		}
		if got := vector.Values[int64](results[0]); !slices.Equal(got, want) {
			t.Errorf("%s gives %v", name, got)
		}
	}
}
