package parquet

import (
	"encoding/binary"

	"github.com/zarrowdb/zarrow/internal/simd"
)

// bitsAt returns up to 64 bits of data from a bit offset. Bits past its end are 0.
func bitsAt(data []byte, offset, width int) uint64 {
	data, shift := data[offset>>3:], offset&7
	if len(data) < 9 {
		var padded [9]byte
		copy(padded[:], data)
		data = padded[:]
	}
	return (binary.LittleEndian.Uint64(data)>>shift | uint64(data[8])<<(64-shift)) & (1<<width - 1)
}

// unpack fills dst with values of up to 32 bits from packed, starting with number first.
func unpack(dst []int32, packed []byte, first, width int) {
	for ; len(dst) > 0 && first%8 != 0; dst, first = dst[1:], first+1 {
		dst[0] = int32(bitsAt(packed, first*width, width))
	}
	// Eight values fill whole bytes. Groups are read with wide loads, so those near the end are left to bitsAt.
	rest := packed[first/8*width:]
	groups := min(len(dst)/8, max(len(rest)-simd.UnpackSlack, 0)/width)
	simd.Unpack(dst[:8*groups], rest, width)
	for i := 8 * groups; i < len(dst); i++ {
		dst[i] = int32(bitsAt(rest, i*width, width))
	}
}
