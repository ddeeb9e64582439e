package simd

import "encoding/binary"

// snappyTag is what a tag says of its element, whose offset is the next two bytes under mask, plus offset.
// A short literal is given an offset no less than its length, and what the assembly leaves to Go a length that is too
// large.
type snappyTag struct {
	mask, offset uint16
	length       uint32
}

var snappyTags = func() (tags [256]snappyTag) {
	for tag := range tags {
		switch n := uint32(tag >> 2); {
		case tag&3 == literal && n < longLiteral:
			tags[tag] = snappyTag{0, 64, n + 1}
		case tag&3 == shortCopy:
			tags[tag] = snappyTag{0xff, uint16(tag >> 5 << 8), 4 + n&7}
		case tag&3 == mediumCopy:
			tags[tag] = snappyTag{0xffff, 0, n + 1}
		default:
			tags[tag].length = 1 << 20
		}
	}
	return tags
}()

// snappyPatterns has, for each short offset, where every byte of a copy that overlaps its source comes from.
var snappyPatterns = func() (patterns [17][64]byte) {
	for offset := 1; offset < len(patterns); offset++ {
		for i := range patterns[offset] {
			patterns[offset][i] = byte(i % offset)
		}
	}
	return patterns
}()

// decodeSnappyFast reports whether it has filled dst from a valid block.
func decodeSnappyFast(dst, src []byte) bool {
	const slack = 80 // the assembly reads and writes past an element's end
	size, s := binary.Uvarint(src)
	if !enabled || s <= 0 || size != uint64(len(dst)) {
		return false
	}
	d := 0
	for 0 <= s && s < len(src) {
		d, s = snappyAVX2(dst, src, d, s, len(dst)-slack, max(len(src)-slack, 0))
		if s < len(src) {
			d, s = snappyElement(dst, src, d, s)
		}
	}
	return s == len(src) && d == len(dst)
}

// snappyElement decodes any one element. sNext is negative if it is not valid.
func snappyElement(dst, src []byte, d, s int) (dNext, sNext int) {
	kind, n := src[s]&3, int(src[s]>>2)
	extra := [...]int{literal: max(n-longLiteral+1, 0), shortCopy: 1, mediumCopy: 2, longCopy: 4}[kind]
	s += 1 + extra
	if s > len(src) {
		return d, -1
	}
	following := 0
	for i, b := range src[s-extra : s] {
		following |= int(b) << (8 * i)
	}
	length, offset := n+1, following
	switch {
	case kind == shortCopy:
		length, offset = 4+n&7, n>>3<<8|following
	case kind == literal && extra > 0:
		length = following + 1
	}
	switch {
	case length > len(dst)-d:
		return d, -1
	case kind == literal && length <= len(src)-s:
		return d + copy(dst[d:], src[s:s+length]), s + length
	case kind == literal || offset == 0 || offset > d:
		return d, -1
	}
	for i := d; i < d+length; i++ {
		dst[i] = dst[i-offset]
	}
	return d + length, s
}
