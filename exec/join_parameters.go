package exec

import (
	"encoding/binary"

	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/exec/internal/hashtable"
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file has what the two uses of a plan.Specialization share. If the parameters are the right side's, its rows are
// put in classes by their values, and each left row is searched for once in each class. If they are the left side's,
// the right side is indexed once for each value that recurs.
// Where both sides have some, it is put in classes for each such value.

var classType = types.Of(types.Int4)

// specialized returns the join that a specialization describes. Its batches have the columns that its conditions read
// from the original's, then the class, and on one side then the parameters.
func (j *join) specialized(s plan.Specialization) (sub *join, fromLeft *picker, fromRight []int) {
	uses := plan.Uses(s.Join.Conds...)
	sub = &join{Join: s.Join, pipeline: j.pipeline, search: s.Search}
	sub.left, sub.right = uses.Intersect(j.Left.Output()).IDs(), uses.Intersect(j.Right.Output()).IDs()
	fromLeft, fromRight = newPicker(sub.left, j.left), eval.Ordinals(sub.right, j.right)
	sub.left, sub.right = append(sub.left, s.LeftClass), append(sub.right, s.RightClass)
	if s.Join.Left.Output().Has(s.Columns[0]) {
		sub.left = append(sub.left, s.Columns...)
	} else {
		sub.right = append(sub.right, s.Columns...)
	}
	return sub, fromLeft, fromRight
}

// specializedSide returns a specialized join's build side. keys says which rows are in each class, and the parameters
// are those that the side has.
func specializedSide(keys *hashtable.Index, rows *vector.Batch, parameters []*vector.Vector) *buildSide {
	class := new(vector.Vector)
	copy(vector.Make[int32](class, classType, rows.Len), keyNumbers(keys, rows.Len))
	return &buildSide{rows: withColumns(withColumns(rows, class), parameters...), count: rows.Len, index: keys}
}

// searchesOf returns such a side's indexes without its rows, or nil if its search cannot be computed.
func (j *join) searchesOf(side *buildSide, m *meter.Meter) *buildSide {
	searches := j.indexBranches(side, m)
	if searches == nil {
		return nil
	}
	return &buildSide{index: side.index, searches: searches}
}

// appendIdentity appends bytes that are the same only for rows whose values no function can tell apart. Being equal is
// not enough, as 1.0 and 1.00 are.
func appendIdentity(dst []byte, values *vector.Batch, row int) []byte {
	var value types.Value
	for _, column := range values.Cols {
		column.Load(&value, row)
		dst = append(dst, byte(vector.Bit(value.Null)))
		if value.Null {
			continue
		}
		dst = binary.LittleEndian.AppendUint64(dst, value.Bits.Lo)
		dst = binary.LittleEndian.AppendUint64(dst, uint64(value.Bits.Hi))
		dst = append(binary.AppendUvarint(dst, uint64(len(value.Str))), value.Str...)
	}
	return dst
}
