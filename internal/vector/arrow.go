package vector

import (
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
	fields := make([]arrow.Field, len(b.Cols))
	arrays := make([]arrow.Array, len(b.Cols))
	for i, v := range b.Cols {
		buffers, nulls := []*memory.Buffer{nil}, 0
		if v.Valid != nil {
			buffers[0], nulls = memory.NewBufferBytes(Raw(v.Valid)), v.Len-v.Valid.Count(v.Len)
		}
		if v.Layout == types.Bytes {
			buffers = append(buffers, memory.NewBufferBytes(Raw(v.Offsets)))
		}
		buffers = append(buffers, memory.NewBufferBytes(v.Data))
		fields[i] = arrow.Field{Type: arrowTypes[v.Layout], Nullable: true}
		arrays[i] = array.MakeFromData(array.NewData(fields[i].Type, v.Len, buffers, nil, nulls, 0))
	}
	return array.NewRecord(arrow.NewSchema(fields, nil), arrays, int64(b.Len))
}

// FromBuffers undoes Record, given the record's buffers in Arrow's order. The batch is a view of them.
func FromBuffers(columns []types.Type, rows int, buffers [][]byte) *Batch {
	b := Blank(len(columns))
	b.Len = rows
	for i, v := range b.Cols {
		*v = Vector{Type: columns[i], Layout: columns[i].Layout(), Len: rows, borrowed: true}
		if valid := buffers[0]; len(valid) > 0 {
			v.growValid()
			copy(Raw(v.Valid), valid[:(rows+7)/8])
		}
		if v.Layout == types.Bytes {
			v.Offsets, v.Data, buffers = View[int64](buffers[1])[:rows+1], buffers[2], buffers[3:]
			continue
		}
		if v.Type.Kind == types.Numeric {
			v.Layout = types.I64
			if len(buffers[1]) == rows*types.I128.Width() {
				v.Layout = types.I128
			}
		}
		v.Data, buffers = buffers[1][:rows*v.Layout.Width()], buffers[2:]
	}
	return b
}
