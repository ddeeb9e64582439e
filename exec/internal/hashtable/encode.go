package hashtable

import (
	"github.com/zarrowdb/zarrow/internal/team"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Encode returns strings as codes into a sealed dictionary of their distinct values, or nil if there are more than
// most. Each member of the team encodes a range with a dictionary of its own, and those are then merged.
func Encode(strings *vector.Vector, most int, t *team.Team) *vector.Vector {
	table, coded := NewTable([]types.Type{strings.Type}), new(vector.Vector)
	// Most columns show in their first rows that they have too many values.
	if !encodeRange(table, make([]int32, vector.BatchSize), strings, 0, min(vector.BatchSize, strings.Len), most) {
		return nil
	}
	codes := coded.MakeCodes(table.Keys.Cols[0], strings.Len)
	parts := make([]*Table, t.Parts(strings.Len))
	t.EachRange(strings.Len, func(part, from, to int) {
		own := NewTable([]types.Type{strings.Type})
		if encodeRange(own, codes[from:to], strings, from, to, most) {
			parts[part] = own
		}
	})
	merged := make([][]int32, len(parts))
	for i, own := range parts {
		if own == nil {
			return nil
		}
		merged[i] = make([]int32, own.Keys.Len)
		if !encodeRange(table, merged[i], own.Keys.Cols[0], 0, own.Keys.Len, most) {
			return nil
		}
	}
	t.EachRange(strings.Len, func(part, from, to int) { vector.Gather(codes[from:to], merged[part], codes[from:to]) })
	table.Keys.Cols[0].Seal()
	coded.AddNulls(strings)
	return coded
}

// encodeRange adds some strings to a table and fills codes with their numbers. It reports whether the table has kept
// to most values.
func encodeRange(table *Table, codes []int32, strings *vector.Vector, from, to, most int) bool {
	var scratch Scratch
	var chunk vector.Vector
	for at := from; at < to && table.Keys.Len <= most; at += vector.BatchSize {
		chunk.Slice(strings, at, min(at+vector.BatchSize, to))
		copy(codes[at-from:], table.Insert(&scratch, &vector.Batch{Cols: []*vector.Vector{&chunk}, Len: chunk.Len}))
	}
	return table.Keys.Len <= most
}
