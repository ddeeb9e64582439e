package simd

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	"unicode/utf8"
)

func checkWords[T Word](t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 2000 {
		values, rows, want := make([]T, 1+r.IntN(1+r.IntN(150))), make([]int32, r.IntN(150)), new(big.Int)
		for i := range values {
			values[i] = T(near(r))
			if i > 0 && r.IntN(2) == 0 {
				values[i] = values[i-1]
			}
			want.Add(want, big.NewInt(int64(values[i])))
		}
		for i := range rows {
			rows[i] = r.Int32N(int32(len(values)))
		}
		high, low := Sum(values)
		if got := big.NewInt(high); got.Lsh(got, 32).Add(got, big.NewInt(low)).Cmp(want) != 0 {
			t.Fatalf("the sum of %v is %v, not %v", values, want, got)
		}
		if least, greatest := Extent(values); least != slices.Min(values) || greatest != slices.Max(values) {
			t.Fatalf("%v do not reach from %d to %d", values, least, greatest)
		}
		agree(t, "Extent", func() []T {
			least, greatest := Extent(values)
			return []T{least, greatest}
		})
		agree(t, "Sum", func() [2]int64 {
			high, low := Sum(values)
			return [2]int64{high + low>>32, int64(uint32(low))}
		})
		agree(t, "SelectOthers", func() []int32 { return SelectOthers(make([]int32, len(values)), values, values[0]) })
		agree(t, "Gather", func() []T {
			dst := make([]T, len(rows))
			Gather(dst, values, rows)
			return dst
		})
		agree(t, "runs", func() [][]int32 {
			ends, dst := make([]uint64, 3), make([]int32, len(values))
			MarkRunEnds(ends, values)
			lasts := append(SelectBits(make([]int32, len(values)), ends), int32(len(values)-1))
			RepeatRuns(dst, slices.Grow(lasts, RunSlack), ends)
			return [][]int32{lasts, dst}
		})
	}
}

func TestKernelsOfWords(t *testing.T) {
	checkWords[int32](t)
	checkWords[int64](t)
}

func TestGatherChecksItsBounds(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("a row before the first was read")
		}
	}()
	Gather(make([]int64, 64), make([]int64, 9), append(make([]int32, 63), -1))
}

func TestCountRunes(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	var text []byte
	for range 400 {
		got := CountRunes(slices.Grow(text, 64))
		if got != utf8.RuneCount(text) || got != CountRunes(slices.Clip(text)) {
			t.Fatalf("%q has not %d characters", text, got)
		}
		text = utf8.AppendRune(text, []rune("aÿ€😀\x7f")[r.IntN(5)])
	}
}

func TestSearch(t *testing.T) {
	for seed := range uint64(500) {
		agree(t, "Step", func() (states []any) {
			r := rand.New(rand.NewPCG(seed, 4))
			slots, next := make([]uint64, 16<<r.IntN(3)), int32(0)
			for round := range 4 {
				const n = 7
				s := Search{make([]uint64, n), make([]int32, n), make([]int32, n), make([]int32, n)}
				for i := range s.Cursors { // Tags of 0 and searches past the last slot are common.
					s.Cursors[i] = r.Uint64N(9)<<32 | uint64(uint32(r.IntN(5)-4))
				}
				s.Step(slots, []int32{0, 1, 2, 3, 5, 6}, []int32{next, -1}[round%2])
				next += int32(len(s.Fresh))
				states = append(states, s, slices.Clone(slots))
			}
			return states
		})
	}
}
