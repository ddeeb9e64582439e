package hashtable

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/simd"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Grouper numbers groups as a Table does, with short cuts that need no hashing: an array for one integer key
// whose range is small, a cache by dictionary codes, one look-up for each run of equal rows, and numbers in place of
// repeated strings.
type Grouper struct {
	table   *Table
	scratch Scratch
	// ids is the result, and work holds what leads to it.
	ids, work []int32

	// While mapped, the table's slots are unused, and direct[key-base] is a group's number plus one. The last entry is
	// NULL's.
	mapped bool
	direct []int32
	base   int64

	// byCodes knows the groups of combinations of codes in the dictionaries with these stamps.
	byCodes codeMap
	stamps  []uint64
	missing *vector.Batch
	rows    []int32

	// interners is nil until the first rows show which keys should have one. The table holds numbers for those, as
	// numbered does.
	interners      []*interner
	numbered, keys vector.Batch

	// runEnds marks the rows that differ from the next. skipRuns counts the batches in which runs will not be
	// looked for.
	runEnds  vector.Bitmap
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
	bytes := g.table.Footprint() + int64(4*(cap(g.direct)+cap(g.byCodes.numbers)))
	for _, in := range g.interners {
		if in != nil {
			bytes += in.strings.Footprint() + int64(4*cap(in.known.numbers))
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

// findRuns sets g.rows to the last rows of the runs that are held alike, and reports whether they are few enough to
// pay.
func (g *Grouper) findRuns(keys *vector.Batch) bool {
	g.runEnds = vector.Resize(g.runEnds, vector.Words(keys.Len))
	clear(g.runEnds)
	for _, key := range keys.Cols {
		switch {
		case key.Dict != nil:
			simd.MarkRunEnds(g.runEnds, key.Codes)
		case key.Layout == types.I32:
			simd.MarkRunEnds(g.runEnds, vector.Values[int32](key))
		case key.Layout == types.I64, key.Layout == types.F64:
			simd.MarkRunEnds(g.runEnds, vector.Values[int64](key))
		default:
			return false
		}
		// A NULL differs from a value, whatever lies under it.
		for i := 0; key.Valid != nil && i < len(g.runEnds); i++ {
			g.runEnds[i] |= key.Valid[i] ^ key.Valid.WordAt(64*i+1)
		}
	}
	g.runEnds.Set(keys.Len - 1)
	g.rows = simd.SelectBits(vector.Resize(g.rows, keys.Len), g.runEnds)
	return 3*len(g.rows) < 2*keys.Len
}

func (g *Grouper) assignByRuns(keys *vector.Batch) []int32 {
	g.missing.Pick(keys, g.rows)
	g.work = append(slices.Grow(g.work[:0], len(g.rows)+simd.RunSlack), g.insert(g.missing)...)
	simd.RepeatRuns(g.ids, g.work, g.runEnds)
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
	lo, hi := simd.Extent(keys)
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
		g.byCodes.reset(size)
		for i, key := range keys.Cols {
			g.stamps[i] = key.Dict.Stamp
		}
	}
	return true
}

func (g *Grouper) assignByCodes(keys *vector.Batch) []int32 {
	g.work = vector.Resize(g.work, keys.Len)
	combinations := g.work
	copy(combinations, keys.Cols[0].Codes)
	for k, key := range keys.Cols {
		base := int32(key.Dict.Len + 1)
		if k > 0 {
			for i, code := range key.Codes[:len(combinations)] {
				combinations[i] = combinations[i]*base + code
			}
		}
		for i := range key.Valid.Cleared(0, keys.Len) {
			combinations[i] += base - 1 - key.Codes[i]
		}
	}
	g.byCodes.lookUp(g.ids, combinations, func(rows []int32) []int32 {
		g.missing.Pick(keys, rows)
		return g.insert(g.missing)
	})
	return g.ids
}
