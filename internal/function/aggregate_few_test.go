package function

import (
	"math"
	"testing"
)

func TestStripedSumsAreExactOrRefused(t *testing.T) {
	of := []int32{0, 1, 0, 15, 1}
	if totals, ok := sumFew([]int64{1, -2, 3, 4, -5}, of); !ok || totals != [fewGroups]int64{0: 4, 1: -7, 15: 4} {
		t.Errorf("the totals are %v", totals)
	}
	for i := range of {
		for _, large := range []int64{math.MaxInt64, math.MinInt64, 1 << 52} {
			values := make([]int64, len(of))
			values[i] = large
			if _, ok := sumFew(values, of); ok {
				t.Errorf("%d in row %d is taken", large, i)
			}
		}
	}
}
