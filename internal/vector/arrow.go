package vector

import (
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/zarrowdb/zarrow/internal/types"
)

// arrowTypes gives the Arrow type of each layout. SQL types travel in the plan, not in the record.
var arrowTypes = []arrow.DataType{
	types.U8:    arrow.PrimitiveTypes.Uint8,
	types.I32:   arrow.PrimitiveTypes.Int32,
	types.I64:   arrow.PrimitiveTypes.Int64,
	types.I128:  &arrow.FixedSizeBinaryType{ByteWidth: 16},
	types.F64:   arrow.PrimitiveTypes.Float64,
	types.Bytes: arrow.BinaryTypes.LargeBinary,
}

// Record wraps the batch, without a copy. It must have been built by appending: no dictionaries and no slices.
func (b *Batch) Record() arrow.Record {
	const deepest = 30 // Arrow's writer takes 64 levels, and a map is two.
	fields := make([]arrow.Field, len(b.Cols))
	arrays := make([]arrow.Array, len(b.Cols))
	for i, v := range b.Cols {
		if v.depth() > deepest {
			v = v.Flat(new(Vector))
		}
		arrays[i] = array.MakeFromData(v.arrowData())
		fields[i] = arrow.Field{Type: arrays[i].DataType(), Nullable: true}
	}
	return array.NewRecord(arrow.NewSchema(fields, nil), arrays, int64(b.Len))
}

func (v *Vector) depth() (levels int) {
	for i := 0; v.Children != nil && i < len(v.Children.Vectors); i++ {
		levels = max(levels, 1+v.Children.Vectors[i].depth())
	}
	return levels
}

func (v *Vector) arrowData() arrow.ArrayData {
	buffers, nulls := []*memory.Buffer{nil}, 0
	if v.Valid != nil {
		buffers[0], nulls = memory.NewBufferBytes(Raw(v.Valid)), v.Len-v.Valid.Count(v.Len)
	}
	c := v.Children
	if c == nil {
		if v.Layout == types.Bytes {
			buffers = append(buffers, memory.NewBufferBytes(Raw(v.Offsets)))
		}
		return array.NewData(arrowTypes[v.Layout], v.Len, append(buffers, memory.NewBufferBytes(v.Data)), nil, nulls, 0)
	}

	var children []arrow.ArrayData
	var fields []arrow.Field
	for i, child := range c.Vectors {
		children = append(children, child.arrowData())
		fields = append(fields, arrow.Field{Name: strconv.Itoa(i), Type: children[i].DataType(), Nullable: true})
	}
	switch c.Form {
	case types.Struct:
		return array.NewData(arrow.StructOf(fields...), v.Len, buffers, children, nulls, 0)
	case types.Map: // which is a list of structs
		entries := array.NewData(arrow.StructOf(fields...), c.Vectors[0].Len, []*memory.Buffer{nil}, children, 0, 0)
		children = []arrow.ArrayData{entries}
	}
	buffers = append(buffers, memory.NewBufferBytes(Raw(c.Offsets)))
	return array.NewData(arrow.LargeListOf(children[0].DataType()), v.Len, buffers, children, nulls, 0)
}

// FromBuffers undoes Record, given the record's buffers in Arrow's order. The batch is a view of them.
// isNested is asked of each column that may have children.
func FromBuffers(columns []types.Type, isNested func(column int) bool, rows int, buffers [][]byte) *Batch {
	b := Blank(len(columns))
	b.Len = rows
	for i, v := range b.Cols {
		v.Type = columns[i]
		if v.Type.CanNest() && isNested(i) {
			v.Nest(v.Type)
		}
		buffers = v.view(rows, buffers)
	}
	return b
}

// view fills an empty vector from the first buffers, and returns the rest.
func (v *Vector) view(rows int, buffers [][]byte) (rest [][]byte) {
	v.Layout, v.Len, v.borrowed = v.Type.Layout(), rows, true
	if valid := buffers[0]; len(valid) > 0 {
		v.growValid()
		copy(Raw(v.Valid), valid[:(rows+7)/8])
	}
	switch {
	case v.Children != nil:
		return v.Children.view(rows, buffers[1:])
	case v.Layout == types.Bytes:
		v.Offsets, v.Data = viewOffsets(buffers[1], rows), buffers[2]
		return buffers[3:]
	case v.Type.Kind == types.Numeric:
		v.Layout = types.I64
		if rows > 0 && len(buffers[1]) == rows*types.I128.Width() {
			v.Layout = types.I128
		}
	}
	v.Data = buffers[1][:rows*v.Layout.Width()]
	return buffers[2:]
}

func (c *Children) view(rows int, buffers [][]byte) (rest [][]byte) {
	if c.Form != types.Struct {
		c.Offsets, buffers = viewOffsets(buffers[0], rows), buffers[1:]
		rows = int(c.Offsets[rows])
	}
	if c.Form == types.Map { // Its entries are never NULL.
		buffers = buffers[1:]
	}
	for _, child := range c.Vectors {
		buffers = child.view(rows, buffers)
	}
	return buffers
}

func viewOffsets(buffer []byte, rows int) []int64 {
	if rows == 0 { // Arrow may then write none.
		return []int64{0}
	}
	return View[int64](buffer)[:rows+1]
}
