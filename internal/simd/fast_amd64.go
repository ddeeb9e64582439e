package simd

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"golang.org/x/sys/cpu"
)

var enabled = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// setBits lists, for each byte, the indexes of its set bits.
var setBits = func() (indexes [256][8]byte) {
	for mask := range indexes {
		list := indexes[mask][:0]
		for bit := range byte(8) {
			if mask>>bit&1 != 0 {
				list = append(list, bit)
			}
		}
	}
	return indexes
}()

// Each function here does as many whole groups of eight, or of sixteen, as it can, and says how far it came.

func greatestFast(values []int32) (greatest uint32, done int) {
	if !enabled {
		return 0, 0
	}
	var lanes [8]uint32
	done = len(values) &^ 7
	greatestAVX2(values[:done], &lanes)
	return slices.Max(lanes[:]), done
}

// AVX2 compares only signed values, so distances are counted from the least one.
func selectRangeFast[T Word](out []int32, values []T, lo, hi int64) (selected, done int) {
	done = inWholeSteps(len(values))
	switch values := any(values).(type) {
	case []int32:
		lo, hi = max(lo, math.MinInt32), min(hi, math.MaxInt32)
		if enabled && lo <= hi && hi-lo < math.MaxUint32 {
			return selectRange32(out, values[:done], math.MinInt32-lo, math.MinInt32+hi-lo+1), done
		}
	case []int64:
		if enabled && uint64(hi-lo) < math.MaxUint64 {
			return selectRange64(out, values[:done], math.MinInt64-lo, math.MinInt64+hi-lo+1), done
		}
	}
	return 0, 0
}

func selectMembersFast[T Word](out []int32, values []T, set []uint64, base int64, size uint64) (selected, done int) {
	if !enabled || size > math.MaxInt32 {
		return 0, 0
	}
	done = inWholeSteps(len(values))
	switch values := any(values).(type) {
	case []int32:
		// So that no distance wraps around into the set.
		if math.MinInt32 <= base && base <= math.MaxInt32+1-int64(size) {
			return selectMembers32(out, values[:done], set, base, size), done
		}
	case []int64:
		return selectMembers64(out, values[:done], set, base, size), done
	}
	return 0, 0
}

// maxFastWidth is the most bits that lie within four bytes wherever they start.
const maxFastWidth = 25

// unpackLayouts has the layout for each width. The second four values are loaded from the byte in which they start.
var unpackLayouts = func() (layouts [maxFastWidth + 1][64]byte) {
	for width := range layouts {
		for lane := range 8 {
			bit := lane*width - lane/4*(width/2*8)
			binary.LittleEndian.PutUint32(layouts[width][4*lane:], uint32(bit/8)*0x01010101+0x03020100)
			layouts[width][32+4*lane] = byte(bit % 8)
		}
	}
	return layouts
}()

func unpackFast(dst []int32, packed []byte, width int) bool {
	if !enabled || width > maxFastWidth {
		return false
	}
	unpackAVX2(dst, packed, width, &unpackLayouts[width], 1<<width-1)
	return true
}

// skipToPair looks for the first place with one byte, and another some distance on. It may stop short of the end.
func skipToPair(s []byte, first, last byte, distance int) (skipped int, found bool) {
	const step, each, farthest = 32, 0x01010101, 64
	n := (len(s) - distance) &^ (step - 1)
	if !enabled || n <= 0 || distance > farthest {
		return 0, false
	}
	skipped = findPairAVX2(s[:n], each*uint64(first), each*uint64(last), distance)
	return skipped, skipped < n
}

// bitRanks has, for each bit of a byte, how many set ones are below it, or -1 if it is clear.
var bitRanks = func() (ranks [256][8]int8) {
	for mask := range ranks {
		for bit := range 8 {
			ranks[mask][bit] = int8(bits.OnesCount(uint(mask & (1<<bit - 1))))
			if mask>>bit&1 == 0 {
				ranks[mask][bit] = -1
			}
		}
	}
	return ranks
}()

func spreadFast(dst, src []int32, present []uint64) (done, taken int) {
	for enabled {
		n := min(len(dst)-done, len(src)-taken) &^ 63 // for which src is long enough, however many are present
		if n == 0 {
			break
		}
		done, taken = done+n, taken+spreadAVX2(dst[done:done+n], src[taken:], present[done/64:(done+n)/64])
	}
	return done, taken
}

func repeatsFast(dst []int32, data []byte, size int, mask uint32) (filled, used int) {
	if !enabled {
		return 0, 0
	}
	return repeatsAVX2(dst, data, size, uint64(mask))
}

func gatherBitsFast(set []uint64, offset int, indexes []int32) (word uint64, done int) {
	if !enabled || len(set) == 0 || len(set) > math.MaxInt32/64 {
		return 0, 0
	}
	done = len(indexes) &^ 7
	return gatherBitsAVX2(set, offset, 64*len(set)-1, indexes[:done]), done
}

