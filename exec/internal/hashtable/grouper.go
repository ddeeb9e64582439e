package hashtable

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Grouper numbers groups as a Table does, with short cuts that need no hashing: an array for one integer key
// whose range is small, a cache by dictionary codes, one look-up for each run of equal rows, and numbers in place of
// repeated strings.
type Grouper struct {
	table   *Table
	scratch Scratch
	ids     []int32

	// While mapped, the table's slots are unused, and direct[key-base] is a group's number plus one. The last entry is
	// NULL's.
	mapped bool
	direct []int32
	base   int64

	// byCodes holds a group's number plus one for each combination of codes in the dictionaries with these stamps.
	byCodes []int32
	stamps  []uint64
	missing *vector.Batch
	rows    []int32

	// interners is nil until the first rows show which keys should have one. The table holds numbers for those, as
	// numbered does.
	interners      []*interner
	numbered, keys vector.Batch

	// changes marks the rows that differ from the one before. skipRuns counts the batches in which that will not be
	// looked for.
	changes  []uint8
	skipRuns int
}

// NewGrouper returns a grouper with no groups.
func NewGrouper(keys []types.Type) *Grouper {
	g := &Grouper{table: NewTable(keys), stamps: make([]uint64, len(keys)), missing: vector.Blank(len(keys))}
	g.Reset()
	return g
}

// Reset forgets all groups.
func (g *Grouper) Reset() {
	g.table.Reset()
	clear(g.stamps)
	for _, in := range g.interners {
		if in != nil {
			in.reset()
		}
	}
	keys := g.table.Keys.Cols
	g.mapped, g.direct = len(keys) == 1 && keys[0].Type.IsWord(), g.direct[:0]
}

// Len returns the number of groups.
func (g *Grouper) Len() int { return g.table.Keys.Len }

// Keys returns each group's key, at its number. They are good until the next call of any method.
func (g *Grouper) Keys() *vector.Batch {
	g.keys = vector.Batch{Cols: slices.Clone(g.table.Keys.Cols), Len: g.Len()}
	for i, in := range g.interners {
		if in != nil {
			g.keys.Cols[i] = new(vector.Vector)
			g.keys.Cols[i].Pick(in.strings.Keys.Cols[0], vector.Values[int32](g.table.Keys.Cols[i]))
		}
	}
	return &g.keys
}

// Footprint returns the bytes held.
func (g *Grouper) Footprint() int64 {
	bytes := g.table.Footprint() + int64(4*(cap(g.direct)+cap(g.byCodes)))
	for _, in := range g.interners {
		if in != nil {
			bytes += in.strings.Footprint() + int64(4*cap(in.known))
		}
	}
	return bytes
}

// insert is the table's Insert, through the interners.
func (g *Grouper) insert(keys *vector.Batch) []int32 {
	if g.interners == nil {
		g.chooseInterners(keys)
	}
	g.numbered = vector.Batch{Cols: append(g.numbered.Cols[:0], keys.Cols...), Len: keys.Len}
	for i, in := range g.interners {
		if in != nil {
			g.numbered.Cols[i] = in.number(keys.Cols[i])
		}
	}
	return g.table.Insert(&g.scratch, &g.numbered)
}

func (g *Grouper) chooseInterners(keys *vector.Batch) {
	g.interners = make([]*interner, len(keys.Cols))
	held := g.table.Keys.Types()
	for i, key := range keys.Cols {
		if len(held) > 1 && isWorthInterning(key) {
			g.interners[i], held[i] = &interner{strings: NewTable(held[i : i+1])}, types.Of(types.Int4)
			g.table = NewTable(held)
		}
	}
}

// Assign returns each row's group, good until the next call.
func (g *Grouper) Assign(keys *vector.Batch) []int32 {
	g.ids = vector.Resize(g.ids, keys.Len)
	if g.mapped {
		if values := g.words(keys.Cols[0]); g.cover(values) {
			return g.assignDirect(keys, values)
		}
		g.unmap()
	}
	if g.cacheCodes(keys) {
		return g.assignByCodes(keys)
	}
	g.skipRuns--
	if g.skipRuns < 0 {
		if g.findRuns(keys) {
			return g.assignByRuns(keys)
		}
		g.skipRuns = 32
	}
	return g.insert(keys)
}

// findRuns sets g.rows to the first rows of the runs that are held alike, and reports whether they are few enough to
// pay.
func (g *Grouper) findRuns(keys *vector.Batch) bool {
	g.changes = vector.Resize(g.changes, keys.Len)
	clear(g.changes)
	g.changes[0] = 1
	for _, key := range keys.Cols {
		switch {
		case key.Dict != nil:
			markChanges(g.changes, key.Codes)
		case key.Layout == types.I32:
			markChanges(g.changes, vector.Values[int32](key))
		case key.Layout == types.I64, key.Layout == types.F64:
			markChanges(g.changes, vector.Values[int64](key))
		default:
			return false
		}
		for i := range key.Valid.Cleared(0, keys.Len) { // a NULL differs from a value, whatever lies under it
			g.changes[i] |= uint8(vector.Bit(i > 0 && !key.IsNull(i-1)))
			if i+1 < keys.Len && !key.IsNull(i+1) {
				g.changes[i+1] = 1
			}
		}
	}
	g.rows = vector.Resize(g.rows, keys.Len)
	n := 0
	for i, change := range g.changes {
		g.rows[n] = int32(i)
		n += int(change)
	}
	g.rows = g.rows[:n]
	return 3*n < 2*keys.Len
}

