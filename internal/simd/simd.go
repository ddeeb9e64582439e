// Package simd holds the inner loops that are worth writing in assembly. Each has a plain Go twin, which serves
// for the last few values and on any processor without AVX2.
package simd

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/bits"
)

//go:generate go run -C _generate . -pkg simd -out ../kernels_amd64.s -stubs ../kernels_amd64.go

// Word is a signed integer that a vector may hold.
type Word interface{ int32 | int64 }

// Greatest returns the greatest of the values, taken as unsigned, or 0 for none.
func Greatest(values []int32) uint32 {
	greatest, done := greatestFast(values)
	for _, x := range values[done:] {
		greatest = max(greatest, uint32(x))
	}
	return greatest
}

// SelectRange fills out with the indexes of the values from lo to hi, which is not less, and returns them.
func SelectRange[T Word](out []int32, values []T, lo, hi int64) []int32 {
	out = out[:len(values)]
	n, done := selectRangeFast(out, values, lo, hi)
	for i := done; i < len(values); i++ {
		out[n] = int32(i)
		_, above := bits.Sub64(uint64(hi-lo), uint64(int64(values[i])-lo), 0)
		n += 1 - int(above)
	}
	return out[:n]
}

// SelectOthers fills out with the indexes of the values that are not x, and returns them.
func SelectOthers[T Word](out []int32, values []T, x T) []int32 {
	out = out[:len(values)]
	n, done := selectOthersFast(out, values, x)
	for i := done; i < len(values); i++ {
		out[n] = int32(i)
		if values[i] != x {
			n++
		}
	}
	return out[:n]
}

// SelectMembers fills out with the indexes of the values whose distance from base is a bit of set, and returns them.
// The bit at size must be clear, and stands for all beyond it.
func SelectMembers[T Word](out []int32, values []T, set []uint64, base int64, size uint64) []int32 {
	out, set = out[:len(values)], set[:size/64+1]
	n, done := selectMembersFast(out, values, set, base, size)
	for i := done; i < len(values); i++ {
		at := min(uint64(int64(values[i])-base), size)
		out[n] = int32(i)
		n += int(set[at/64] >> (at % 64) & 1)
	}
	return out[:n]
}

// Index is bytes.Index, but faster where the first byte of part is common.
func Index(s, part []byte) int {
	done := 0
	for len(part) > 1 {
		skipped, found := skipToPair(s[done:], part[0], part[len(part)-1], len(part)-1)
		done += skipped
		if !found {
			break
		}
		if bytes.HasPrefix(s[done:], part) {
			return done
		}
		done++
		if skipped == 0 { // in text that repeats itself, the library's bound on time matters more
			break
		}
	}
	if at := bytes.Index(s[done:], part); at >= 0 {
		return done + at
	}
	return -1
}

// Spread fills dst with the values of src, in order, but for a zero wherever present has a clear bit.
func Spread(dst, src []int32, present []uint64) {
	done, taken := spreadFast(dst, src, present)
	for i := done; i < len(dst); i++ {
		dst[i] = 0
		if present[uint(i)/64]>>(uint(i)%64)&1 != 0 {
			dst[i] = src[taken]
			taken++
		}
	}
}

// Repeats decodes the leading runs of Parquet's hybrid encoding for as long as each repeats a value of so many bytes
// at most 16 times. It stops within 16 values of the end of dst, and within 5 bytes of the end of data. It writes each
// run as if it were the longest, which leaves no branch to mispredict.
func Repeats(dst []int32, data []byte, size int) (filled, used int) {
	const longest, headAndValue = 16, 5
	room, n, mask := len(dst)-longest+1, len(data)-headAndValue+1, uint32(1<<(8*size)-1)
	if room <= 0 || n <= 0 {
		return 0, 0
	}
	filled, used = repeatsFast(dst[:room], data[:n], size, mask)
	for filled < room && used < n && data[used]&1 == 0 && data[used] <= 2*longest {
		value := int32(binary.LittleEndian.Uint32(data[used+1:]) & mask)
		*(*[longest]int32)(dst[filled:]) = [...]int32{
			value, value, value, value, value, value, value, value,
			value, value, value, value, value, value, value, value,
		}
		filled, used = filled+int(data[used]/2), used+1+size
	}
	return filled, used
}

// GatherBits returns a word whose bit i is bit offset+indexes[i] of set. There are at most 64 indexes.
func GatherBits(set []uint64, offset int, indexes []int32) uint64 {
	word, done := gatherBitsFast(set, offset, indexes)
	for i := done; i < len(indexes); i++ {
		at := uint(offset + int(indexes[i]))
		word |= set[at/64] >> (at % 64) & 1 << (i % 64)
	}
	return word
}

// Widen copies src to the start of dst.
func Widen(dst []int64, src []int32) {
	dst = dst[:len(src)]
	for i := widenFast(dst, src); i < len(src); i++ {
		dst[i] = int64(src[i])
	}
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Checksum returns the CRC32C of the bytes that had crc, which is 0 for none, followed by data.
func Checksum(crc uint32, data []byte) uint32 {
	crc, done := checksumFast(crc, nil, data)
	return crc32.Update(crc, castagnoli, data[done:])
}

// CopyChecksum is Checksum that also copies data to the start of dst, in the same pass.
func CopyChecksum(crc uint32, dst, data []byte) uint32 {
	crc, done := checksumFast(crc, dst[:len(data)], data)
	copy(dst[done:], data[done:])
	return crc32.Update(crc, castagnoli, data[done:])
}