func widenFast(dst []int64, src []int32) (done int) {
	if enabled {
		done = len(src) &^ 7
		widenAVX2(dst, src[:done])
	}
	return done
}

// selectOthersFast shifts x to the greatest value there is.
func selectOthersFast[T Word](out []int32, values []T, x T) (selected, done int) {
	if !enabled {
		return 0, 0
	}
	done = inWholeSteps(len(values))
	switch values := any(values).(type) {
	case []int32:
		selected = selectRange32(out, values[:done], math.MaxInt32-int64(x), math.MaxInt32)
	case []int64:
		selected = selectRange64(out, values[:done], math.MaxInt64-int64(x), math.MaxInt64)
	}
	return selected, done
}

func sumFast[T Word](values []T) (high, low int64, done int) {
	if !enabled {
		return 0, 0, 0
	}
	var totals, highs [8]int64
	done = inWholeSteps(len(values))
	sumInLanes(values[:done], &totals, &highs)
	for lane := range totals {
		high, low = high+highs[lane], low+totals[lane]-highs[lane]<<32
	}
	return high, low, done
}

func extentFast[T Word](values []T) (least, greatest T, done int) {
	done = inWholeSteps(len(values))
	if !enabled || done == 0 {
		return values[0], values[0], 0
	}
	if wide {
		least, greatest = extentWide(values[:done])
		return least, greatest, done
	}
	var lows, highs [8]T
	switch values := any(values).(type) {
	case []int32:
		extent32AVX2(values[:done], any(&lows).(*[8]int32), any(&highs).(*[8]int32))
	case []int64:
		extent64AVX2(values[:done], any(&lows).(*[8]int64), any(&highs).(*[8]int64))
	}
	return slices.Min(lows[:]), slices.Max(highs[:]), done
}

func countRunesFast(s []byte) (n int, ok bool) {
	const slack = 64
	if !enabled || cap(s)-len(s) < slack {
		return 0, false
	}
	return countRunesAVX2(s), true
}

// gatherFast leaves all to its twin if a row is out of bounds.
func gatherFast[T Word](dst, src []T, rows []int32) (done int) {
	const worthwhile = 48
	done = len(rows) &^ 7
	if !enabled || done < worthwhile || len(src) > math.MaxInt32 || int(Greatest(rows[:done])) >= len(src) {
		return 0
	}
	switch src := any(src).(type) {
	case []int64:
		gather64AVX2(any(dst).([]int64), src, rows[:done])
	case []int32:
		var few [16]int32
		if len(src) > len(few) {
			gather32AVX2(any(dst).([]int32), src, rows[:done])
			break
		}
		copy(few[:], src)
		gatherFewAVX2(any(dst).([]int32), &few, rows[:done])
	}
	return done
}

func markRunEndsFast[T Word](ends []uint64, values []T) (done int) {
	if !enabled || len(values) == 0 {
		return 0
	}
	done = (len(values) - 1) &^ 7
	switch values := any(values).(type) {
	case []int32:
		markRunEnds32AVX2(ends, values[:done])
	case []int64:
		markRunEnds64AVX2(ends, values[:done])
	}
	return done
}

func selectBitsFast(out []int32, set []uint64) (selected, done int) {
	if !enabled {
		return 0, 0
	}
	done = inWholeSteps(len(out))
	return selectBits(out, done, set), done
}

// bitsBelow has, for each bit of a byte, how many set ones are below it.
var bitsBelow = func() (ranks [256][8]uint8) {
	for mask := range ranks {
		for bit := range 8 {
			ranks[mask][bit] = uint8(bits.OnesCount(uint(mask & (1<<bit - 1))))
		}
	}
	return ranks
}()

func repeatRunsFast(dst, src []int32, ends []uint64) (done, taken int) {
	if !enabled {
		return 0, 0
	}
	done = len(dst) &^ 7
	return done, repeatRunsAVX2(dst[:done], src, ends)
}

func stepFast(s *Search, slots []uint64, rows []int32, next int32) bool {
	if !enabled || len(rows) == 0 || len(slots) < 4 || int(Greatest(rows)) >= min(len(s.Cursors), len(s.IDs)) {
		return false
	}
	if next < 0 {
		s.Found, s.Fresh = s.Found[:findAVX2(slots, s.Cursors, rows, s.IDs, s.Found, nil, 0)], s.Fresh[:0]
	} else {
		n := insertAVX2(slots, s.Cursors, rows, s.IDs, s.Found, s.Fresh, int(next))
		s.Found, s.Fresh = s.Found[:n], s.Fresh[:len(rows)-n]
	}
	return true
}
