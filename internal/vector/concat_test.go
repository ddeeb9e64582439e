package vector

import (
	"strconv"
	"testing"

	"github.com/zarrowdb/zarrow/internal/team"
	"github.com/zarrowdb/zarrow/internal/types"
)

func TestConcatKeepsValuesAndNullsAcrossOddBoundaries(t *testing.T) {
	columns := []types.Type{types.Of(types.Int8), types.Of(types.Text)}
	valueAt := func(row int) []types.Value {
		if row%7 == 3 && row%1000 < 500 {
			return []types.Value{types.Null, types.Null}
		}
		return []types.Value{types.IntValue(int64(row)), types.TextValue(strconv.Itoa(row))}
	}
	var batches []*Batch
	rows := 0
	for size := 1; size < 2000; size += 37 {
		b := NewBatch(columns)
		for ; b.Len < size; b.Len, rows = b.Len+1, rows+1 {
			for i, v := range valueAt(rows) {
				b.Cols[i].AppendValue(v)
			}
		}
		batches = append(batches, b)
	}
	all := Concat(columns, batches, team.New(4))
	for row := range rows {
		for i, want := range valueAt(row) {
			if got := all.Cols[i].Value(row); got != want {
				t.Fatalf("row %d has %v, want %v", row, got, want)
			}
		}
	}
}
