package parquet

import (
	"bytes"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// maxDictionary is the most values worth coding. Its table stays in cache.
const maxDictionary = 1 << 15

// dictionary codes a chunk's values while they are few.
type dictionary struct {
	values vector.Vector
	codes  []int32
	// firsts holds the first row of each value, and slots its code plus one.
	firsts []int32
	slots  []int32
	words  []int64
}

// build reports whether v, which has no NULLs, is worth coding.
func (d *dictionary) build(v *vector.Vector) bool {
	const repeats, maxBytes = 4, 1 << 20
	limit := min(v.Len/repeats, maxDictionary)
	if limit == 0 || v.Layout == types.U8 || v.Layout == types.I128 {
		return false
	}
	d.codes, d.firsts, d.slots = vector.Resize(d.codes[:0], v.Len), d.firsts[:0],
		vector.Resize(d.slots[:0], 2<<bits.Len(uint(limit)))
	clear(d.slots)
	var few bool
	switch v.Layout {
	case types.Bytes:
		few = d.codeStrings(v, limit)
	case types.I32:
		few = d.codeWords(v.Int64s(&d.words), limit)
	default: // floats go by their bits
		few = d.codeWords(vector.Values[int64](v), limit)
	}
	d.values.Reset(v.Type)
	var distinct vector.Vector
	if few && v.Layout == types.Bytes { // Long strings are not copied only to find that they are too long.
		distinct.Pick(v, d.firsts)
	}
	if !few || distinct.CopiedBytes() > maxBytes {
		return false
	}
	d.values.AppendRows(v, d.firsts)
	return d.values.Size() <= maxBytes
}

// add gives a row's value the next code, in an empty slot. It reports false if there are too many.
func (d *dictionary) add(slot uint64, row, limit int) bool {
	d.firsts = append(d.firsts, int32(row))
	d.slots[slot] = int32(len(d.firsts))
	return len(d.firsts) <= limit
}

func (d *dictionary) codeWords(values []int64, limit int) bool {
	slots, mask := d.slots, uint64(len(d.slots)-1)
	for i, x := range values {
		slot := uint64(x) * 0x9e3779b97f4a7c15 >> 40 & mask
		for slots[slot] != 0 && values[d.firsts[slots[slot]-1]] != x {
			slot = (slot + 1) & mask
		}
		if slots[slot] == 0 && !d.add(slot, i, limit) {
			return false
		}
		d.codes[i] = slots[slot] - 1
	}
	return true
}

func (d *dictionary) codeStrings(v *vector.Vector, limit int) bool {
	slots, mask := d.slots, uint64(len(d.slots)-1)
	for i := range v.Len {
		s := v.Bytes(i)
		slot := xxh3.Hash(s) & mask
		for slots[slot] != 0 && !bytes.Equal(v.Bytes(int(d.firsts[slots[slot]-1])), s) {
			slot = (slot + 1) & mask
		}
		if slots[slot] == 0 && !d.add(slot, i, limit) {
			return false
		}
		d.codes[i] = slots[slot] - 1
	}
	return true
}
