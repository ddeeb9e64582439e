package block

import (
	"testing"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func TestAChunkKeepsChildVectors(t *testing.T) {
	money := types.Nested{Leaf: types.Decimal(30, 2)}
	typ := types.Nested{Form: types.Struct, Parts: []types.Nested{
		{Name: "none", Form: types.Map, Parts: []types.Nested{{Leaf: types.Of(types.Text)}, money}},
		{Name: "some", Form: types.List, Parts: []types.Nested{money}},
	}}.Type()
	columns := []types.Type{typ, typ, types.Of(types.Int4)}
	b := vector.NewBatch(columns)
	b.Cols[0].Nest(typ)
	fields := b.Cols[0].Children.Vectors
	fields[0].EndNested()
	fields[1].Children.Vectors[0].AppendValue(types.IntValue(150))
	fields[1].EndNested()
	b.Cols[0].EndNested()
	b.Cols[1].AppendValue(types.TextValue("{}"))
	b.Cols[2].AppendValue(types.IntValue(7))
	b.Len = 1
	b.AppendNulls()

	encoded, err := Encode(b)
	if err != nil {
		t.Fatal(err)
	}
	back := encoded.Decode(columns)
	if back.Cols[0].Children == nil || back.Cols[1].Children != nil {
		t.Error("a column has changed its form")
	}
	for i, want := range []types.Value{
		types.TextValue(`{"none": {}, "some": [1.50]}`), types.TextValue("{}"), types.IntValue(7),
	} {
		if got := back.Cols[i].Value(0); got != want || !back.Cols[i].IsNull(1) {
			t.Errorf("column %d has %v, want %v and then NULL", i, got, want)
		}
	}
}
