package vector

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/types"
)

// BatchSize is the number of rows that operators aim to pass at a time.
const BatchSize = 2048

// Batch is some rows, held by column. It may have rows but no columns.
type Batch struct {
	Cols []*Vector
	Len  int
}

// Emit passes a batch down a pipeline. The batch stays the caller's: the callee does not change it,
// and copies whatever it needs after it returns.
type Emit func(*Batch) error

// NewBatch returns an empty batch with the given columns.
func NewBatch(columns []types.Type) *Batch {
	b := Blank(len(columns))
	for i, t := range columns {
		b.Cols[i].Reset(t)
	}
	return b
}

// Blank returns a batch of zero vectors, for Pick or Slice to fill.
func Blank(columns int) *Batch {
	vectors := make([]Vector, columns)
	b := &Batch{Cols: make([]*Vector, columns)}
	for i := range vectors {
		b.Cols[i] = &vectors[i]
	}
	return b
}

// Types returns the types of the columns.
func (b *Batch) Types() []types.Type {
	all := make([]types.Type, len(b.Cols))
	for i, col := range b.Cols {
		all[i] = col.Type
	}
	return all
}

// Reset empties the batch and keeps its buffers.
func (b *Batch) Reset() {
	b.Len = 0
	for _, col := range b.Cols {
		col.Reset(col.Type)
	}
}

// Append copies all of src to the end of b.
func (b *Batch) Append(src *Batch) {
	b.Len += src.Len
	for i, col := range b.Cols {
		col.Append(src.Cols[i])
	}
}

// AppendRows copies the given rows of src to the end of b.
func (b *Batch) AppendRows(src *Batch, rows []int32) {
	if IsIdentity(rows, src.Len) {
		b.Append(src)
		return
	}
	b.Len += len(rows)
	for i, col := range b.Cols {
		col.AppendRows(src.Cols[i], rows)
	}
}

// AppendValues adds one row.
func (b *Batch) AppendValues(row ...types.Value) {
	b.Len++
	for i, col := range b.Cols {
		col.AppendValue(row[i])
	}
}

// AppendNulls adds a row of NULLs.
func (b *Batch) AppendNulls() {
	b.AppendValues(slices.Repeat([]types.Value{types.Null}, len(b.Cols))...)
}

// Pick resets b to the given rows of src, as Vector.Pick does.
func (b *Batch) Pick(src *Batch, rows []int32) {
	b.Len = len(rows)
	for i, col := range b.Cols {
		col.Pick(src.Cols[i], rows)
	}
}

// Slice makes b a view of the rows of src from from up to to.
func (b *Batch) Slice(src *Batch, from, to int) {
	b.Len = to - from
	for i, col := range b.Cols {
		col.Slice(src.Cols[i], from, to)
	}
}

// Project makes b a view of the given columns of src. b must have no vectors of its own.
func (b *Batch) Project(src *Batch, columns []int) *Batch {
	b.Len, b.Cols = src.Len, b.Cols[:0]
	for _, c := range columns {
		b.Cols = append(b.Cols, src.Cols[c])
	}
	return b
}

// Chunks emits the batch in parts of at most BatchSize rows.
func (b *Batch) Chunks(emit Emit) error {
	if 0 < b.Len && b.Len <= BatchSize {
		return emit(b)
	}
	part := Blank(len(b.Cols))
	for from := 0; from < b.Len; from += BatchSize {
		part.Slice(b, from, min(from+BatchSize, b.Len))
		if err := emit(part); err != nil {
			return err
		}
	}
	return nil
}

// Size returns the bytes of the batch's values.
func (b *Batch) Size() int64 {
	var size int64
	for _, col := range b.Cols {
		size += col.Size()
	}
	return size
}

// Footprint returns the bytes that the batch's buffers occupy.
func (b *Batch) Footprint() int64 {
	var size int64
	for _, col := range b.Cols {
		size += col.Footprint()
	}
	return size
}

var identity = Count(4*BatchSize, nil)

// Identity returns the selection of the first n rows. It may be shared, and must not be written.
func Identity(n int) []int32 {
	if n <= len(identity) {
		return identity[:n:n]
	}
	return Count(n, nil)
}

// IsIdentity reports whether rows came from Identity(n), and so selects n rows in their order. It may miss one that
// does.
func IsIdentity(rows []int32, n int) bool { return len(rows) == n && n > 0 && &rows[0] == &identity[0] }

// Like returns an empty batch with room for as much as b holds.
func (b *Batch) Like() *Batch {
	like := NewBatch(b.Types())
	like.Reserve(b, 1)
	return like
}

// Reserve makes room for so many times what sample holds.
func (b *Batch) Reserve(sample *Batch, times float64) {
	for i, col := range b.Cols {
		if col.Children == nil && !sample.Cols[i].IsNested() {
			col.Reserve(int(times*float64(sample.Len)), int(times*float64(sample.Cols[i].stringBytes())))
		}
	}
}
