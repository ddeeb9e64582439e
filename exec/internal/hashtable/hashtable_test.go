package hashtable

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

var bigint = []types.Type{types.Of(types.Int8)}

// Key sequences that take each short cut, and that make one give up midway.
var sequences = map[string]func(r *rand.Rand, i int) types.Value{
	"dense":      func(r *rand.Rand, _ int) types.Value { return types.IntValue(r.Int64N(3000) - 1500) },
	"falling":    func(_ *rand.Rand, i int) types.Value { return types.IntValue(int64(-i / 3)) },
	"at the top": func(r *rand.Rand, _ int) types.Value { return types.IntValue(math.MaxInt64 - r.Int64N(500)) },
	"at the ends": func(r *rand.Rand, i int) types.Value {
		return types.IntValue(math.MaxInt64 - 5 + r.Int64N(int64(5+i/5000)))
	},
	"late NULLs": func(r *rand.Rand, i int) types.Value {
		return types.Value{Bits: types.Widen(r.Int64N(900)), Null: i > 9000 && i%5 == 0}
	},
	"early NULLs": func(r *rand.Rand, i int) types.Value {
		return types.Value{Bits: types.Widen(r.Int64N(int64(1+i/10)) + 7), Null: i < 3000 || i%5 == 0}
	},
	"rising":           func(_ *rand.Rand, i int) types.Value { return types.IntValue(int64(3*i - 40)) },
	"rising far apart": func(_ *rand.Rand, i int) types.Value { return types.IntValue(int64(i) << 30) },
	"rising, one twice": func(_ *rand.Rand, i int) types.Value {
		return types.IntValue(int64(i - vector.Bit(i > 7000)))
	},
	"rising, one NULL": func(_ *rand.Rand, i int) types.Value {
		return types.Value{Bits: types.Widen(int64(i)), Null: i == 7000}
	},
	"scattered": func(r *rand.Rand, _ int) types.Value { return types.IntValue(r.Int64N(1<<20) * 0x1234567) },
}

func batchOf(next func(*rand.Rand, int) types.Value, seed uint64, n int) *vector.Batch {
	r, b := rand.New(rand.NewPCG(seed, 0)), vector.NewBatch(bigint)
	for i := range n {
		b.AppendValues(next(r, i))
	}
	return b
}

func TestGrouperAgreesWithAMap(t *testing.T) {
	for name, next := range sequences {
		g, want := NewGrouper(bigint), map[types.Value]bool{}
		_ = batchOf(next, 1, 300_000).Chunks(func(b *vector.Batch) error { // enough for hashes to collide
			for i, id := range g.Assign(b) {
				want[b.Cols[0].Value(i)] = true
				if !vector.Same(b.Cols[0], i, g.Keys().Cols[0], int(id)) {
					t.Fatalf("%s: a row is in the wrong group", name)
				}
			}
			return nil
		})
		if g.Keys().Len != len(want) {
			t.Errorf("%s: %d groups, want %d", name, g.Keys().Len, len(want))
		}
	}
}

func TestGroupsKeepTheirNumbersWhenAFarKeyEndsTheArray(t *testing.T) {
	const n = 400_000 // enough for hashes to collide
	dense, g := batchOf(sequences["rising"], 1, n), NewGrouper(bigint)
	assign := func() (ids []int32) {
		_ = dense.Chunks(func(b *vector.Batch) error {
			ids = append(ids, g.Assign(b)...)
			return nil
		})
		return ids
	}
	before := assign()
	g.Assign(batchOf(sequences["at the top"], 1, 1))
	if !slices.Equal(assign(), before) || g.Len() != n+1 {
		t.Errorf("some of %d groups have changed their numbers", g.Len())
	}
}

func TestGrouperTakesAStringInAnyDictionaryOrNone(t *testing.T) {
	text, r := types.Of(types.Text), rand.New(rand.NewPCG(1, 0))
	g, want := NewGrouper([]types.Type{text, bigint[0]}), map[[2]types.Value]bool{}
	for round := range 40 {
		dictionary, codes := vector.New(text), make([]int32, vector.BatchSize)
		for range 300 {
			dictionary.AppendValue(types.Value{Str: strconv.Itoa(r.IntN(200)), Null: r.IntN(9) == 0})
		}
		for i := range codes {
			codes[i] = r.Int32N(300)
		}
		if round%4 != 3 {
			dictionary.Seal()
		}
		if round == 20 {
			g.Reset()
			clear(want)
		}
		b := &vector.Batch{
			Cols: []*vector.Vector{
				new(vector.Vector), batchOf(sequences["dense"], uint64(round%3), len(codes)).Cols[0],
			},
			Len: len(codes),
		}
		b.Cols[0].Pick(dictionary, codes)
		ids, keys := g.Assign(b), g.Keys()
		for i, id := range ids {
			want[[2]types.Value{b.Cols[0].Value(i), b.Cols[1].Value(i)}] = true
			if !vector.SameRow(b, i, keys, int(id)) {
				t.Fatal("a row is in the wrong group")
			}
		}
		if g.Len() != len(want) {
			t.Fatalf("%d groups, want %d", g.Len(), len(want))
		}
	}
}

func TestIndexAndRuntimeFilterAgreeWithAMap(t *testing.T) {
	for name, next := range sequences {
		build, probe, want := batchOf(next, 1, 12_000), batchOf(next, 2, 20_000), map[types.Value][]int32{}
		for i := range build.Len {
			want[build.Cols[0].Value(i)] = append(want[build.Cols[0].Value(i)], int32(i))
		}
		delete(want, types.Null)
		finder := Probe{Index: NewIndex(build, []bool{false}, nil)}
		rows, ids := finder.Find(probe)
		passed := NewRuntimeFilter(build.Cols, nil).Pass(new(Scratch), probe.Cols[0])
		for row := range int32(probe.Len) {
			var got []int32
			if i, found := slices.BinarySearch(rows, row); found && finder.InOrder {
				got = ids[i : i+1]
			} else if found {
				got = finder.Of(ids[i])
			}
			_, passes := slices.BinarySearch(passed, row)
			if !slices.Equal(got, want[probe.Cols[0].Value(int(row))]) || (got != nil && !passes) {
				t.Fatalf("%s: row %d matches %v, and passes the runtime filter: %v", name, row, got, passes)
			}
		}
		if name == "scattered" && len(passed) > len(rows)+probe.Len/20 {
			t.Errorf("the Bloom filter passes %d rows for %d matches", len(passed), len(rows))
		}
	}
}

func TestAnUnbrokenRangeOfKeysHasNoOthers(t *testing.T) {
	numbers := func(from, to int64) *vector.Batch {
		b := vector.NewBatch(bigint)
		for ; from < to; from, b.Len = from+1, b.Len+1 {
			b.Cols[0].AppendValue(types.IntValue(from))
		}
		return b
	}
	for _, count := range []int{1, 63, 64, 65, 128, vector.BatchSize + 7} {
		finder := Probe{Index: NewIndex(numbers(-5, int64(count)-5), []bool{false}, nil)}
		rows, ids := finder.Find(numbers(-6, int64(count)+200))
		if !finder.InOrder || !slices.Equal(rows, vector.Identity(count + 1)[1:]) ||
			!slices.Equal(ids, vector.Identity(count)) {
			t.Errorf("%d keys match the rows %v, with the numbers %v", count, rows, ids)
		}
	}
}
