package parquet

import (
	"encoding/binary"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// stringWalker finds the plain strings of a page, without copying them.
type stringWalker struct {
	// entries is a view of the strings that were last found, at its even rows. Its odd ones are the lengths between.
	entries vector.Vector
	// first is the number of the first of those, and next of the one that follows them, whose length starts at byte at.
	first, next, at int
}

func (w *stringWalker) reset(t types.Type, page []byte) {
	w.entries = vector.Vector{Type: t, Layout: types.Bytes, Data: page, Offsets: w.entries.Offsets[:0]}
	w.first, w.next, w.at = -1, 0, 0
}

// find makes entries hold n strings, from one that is not before the last call's.
func (w *stringWalker) find(first, n int) error {
	if first == w.first && first+n == w.next {
		return nil
	}
	for w.next < first {
		if err := w.walk(min(first-w.next, vector.BatchSize)); err != nil {
			return err
		}
	}
	return w.walk(n)
}

func (w *stringWalker) walk(n int) error {
	const lengthSize = 4
	w.entries.Offsets = vector.Resize(w.entries.Offsets, 2*n)
	page, offsets, at := w.entries.Data, w.entries.Offsets, w.at
	for i := 0; i+1 < len(offsets); i += 2 {
		if at > len(page)-lengthSize {
			return errShortPage
		}
		start := at + lengthSize
		at = start + int(binary.LittleEndian.Uint32(page[at:start]))
		offsets[i], offsets[i+1] = int64(start), int64(at)
	}
	if at > len(page) {
		return errShortPage
	}
	w.entries.Len, w.first, w.next, w.at = 2*n-1, w.next, w.next+n, at
	return nil
}

// pick resets out to the strings at some rising indexes among those found. A NULL's index of 0 is raised, so that the
// codes still rise.
func (w *stringWalker) pick(out *vector.Vector, indexes []int32) {
	codes, last := out.MakeCodes(&w.entries, len(indexes))[:len(indexes)], int32(0)
	for i, index := range indexes {
		last = max(last, index)
		codes[i] = 2 * last
	}
}
