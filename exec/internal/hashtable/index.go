package hashtable

import (
	"math/bits"
	"slices"

	"github.com/zarrowdb/zarrow/internal/team"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Index finds the rows of a join's build side by key. It does not change, so goroutines may share it.
type Index struct {
	// Either numbers the distinct keys. With neither there are no key columns, and so one key.
	dense *rankedSet
	table *Table
	// nullsMatch says, for each key column, whether its NULL equals a NULL.
	nullsMatch []bool

	// The rows with key k are Rows[Starts[k]:Starts[k+1]]. If each key has one row, Starts is nil and that row is
	// Rows[k].
	Rows, Starts []int32
	// InOrder says that row k is the only one with key k. Rows is then nil too.
	InOrder bool
	// Keys is the number of distinct keys.
	Keys int
}

// IndexBytesPerRow is about the most that building an Index needs, besides a copy of the keys.
const IndexBytesPerRow = 48

// NewIndex indexes the rows of keys, which must not change afterwards. t may be nil.
func NewIndex(keys *vector.Batch, nullsMatch []bool, t *team.Team) *Index {
	x := &Index{nullsMatch: nullsMatch}
	switch {
	case len(keys.Cols) == 0 && keys.Len == 1: // such as a scalar subquery's row
		x.InOrder, x.Keys = true, 1
	case len(keys.Cols) == 0:
		x.Rows, x.Starts, x.Keys = vector.Identity(keys.Len), []int32{0, int32(keys.Len)}, min(keys.Len, 1)
	case len(keys.Cols) == 1 && !nullsMatch[0] && x.buildDense(keys, t):
	default:
		var ids []int32
		x.table, ids = buildTable(keys, t)
		x.Keys = x.table.Keys.Len
		// A team numbers distinct keys by their rows.
		x.InOrder = x.Keys == keys.Len && (t.Parts(keys.Len) > 1 || slices.IsSorted(ids))
		if !x.InOrder {
			x.arrange(vector.Count(keys.Len, t), ids, t)
		}
	}
	return x
}

// Classified returns an index that serves only Of, for rows whose keys have been numbered already.
func Classified(rows, ids []int32, keys int) *Index {
	x := &Index{Keys: keys}
	x.arrange(rows, ids, nil)
	return x
}

// Footprint returns the bytes that an index of several key columns holds.
func (x *Index) Footprint() int64 { return x.table.Footprint() + int64(4*(len(x.Rows)+len(x.Starts))) }

// buildDense reports whether the keys are integers that lie close enough together.
func (x *Index) buildDense(keys *vector.Batch, t *team.Team) bool {
	e, ok := extentOf(keys.Cols, t)
	if !ok {
		return false
	}
	set := newIntSet(keys.Cols, e, t)
	if set == nil {
		return false
	}
	x.dense, x.Keys = set.ranked(t)
	x.InOrder = e.rising && e.count == keys.Len
	if x.InOrder {
		return true
	}
	rows := vector.Count(keys.Len, t)
	if e.count < keys.Len {
		rows = x.withoutNulls(keys, rows)
	}
	ids := vector.Uncleared[int32](len(rows))
	t.EachRange(len(rows), func(_, from, to int) { x.dense.ranks(ids[from:to], keys.Cols[0], rows[from:to]) })
	x.arrange(rows, ids, t)
	return true
}

// arrange sorts rows by the numbers of their keys. Rows with the same key keep their order.
func (x *Index) arrange(rows, ids []int32, t *team.Team) {
	x.Rows = vector.Uncleared[int32](len(rows))
	if x.Keys == len(rows) {
		t.EachRange(len(rows), func(_, from, to int) {
			for i := from; i < to; i++ {
				x.Rows[ids[i]] = rows[i]
			}
		})
		return
	}
	x.Starts = vector.Zeros[int32](x.Keys+1, t)
	parts := t.Parts(len(rows))
	if parts <= 2 { // Dealing the rows would cost as much as it saves.
		x.sortByKey(rows, ids, 0, x.Keys, 0)
		return
	}
	// The rows are first dealt into ranges of keys, so that each member can sort one range alone.
	shift := bits.Len(uint(x.Keys / (2 * parts)))
	dealtRows, dealtIDs, ends := deal(rows, ids, shift, x.Keys>>shift+1, t)
	t.Each(len(ends)-1, func(i int) {
		from, to := ends[i], ends[i+1]
		x.sortByKey(dealtRows[from:to], dealtIDs[from:to], i<<shift, min((i+1)<<shift, x.Keys), from)
	})
}

// deal orders rows by their ids shifted right, of which there are so many values. ends says where each value's rows
// begin and end.
func deal(rows, ids []int32, shift, values int, t *team.Team) (dealtRows, dealtIDs []int32, ends []int) {
	next := make([][]int, t.Parts(len(rows)))
	t.EachRange(len(rows), func(part, from, to int) {
		next[part] = make([]int, values)
		for _, id := range ids[from:to] {
			next[part][id>>shift]++
		}
	})
	ends = make([]int, values+1)
	for value := range values {
		at := ends[value]
		for _, counts := range next {
			counts[value], at = at, at+counts[value]
		}
		ends[value+1] = at
	}
	dealtRows, dealtIDs = vector.Uncleared[int32](len(rows)), vector.Uncleared[int32](len(rows))
	t.EachRange(len(rows), func(part, from, to int) {
		for i := from; i < to; i++ {
			at := &next[part][ids[i]>>shift]
			dealtRows[*at], dealtIDs[*at] = rows[i], ids[i]
			*at++
		}
	})
	return dealtRows, dealtIDs, ends
}

// sortByKey is a counting sort of all the rows whose keys are from first up to last. They go to Rows from offset on.
func (x *Index) sortByKey(rows, ids []int32, first, last, offset int) {
	ends := x.Starts[1:]
	for _, id := range ids {
		ends[id]++
	}
	at := int32(offset)
	for id := first; id < last; id++ {
		ends[id], at = at, at+ends[id]
	}
	for i, id := range ids {
		x.Rows[ends[id]] = rows[i]
		ends[id]++
	}
}

// Of returns the rows that have key number id, unless they are InOrder.
func (x *Index) Of(id int32) []int32 {
	if x.Starts == nil {
		return x.Rows[id : id+1]
	}
	return x.Rows[x.Starts[id]:x.Starts[id+1]]
}

// UsualRows returns how many rows have the key of an average row. One very common key raises that, however many rare
// ones there are.
func (x *Index) UsualRows() int {
	if len(x.Rows) == 0 || x.Starts == nil {
		return 1
	}
	pairs := 0
	for key := range x.Keys {
		rows := int(x.Starts[key+1] - x.Starts[key])
		pairs += rows * rows
	}
	return pairs / len(x.Rows)
}

// withoutNulls works in place.
func (x *Index) withoutNulls(keys *vector.Batch, rows []int32) []int32 {
	for c, key := range keys.Cols {
		if key.Valid == nil || x.nullsMatch[c] {
			continue
		}
		rows = key.DropNulls(rows)
	}
	return rows
}

// Probe is one goroutine's use of an Index.
type Probe struct {
	*Index
	scratch   Scratch
	rows, ids []int32
}

// Find returns the rows of keys that have a match, rising, and the number of each one's key. Both are good until the
// next call.
func (p *Probe) Find(keys *vector.Batch) (rows, ids []int32) {
	switch {
	case p.Keys == 0:
		return nil, nil
	case p.dense != nil:
		p.rows = p.dense.filter(p.rows, keys.Cols[0])
		rows = p.withoutNulls(keys, p.rows)
		p.ids = p.dense.ranks(p.ids, keys.Cols[0], rows)
	case p.table != nil:
		found, n := p.table.Find(&p.scratch, keys), 0
		p.rows = vector.Resize(p.rows, keys.Len)
		for i, id := range found {
			p.rows[n] = int32(i)
			n += vector.Bit(id != None)
		}
		rows = p.withoutNulls(keys, p.rows[:n])
		p.ids = vector.Resize(p.ids, len(rows))
		vector.Gather(p.ids, found, rows)
	default:
		rows, p.ids = vector.Identity(keys.Len), vector.Resize(p.ids, keys.Len)
		clear(p.ids)
	}
	return rows, p.ids
}
