package numeric

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"
)

// This file computes without allocating on coefficients of up to 128 bits, which most quotients and averages have.

// Short is a finite number whose coefficient's magnitude fits two words.
type Short struct {
	hi, lo   uint64
	scale    int32
	negative bool
}

// LongestShort is the most bytes that one is encoded in.
const LongestShort = headerSize + 16

// NewShort returns coefficient/10^scale.
func NewShort(coefficient int64, scale int) Short {
	return Short{lo: magnitude(coefficient), scale: int32(scale), negative: coefficient < 0}
}

// DecodeShort is Decode for a number that is short.
func DecodeShort(raw []byte) (_ Short, ok bool) {
	if len(raw) == 0 {
		return Short{}, true
	}
	if raw[0] == specialForm || len(raw) > LongestShort {
		return Short{}, false
	}
	scale := int(binary.LittleEndian.Uint16(raw[1:]))
	if raw[0] == smallForm {
		return NewShort(int64(binary.LittleEndian.Uint64(raw[headerSize:])), scale), true
	}
	low := len(raw) - 8 // Whatever is not small has at least a word.
	return Short{
		hi: binary.BigEndian.Uint64(raw[headerSize:]) >> (64 - 8*uint(low-headerSize)),
		lo: binary.BigEndian.Uint64(raw[low:]), scale: int32(scale), negative: raw[0] == negativeForm,
	}, true
}

func (a Short) isSmall() bool { return a.hi == 0 && a.lo <= math.MaxInt64 }

func (a Short) small() Number {
	if a.negative {
		return Number{small: -int64(a.lo), scale: a.scale}
	}
	return Number{small: int64(a.lo), scale: a.scale}
}

// Encode appends the same bytes as that of a Number.
func (a Short) Encode(dst []byte) []byte {
	end := len(dst)
	dst = slices.Grow(dst, LongestShort)
	raw := (*[LongestShort]byte)(dst[end : end+LongestShort])
	binary.LittleEndian.PutUint16(raw[1:], uint16(a.scale))
	if a.isSmall() {
		raw[0] = smallForm
		binary.LittleEndian.PutUint64(raw[headerSize:], uint64(a.small().small))
		return dst[:end+SmallSize]
	}
	raw[0] = positiveForm
	if a.negative {
		raw[0] = negativeForm
	}
	highBytes := uint(bits.Len64(a.hi)+7) / 8
	binary.BigEndian.PutUint64(raw[headerSize:], a.hi<<(64-8*highBytes))
	binary.BigEndian.PutUint64(raw[headerSize+highBytes:], a.lo)
	return dst[:end+SmallSize+int(highBytes)]
}

// times multiplies the coefficient, and reports whether it still fits.
func (a Short) times(factor uint64) (_ Short, ok bool) {
	carry, lo := bits.Mul64(a.lo, factor)
	over, hi := bits.Mul64(a.hi, factor)
	hi, overToo := bits.Add64(hi, carry, 0)
	a.hi, a.lo = hi, lo
	return a, over|overToo == 0
}

// shifted multiplies the coefficient by 10^n, and leaves the scale.
func (a Short) shifted(n int) (_ Short, ok bool) {
	const step = len(powers) - 1
	for ok = true; ok && n > 0 && a.hi|a.lo != 0; n -= step {
		a, ok = a.times(powers[min(n, step)])
	}
	return a, ok
}

func (a Short) sign() int {
	switch {
	case a.hi|a.lo == 0:
		return 0
	case a.negative:
		return -1
	default:
		return 1
	}
}

// Cmp orders a and b by their values, whatever their scales.
func (a Short) Cmp(b Short) int {
	if a.scale < b.scale {
		return -b.Cmp(a)
	}
	sign := a.sign()
	if sign != b.sign() {
		return cmp.Compare(sign, b.sign())
	}
	b, fits := b.shifted(int(a.scale - b.scale))
	if !fits {
		return -sign
	}
	return sign * int(b.below(a)-a.below(b))
}

// Mul multiplies as a Number does. It is ok only if the result is short.
func (a Short) Mul(b Short) (_ Short, ok bool) {
	if b.hi != 0 {
		a, b = b, a
	}
	product, ok := a.times(b.lo)
	product.scale, product.negative = a.scale+b.scale, a.negative != b.negative
	return product, ok && b.hi == 0 && product.scale <= MaxScale
}

// Add adds as a Number does. It is ok only if the result is short.
func (a Short) Add(b Short) (_ Short, ok bool) {
	if a.scale < b.scale {
		a, b = b, a
	}
	if a.scale > b.scale {
		b, ok = b.shifted(int(a.scale - b.scale))
		if !ok {
			return a, false
		}
	}
	var carry uint64
	if a.negative == b.negative {
		a.lo, carry = bits.Add64(a.lo, b.lo, 0)
		a.hi, carry = bits.Add64(a.hi, b.hi, carry)
		return a, carry == 0
	}
	a.lo, carry = bits.Sub64(a.lo, b.lo, 0)
	a.hi, carry = bits.Sub64(a.hi, b.hi, carry)
	if carry != 0 {
		a.lo, carry = bits.Sub64(0, a.lo, 0)
		a.hi, a.negative = -a.hi-carry, b.negative
	}
	return a, true
}

// Sub subtracts as a Number does. It is ok only if the result is short.
func (a Short) Sub(b Short) (_ Short, ok bool) {
	b.negative = !b.negative
	return a.Add(b)
}

// Hash is that of a Number.
func (a Short) Hash() uint64 {
	for step := int32(16); step > 0 && !a.isSmall(); {
		hi, rest := bits.Div64(0, a.hi, powers[step])
		if lo, rest := bits.Div64(rest, a.lo, powers[step]); rest == 0 && step <= a.scale {
			a.hi, a.lo, a.scale = hi, lo, a.scale-step
		} else {
			step /= 2
		}
	}
	if a.isSmall() {
		return a.small().Hash()
	}
	var buffer [LongestShort]byte
	return xxh3.Hash(a.Encode(buffer[:0])[headerSize:]) ^ uint64(a.scale)<<48
}

// Number returns the same value.
func (a Short) Number() Number {
	if a.isSmall() {
		return a.small()
	}
	var buffer [LongestShort]byte
	return Decode(a.Encode(buffer[:0]))
}
