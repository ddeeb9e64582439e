package plan

import (
	"math/bits"
	"slices"
)

// ColSet is a set of columns. Its methods change no set that they are given, but may return one of them.
//
// It is a bitmap whose first element counts the zero words left out before the rest. So a few columns
// take little room, however many the query has. Neither its first nor its last word is zero.
type ColSet []uint64

// SetOf makes a set.
func SetOf(ids ...ColID) ColSet {
	if len(ids) == 0 {
		return nil
	}
	s := spanning(int(slices.Min(ids)/64), int(slices.Max(ids)/64)+1)
	for _, id := range ids {
		s[1+int(id/64)-s.from()] |= 1 << (id % 64)
	}
	return s
}

// spanning makes room for the words from one index up to another.
func spanning(from, to int) ColSet {
	s := make(ColSet, 1+to-from)
	s[0] = uint64(from)
	return s
}

// from and to enclose the indexes of a set's words. The set must not be empty.
func (s ColSet) from() int { return int(s[0]) }
func (s ColSet) to() int   { return int(s[0]) + len(s) - 1 }

func (s ColSet) word(i int) uint64 {
	if len(s) == 0 || i < s.from() || i >= s.to() {
		return 0
	}
	return s[1+i-s.from()]
}

// trimmed drops the zero words at both ends of a set that has just been made.
func (s ColSet) trimmed() ColSet {
	for len(s) > 1 && s[len(s)-1] == 0 {
		s = s[:len(s)-1]
	}
	for len(s) > 1 && s[1] == 0 {
		s[1] = s[0] + 1
		s = s[1:]
	}
	if len(s) == 1 {
		return nil
	}
	return s
}

// Has reports whether id is in the set.
func (s ColSet) Has(id ColID) bool { return s.word(int(id/64))>>(id%64)&1 != 0 }

// Union returns the columns in either set.
func (s ColSet) Union(o ColSet) ColSet {
	if len(s) < len(o) {
		s, o = o, s
	}
	if o.Within(s) {
		return s
	}
	union := spanning(min(s.from(), o.from()), max(s.to(), o.to()))
	copy(union[1+s.from()-union.from():], s[1:])
	for i, word := range o[1:] {
		union[1+o.from()+i-union.from()] |= word
	}
	return union
}

// Intersect returns the columns in both sets.
func (s ColSet) Intersect(o ColSet) ColSet {
	if !s.Meets(o) {
		return nil
	}
	both := spanning(max(s.from(), o.from()), min(s.to(), o.to()))
	for i := both.from(); i < both.to(); i++ {
		both[1+i-both.from()] = s.word(i) & o.word(i)
	}
	return both.trimmed()
}

// Minus returns the columns of s that are not in o.
func (s ColSet) Minus(o ColSet) ColSet {
	if !s.Meets(o) {
		return s
	}
	rest := slices.Clone(s)
	for i := s.from(); i < s.to(); i++ {
		rest[1+i-s.from()] &^= o.word(i)
	}
	return rest.trimmed()
}

// IsEmpty reports whether the set has no column.
func (s ColSet) IsEmpty() bool { return len(s) == 0 }

// Within reports whether every column of s is in o.
func (s ColSet) Within(o ColSet) bool {
	for i := 1; i < len(s); i++ {
		if s[i]&^o.word(s.from()+i-1) != 0 {
			return false
		}
	}
	return true
}

// Meets reports whether the sets share a column.
func (s ColSet) Meets(o ColSet) bool {
	if s.IsEmpty() || o.IsEmpty() {
		return false
	}
	for i := max(s.from(), o.from()); i < min(s.to(), o.to()); i++ {
		if s.word(i)&o.word(i) != 0 {
			return true
		}
	}
	return false
}

// IDs lists the columns in rising order.
func (s ColSet) IDs() []ColID {
	var ids []ColID
	for i := 1; i < len(s); i++ {
		for word := s[i]; word != 0; word &= word - 1 {
			ids = append(ids, ColID(64*(s.from()+i-1)+bits.TrailingZeros64(word)))
		}
	}
	return ids
}
