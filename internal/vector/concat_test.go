package vector

import (
	"runtime"
	"slices"
	"strconv"
	"strings"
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

func TestATeamClearsCountsAndMeasures(t *testing.T) {
	const n = 100_003
	for range 20 { // Later rounds get memory that the earlier ones have dirtied.
		zeros := Zeros[int32](n, team.New(4))
		if len(zeros) != n || slices.Max(zeros) != 0 || slices.Min(zeros) != 0 {
			t.Fatal("some of the zeros are not")
		}
		for i, number := range Count(n, team.New(4)) {
			if int(number) != i {
				t.Fatalf("number %d is %d", i, number)
			}
			zeros[i] = -1
		}
		runtime.GC()
	}
	for _, longRow := range []int{0, n / 4, n - 1} {
		v := NewBatch([]types.Type{types.Of(types.Text)}).Cols[0]
		for row := range n {
			v.AppendValue(types.TextValue(strings.Repeat("x", 1+8*Bit(row == longRow))))
		}
		v.SealWith(team.New(4))
		if v.longest != 9 {
			t.Errorf("the longest string, in row %d, was measured as %d", longRow, v.longest)
		}
	}
}
