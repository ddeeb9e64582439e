package exec

import (
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/zarrowdb/zarrow/exec/internal/hashtable"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// ruler turns values into integers that compare as they do with the values of one column, or in reverse.
type ruler struct {
	// sorted holds the column's values, unless their type has ranks of its own.
	sorted   *vector.Vector
	reversed bool
}

func newRuler(column *vector.Vector, reversed bool) ruler {
	r := ruler{reversed: reversed}
	if !column.Type.IsWord() && !column.Type.Kind.IsFloat() {
		order := vector.Sort(&vector.Batch{Cols: []*vector.Vector{column}, Len: column.Len}, []vector.SortKey{{}})
		r.sorted = vector.New(column.Type)
		r.sorted.AppendRows(column, slices.DeleteFunc(order, func(row int32) bool { return column.IsNull(int(row)) }))
	}
	return r
}

func (r ruler) measure(v *vector.Vector, row int) (mark int64) {
	if r.sorted == nil {
		mark = v.Rank(row)
	} else if i, found := sort.Find(r.sorted.Len, func(i int) int {
		return vector.Compare(v, row, r.sorted, i)
	}); found {
		mark = 2 * int64(i)
	} else {
		mark = 2*int64(i) - 1
	}
	if r.reversed {
		return ^mark
	}
	return mark
}

// rangeIndex sorts the rows of each key by one value, so that inequalities on it take a binary search.
// A tree of maxima serves an inequality on a second value, such as the end of an interval.
type rangeIndex struct {
	plan.Search
	first, second ruler
	// The rows with key k are rows[starts[k]:ends[k]], and marks has their first values.
	rows, starts, ends []int32
	marks              []int64
	// The children of tree[i] are at 2i and 2i+1. Its second half has the second value of each of rows.
	tree []int64
}

// newRangeIndex takes the first values, then those of any Other, then the columns that break ties in order.
func newRangeIndex(s plan.Search, keys *hashtable.Index, values *vector.Batch, order []vector.SortKey) *rangeIndex {
	x := &rangeIndex{Search: s, first: newRuler(values.Cols[0], order[0].Desc), starts: keys.Starts}
	x.rows, x.marks = make([]int32, len(keys.Rows)), make([]int64, len(keys.Rows))
	x.ends = slices.Clone(keys.Starts)
	keyOf := keyNumbers(keys, values.Len)
	if s.Other != nil {
		x.second = newRuler(values.Cols[1], s.Other.Outcome&function.Less != 0)
		x.tree = slices.Repeat([]int64{math.MinInt64}, 2<<bits.Len(uint(len(x.rows))))
	}
	for _, row := range vector.Sort(values, order) {
		key := keyOf[row]
		if key == hashtable.None || values.Cols[0].IsNull(int(row)) ||
			(s.Other != nil && values.Cols[1].IsNull(int(row))) {
			continue
		}
		at := int(x.ends[key])
		x.ends[key]++
		x.rows[at], x.marks[at] = row, x.first.measure(values.Cols[0], int(row))
		if s.Other != nil {
			x.tree[len(x.tree)/2+at] = x.second.measure(values.Cols[1], int(row))
		}
	}
	for i := len(x.tree)/2 - 1; i > 0; i-- {
		x.tree[i] = max(x.tree[2*i], x.tree[2*i+1])
	}
	return x
}

// find returns the first so many rows of a key that one left row may match. limits has the left sides of the
// inequalities. The result may lie in *buffer.
func (x *rangeIndex) find(limits *vector.Batch, row int, key int32, most int, buffer *[]int32) []int32 {
	if slices.ContainsFunc(limits.Cols, func(v *vector.Vector) bool { return v.IsNull(row) }) {
		return nil
	}
	from, to := int(x.starts[key]), int(x.ends[key])
	if x.Sorted[0].IsDifference() {
		return x.allBut(x.first.measure(limits.Cols[0], row), from, to, most, buffer)
	}
	for i, q := range x.Sorted {
		mark := x.first.measure(limits.Cols[i], row)
		isLower := (q.Outcome&function.Greater != 0) != x.first.reversed
		edge := to
		if pastEquals := isLower == (q.Outcome&function.Equal == 0); !pastEquals {
			edge = from + countBelow(x.marks[from:to], mark)
		} else if mark < math.MaxInt64 {
			edge = from + countBelow(x.marks[from:to], mark+1)
		}
		if isLower {
			from = edge
		} else {
			to = edge
		}
	}
	if x.Other == nil {
		return x.rows[from:][:min(to-from, most)]
	}
	least := x.second.measure(limits.Cols[len(x.Sorted)], row)
	if x.Other.Outcome&function.Equal == 0 {
		if least == math.MaxInt64 {
			return nil
		}
		least++
	}
	found := (*buffer)[:0]
	for at := x.next(from, to, least); at < to && len(found) < most; at = x.next(at+1, to, least) {
		found = append(found, x.rows[at])
	}
	*buffer = found
	return found
}

// allBut is find for a <>, among the rows from one up to another.
func (x *rangeIndex) allBut(mark int64, from, to, most int, buffer *[]int32) []int32 {
	first, end := from+countBelow(x.marks[from:to], mark), to
	if mark < math.MaxInt64 {
		end = from + countBelow(x.marks[from:to], mark+1)
	}
	if first == end {
		return x.rows[from:][:min(to-from, most)]
	}
	below := x.rows[from:][:min(first-from, most)]
	*buffer = append(append((*buffer)[:0], below...), x.rows[end:][:min(to-end, most-len(below))]...)
	return *buffer
}

func countBelow(sorted []int64, limit int64) int {
	n, _ := slices.BinarySearch(sorted, limit)
	return n
}

// next returns the first index, from one on, whose second value is at least least. If there is none before to,
// it returns to or more.
func (x *rangeIndex) next(from, to int, least int64) int {
	leaves := len(x.tree) / 2
	node, height := leaves+from, 0
	for node<<height-leaves < to && x.tree[node] < least {
		node++
		climb := bits.TrailingZeros(uint(node))
		node, height = node>>climb, height+climb
		if node == 1 {
			return to
		}
	}
	if node<<height-leaves >= to {
		return to
	}
	for node < leaves {
		node = 2*node + vector.Bit(x.tree[2*node] < least)
	}
	return node - leaves
}
