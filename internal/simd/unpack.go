package simd

import "encoding/binary"

// UnpackSlack is how many bytes Unpack may read past its last value.
const UnpackSlack = 32

// Unpack fills dst, whose length is a multiple of eight, with values of up to 32 bits that are packed from the low bit
// up.
func Unpack(dst []int32, packed []byte, width int) {
	if len(dst) == 0 || unpackFast(dst[:len(dst)&^7], packed[:len(dst)/8*width+UnpackSlack], width) {
		return
	}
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
