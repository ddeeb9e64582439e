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

// snappySlack is how far the assembly may read and write past the place at which it must stop.
const snappySlack = 128

// snappyWindowSize is how many places a snappyWindow has. Only the assembly knows its layout.
const snappyWindowSize = 2048

// snappyWindow says, for each place in a part of a block, what sequence would begin there. A sequence is a copy, after
// a literal of up to seven bytes or none. Parsing all places with vectors is quicker than parsing the right ones in
// turn, since where each begins is known only when the one before has been read.
type snappyWindow = [5 * snappyWindowSize]byte

// The loops that decode, from the quickest to the one that takes the most kinds of element.
const (
	byWords = iota
	bySequences
	byElements
)

// snappyDecoder is at src[s] and dst[d]. s is negative once the block has proved damaged.
type snappyDecoder struct {
	dst, src []byte
	d, s     int
	loop     int
	window   snappyWindow
}

// decodeSnappyFast reports whether it has filled dst from a valid block.
func decodeSnappyFast(dst, src []byte) bool {
	const windowsBetweenTrials = 32
	size, s := binary.Uvarint(src)
	if !enabled || s <= 0 || size != uint64(len(dst)) {
		return false
	}
	x := snappyDecoder{dst: dst, src: src, s: s}
	for windows := 0; 0 <= x.s && x.s < len(src)-snappySlack && x.d < len(dst)-snappySlack; windows++ {
		if windows%windowsBetweenTrials == 0 {
			x.loop = byWords
		}
		x.decodeWindow()
	}
	for 0 <= x.s && x.s < len(src) {
		x.d, x.s = snappyElement(dst, src, x.d, x.s)
	}
	return x.s == len(src) && x.d == len(dst)
}

// decodeWindow goes on to the next loop when one has too often been stopped by an element that it cannot take.
func (x *snappyDecoder) decodeWindow() {
	const mostStops = 12
	start, end := x.s, min(x.s+snappyWindowSize, len(x.src)-snappySlack)
	dst, src := x.dst[:len(x.dst)-snappySlack], x.src[start:end]
	if x.loop != byElements {
		snappyParseAVX2(&x.window, src)
	}
	for stops := 1; 0 <= x.s && x.s < end && x.d < len(dst); stops++ {
		switch x.loop {
		case byWords:
			x.d, x.s = snappyWordsAVX2(&x.window, dst, src, x.d, x.s-start)
		case bySequences:
			x.d, x.s = snappySequencesAVX2(&x.window, dst, src, x.d, x.s-start)
		default:
			x.d, x.s = snappyElementsAVX2(dst, src, x.d, x.s-start, len(dst), len(src))
		}
		x.s += start
		if x.s < end {
			x.d, x.s = snappyElement(x.dst, x.src, x.d, x.s)
		}
		if stops%mostStops == 0 {
			x.loop = min(x.loop+1, byElements)
		}
	}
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
