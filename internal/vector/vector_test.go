package vector

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/zarrowdb/zarrow/internal/types"
)

func of(t types.Type, values ...types.Value) *Vector {
	v := New(t)
	for _, value := range values {
		v.AppendValue(value)
	}
	return v
}

func TestEqualKeysHashAlike(t *testing.T) {
	text, float, wide := types.Of(types.Text), types.Of(types.Float8), types.Decimal(38, 0)
	var coded Vector
	coded.Pick(of(text, types.TextValue("b"), types.TextValue("a")), []int32{1})
	month, _ := types.Span{Months: 1}.Pack()
	days, _ := types.Span{Days: 30}.Pack()
	for name, pair := range map[string][2]*Vector{
		"widths": {of(types.Of(types.Int4), types.IntValue(-7)), of(types.Of(types.Int8), types.IntValue(-7))},
		"beside NULLs": {
			of(types.Of(types.Int4), types.IntValue(-7)), of(types.Of(types.Int4), types.IntValue(-7), types.Null),
		},
		"layouts": {
			of(wide, types.IntValue(-7)), of(wide, types.IntValue(-7), types.Value{Bits: types.Pow10[30]}),
		},
		"zeros":        {of(float, types.FloatValue(0)), of(float, types.FloatValue(math.Copysign(0, -1)))},
		"NaNs":         {of(float, types.FloatValue(math.NaN())), of(float, types.FloatValue(-math.NaN()))},
		"dictionaries": {of(text, types.TextValue("a")), &coded},
		"intervals": {
			of(types.Of(types.Interval), types.Value{Bits: month}),
			of(types.Of(types.Interval), types.Value{Bits: days}),
		},
	} {
		a, b := pair[0], pair[1]
		if Hash(nil, pair[:1], a.Len)[0] != Hash(nil, pair[1:], b.Len)[0] || !Same(a, 0, b, 0) {
			t.Errorf("%s: they differ", name)
		}
	}
}

func TestSortAgreesWithComparison(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	b := NewBatch([]types.Type{
		types.Of(types.Int4), types.Of(types.Text), types.Decimal(38, 0), types.Of(types.Float8),
	})
	for range 3000 {
		row := []types.Value{
			types.IntValue(r.Int64N(5) - 2),
			types.TextValue(strings.Repeat("a", r.IntN(3)*r.IntN(80)) + []string{"", "\x00", "b", "\xff"}[r.IntN(4)]),
			{Bits: types.Int128{Hi: r.Int64N(3) - 1, Lo: r.Uint64N(3) << 62}},
			types.FloatValue([]float64{0, -1.5, math.Inf(-1), math.NaN(), r.Float64()}[r.IntN(5)]),
		}
		row[r.IntN(4)].Null = r.IntN(3) == 0
		b.AppendValues(row...)
	}
	for range 30 {
		var order []SortKey
		for _, col := range r.Perm(4) {
			order = append(order, SortKey{Col: col, Desc: r.IntN(2) == 0, NullsFirst: r.IntN(2) == 0})
		}
		rows := Sort(b, order)
		sorted := slices.IsSortedFunc(rows, func(i, j int32) int { return CompareRows(order, b, int(i), b, int(j)) })
		slices.Sort(rows)
		if !sorted || !slices.Equal(rows, Identity(b.Len)) {
			t.Fatalf("not sorted by %v", order)
		}
		bound, withTies := r.IntN(b.Len), r.IntN(2) == 0
		want := slices.DeleteFunc(rows, func(i int32) bool {
			return CompareRows(order, b, int(i), b, bound) >= Bit(withTies)
		})
		if got := new(RowSieve).Pass(order, b, b, bound, withTies); !slices.Equal(got, want) {
			t.Fatalf("%d rows pass a sieve by %v, want %d", len(got), order, len(want))
		}
	}
}