func markChanges[T vector.Word](changes []uint8, values []T) {
	for i := 1; i < len(changes); i++ {
		changes[i] |= uint8(vector.Bit(values[i] != values[i-1]))
	}
}

func (g *Grouper) assignByRuns(keys *vector.Batch) []int32 {
	g.missing.Pick(keys, g.rows)
	ofRun, run := g.insert(g.missing), -1
	for i, change := range g.changes {
		run += int(change)
		g.ids[i] = ofRun[run]
	}
	return g.ids
}

// words returns a key's values. If it has NULLs, they are a copy with some other value of the key's in place of each.
func (g *Grouper) words(key *vector.Vector) []int64 {
	values := key.Int64s(&g.scratch.words)
	if key.Valid == nil {
		return values
	}
	values, filler := append(g.scratch.words[:0], values...), g.base
	for i := range values {
		if !key.IsNull(i) {
			filler = values[i]
			break
		}
	}
	for i := range key.Valid.Cleared(0, key.Len) {
		values[i] = filler
	}
	g.scratch.words = values
	return values
}

// cover widens the array to hold the keys, and reports false if that would leave it too sparse.
func (g *Grouper) cover(keys []int64) bool {
	const always, slotsPerKey = 1 << 17, 16
	lo, hi := minMax(keys)
	if size := uint64(max(len(g.direct)-1, 0)); uint64(lo-g.base) < size && uint64(hi-lo) < size-uint64(lo-g.base) {
		return true
	}
	held := g.table.Keys.Cols[0]
	known := held.Int64s(new([]int64))
	for id, key := range known {
		if !held.IsNull(id) {
			lo, hi = min(lo, key), max(hi, key)
		}
	}
	span := uint64(hi - lo)
	if span >= uint64(max(always, slotsPerKey*(len(known)+len(keys)))) {
		return false
	}
	// There is room to spare, most of it above, since keys tend to rise. Differences wrap around consistently.
	g.base, g.direct = lo-int64(span/4), vector.Resize(g.direct[:0], max(int(2*span+2), cap(g.direct)))
	clear(g.direct)
	for id, key := range known {
		if held.IsNull(id) {
			key = g.nullWord()
		}
		g.direct[key-g.base] = int32(id + 1)
	}
	return true
}

func minMax(keys []int64) (lo, hi int64) {
	lo, hi = keys[0], keys[0]
	for _, key := range keys {
		lo, hi = min(lo, key), max(hi, key)
	}
	return lo, hi
}

// nullWord returns the value that would have the array's last entry.
func (g *Grouper) nullWord() int64 { return g.base + int64(len(g.direct)-1) }

func (g *Grouper) assignDirect(keys *vector.Batch, values []int64) []int32 {
	for i := range keys.Cols[0].Valid.Cleared(0, keys.Len) {
		values[i] = g.nullWord()
	}
	g.rows = vector.Resize(g.rows, keys.Len)
	direct, base, ids, fresh := g.direct, g.base, g.ids[:len(values)], g.rows
	first := int32(g.table.Keys.Len)
	count := first
	for i, key := range values { // without a branch, which new keys would make unpredictable
		slot := &direct[key-base]
		isNew := int32(vector.Bit(*slot == 0))
		fresh[count-first] = int32(i)
		count += isNew
		*slot |= count & -isNew
		ids[i] = *slot - 1
	}
	g.table.Keys.AppendRows(keys, fresh[:count-first])
	return ids
}

// unmap moves the groups into the hash table, under the same numbers.
func (g *Grouper) unmap() {
	g.mapped = false
	g.table.slotKeys()
}

// cacheCodes reports whether all the keys have lasting dictionaries with few combinations, and readies the cache for
// those.
func (g *Grouper) cacheCodes(keys *vector.Batch) bool {
	const maxCombinations = 1 << 16
	size, same := 1, true
	for i, key := range keys.Cols {
		if key.Dict == nil || key.Dict.Stamp == 0 {
			return false
		}
		size *= key.Dict.Len + 1
		if size > maxCombinations { // one more code stands for NULL
			return false
		}
		same = same && g.stamps[i] == key.Dict.Stamp
	}
	if !same {
		g.byCodes = vector.Resize(g.byCodes[:0], size)
		clear(g.byCodes)
		for i, key := range keys.Cols {
			g.stamps[i] = key.Dict.Stamp
		}
	}
	return true
}

func (g *Grouper) assignByCodes(keys *vector.Batch) []int32 {
	ids := g.ids
	clear(ids)
	for _, key := range keys.Cols {
		base := int32(key.Dict.Len + 1)
		for i, code := range key.Codes[:len(ids)] {
			ids[i] = ids[i]*base + code
		}
		for i := 0; key.Valid != nil && i < len(ids); i++ {
			if key.IsNull(i) {
				ids[i] += base - 1 - key.Codes[i]
			}
		}
	}
	byCodes, unknown := g.byCodes, g.rows[:0]
	for i, combination := range ids {
		if id := byCodes[combination]; id != 0 {
			ids[i] = id - 1
		} else {
			unknown = append(unknown, int32(i))
		}
	}
	g.rows = unknown
	if len(unknown) > 0 {
		g.missing.Pick(keys, unknown)
		for i, id := range g.insert(g.missing) {
			byCodes[ids[unknown[i]]], ids[unknown[i]] = id+1, id
		}
	}
	return ids
}
