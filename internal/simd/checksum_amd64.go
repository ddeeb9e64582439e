package simd

import (
	"hash/crc32"

	"golang.org/x/sys/cpu"
)

const foldStep = 256

// foldFactors move each half of 16 bytes one step on, by carry-less multiplication.
var foldFactors = [2]uint64{powerOfX(8*foldStep + 32), powerOfX(8*foldStep - 32)}

// powerOfX returns xⁿ modulo the polynomial. Its bits are reversed, as a CRC's are, and shifted to make up for the
// product having only 127.
func powerOfX(n int) uint64 {
	power := uint32(1) << 31
	for range n {
		power = power>>1 ^ power&1*crc32.Castagnoli
	}
	return uint64(power) << 1
}

// checksumFast also copies what it has done to dst, unless that is nil.
func checksumFast(crc uint32, dst, data []byte) (_ uint32, done int) {
	if !enabled || !cpu.X86.HasVPCLMULQDQ || len(data) < 4*foldStep {
		return crc, 0
	}
	done = len(data) &^ (foldStep - 1)
	if dst == nil {
		return ^uint32(fold(uint64(^crc), &data[0], done, &foldFactors)), done
	}
	return ^uint32(foldAndCopy(uint64(^crc), &data[0], done, &foldFactors, &dst[:done][0])), done
}
