// Package hashtable holds the tables behind grouping, joins and runtime filters. They are flat arrays with no pointers.
package hashtable

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/simd"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Table numbers distinct keys from 0. The new keys of one batch get the next numbers, but not always in the order of
// their rows. NULL is a key like any other.
//
// A batch is looked up in passes: first each row finds a slot with its hash, then the keys are compared
// a column at a time, and the rare rows that differ search on.
type Table struct {
	// Keys holds each distinct key, at its number.
	Keys *vector.Batch
	// slots holds the low half of a key's hash above its number plus one, or 0. Its length is a power of two.
	slots []uint64
}

// Scratch is the working memory of lookups. Each goroutine that shares a table needs its own.
type Scratch struct {
	search  simd.Search
	miss    []int32
	differs []uint8
	words   []int64
	// touched keeps the compiler from dropping loads that only fill the cache.
	touched uint64
}

// None is the number of a key that a table does not have.
const None = -1

// NewTable returns an empty table.
func NewTable(keys []types.Type) *Table { return &Table{Keys: vector.NewBatch(keys)} }

// Reset empties the table and keeps its memory.
func (t *Table) Reset() {
	t.Keys.Reset()
	clear(t.slots)
}

// Footprint returns the bytes held.
func (t *Table) Footprint() int64 { return int64(8*len(t.slots)) + t.Keys.Footprint() }

// Reserve makes room for n keys in all, with the slots at most half full.
func (t *Table) Reserve(n int) {
	if 2*n <= len(t.slots) && t.slots != nil {
		return
	}
	const cached = 1 << 17 // up to here, fewer moves matter more than fewer slots
	size := max(min(4*len(t.slots), cached), 16)
	for size < 2*n {
		size *= 2
	}
	old, used := t.slots, 0
	for _, slot := range old { // without a branch, which would be wrong half the time
		old[used] = slot
		used += vector.Bit(slot != 0)
	}
	t.slots = make([]uint64, size)
	t.place(old[:used])
}

// place puts entries whose keys the table does not have into empty slots.
func (t *Table) place(entries []uint64) {
	slots, mask := t.slots, uint32(len(t.slots)-1)
	for _, entry := range entries {
		bucket := uint32(entry>>32) & mask
		for slots[bucket] != 0 {
			bucket = (bucket + 1) & mask
		}
		slots[bucket] = entry
	}
}

// slotKeys gives slots to distinct keys that were appended to an empty table's Keys. Inserting them could change their
// numbers.
func (t *Table) slotKeys() {
	t.Reserve(t.Keys.Len)
	entries := vector.Hash(nil, t.Keys.Cols, t.Keys.Len)
	for id, hash := range entries {
		entries[id] = hash<<32 | uint64(id+1)
	}
	t.place(entries)
}

// Insert returns the number of each row's key, and adds the new ones. The result is good until s is next used.
func (t *Table) Insert(s *Scratch, keys *vector.Batch) []int32 {
	t.Reserve(t.Keys.Len + keys.Len)
	return t.lookUp(s, keys, true)
}

// InsertNew is Insert for a caller that wants one row with each new key. It reuses rows.
func (t *Table) InsertNew(s *Scratch, keys *vector.Batch, rows []int32) []int32 {
	known := int32(t.Keys.Len)
	ids := t.Insert(s, keys)
	rows = vector.Resize(rows, t.Keys.Len-int(known))
	for i, id := range slices.Backward(ids) {
		if id >= known {
			rows[id-known] = int32(i)
		}
	}
	return rows
}

// Find returns the number of each row's key, or None. The result is good until s is next used.
func (t *Table) Find(s *Scratch, keys *vector.Batch) []int32 { return t.lookUp(s, keys, false) }

func (t *Table) lookUp(s *Scratch, keys *vector.Batch, insert bool) []int32 {
	n, search := keys.Len, &s.search
	search.Cursors, search.IDs = vector.Hash(search.Cursors, keys.Cols, n), vector.Resize(search.IDs, n)
	search.Fresh, search.Found = vector.Resize(search.Fresh, n), vector.Resize(search.Found, n)
	slots, cursors, touched := t.slots, search.Cursors, uint64(0)
	for i, h := range cursors { // These loads do not wait for one another, so their cache misses overlap.
		cursors[i] = h<<32 | uint64(uint32(h))
		touched |= slots[uint32(h)&uint32(len(slots)-1)]
	}
	s.touched = touched
	for rows := vector.Identity(n); len(rows) > 0; rows = t.verify(s, keys, search.Found) {
		if insert {
			search.Step(slots, rows, int32(t.Keys.Len))
			t.Keys.AppendRows(keys, search.Fresh)
		} else { // A table that is only searched may be shared, and must not be written at all.
			search.Step(slots, rows, None)
		}
	}
	return search.IDs
}
