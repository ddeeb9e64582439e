package block

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func TestAPieceComesBackAsItWas(t *testing.T) {
	narrow, wide := types.IntValue(-7), types.Value{Bits: types.Pow10[30]}
	samples := map[types.Type][]types.Value{
		types.Of(types.Bool): {types.BoolValue(true)}, types.Of(types.Int4): {narrow}, types.Of(types.Float8): {types.FloatValue(0.5)},
		types.Decimal(37, 2): {narrow}, types.Decimal(38, 2): {wide, narrow}, types.Of(types.Interval): {narrow},
		types.Of(types.Text): {types.TextValue("naïve"), types.Null}, types.Of(types.Bytea): {types.TextValue("")}, types.Of(types.Int8): {types.Null, narrow, narrow},
	}
	for _, columns := range [][]types.Type{nil, slices.Collect(maps.Keys(samples))} {
		for _, rows := range []int{1, 2, 7, 64, 65, 3000} {
			b := vector.NewBatch(columns)
			for i := range rows {
				var row []types.Value
				for _, column := range columns {
					row = append(row, samples[column][i%len(samples[column])])
				}
				b.AppendValues(row...)
			}
			encoded, err := Encode(b)
			if err != nil {
				t.Fatal(err)
			}
			got, err := encoded.Decode(columns)
			for i := range rows {
				if err != nil || got.Len != rows || !vector.SameRow(got, i, b, i) {
					t.Fatalf("row %d of %d differs, %v", i, rows, err)
				}
			}
			if r, err := ipc.NewReader(bytes.NewReader(encoded.Data)); err != nil || !r.Next() || r.Record().NumRows() != int64(rows) {
				t.Errorf("Arrow does not read %d rows: %v", rows, err)
			}
		}
	}
}
