package vector

import (
	"iter"
	"math/bits"

	"github.com/zarrowdb/zarrow/internal/simd"
)

// Bitmap is a set of row numbers, laid out as Arrow's validity buffer.
type Bitmap []uint64

// Words returns the length of a bitmap of n bits.
func Words(n int) int { return (n + 63) / 64 }

// Has reports whether bit i is set.
func (b Bitmap) Has(i int) bool { return b[uint(i)/64]>>(uint(i)%64)&1 != 0 }

// Set sets bit i.
func (b Bitmap) Set(i int) { b[uint(i)/64] |= 1 << (uint(i) % 64) }

// Clear clears bit i.
func (b Bitmap) Clear(i int) { b[uint(i)/64] &^= 1 << (uint(i) % 64) }

// Count returns how many of the first n bits are set.
func (b Bitmap) Count(n int) int {
	count := 0
	for _, word := range b[:n/64] {
		count += bits.OnesCount64(word)
	}
	if n%64 != 0 {
		count += bits.OnesCount64(b[n/64] << (64 - n%64))
	}
	return count
}

// Bit returns 1 for true and 0 for false, without a branch.
func Bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Direction returns -1 if backward is set, and otherwise 1.
func Direction(backward bool) int { return 1 - 2*Bit(backward) }

// WordAt returns the 64 bits from bit i on. Those past the end are set.
func (b Bitmap) WordAt(i int) uint64 {
	word, shift, next := uint(i)/64, uint(i)%64, ^uint64(0)
	if int(word)+1 < len(b) {
		next = b[word+1]
	}
	return b[word]>>shift | next<<(64-shift)
}

// Cleared yields the indexes of the clear bits from from up to to, counted from from.
func (b Bitmap) Cleared(from, to int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := from; at < to && b != nil; at += 64 {
			for word := ^b.WordAt(at) & (1<<min(to-at, 64) - 1); word != 0; word &= word - 1 {
				if !yield(at - from + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// clearedAt returns a word with bit i set where bit offset+indexes[i] is clear.
func (b Bitmap) clearedAt(offset int, indexes []int32) uint64 {
	return ^simd.GatherBits(b, offset, indexes) & (1<<len(indexes) - 1)
}
