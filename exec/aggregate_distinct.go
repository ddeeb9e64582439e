package exec

import (
	"github.com/zarrowdb/zarrow/exec/internal/hashtable"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// distinct passes an accumulator each value of each group once.
type distinct struct {
	function.Accumulator
	seen           *hashtable.Table
	scratch        hashtable.Scratch
	groups, values vector.Vector
	rows, of       []int32
}

var groupType = types.Of(types.Int4)

func newDistinct(inner function.Accumulator, t types.Type) *distinct {
	return &distinct{Accumulator: inner, seen: hashtable.NewTable([]types.Type{groupType, t})}
}

func (d *distinct) Add(arg *vector.Vector, groups function.Groups) error {
	d.groups.Wrap(groupType, types.I32, vector.Raw(groups.Of))
	d.rows = d.seen.InsertNew(&d.scratch, &vector.Batch{Cols: []*vector.Vector{&d.groups, arg}, Len: arg.Len}, d.rows)
	d.of = vector.Resize(d.of, len(d.rows))
	vector.Gather(d.of, groups.Of, d.rows)
	d.values.Pick(arg, d.rows)
	return d.Accumulator.Add(&d.values, function.Groups{Of: d.of, Count: groups.Count})
}

func (d *distinct) Footprint() int64 { return d.Accumulator.Footprint() + d.seen.Footprint() }
