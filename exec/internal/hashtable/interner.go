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
	// known holds a string's number plus one for each code of the dictionary with this stamp, and then for NULL.
	known []int32
	stamp uint64

	numbers, some vector.Vector
	rows          []int32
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
		in.known, in.stamp = vector.Resize(in.known[:0], v.Dict.Len+1), v.Dict.Stamp
		clear(in.known)
	}
	copy(numbers, v.Codes)
	for i := range v.Valid.Cleared(0, v.Len) {
		numbers[i] = int32(v.Dict.Len)
	}
	known, unknown := in.known, in.rows[:0]
	for i, code := range numbers {
		if number := known[code]; number != 0 {
			numbers[i] = number - 1
		} else {
			unknown = append(unknown, int32(i))
		}
	}
	in.rows = unknown
	if len(unknown) > 0 {
		in.some.Pick(v, unknown)
		for i, number := range in.insert(&in.some) {
			known[numbers[unknown[i]]], numbers[unknown[i]] = number+1, number
		}
	}
	return &in.numbers
}
