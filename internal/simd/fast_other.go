//go:build !amd64

package simd

var enabled = false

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
