// Package hashtable holds the tables behind grouping, joins and runtime filters. They are flat arrays with no pointers.
package hashtable

import (
	"bytes"
	"slices"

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
	hashes                  []uint64
	buckets                 []uint32
	ids, fresh, found, miss []int32
	differs                 []bool
	words                   []int64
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
	n := keys.Len
	s.hashes = vector.Hash(s.hashes, keys.Cols, n)
	s.buckets, s.ids = vector.Resize(s.buckets, n), vector.Resize(s.ids, n)
	s.fresh, s.found = vector.Resize(s.fresh, n), vector.Resize(s.found, n)
	var touched uint64
	for i, h := range s.hashes { // these loads do not wait for one another, so their cache misses overlap
		s.buckets[i] = uint32(h)
		touched |= t.slots[uint32(h)&uint32(len(t.slots)-1)]
	}
	if touched == 0 && !insert {
		for i := range s.ids {
			s.ids[i] = None
		}
		return s.ids
	}
	for rows := vector.Identity(n); len(rows) > 0; {
		fresh, found := t.probe(s, rows, insert)
		if insert { // a table that is only searched may be shared, and must not be written at all
			t.Keys.AppendRows(keys, fresh)
		}
		rows = t.verify(s, keys, found)
	}
	return s.ids
}

// probe moves each row to the next slot that is empty or has its hash. It returns the rows that took an empty one, and
// those that found one.
func (t *Table) probe(s *Scratch, rows []int32, insert bool) (fresh, found []int32) {
	slots, mask, next := t.slots, uint32(len(t.slots)-1), int32(t.Keys.Len)
	hashes, buckets, ids := s.hashes, s.buckets, s.ids
	fresh, found = s.fresh[:0], s.found[:0]
	for _, row := range rows {
		tag, bucket := uint32(hashes[row]), buckets[row]&mask
		slot := slots[bucket]
		for slot != 0 && uint32(slot>>32) != tag {
			bucket = (bucket + 1) & mask
			slot = slots[bucket]
		}
		switch {
		case slot != 0:
			ids[row], buckets[row], found = int32(slot)-1, bucket+1, append(found, row)
		case insert:
			ids[row], slots[bucket], fresh = next, uint64(tag)<<32|uint64(next+1), append(fresh, row)
			next++
		default:
			ids[row] = None
		}
	}
	return fresh, found
}

// verify returns the rows whose key is not the one that they found.
func (t *Table) verify(s *Scratch, keys *vector.Batch, rows []int32) []int32 {
	s.differs = vector.Resize(s.differs, len(rows))
	differs := s.differs
	clear(differs)
	for c, key := range keys.Cols {
		stored := t.Keys.Cols[c]
		alike, nullable := key.Layout == stored.Layout, key.Valid != nil || stored.Valid != nil
		switch {
		case nullable && alike && (key.Layout == types.I32 || key.Layout == types.I64 || key.IsPlain()):
			compareNullable(differs, key, stored, rows, s.ids)
		case alike && key.Layout == types.I32:
			compareWords(differs, vector.Values[int32](key), vector.Values[int32](stored), rows, s.ids)
		case alike && key.Layout == types.I64:
			compareWords(differs, vector.Values[int64](key), vector.Values[int64](stored), rows, s.ids)
		case alike && key.IsPlain():
			for i, row := range rows {
				differs[i] = differs[i] || !bytes.Equal(key.Bytes(int(row)), stored.Bytes(int(s.ids[row])))
			}
		default:
			for i, row := range rows {
				differs[i] = differs[i] || !vector.Same(key, int(row), stored, int(s.ids[row]))
			}
		}
	}
	s.miss = s.miss[:0]
	for i, differ := range differs {
		if differ {
			s.miss = append(s.miss, rows[i])
		}
	}
	return s.miss
}

func compareWords[T vector.Word](differs []bool, keys, stored []T, rows, ids []int32) {
	for i, row := range rows {
		if keys[row] != stored[ids[row]] {
			differs[i] = true
		}
	}
}

func compareNullable(differs []bool, key, stored *vector.Vector, rows, ids []int32) {
	for i, row := range rows {
		a, b := int(row), int(ids[row])
		switch aNull, bNull := key.IsNull(a), stored.IsNull(b); {
		case aNull || bNull:
			differs[i] = differs[i] || aNull != bNull
		case key.Layout == types.I32:
			differs[i] = differs[i] || vector.Values[int32](key)[a] != vector.Values[int32](stored)[b]
		case key.Layout == types.I64:
			differs[i] = differs[i] || vector.Values[int64](key)[a] != vector.Values[int64](stored)[b]
		default:
			differs[i] = differs[i] || !bytes.Equal(key.Bytes(a), stored.Bytes(b))
		}
	}
}
