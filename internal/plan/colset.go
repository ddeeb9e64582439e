package plan

import (
	"math/bits"
	"slices"
)

// ColSet is a set of columns. Its methods return new sets.
type ColSet []uint64

// SetOf makes a set.
func SetOf(ids ...ColID) ColSet {
	var s ColSet
	for _, id := range ids {
		s.add(id)
	}
	return s
}

func (s *ColSet) add(id ColID) {
	for int(id/64) >= len(*s) {
		*s = append(*s, 0)
	}
	(*s)[id/64] |= 1 << (id % 64)
}

func (s ColSet) word(i int) uint64 {
	if i < len(s) {
		return s[i]
	}
	return 0
}

func (s ColSet) combine(o ColSet, f func(a, b uint64) uint64) ColSet {
	result := make(ColSet, max(len(s), len(o)))
	for i := range result {
		result[i] = f(s.word(i), o.word(i))
	}
	return result
}

// Has reports whether id is in the set.
func (s ColSet) Has(id ColID) bool { return s.word(int(id/64))>>(id%64)&1 != 0 }

// Union returns the columns in either set.
func (s ColSet) Union(o ColSet) ColSet {
	return s.combine(o, func(a, b uint64) uint64 { return a | b })
}

// Intersect returns the columns in both sets.
func (s ColSet) Intersect(o ColSet) ColSet {
	return s.combine(o, func(a, b uint64) uint64 { return a & b })
}

// Minus returns the columns of s that are not in o.
func (s ColSet) Minus(o ColSet) ColSet {
	return s.combine(o, func(a, b uint64) uint64 { return a &^ b })
}

// IsEmpty reports whether the set has no column.
func (s ColSet) IsEmpty() bool { return !slices.ContainsFunc(s, func(w uint64) bool { return w != 0 }) }

// Within reports whether every column of s is in o.
func (s ColSet) Within(o ColSet) bool { return s.Minus(o).IsEmpty() }

// Meets reports whether the sets share a column.
func (s ColSet) Meets(o ColSet) bool { return !s.Intersect(o).IsEmpty() }

// IDs lists the columns in rising order.
func (s ColSet) IDs() []ColID {
	var ids []ColID
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			ids = append(ids, ColID(64*i+bits.TrailingZeros64(word)))
		}
	}
	return ids
}
