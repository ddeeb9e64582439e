package eval

import (
	"github.com/zarrowdb/zarrow/exec/internal/hashtable"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// in looks the value at index up in a list of constants.
func (p *Program) in(index int, list []*plan.Expr) step {
	items := vector.NewBatch([]types.Type{list[0].Type})
	for _, item := range list {
		items.AppendValues(item.Value)
	}
	probe := hashtable.Probe{Index: hashtable.NewIndex(items, []bool{false}, nil)}
	var out vector.Vector
	return func(b *vector.Batch) (*vector.Vector, error) {
		results := vector.Make[uint8](&out, plan.Boolean, b.Len)
		clear(results)
		rows, _ := probe.Find(&vector.Batch{Cols: p.values[index : index+1], Len: b.Len})
		for _, row := range rows {
			results[row] = 1
		}
		out.AddNulls(p.values[index])
		return &out, nil
	}
}
