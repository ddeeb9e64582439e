package hashtable

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/zarrowdb/zarrow/internal/team"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// buildTable returns a table of some keys, and the number of each row's key. Nothing may be added to it.
func buildTable(keys *vector.Batch, t *team.Team) (*Table, []int32) {
	table := NewTable(keys.Types())
	if t.Parts(keys.Len) > 1 {
		table.slots = vector.Zeros[uint64](1<<bits.Len(uint(2*keys.Len-1)), t)
		return table, table.fillTogether(keys, t)
	}
	table.Reserve(keys.Len)
	var scratch Scratch
	ids := make([]int32, 0, keys.Len)
	_ = keys.Chunks(func(b *vector.Batch) error {
		ids = append(ids, table.Insert(&scratch, b)...)
		return nil
	})
	return table, ids
}

// fillTogether has all of a team's members insert rows at once. The first row to take a key's slot stands for that key,
// so a key's number is at first a row's. If no key repeats, that is final.
func (t *Table) fillTogether(keys *vector.Batch, members *team.Team) []int32 {
	ids := vector.Uncleared[int32](keys.Len)
	firsts := make([]int, members.Parts(keys.Len)+1)
	members.EachRange(keys.Len, func(part, from, to int) { firsts[part+1] = t.insertRange(keys, from, to, ids) })
	distinct := accumulate(firsts)
	if distinct == keys.Len {
		t.Keys = vector.Blank(len(keys.Cols))
		t.Keys.Slice(keys, 0, keys.Len)
		return ids
	}
	numbers, standing := vector.Uncleared[int32](keys.Len), vector.Uncleared[int32](distinct)
	members.EachRange(keys.Len, func(part, from, to int) {
		next := firsts[part]
		for row := int32(from); row < int32(to); row++ {
			if ids[row] == row {
				numbers[row], standing[next] = int32(next), row
				next++
			}
		}
	})
	members.EachRange(keys.Len, func(_, from, to int) { vector.Gather(ids[from:to], numbers, ids[from:to]) })
	members.EachRange(len(t.slots), func(_, from, to int) {
		for i, slot := range t.slots[from:to] {
			if slot != 0 {
				t.slots[from+i] = slot>>32<<32 | uint64(numbers[uint32(slot)-1]+1)
			}
		}
	})
	parts := make([]*vector.Batch, members.Parts(distinct))
	members.EachRange(distinct, func(part, from, to int) {
		parts[part] = vector.NewBatch(keys.Types())
		parts[part].AppendRows(keys, standing[from:to])
	})
	t.Keys = vector.Concat(keys.Types(), parts, members)
	return ids
}

// insertRange sets the ids of some rows to the rows that stand for their keys, and returns how many stand for
// themselves.
func (t *Table) insertRange(keys *vector.Batch, from, to int, ids []int32) (distinct int) {
	view, mask := vector.Blank(len(keys.Cols)), uint32(len(t.slots)-1)
	var hashes []uint64
	for ; from < to; from += view.Len {
		view.Slice(keys, from, min(from+vector.BatchSize, to))
		hashes = vector.Hash(hashes, view.Cols, view.Len)
		for _, h := range hashes { // These loads do not wait for one another, so their cache misses overlap.
			atomic.LoadUint64(&t.slots[uint32(h)&mask])
		}
		for i, h := range hashes {
			row := from + i
			ids[row] = t.insertRow(keys, row, uint32(h))
			distinct += vector.Bit(int(ids[row]) == row)
		}
	}
	return distinct
}

func (t *Table) insertRow(keys *vector.Batch, row int, tag uint32) int32 {
	mask := uint32(len(t.slots) - 1)
	for at := tag & mask; ; at = (at + 1) & mask {
		if atomic.LoadUint64(&t.slots[at]) == 0 &&
			atomic.CompareAndSwapUint64(&t.slots[at], 0, uint64(tag)<<32|uint64(row+1)) {
			return int32(row)
		}
		slot := atomic.LoadUint64(&t.slots[at])
		other := int(uint32(slot)) - 1
		differs := func(key *vector.Vector) bool { return !vector.Same(key, row, key, other) }
		if uint32(slot>>32) == tag && !slices.ContainsFunc(keys.Cols, differs) {
			return int32(other)
		}
	}
}
