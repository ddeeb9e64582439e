package function

import (
	"math"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// approx_count_distinct keeps a group's hashes, sorted, while they are few, and is exact so long.
// After that it keeps the registers of HyperLogLog, whose standard error is 0.8%.
const (
	registerBits = 14
	registers    = 1 << registerBits
	maxHashes    = 512
)

func init() {
	define("hash of", of(Any), bigint, CannotFail, func(_ []Arg, result types.Type) Kernel {
		var hashes []uint64
		return func(out *vector.Vector, args vectors, n int) error {
			hashes = vector.Hash(hashes, args, n)
			for i, dst := 0, vector.Make[uint64](out, result, n); i < n; i++ {
				// A table's hash is too regular on neighbouring integers.
				dst[i] = xxh3.Hash(vector.Raw(hashes[i : i+1]))
			}
			return nil
		}
	})
	defineStates("sketch of", bigint, func(state []byte, arg *vector.Vector, i int) []byte {
		return addHash(state, vector.Values[uint64](arg)[i])
	}, mergeSketches)
	define("sketch size", of(bytea), bigint, CannotFail|SeesNulls, lenient(func(r *row) (types.Value, error) {
		return intOf(sketchSize(r.str(0)))
	}))
	defineRecipe(
		"approx_count_distinct", of(Any), bigint, Recipe{Pack: "hash of", Inner: "sketch of", Finish: "sketch size"},
	)
}

func addHash(state []byte, hash uint64) []byte {
	if len(state) == registers {
		register := &state[hash>>(64-registerBits)]
		*register = max(*register, byte(bits.LeadingZeros64(hash<<registerBits|1<<(registerBits-1))+1))
		return state
	}
	index, found := slices.BinarySearch(vector.View[uint64](state), hash)
	switch {
	case found:
		return state
	case len(state) == 8*maxHashes:
		return addHash(mergeSketches(make([]byte, registers), state), hash)
	default:
		return slices.Insert(state, 8*index, vector.Raw([]uint64{hash})...)
	}
}

func mergeSketches(state, other []byte) []byte {
	if len(other) < registers {
		for _, hash := range vector.View[uint64](slices.Clone(other)) {
			state = addHash(state, hash)
		}
		return state
	} else if len(state) < registers {
		return mergeSketches(slices.Clone(other), state)
	}
	for i, rank := range other {
		state[i] = max(state[i], rank)
	}
	return state
}

// sketchSize uses Ertl's correction for empty registers, which has no bias at any size.
func sketchSize(state string) int64 {
	if len(state) < registers {
		return int64(len(state) / 8)
	}
	var sum, empty float64
	for _, rank := range []byte(state) {
		if rank == 0 {
			empty += 1.0 / registers
		} else {
			sum += math.Ldexp(1, -int(rank))
		}
	}
	correction := empty
	for weight := 1.0; empty > 1e-20; weight *= 2 {
		empty *= empty
		correction += empty * weight
	}
	return int64(math.Round(registers * registers / (2 * math.Ln2) / (sum + registers*correction)))
}
