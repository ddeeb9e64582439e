package function

import (
	byteorder "encoding/binary"

	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/numeric"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// defineExactly defines the variance of integers and numerics, or its root, which may spend a degree of freedom.
// Their sums are exact, so it needs only those of the values and of their squares.
func defineExactly(name string, spent int64, root bool) {
	finish := "exact " + name
	for _, k := range of(num, bigint, types.Int2, int4) {
		defineRecipe(name, of(k), num, Recipe{Inner: exactMoments, Finish: finish, Faster: &Recipe{Finish: finish}})
	}
	defineRoughVariance(finish, spent, root)
	variance := func(m exactSums) types.Value {
		if m.count <= spent {
			return types.Null
		}
		return types.FreeValue(numeric.Variance(m.count, spent, m.sum, m.squares, root))
	}
	define(finish, of(bytea), num, 0, strict(func(r *row) (types.Value, error) {
		return variance(decodeSums([]byte(r.str(0)))), nil
	}))
	define(finish, of(bigint, num, num), num, 0, func(bound []Arg, result types.Type) Kernel {
		account := accountOf(bound)
		var scratch [2][]numeric.Short
		return func(out *vector.Vector, args vectors, n int) error {
			out.Reset(result)
			out.Reserve(n, n*numeric.LongestShort)
			sums, squares := shortsOf(&scratch[0], bound[1], args[1]), shortsOf(&scratch[1], bound[2], args[2])
			for i, count := range vector.Values[int64](args[0]) {
				if sums != nil && squares != nil && count > spent {
					if x, ok := numeric.ShortVariance(count, spent, sums[i], squares[i], root); ok {
						out.AppendShort(x)
						continue
					}
				}
				account.Work(meter.CostlyRow)
				out.AppendValue(variance(exactSums{count, args[1].Number(i), args[2].Number(i)}))
			}
			return nil
		}
	})
}

// exactMoments keeps the three in one state, for values that must be read only once.
const exactMoments = "exact moments"

func init() {
	add := func(state []byte, arg *vector.Vector, i int) []byte {
		x := arg.Number(i)
		return exactSums{1, x, x.Square()}.addTo(state)
	}
	defineStates(exactMoments, num, add, func(state, other []byte) []byte { return decodeSums(other).addTo(state) })
}

type exactSums struct {
	count        int64
	sum, squares number
}

// A state is the count, the length of the sum, the sum, and the sum of squares.
func decodeSums(state []byte) exactSums {
	if len(state) == 0 {
		return exactSums{}
	}
	count, sum := byteorder.LittleEndian.Uint64(state), state[16:]
	length := byteorder.LittleEndian.Uint64(state[8:])
	return exactSums{int64(count), numeric.Decode(sum[:length]), numeric.Decode(sum[length:])}
}

func (m exactSums) addTo(state []byte) []byte {
	old := decodeSums(state)
	sum := old.sum.Plus(m.sum).Encode(nil)
	state = byteorder.LittleEndian.AppendUint64(state[:0], uint64(old.count+m.count))
	state = byteorder.LittleEndian.AppendUint64(state, uint64(len(sum)))
	return old.squares.Plus(m.squares).Encode(append(state, sum...))
}
