package hashtable

import (
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// interner numbers the strings of one of several keys, so that rows are hashed and compared as integers. It looks at a
// dictionary's entry only once.
type interner struct {
	strings *Table
	scratch Scratch
	// known has the strings' numbers for the codes of the dictionary with this stamp, and then for NULL.
	known codeMap
	stamp uint64

	numbers, some vector.Vector
	codes         []int32
}

// isWorthInterning takes a lasting dictionary as a sign that a column's strings repeat.
func isWorthInterning(v *vector.Vector) bool {
	const mostEntries = 32 << 10
	return v.IsPlain() && v.Dict != nil && v.Dict.Stamp != 0 && v.Dict.Len <= mostEntries
}

func (in *interner) reset() {
	in.strings.Reset()
	in.stamp = 0
}

func (in *interner) insert(v *vector.Vector) []int32 {
	return in.strings.Insert(&in.scratch, &vector.Batch{Cols: []*vector.Vector{v}, Len: v.Len})
}

// number returns the numbers of v's strings, good until the next call. NULL has one too.
func (in *interner) number(v *vector.Vector) *vector.Vector {
	numbers := vector.Make[int32](&in.numbers, types.Of(types.Int4), v.Len)
	if !isWorthInterning(v) {
		copy(numbers, in.insert(v))
		return &in.numbers
	}
	if v.Dict.Stamp != in.stamp {
		in.known.reset(v.Dict.Len + 1)
		in.stamp = v.Dict.Stamp
	}
	codes := v.Codes
	if v.Valid != nil {
		in.codes = append(in.codes[:0], codes...)
		codes = in.codes
		for i := range v.Valid.Cleared(0, v.Len) {
			codes[i] = int32(v.Dict.Len)
		}
	}
	in.known.lookUp(numbers, codes, func(rows []int32) []int32 {
		in.some.Pick(v, rows)
		return in.insert(&in.some)
	})
	return &in.numbers
}
