package function

import (
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func init() {
	newCounter := func(types.Type) Accumulator { return new(counter) }
	defineAggregate(Count, nil, types.Int8, SumCounts, newCounter)
	defineAggregate(Count, of(Any), types.Int8, SumCounts, newCounter)
	defineAggregate(SumCounts, of(types.Int8), types.Int8, SumCounts, func(types.Type) Accumulator {
		return new(countMerger)
	})
}

type counter struct{ counts []int64 }

func (c *counter) Add(arg *vector.Vector, groups Groups) error {
	c.counts = grow(c.counts, groups.Count, 0)
	counts := c.counts
	switch {
	case arg != nil && arg.Valid != nil:
		for i, g := range groups.Of {
			counts[g] += int64(vector.Bit(arg.Valid.Has(i)))
		}
	case groups.Count == 1:
		counts[0] += int64(len(groups.Of))
	case groups.Count <= fewGroups && groups.Sizes != nil:
		for g, size := range groups.Sizes.of(groups.Of)[:groups.Count] {
			counts[g] += size
		}
	default:
		for _, g := range groups.Of {
			counts[g]++
		}
	}
	return nil
}

func (c *counter) Result(out *vector.Vector, n int) error {
	out.Wrap(types.Of(types.Int8), types.I64, vector.Raw(grow(c.counts, n, 0)))
	c.counts = c.counts[:0]
	return nil
}

func (c *counter) Footprint() int64 { return int64(8 * cap(c.counts)) }

type countMerger struct{ counter }

func (c *countMerger) Add(arg *vector.Vector, groups Groups) error {
	c.counts = grow(c.counts, groups.Count, 0)
	for i, n := range vector.Values[int64](arg) {
		c.counts[groups.Of[i]] += n
	}
	return nil
}
