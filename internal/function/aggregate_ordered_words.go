package function

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file spares most percentiles their sort, and them and modes all but eight bytes for a value. Each value is
// collected as an integer that orders as it does, and from which it can be had again.

const (
	orderedWord  = "ordered word"
	collectWords = "collect words"
	// Descending follows the name of a Faster recipe's Finish if the values are in descending order.
	Descending = " descending"
)

// FitsOrderedWord reports whether an ordered-set aggregate's Faster recipe takes values of a type.
func FitsOrderedWord(aggregate string, t types.Type) bool {
	const wordDigits = 18
	if t.Kind.IsFloat() {
		return aggregate != "mode" // 0 and -0 are equal, and have different words.
	}
	return t.IsWord() || (t.IsDecimal() && t.Precision <= wordDigits)
}

func defineCollectingWords() {
	define(orderedWord, of(Element), bigint, 0, rowwise(func(args vectors, i int) (int64, error) {
		switch v := args[0]; {
		case v.Type.Kind.IsFloat():
			x := vector.Values[float64](v)[i]
			if x != x {
				x = math.NaN() // One with its sign set would come first.
			}
			return orderBits(int64(math.Float64bits(x))), nil
		case !v.Type.IsDecimal():
			return v.Rank(i), nil
		case v.Wide(i).IsNarrow():
			return int64(v.Wide(i).Lo), nil
		default:
			return 0, outOfRange(types.Numeric)
		}
	}))
	defineStates(collectWords, bigint, func(state []byte, arg *vector.Vector, i int) []byte {
		return littleEndian.AppendUint64(state, vector.Values[uint64](arg)[i])
	}, func(state, other []byte) []byte { return append(state, other...) })
}

// orderBits makes a float's bits order as integers do. It is its own inverse.
func orderBits(bits int64) int64 { return bits ^ (bits>>63)&math.MaxInt64 }

func valueOfWord(t types.Type, word int64) types.Value {
	switch {
	case t.Kind.IsFloat():
		return types.FloatValue(math.Float64frombits(uint64(orderBits(word))))
	case t.IsDecimal():
		return types.Value{Bits: types.Widen(word)}
	default:
		return types.IntValue(word)
	}
}

// finishingWords defines a Faster recipe. Its Finish gets the state, a NULL of the values' type, and any shares.
func finishingWords(name string, params []types.Kind, returns types.Kind, finish finisher) *Recipe {
	recipe, last := &Recipe{Pack: orderedWord, Inner: collectWords, Finish: name + " of words"}, len(params)-1
	for suffix, flip := range map[string]int64{"": 0, Descending: -1} {
		define(recipe.Finish+suffix, append(of(bytea, params[last]), params[:last]...), returns, SeesNulls,
			lenient(func(r *row) (types.Value, error) {
				if r.has(2) && r.values[2].Null {
					return types.Null, nil
				}
				words := make([]int64, len(r.str(0))/8)
				copy(vector.Raw(words), r.str(0))
				for i := range words {
					words[i] ^= flip
				}
				sorted := placeDeciding(r, words)
				for _, rank := range sorted.ranks {
					sorted.values = append(sorted.values, valueOfWord(r.typ(1), words[rank]^flip))
				}
				return finish.orNull(r, sorted)
			}))
	}
	return recipe
}

// placeDeciding puts in their places the words that decide a result, and returns those places, but no values yet.
func placeDeciding(r *row, words []int64) ranked {
	const manyRanks = 32
	sorted := ranked{count: len(words)}
	switch {
	case len(words) == 0:
		return sorted
	case !r.has(2):
		slices.Sort(words)
		return ranked{count: 1, ranks: []int{longestRun(words, func(a, b int64) bool { return a == b })}}
	}
	sorted.ranks = slices.DeleteFunc(decidingRanks(r, int64(len(words))), func(rank int) bool {
		return rank >= len(words)
	})
	if len(sorted.ranks) >= manyRanks {
		slices.Sort(words)
	} else {
		placeAll(words, sorted.ranks, 0)
	}
	return sorted
}

// placeAll moves to each of some rising ranks the word that sorting would put there. The first word has a given rank.
func placeAll(words []int64, ranks []int, first int) {
	for len(ranks) > 0 {
		pivot := words[rand.IntN(len(words))]
		through := moveUpTo(words, pivot)
		less := 0
		if pivot > math.MinInt64 && ranks[0] < first+through {
			less = moveUpTo(words[:through], pivot-1)
		}
		before, _ := slices.BinarySearch(ranks, first+less)
		after, _ := slices.BinarySearch(ranks, first+through)
		placeAll(words[:less], ranks[:before], first)
		words, ranks, first = words[through:], ranks[after:], first+through
	}
}

// moveUpTo puts first the words up to a limit, without a branch, and returns how many they are.
func moveUpTo(words []int64, limit int64) (n int) {
	for i, word := range words {
		words[i], words[n] = words[n], word
		n += vector.Bit(word <= limit)
	}
	return n
}
