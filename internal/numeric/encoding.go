package numeric

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"
)

// In a vector a number is one byte for its form, two for its scale, and its coefficient. No bytes at all are 0.
// These bytes pass between the processes of one build, and are never stored.
const (
	headerSize = 3
	// SmallSize is the bytes of a number whose coefficient fits a word.
	SmallSize = headerSize + 8
)

const (
	smallForm = iota
	positiveForm
	negativeForm
	specialForm
)

// Encode appends the bytes that hold a in a vector.
func (a Number) Encode(dst []byte) []byte {
	switch {
	case a.class != finite:
		return append(dst, specialForm, byte(a.class), 0)
	case a.large == nil:
		dst = append(dst, smallForm, byte(a.scale), byte(a.scale>>8))
		return binary.LittleEndian.AppendUint64(dst, uint64(a.small))
	}
	form := byte(positiveForm)
	if a.large.Sign() < 0 {
		form = negativeForm
	}
	size := (a.large.BitLen() + 7) / 8
	dst = slices.Grow(append(dst, form, byte(a.scale), byte(a.scale>>8)), size)
	a.large.FillBytes(dst[len(dst) : len(dst)+size])
	return dst[:len(dst)+size]
}

// Decode undoes Encode.
func Decode(raw []byte) Number {
	if len(raw) == 0 {
		return Number{}
	}
	scale := int32(binary.LittleEndian.Uint16(raw[1:]))
	switch raw[0] {
	case smallForm:
		return Number{small: int64(binary.LittleEndian.Uint64(raw[headerSize:SmallSize])), scale: scale}
	case specialForm:
		return Number{class: class(raw[1])}
	}
	coefficient := newInt().SetBytes(raw[headerSize:])
	if raw[0] == negativeForm {
		coefficient.Neg(coefficient)
	}
	return Number{large: coefficient, scale: scale}
}

// AppendKey appends bytes that compare as a does. Equal numbers have one key, and no key starts with another.
func (a Number) AppendKey(dst []byte) []byte {
	const zero = 0x80
	dst = append(dst, byte(zero+a.Sign()+int(a.class)))
	if a.class != finite || a.IsZero() {
		return dst
	}
	start := len(dst)
	dst = binary.BigEndian.AppendUint32(dst, uint32(a.WholeDigits()+MaxScale))
	dst = a.appendDigits(dst)
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	dst = append(dst, 0)
	if a.Sign() < 0 {
		for i := start; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
	}
	return dst
}

// Rank returns a word that never orders two numbers otherwise than Cmp does, but may tie two that differ.
func (a Number) Rank() uint64 {
	// The size takes 19 bits, and so many leading digits take 40.
	const leading, digitBits, zero = 12, 40, 1 << 63
	switch {
	case a.class != finite:
		return zero + uint64(int64(a.class)<<61)
	case a.IsZero():
		return zero
	}
	size := a.WholeDigits()
	digits := magnitude(quotient(a, one, leading-size, TowardZero).small)
	return zero + uint64(a.Sign())*(uint64(size+MaxScale)<<digitBits|digits)
}

// Hash returns the same word for equal numbers.
func (a Number) Hash() uint64 {
	a = a.Trim()
	word := uint64(a.small)
	if a.large != nil {
		word = xxh3.Hash(a.large.Bytes())
	}
	return word ^ uint64(a.scale)<<48 ^ uint64(a.class)<<40
}

// PutSmall is Encode for a number whose coefficient fits a word, in place. The coefficient is not the least int64.
func PutSmall(dst []byte, coefficient int64, scale uint8) {
	dst[0], dst[1], dst[2] = smallForm, scale, 0
	binary.LittleEndian.PutUint64(dst[headerSize:SmallSize], uint64(coefficient))
}
