package hashtable

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/vector"
)

// Index finds the rows of a join's build side by key. It does not change, so goroutines may share it.
type Index struct {
	// Either numbers the distinct keys. With neither there are no key columns, and so one key.
	dense *rankedSet
	table *Table
	// nullsMatch says, for each key column, whether its NULL equals a NULL.
	nullsMatch []bool

	// The rows with key k are Rows[Starts[k]:Starts[k+1]]. If each key has one row, Starts is nil and that row is Rows[k].
	Rows, Starts []int32
	// InOrder says that row k is the only one with key k. Rows is then nil too.
	InOrder bool
	// Keys is the number of distinct keys.
	Keys int
}

// IndexBytesPerRow is about the most that building an Index needs, besides a copy of the keys.
const IndexBytesPerRow = 48

// NewIndex indexes the rows of keys.
func NewIndex(keys *vector.Batch, nullsMatch []bool) *Index {
	x := &Index{nullsMatch: nullsMatch}
	if len(keys.Cols) == 0 {
		x.Rows, x.Starts, x.Keys = vector.Identity(keys.Len), []int32{0, int32(keys.Len)}, min(keys.Len, 1)
		return x
	}
	if e, ok := extentOf(keys.Cols[:1]); ok && len(keys.Cols) == 1 && !nullsMatch[0] {
		if set := newIntSet(keys.Cols, e); set != nil {
			x.dense, x.Keys = set.ranked()
			if x.InOrder = e.rising && e.count == keys.Len; !x.InOrder {
				rows := x.withoutNulls(keys, slices.Clone(vector.Identity(keys.Len)))
				x.arrange(rows, x.dense.ranks(nil, keys.Cols[0], rows))
			}
			return x
		}
	}
	x.table = NewTable(keys.Types())
	x.table.Reserve(keys.Len)
	var scratch Scratch
	ids := make([]int32, 0, keys.Len)
	_ = keys.Chunks(func(b *vector.Batch) error {
		ids = append(ids, x.table.Insert(&scratch, b)...)
		return nil
	})
	x.Keys = x.table.Keys.Len
	if x.InOrder = x.Keys == keys.Len && slices.IsSorted(ids); !x.InOrder {
		x.arrange(vector.Identity(keys.Len), ids)
	}
	return x
}

// arrange sorts rows by the numbers of their keys.
func (x *Index) arrange(rows, ids []int32) {
	x.Rows = make([]int32, len(rows))
	if x.Keys == len(rows) {
		for i, id := range ids {
			x.Rows[id] = rows[i]
		}
		return
	}
	starts := make([]int32, x.Keys+2)
	for _, id := range ids {
		starts[id+2]++
	}
	for i := 2; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	for i, id := range ids {
		x.Rows[starts[id+1]] = rows[i]
		starts[id+1]++
	}
	x.Starts = starts[:x.Keys+1]
}

// Of returns the rows that have key number id, unless they are InOrder.
func (x *Index) Of(id int32) []int32 {
	if x.Starts == nil {
		return x.Rows[id : id+1]
	}
	return x.Rows[x.Starts[id]:x.Starts[id+1]]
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

// Find returns the rows of keys that have a match, rising, and the number of each one's key. Both are good until the next call.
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
