package simd

import (
	"slices"

	"golang.org/x/sys/cpu"
)

// wide is set where AVX-512 is used. VBMI2 is asked for only because the processors before it lower their clocks for
// such code, which slows all else.
var wide = enabled && cpu.X86.HasAVX512 && cpu.X86.HasAVX512VBMI2

var firstRows = [16]int32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}

// inWholeSteps returns how many of n values the widest loops can take.
func inWholeSteps(n int) int {
	if wide {
		return n &^ 15
	}
	return n &^ 7
}

// Each function here chooses between the loops for AVX2 and AVX-512, and takes whole steps.

func selectRange32(out, values []int32, shift, limit int64) int {
	if wide {
		return selectRange32AVX512(out, values, shift, limit)
	}
	return selectRange32AVX2(out, values, shift, limit)
}

func selectRange64(out []int32, values []int64, shift, limit int64) int {
	if wide {
		return selectRange64AVX512(out, values, shift, limit)
	}
	return selectRange64AVX2(out, values, shift, limit)
}

func selectMembers32(out, values []int32, set []uint64, base int64, size uint64) int {
	if wide {
		return selectMembers32AVX512(out, values, set, base, size)
	}
	return selectMembers32AVX2(out, values, set, base, size)
}

func selectMembers64(out []int32, values []int64, set []uint64, base int64, size uint64) int {
	if wide {
		return selectMembers64AVX512(out, values, set, base, size)
	}
	return selectMembers64AVX2(out, values, set, base, size)
}

func selectBits(out []int32, n int, set []uint64) int {
	if wide {
		return selectBitsAVX512(out, n, set)
	}
	return selectBitsAVX2(out, out[:n], set)
}

// sumInLanes leaves the lanes that it does not need as they are.
func sumInLanes[T Word](values []T, totals, highs *[8]int64) {
	switch values := any(values).(type) {
	case []int32:
		if wide {
			sum32AVX512(values, totals, highs)
		} else {
			sum32AVX2(values, (*[4]int64)(totals[:]), (*[4]int64)(highs[:]))
		}
	case []int64:
		if wide {
			sum64AVX512(values, totals, highs)
		} else {
			sum64AVX2(values, (*[4]int64)(totals[:]), (*[4]int64)(highs[:]))
		}
	}
}

func extentWide[T Word](values []T) (least, greatest T) {
	var lows, highs [16]T
	switch values := any(values).(type) {
	case []int32:
		extent32AVX512(values, any(&lows).(*[16]int32), any(&highs).(*[16]int32))
	case []int64:
		extent64AVX512(values, any(&lows).(*[16]int64), any(&highs).(*[16]int64))
	}
	return slices.Min(lows[:]), slices.Max(highs[:])
}
