package function

import (
	"cmp"
	"math"

	"github.com/zarrowdb/zarrow/internal/simd"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// period returns the microseconds of the clock's periods that date_trunc never divides.
func (f field) period() int64 { return cmp.Or(f.micros, types.MicrosPerDay) }

// steadyFor returns the length of the periods in which the field has one value.
func (f field) steadyFor() int64 {
	if f.scale > 0 || f.hasTime {
		return 1
	}
	return f.period()
}

// byPeriod makes a function of a constant field and a date or timestamp compute its result once for each period.
// Those repeat in any large table, and taking a date apart is slow.
func byPeriod(length func(field) int64, bind binder) binder {
	return func(args []Arg, result types.Type) Kernel {
		kernel, k := bind(args, result), args[1].Type.Kind
		if args[0].Const == nil || args[1].Const != nil || (k != date && !k.IsInstant()) {
			return kernel
		}
		f, err := findField(args[0].Const.Str, k)
		c := &periodCache{kernel: kernel, result: result, length: length(f), one: vector.Blank(len(args))}
		switch {
		case err != nil || c.length < types.MicrosPerMinute:
			return kernel
		case k == date:
			c.length = 1
		case k == types.Timestamptz && args[0].Locale.Zone != types.UTC: // whose periods start elsewhere
			return kernel
		}
		c.isDaily = f.micros > 0 && !result.Kind.IsInstant()
		return c.run
	}
}

const cachedPeriods = 1 << 12

type periodCache struct {
	kernel Kernel
	result types.Type
	length int64
	// isDaily is set for a field of the clock, whose results repeat from one day to the next.
	isDaily bool
	// entries holds the results of some periods, each at the low bits of its number.
	entries []periodEntry
	one     *vector.Batch
	answer  vector.Vector
	scratch []int64
}

type periodEntry struct {
	period, result int64
	known          bool
}

func (c *periodCache) run(out *vector.Vector, args vectors, n int) error {
	const worthwhile = 256
	if c.entries == nil {
		if n < worthwhile {
			return c.kernel(out, args, n)
		}
		c.entries = make([]periodEntry, cachedPeriods)
	}
	dst, e := vector.Make[int64](out, c.result, n), new(periodEntry)
	moments := args[1].Int64s(&c.scratch)
	least, greatest := simd.Extent(moments)
	isDaily := c.isDaily && least != math.MinInt64 && greatest != math.MaxInt64 // Infinity has no time of day.
	for i, x := range moments {
		if isDaily {
			x -= types.FloorDiv(x, types.MicrosPerDay) * types.MicrosPerDay
		}
		period := x
		if c.length > 1 {
			period = e.period
			if uint64(x-period*c.length) >= uint64(c.length) { // a division is slow too, and neighbours tend to agree
				period = types.FloorDiv(x, c.length)
			}
		}
		e = &c.entries[period&(cachedPeriods-1)]
		if (!e.known || e.period != period) && !args[1].IsNull(i) {
			c.one.Slice(&vector.Batch{Cols: args}, i, i+1)
			if err := c.kernel(&c.answer, c.one.Cols, 1); err != nil {
				return err
			}
			*e = periodEntry{period, vector.Values[int64](&c.answer)[0], true}
		}
		dst[i] = e.result
	}
	return nil
}
