package simd

import (
	"encoding/binary"
	"hash/crc32"

	"golang.org/x/sys/cpu"
)

var canFold = cpu.X86.HasAVX512F && cpu.X86.HasAVX512VPCLMULQDQ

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

func checksumFast(crc uint32, data []byte) (_ uint32, done int) {
	if !enabled || !canFold || len(data) < 4*foldStep {
		return crc, 0
	}
	done = len(data) &^ (foldStep - 1)
	rest := [foldStep]byte(data)
	binary.LittleEndian.PutUint32(rest[:], binary.LittleEndian.Uint32(data)^^crc) // which is what it means to go on from a CRC
	foldAVX512(&rest, data[foldStep:done], &foldFactors)
	return crc32.Update(^uint32(0), castagnoli, rest[:]), done
}
