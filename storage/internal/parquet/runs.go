package parquet

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/zarrowdb/zarrow/internal/simd"
	"github.com/zarrowdb/zarrow/internal/vector"
)

var errRuns = errors.New("damaged page: bad run-length encoding")

// runs reads Parquet's hybrid of repeated and bit-packed runs. A copy of it is a bookmark.
type runs struct {
	data  []byte // what follows the current run
	width int
	// left values remain of the current run. They are value repeated, or else come from packed, after used others.
	left, used int
	value      int32
	packed     []byte
}

// ready makes the current run hold at least one value, and reports whether it could.
func (r *runs) ready() bool {
	for r.left == 0 {
		head, n := binary.Uvarint(r.data)
		if n <= 0 || head > math.MaxUint32 {
			return false
		}
		r.data, r.left, r.used, r.packed, r.value = r.data[n:], int(head>>1), 0, nil, 0
		size := (r.width + 7) / 8
		switch {
		case head&1 == 0 && size > len(r.data):
			return false
		case head&1 == 0:
			r.value = int32(bitsAt(r.data, 0, 8*size))
		case r.width == 0:
			r.left *= 8
		default: // the last run may be cut short of its padding
			size = min(r.left*r.width, len(r.data))
			r.packed, r.left = r.data, size*8/r.width
		}
		r.data = r.data[size:]
	}
	return true
}

// take moves past up to n values of the current run, and returns how many.
func (r *runs) take(n int) int {
	n = min(n, r.left)
	r.left, r.used = r.left-n, r.used+n
	return n
}

func (r *runs) skip(n int) error {
	for n = r.skipShort(n); n > 0; n = r.skipShort(n) {
		if !r.ready() {
			return errRuns
		}
		n -= r.take(n)
	}
	return nil
}

func (r *runs) read(dst []int32) error {
	for dst = r.readShort(dst); len(dst) > 0; dst = r.readShort(dst) {
		if !r.ready() {
			return errRuns
		}
		first := r.used
		part := dst[:r.take(len(dst))]
		dst = dst[len(part):]
		if r.packed != nil {
			unpack(part, r.packed, first, r.width)
			continue
		}
		fill(part, r.value)
	}
	return nil
}

// fill doubles what it has written, since copy moves many values at a time.
func fill(dst []int32, value int32) {
	const short = 32
	for i := range dst[:min(len(dst), short)] {
		dst[i] = value
	}
	for done := short; done < len(dst); done *= 2 {
		copy(dst[done:], dst[:done])
	}
}

// readShort takes the repeats of a few values that come next, as in a column whose rows come in small groups, and
// returns the rest of dst.
func (r *runs) readShort(dst []int32) []int32 {
	if r.left > 0 {
		return dst
	}
	filled, used := simd.Repeats(dst, r.data, (r.width+7)/8)
	r.data = r.data[used:]
	return dst[filled:]
}

// isShortRepeat reports whether a run's first byte is all of its header, and says that it repeats a value.
func isShortRepeat(head byte) bool { return head&0x81 == 0 }

// skipShort is readShort for up to n values that are not wanted. It returns how many of those are left.
func (r *runs) skipShort(n int) int {
	data, size := r.data, (r.width+7)/8
	for r.left == 0 && len(data) > size && isShortRepeat(data[0]) && int(data[0]/2) <= n {
		n, data = n-int(data[0]/2), data[1+size:]
	}
	r.data = data
	return n
}

// pick sets dst to the values at the given distances ahead, which rise, without decoding those between.
func (r runs) pick(dst, rows []int32) error {
	for i, start := 0, 0; i < len(rows); start += r.take(r.left) {
		start = int(rows[i]) - r.skipShort(int(rows[i])-start)
		if !r.ready() {
			return errRuns
		}
		for ; i < len(rows) && int(rows[i]) < start+r.left; i++ {
			dst[i] = r.value
			if r.packed != nil {
				dst[i] = int32(bitsAt(r.packed, (r.used+int(rows[i])-start)*r.width, r.width))
			}
		}
	}
	return nil
}

// decodeBits reads n values of one bit, reusing dst.
func decodeBits(dst vector.Bitmap, data []byte, n int) (vector.Bitmap, error) {
	dst = vector.Resize(dst, vector.Words(n)+1)
	clear(dst)
	r := runs{data: data, width: 1}
	for at := r.shortBits(dst, 0, n); at < n; at = r.shortBits(dst, at, n) {
		if !r.ready() {
			return nil, errRuns
		}
		first := r.used
		count := r.take(min(n-at, 56))
		word := uint64(-(r.value & 1)) & (1<<count - 1)
		if r.packed != nil {
			word = bitsAt(r.packed, first, count)
		}
		dst[at/64] |= word << (at % 64)
		dst[at/64+1] |= word >> (64 - at%64)
		at += count
	}
	return dst[:vector.Words(n)], nil
}

// shortBits is readShort for the bits from at up to n, and returns how far it has come.
func (r *runs) shortBits(dst vector.Bitmap, at, n int) int {
	const longest = 63
	data := r.data
	for r.left == 0 && at+longest <= n && len(data) >= 2 && isShortRepeat(data[0]) {
		count, shift := uint(data[0]/2), uint(at)%64
		word := -uint64(data[1]&1) & (1<<(count%64) - 1)
		pair := dst[uint(at)/64:][:2]
		pair[0] |= word << shift
		pair[1] = word >> 1 >> (63 - shift)
		at, data = at+int(count), data[2:]
	}
	r.data = data
	return at
}
