package hashtable

import (
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Encode returns strings as codes into a sealed dictionary of their distinct values, or nil if there are more than
// most.
func Encode(strings *vector.Vector, most int) *vector.Vector {
	table, coded := NewTable([]types.Type{strings.Type}), new(vector.Vector)
	codes := coded.MakeCodes(table.Keys.Cols[0], strings.Len)
	var scratch Scratch
	var chunk vector.Vector
	for from := 0; from < strings.Len; from += vector.BatchSize {
		chunk.Slice(strings, from, min(from+vector.BatchSize, strings.Len))
		copy(codes[from:], table.Insert(&scratch, &vector.Batch{Cols: []*vector.Vector{&chunk}, Len: chunk.Len}))
		if table.Keys.Len > most {
			return nil
		}
	}
	table.Keys.Cols[0].Seal()

	coded.AddNulls(strings)
	return coded
}
