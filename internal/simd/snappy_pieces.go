package simd

import (
	"encoding/binary"
	"slices"
	"sync/atomic"
)

// This file lets several cores decode one large Snappy block. The usual compressors start afresh at every 64kB of their
// input, so no copy reaches back past such a place. The block does not say where those places lie, so they are guessed,
// and a wrong guess only makes the decoding fail.

const snappyFragment = 64 << 10

// snappyPlace is the start of an element in the block, and of its bytes in the result.
type snappyPlace struct{ s, d int }

// snappySteps has, for each tag, how far its element reaches in the block and in the result. Those of a long literal
// are zero. A table spares the branches, which the processor could not predict.
var snappySteps = func() (steps [256]struct{ s, d uint8 }) {
	for tag := range steps {
		step, n := &steps[tag], uint8(tag>>2)
		switch {
		case tag&3 == shortCopy:
			step.s, step.d = 2, 4+n&7
		case tag&3 == mediumCopy:
			step.s, step.d = 3, n+1
		case tag&3 == longCopy:
			step.s, step.d = 5, n+1
		case n < longLiteral:
			step.s, step.d = n+2, n+1
		}
	}
	return steps
}()

// next returns the place of the following element. It stays within bounds for any bytes.
func (p snappyPlace) next(src []byte) snappyPlace {
	if step := snappySteps[src[p.s]]; step.s > 0 {
		return snappyPlace{p.s + int(step.s), p.d + int(step.d)}
	}
	var length [8]byte
	size := copy(length[:int(src[p.s]>>2)-longLiteral+1], src[p.s+1:])
	n := int(binary.LittleEndian.Uint64(length[:])) + 1
	return snappyPlace{p.s + 1 + size + n, p.d + n}
}

// upTo returns the place of the first element at a byte or after it.
func (p snappyPlace) upTo(src []byte, end int) snappyPlace {
	for p.s < end {
		if step := snappySteps[src[p.s]]; step.s > 0 { // This is next, which is too long to be inlined.
			p.s, p.d = p.s+int(step.s), p.d+int(step.d)
		} else {
			p = p.next(src)
		}
	}
	return p
}

// guessElement returns where the first element at a byte or after it probably starts. Reading that begins in the middle
// of an element soon falls into step, unless it takes some byte for the tag of a long literal.
func guessElement(src []byte, from int) int {
	const leadIn = 2 << 10
	p := snappyPlace{s: max(from-leadIn, 0)}
	for p.s < from {
		if tag := src[p.s]; tag&3 == literal && tag>>2 > longLiteral {
			p.s++
		} else {
			p = p.next(src)
		}
	}
	return p.s
}

// DecodeSnappyInPieces reports whether it has filled dst. If not, the block may still be valid. each must call a
// function with every number below n, in any order or at once.
func DecodeSnappyInPieces(dst, block []byte, pieces int, each func(n int, job func(int))) bool {
	size, header := binary.Uvarint(block)
	if header <= 0 || size != uint64(len(dst)) {
		return false
	}
	src := block[header:]
	starts, ends := make([]snappyPlace, pieces+1), make([]snappyPlace, pieces)
	each(pieces, func(i int) {
		starts[i].s = guessElement(src, len(src)*i/pieces)
		ends[i] = starts[i].upTo(src, len(src)*(i+1)/pieces)
	})
	starts[pieces].s = len(src)
	for i, end := range ends {
		if end.s != starts[i+1].s {
			return false
		}
		starts[i+1].d = starts[i].d + end.d
	}
	if starts[pieces].d != len(dst) {
		return false
	}

	// The starts are now known to be right. Each piece moves its own, and the next one's, on to a fresh fragment.
	fresh := func(p snappyPlace) snappyPlace {
		for p.s < len(src) && p.d%snappyFragment != 0 {
			p = p.next(src)
		}
		return p
	}
	var hasFailed atomic.Bool
	each(pieces, func(i int) {
		from, to := fresh(starts[i]), fresh(starts[i+1])
		piece := slices.Concat(binary.AppendUvarint(nil, uint64(to.d-from.d)), src[from.s:to.s])
		if DecodeSnappy(dst[from.d:to.d:to.d], piece) != nil {
			hasFailed.Store(true)
		}
	})
	return !hasFailed.Load()
}
