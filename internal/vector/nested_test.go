package vector

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/zarrowdb/zarrow/internal/types"
)

// randomNested makes a type that is at most so deep.
func randomNested(r *rand.Rand, depth int) types.Nested {
	leaves := []types.Type{types.Of(types.Text), types.Of(types.Int4), types.Of(types.Bool), types.Decimal(30, 2)}
	if depth == 0 {
		return types.Nested{Leaf: leaves[r.IntN(len(leaves))]}
	}
	part := func(name string) types.Nested {
		n := randomNested(r, r.IntN(depth))
		n.Name = name
		return n
	}
	switch r.IntN(3) {
	case 0:
		return types.Nested{Form: types.Struct, Parts: []types.Nested{part("long"), part("a")}}
	case 1:
		return types.Nested{Form: types.List, Parts: []types.Nested{part("")}}
	default:
		return types.Nested{Form: types.Map, Parts: []types.Nested{{Leaf: leaves[0]}, part("")}}
	}
}

func appendRandom(r *rand.Rand, v *Vector) {
	switch c := v.Children; {
	case r.IntN(6) == 0:
		v.AppendValue(types.Null)
	case c == nil && v.Layout == types.Bytes:
		v.AppendBytes([]byte(strconv.Itoa(r.IntN(50))))
	case c == nil:
		v.AppendValue(types.IntValue(r.Int64N(2)))
	default:
		entries := 1
		if c.Form != types.Struct {
			entries = r.IntN(3)
		}
		for range entries {
			for _, child := range c.Vectors {
				appendRandom(r, child)
			}
		}
		v.EndNested()
	}
}

func TestNestedRowsKeepTheirValuesAndChildrenWhereverTheyAreMoved(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		typ, nested := randomNested(r, 4).Type(), new(Vector)
		nested.Nest(typ)
		for range 100 {
			appendRandom(r, nested)
		}
		flat, rows := nested.Flat(new(Vector)), make([]int32, 30)
		for i := range rows {
			rows[i] = r.Int32N(60)
		}
		var part, picked Vector
		part.Slice(nested, 20, 80)
		picked.Pick(&part, rows)
		copied := New(typ)
		copied.Append(&picked)
		copied.AppendValue(types.Null)
		if copied.Children == nil {
			t.Fatalf("a copy of %s has no children", typ.Shape)
		}
		mixed := New(typ)
		mixed.Append(copied)
		mixed.Append(flat)
		for i, row := range rows {
			want := flat.Value(20 + int(row))
			if picked.Value(i) != want || copied.Value(i) != want || mixed.Value(i) != want {
				t.Fatalf("row %d of %s is no longer %v", row, typ.Shape, want)
			}
		}
		if !mixed.IsNull(len(rows)) || mixed.Value(mixed.Len-1) != flat.Value(flat.Len-1) {
			t.Fatalf("flat rows do not follow nested ones of %s", typ.Shape)
		}
	}
}
