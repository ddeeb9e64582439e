package simd

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

// Sum returns the sum of fewer than 2³¹ values, as high×2³² + low. Neither part can overflow.
func Sum[T Word](values []T) (high, low int64) {
	high, low, done := sumFast(values)
	for _, x := range values[done:] {
		high, low = high+int64(x)>>32, low+int64(uint32(x))
	}
	return high, low
}

// Extent returns the least and the greatest of some values, of which there is at least one.
func Extent[T Word](values []T) (least, greatest T) {
	least, greatest, done := extentFast(values)
	for _, x := range values[done:] {
		least, greatest = min(least, x), max(greatest, x)
	}
	return least, greatest
}

// CountRunes counts the bytes that do not continue a character.
func CountRunes(s []byte) int {
	const highBits = 0x8080808080808080
	if n, ok := countRunesFast(s); ok {
		return n
	}
	n := len(s)
	for ; len(s) >= 8; s = s[8:] {
		word := binary.LittleEndian.Uint64(s)
		n -= bits.OnesCount64(word &^ (word << 1) & highBits)
	}
	for _, b := range s {
		if !utf8.RuneStart(b) {
			n--
		}
	}
	return n
}
