package parquet

import "encoding/binary"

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
	groups := min(len(dst)/8, max(len(rest)-unpackSlack, 0)/width)
	unpackGroups(dst[:8*groups], rest, width)
	for i := 8 * groups; i < len(dst); i++ {
		dst[i] = int32(bitsAt(rest, i*width, width))
	}
}

// unpackSlack is how many bytes unpackGroups may read past its last group.
const unpackSlack = 32

func unpackGroups(dst []int32, packed []byte, width int) {
	w, mask := uint(width)&63, uint64(1)<<width-1
	four := func(dst []int32, x uint64) {
		_ = dst[3]
		dst[0], x = int32(x&mask), x>>w
		dst[1], x = int32(x&mask), x>>w
		dst[2], x = int32(x&mask), x>>w
		dst[3] = int32(x & mask)
	}
	for ; len(dst) >= 8; dst, packed = dst[8:], packed[width:] {
		if width <= 16 {
			four(dst, binary.LittleEndian.Uint64(packed))
			four(dst[4:], binary.LittleEndian.Uint64(packed[w/2:])>>(w%2*4))
			continue
		}
		for i := range uint(8) {
			dst[i] = int32(binary.LittleEndian.Uint64(packed[i*w/8:]) >> (i * w % 8) & mask)
		}
	}
}
