package vector

import (
	"fmt"
	"slices"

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

// FromRecord undoes Record. The batch is a view of the record's buffers.
func FromRecord(record arrow.Record, columns []types.Type) (*Batch, error) {
	if int(record.NumCols()) != len(columns) {
		return nil, fmt.Errorf("record has %d columns, want %d", record.NumCols(), len(columns))
	}
	b := Blank(len(columns))
	b.Len = int(record.NumRows())
	for i, v := range b.Cols {
		data := record.Column(i).Data()
		layout := slices.IndexFunc(arrowTypes, func(t arrow.DataType) bool { return t.ID() == data.DataType().ID() })
		if layout < 0 {
			return nil, fmt.Errorf("record has a column of type %s", data.DataType())
		}
		buffers := data.Buffers()
		*v = Vector{Type: columns[i], Layout: types.Layout(layout), Len: b.Len, borrowed: true}
		if values := buffers[len(buffers)-1]; values != nil {
			v.Data = values.Bytes()
		}
		if v.Layout == types.Bytes {
			v.Offsets = View[int64](buffers[1].Bytes())[:b.Len+1]
		} else {
			v.Data = v.Data[:b.Len*v.Layout.Width()]
		}
		if data.NullN() > 0 {
			v.growValid()
			copy(Raw(v.Valid), buffers[0].Bytes()[:(b.Len+7)/8])
		}
	}
	return b, nil
}
