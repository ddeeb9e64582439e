package block

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v17/arrow/ipc"
	"google.golang.org/grpc/mem"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func TestAChunkComesBackAsItWas(t *testing.T) {
	narrow, wide := types.IntValue(-7), types.Value{Bits: types.Pow10[30]}
	samples := map[types.Type][]types.Value{
		types.Of(types.Bool):   {types.BoolValue(true)},
		types.Of(types.Int4):   {narrow},
		types.Of(types.Float8): {types.FloatValue(0.5)},
		types.Decimal(37, 2):   {narrow}, types.Decimal(38, 2): {wide, narrow}, types.Of(types.Interval): {narrow},
		types.Of(types.Text):  {types.TextValue("naïve"), types.Null},
		types.Of(types.Bytea): {types.TextValue("")},
		types.Of(types.Int8):  {types.Null, narrow, narrow},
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
			got := encoded.Decode(columns)
			for i := range rows {
				if got.Len != rows || !vector.SameRow(got, i, b, i) {
					t.Fatalf("row %d of %d differs", i, rows)
				}
			}
			if got.Footprint() > int64(2*len(encoded.Data)) {
				t.Errorf("%d bytes count as %d", len(encoded.Data), got.Footprint())
			}
			if r, err := ipc.NewReader(bytes.NewReader(encoded.Data)); err != nil || !r.Next() ||
				r.Record().NumRows() != int64(rows) {
				t.Errorf("Arrow does not read %d rows: %v", rows, err)
			}
		}
	}
}

func TestAChunkChangedOnItsWayIsNotSound(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	data := make([]byte, 50_000)
	for i := range data {
		data[i] = byte(r.Uint32())
	}
	sent, err := codec{}.Marshal(outgoing{parts: parts{data}, crc: parts{data}.checksum(), chunks: 1})
	if err != nil {
		t.Fatal(err)
	}
	receive := func(wire []byte) (got incoming) {
		var frames mem.BufferSlice
		for frame := range slices.Chunk(wire, 1+r.IntN(20_000)) {
			frames = append(frames, mem.SliceBuffer(frame))
		}
		if err := (codec{}).Unmarshal(frames, &got); err != nil {
			t.Fatal(err)
		}
		return got
	}
	for range 200 {
		wire := sent.Materialize()
		if got := receive(wire); got.Chunks != 1 || !bytes.Equal(got.Data, data) {
			t.Fatal("a whole chunk does not arrive")
		}
		if cut := r.IntN(len(wire)); receive(wire[:cut]).Chunks > 0 {
			t.Fatalf("a chunk cut at %d passes", cut)
		}
		at := r.IntN(len(wire))
		wire[at] ^= 1 << r.IntN(8)
		if receive(wire).Chunks > 0 {
			t.Fatalf("a chunk changed at %d passes", at)
		}
	}
}
