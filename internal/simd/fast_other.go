//go:build !amd64

package simd

var enabled, wide = false, false

func greatestFast([]int32) (greatest uint32, done int) { return 0, 0 }

func selectRangeFast[T Word]([]int32, []T, int64, int64) (selected, done int) { return 0, 0 }

func selectMembersFast[T Word]([]int32, []T, []uint64, int64, uint64) (selected, done int) {
	return 0, 0
}

func unpackFast([]int32, []byte, int) bool { return false }

func decodeSnappyFast(_, _ []byte) bool { return false }

func skipToPair([]byte, byte, byte, int) (skipped int, found bool) { return 0, false }

func spreadFast(_, _ []int32, _ []uint64) (done, taken int) { return 0, 0 }

func checksumFast(crc uint32, _, _ []byte) (_ uint32, done int) { return crc, 0 }

func repeatsFast([]int32, []byte, int, uint32) (filled, used int) { return 0, 0 }

func gatherBitsFast([]uint64, int, []int32) (word uint64, done int) { return 0, 0 }

func widenFast([]int64, []int32) (done int) { return 0 }

func selectOthersFast[T Word]([]int32, []T, T) (selected, done int) { return 0, 0 }

func sumFast[T Word]([]T) (high, low int64, done int) { return 0, 0, 0 }

func extentFast[T Word](values []T) (least, greatest T, done int) { return values[0], values[0], 0 }

func countRunesFast([]byte) (n int, ok bool) { return 0, false }

func gatherFast[T Word](_, _ []T, _ []int32) (done int) { return 0 }

func markRunEndsFast[T Word]([]uint64, []T) (done int) { return 0 }

func selectBitsFast([]int32, []uint64) (selected, done int) { return 0, 0 }

func repeatRunsFast(_, _ []int32, _ []uint64) (done, taken int) { return 0, 0 }

func stepFast(*Search, []uint64, []int32, int32) bool { return false }
