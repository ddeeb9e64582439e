package function

import (
	"math/big"
	"math/bits"
	"slices"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file has the variances of integers and numerics, which are exact.

func init() { defineStates("exact moments", num, addExactly, mergeExactly) }

// defineExactly defines a variance that spends some degrees of freedom, or its root.
func defineExactly(name string, spent int64, root bool) {
	for _, k := range of(num, bigint) {
		defineRecipe(name, of(k), num, Recipe{Inner: "exact moments", Finish: "exact " + name})
	}
	define("exact "+name, of(bytea), num, 0, strict(func(r *row) (types.Value, error) {
		return exactVariance(exactWordsIn([]byte(r.str(0))), r.result, spent, root)
	}))
	for _, k := range of(types.Int2, int4) { // whose squares plain sums can hold
		defineRecipe(name, of(k), num, Recipe{Inner: "exact moments", Finish: "exact " + name, Faster: &Recipe{Finish: "exact " + name}})
	}
	define("exact "+name, of(bigint, bigint, num), num, 0, strict(func(r *row) (types.Value, error) {
		sum, squares := r.values[1].Bits, r.values[2].Bits
		return exactVariance(&[exactWords]uint64{0, uint64(r.int(0)), sum.Lo, uint64(sum.Hi), uint64(sum.Hi), squares.Lo, uint64(squares.Hi)}, r.result, spent, root)
	}))
}

// The exact state is words: the scale, the count, the sum in two's complement, and the sum of squares. No sum can overflow.
const countAt, sumAt, squaresAt, exactWords = 1, 2, 5, 10

func addWide(sum, x []uint64) {
	var carry uint64
	for i := range sum {
		sum[i], carry = bits.Add64(sum[i], x[i], carry)
	}
}

func addExactWords(state []byte, x *[exactWords]uint64) []byte {
	if state == nil {
		state = make([]byte, 8*exactWords)
	}
	words := vector.View[uint64](state)
	words[0], words[countAt] = x[0], words[countAt]+x[countAt]
	addWide(words[sumAt:squaresAt], x[sumAt:])
	addWide(words[squaresAt:], x[squaresAt:])
	return state
}

func addExactly(state []byte, arg *vector.Vector, i int) []byte {
	x := arg.Wide(i)
	words, abs := [exactWords]uint64{uint64(arg.Type.Scale), 1, x.Lo, uint64(x.Hi), uint64(x.Hi >> 63)}, x.Abs()
	if words[squaresAt+1], words[squaresAt] = bits.Mul64(abs.Lo, abs.Lo); abs.Hi != 0 {
		wide := abs.Big()
		for i, word := range wide.Mul(wide, wide).Bits() {
			words[squaresAt+i] = uint64(word)
		}
	}
	return addExactWords(state, &words)
}

func exactWordsIn(raw []byte) *[exactWords]uint64 {
	var words [exactWords]uint64
	copy(vector.Raw(words[:]), raw)
	return &words
}

func mergeExactly(state, other []byte) []byte { return addExactWords(state, exactWordsIn(other)) }

// magnitude reads words in two's complement, and drops the sign.
func magnitude(words []uint64) *big.Int {
	flip := uint64(int64(words[len(words)-1]) >> 63)
	digits := make([]big.Word, len(words))
	for i, word := range words {
		digits[i] = big.Word(word ^ flip)
	}
	n := new(big.Int).SetBits(digits)
	return n.Add(n, big.NewInt(int64(flip&1)))
}

// smallSpread returns n×Σx² − (Σx)², if the sum of squares is within one word.
func smallSpread(words *[exactWords]uint64) (spread types.Int128, ok bool) {
	sum := types.Int128{Lo: words[sumAt], Hi: int64(words[sumAt+1])}
	spread, _ = types.Int128{Lo: words[squaresAt]}.Mul(types.Int128{Lo: words[countAt]})
	square, _ := sum.Mul(sum) // which is no greater
	return spread.Add(square.Neg()), slices.Max(words[squaresAt+1:]) == 0
}

func exactVariance(words *[exactWords]uint64, result types.Type, spent int64, root bool) (types.Value, error) {
	n, scale := int64(words[countAt]), int(words[0])
	if n <= spent {
		return types.Null, nil
	}
	pairs, _ := types.Widen(n).Mul(types.Widen(n - spent))
	if spread, ok := smallSpread(words); ok && root && spread.Fits(20) { // so that the root's digits are within those of precise
		deviation := preciseOf(spread).over(preciseOf(pairs)).sqrt()
		return types.Value{Bits: deviation.times(preciseOf(types.Pow10[result.Scale])).over(preciseOf(types.Pow10[scale])).rounded()}, nil
	}
	sum, spread, divisor := magnitude(words[sumAt:squaresAt]), magnitude(words[squaresAt:]), pairs.Big()
	spread.Sub(spread.Mul(spread, big.NewInt(n)), sum.Mul(sum, sum))
	shift := int(result.Scale) - 2*scale
	if root {
		guard := types.Pow10[result.Scale+2].Big()
		spread.Sqrt(spread.Quo(spread.Mul(spread, guard.Mul(guard, guard)), divisor))
		shift, divisor = -scale-2, big.NewInt(1)
	}
	x, ok := types.Quotient(spread, shift, divisor)
	if !ok {
		return types.Null, types.ErrNumericOverflow
	}
	return types.Value{Bits: x}, nil
}
