package simd

import (
	"encoding/binary"
	"hash/crc32"

	"golang.org/x/sys/cpu"
)

const foldStep = 256

// foldFactors move each half of 16 bytes one step on, by carry-less multiplication.
var foldFactors = [2]uint64{powerOfX(8*foldStep + 32), powerOfX(8*foldStep - 32)}

// powerOfX returns xⁿ modulo the polynomial. Its bits are reversed, as a CRC's are, and shifted to make up for the product having only 127.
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
	rest := [foldStep]byte(data)
	binary.LittleEndian.PutUint32(rest[:], binary.LittleEndian.Uint32(data)^^crc) // which is what it means to go on from a CRC
	if dst == nil {
		fold(&rest, data[foldStep:done], &foldFactors)
	} else {
		copy(dst, data[:foldStep])
		foldAndCopy(&rest, data[foldStep:done], &foldFactors, &dst[foldStep:done][0])
	}
	return crc32.Update(^uint32(0), castagnoli, rest[:]), done
}
