package tabular

import (
	"testing"

	"github.com/zarrowdb/zarrow/internal/types"
)

func TestMergingDistinctCounts(t *testing.T) {
	const rows = 1000
	part := func(lo, hi int64, distinct float64) FieldStats {
		return FieldStats{
			Range: Range{Known: true, Min: types.IntValue(lo), Max: types.IntValue(hi)}, Distinct: distinct,
		}
	}
	for name, c := range map[string]struct {
		a, b FieldStats
		want float64
	}{
		"apart":                      {part(1, 10, 10), part(11, 20, 10), 20},
		"sharing one value":          {part(1, 10, 10), part(10, 19, 10), 19},
		"overlapping, with repeats":  {part(1, 50, 10), part(2, 60, 12), 12},
		"overlapping, nearly unique": {part(1, 9000, 900), part(2, 9000, 800), 1700},
		"unknown":                    {part(1, 10, 10), part(11, 20, 0), 0},
	} {
		if got := c.a.Merge(types.Of(types.Int8), rows, c.b, rows).Distinct; got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAFewUncountedRowsKeepADistinctCount(t *testing.T) {
	for _, c := range []struct {
		distinct      float64
		rows, unknown int64
		want          float64
	}{{50, 1000, 10, 50}, {1000, 1000, 10, 1010}, {50, 1000, 500, 0}, {0, 1000, 10, 0}} {
		counted, integer := FieldStats{Distinct: c.distinct}, types.Of(types.Int8)
		after := counted.Merge(integer, c.rows, FieldStats{}, c.unknown).Distinct
		before := FieldStats{}.Merge(integer, c.unknown, counted, c.rows).Distinct
		if after != c.want || before != c.want {
			t.Errorf("%+v: got %v and %v", c, after, before)
		}
	}
}
