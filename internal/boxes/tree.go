package boxes

import (
	"math/bits"
	"slices"
	"sort"

	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

const (
	// mostAxes leaves each axis a few bits of a row's place on the curve.
	mostAxes    = 6
	rowsPerLeaf = 16
)

// BytesPerRow is about the most that a tree needs while it is built.
func (c *Condition) BytesPerRow() int64 {
	const placeKeyAndRow, valueAndBoxes = 16, 24
	return vector.SortBytesPerRow + placeKeyAndRow + valueAndBoxes*int64(len(c.right))
}

// Tree does not change, so goroutines may share it.
type Tree struct {
	*Condition
	// rows lie by key, and then along a Z-order curve, so that those of a node are near each other on every axis.
	rows []int32
	// Each node is followed by those below it, and those of key k begin at roots[k].
	nodes []node
	roots []int32
	// boxes has, for each node, an interval for each operand of the right side.
	boxes []interval
	// values has those operands for each row.
	values *vector.Batch
}

// node covers rows[from:to]. The nodes below it end at end.
type node struct{ from, to, end int32 }

// NewTree takes the values of the right side's operands. keyOf has the number of each row's key, of which there are so
// many. It is negative for a row that can match none.
func NewTree(c *Condition, values *vector.Batch, keyOf []int32, keys int, account *meter.Account) *Tree {
	c, values = c.scaledBy(values, account), &vector.Batch{Cols: slices.Clone(values.Cols), Len: values.Len}
	for i, o := range c.right {
		if o.scale != nil {
			values.Cols[i], c.right[i].scale = o.scale.ranks(), nil
		}
	}
	order := vector.NewBatch([]types.Type{types.Of(types.Int4), types.Of(types.Int8)})
	copy(vector.Extend[int32](order.Cols[0], values.Len), keyOf)
	places := vector.Extend[int64](order.Cols[1], values.Len)
	order.Len = values.Len
	c.placeOnCurve(places, values, account)

	b := builder{Tree: &Tree{Condition: c, values: values}, places: places}
	b.rows = vector.SortMetered(order, []vector.SortKey{{Col: 0}, {Col: 1}}, account)
	b.rows = slices.DeleteFunc(b.rows, func(row int32) bool { return keyOf[row] < 0 })
	from := 0
	for key := range int32(keys) {
		to := from
		for to < len(b.rows) && keyOf[b.rows[to]] == key {
			to++
		}
		b.roots = append(b.roots, int32(len(b.nodes)))
		b.addNode(from, to)
		from = to
	}
	return b.Tree
}

// placeOnCurve interleaves the bits of each row's ranks on the axes. Ranks make the axes' units and outliers harmless.
func (c *Condition) placeOnCurve(places []int64, values *vector.Batch, account *meter.Account) {
	clear(places)
	for axis := range c.axes {
		column, sorted := values.Cols[axis], vector.SortMetered(values, []vector.SortKey{{Col: axis}}, account)
		var spread int64
		for rank, row := range sorted {
			if rank > 0 && !vector.Same(column, int(row), column, int(sorted[rank-1])) {
				spread = c.bitsOnCurve(axis, rank, len(sorted))
			}
			places[row] |= spread
		}
	}
}

// bitsOnCurve returns an axis's part of the place of a row that has a rank among so many.
func (c *Condition) bitsOnCurve(axis, rank, count int) (spread int64) {
	width := min(63/c.axes, 31)
	share := int64(rank) << width / int64(count)
	for bit := range width {
		spread |= (share >> bit & 1) << (bit*c.axes + axis)
	}
	return spread
}

type builder struct {
	*Tree
	places []int64
}

func (t *Tree) box(node int) []interval { return t.boxes[node*len(t.right):][:len(t.right)] }

// addNode adds the node for some of the rows, and all below it.
func (b *builder) addNode(from, to int) {
	at := len(b.nodes)
	b.nodes = append(b.nodes, node{from: int32(from), to: int32(to)})
	for range b.right {
		b.boxes = append(b.boxes, nothing)
	}
	if to-from <= rowsPerLeaf {
		box := b.box(at)
		for i, o := range b.right {
			for _, row := range b.rows[from:to] {
				box[i] = hull(box[i], o.measure(b.values.Cols[i], int(row)))
			}
		}
	} else {
		middle := from + b.split(b.rows[from:to])
		b.addNode(from, middle)
		second := len(b.nodes)
		b.addNode(middle, to)
		for i := range b.right {
			b.box(at)[i] = hull(b.box(at + 1)[i], b.box(second)[i])
		}
	}
	b.nodes[at].end = int32(len(b.nodes))
}

// split returns where among some rows the highest bit changes in which their places differ. One axis is halved there.
func (b *builder) split(rows []int32) int {
	first, last := b.places[rows[0]], b.places[rows[len(rows)-1]]
	if first == last {
		return len(rows) / 2
	}
	bit := bits.Len64(uint64(first^last)) - 1
	return sort.Search(len(rows), func(i int) bool { return b.places[rows[i]]>>bit&1 == 1 })
}
