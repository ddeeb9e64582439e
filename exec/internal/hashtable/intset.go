package hashtable

import (
	"iter"
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/zarrowdb/zarrow/internal/simd"
	"github.com/zarrowdb/zarrow/internal/team"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// intSet is a set of integers as one bit for each value in their range. Keys are usually dense enough
// for it to stay in cache where a hash table would not, and a run of rising probes reads it in order.
type intSet struct {
	base int64
	// size is the number of values in the range. The bit at size is clear, and stands for all outside it.
	size uint64
	bits vector.Bitmap
}

// newIntSet holds the values of keys, but for NULL. It returns nil if they are too sparse.
func newIntSet(keys []*vector.Vector, e extent, t *team.Team) *intSet {
	const always, bitsPerKey, most = 1 << 23, 256, 1 << 31
	if uint64(e.hi-e.lo) >= uint64(min(max(always, bitsPerKey*e.count), most)) {
		return nil
	}
	s := &intSet{base: e.lo, size: uint64(e.hi-e.lo) + 1}
	s.bits = vector.Zeros[uint64](vector.Words(int(s.size)+1), t)
	if e.rising && uint64(e.count) == s.size { // Generated keys are like this.
		for i := range e.count / 64 {
			s.bits[i] = math.MaxUint64
		}
		s.bits[e.count/64] = 1<<(e.count%64) - 1
		return s
	}
	shares := divide(keys, t)
	t.Each(len(shares), func(i int) {
		for values := range integers(shares[i]) {
			s.add(values, len(shares) > 1)
		}
	})
	return s
}

// add sets the bits of some values. If others do so too, it gathers the bits of neighbours for one atomic write.
func (s *intSet) add(values []int64, isShared bool) {
	if !isShared {
		for _, x := range values {
			s.bits.Set(int(x - s.base))
		}
		return
	}
	var word, gathered uint64
	for _, x := range values {
		at := uint64(x - s.base)
		if at/64 != word && gathered != 0 {
			atomic.OrUint64(&s.bits[word], gathered)
			gathered = 0
		}
		word = at / 64
		gathered |= 1 << (at % 64)
	}
	atomic.OrUint64(&s.bits[word], gathered)
}

// divide cuts the rows of some vectors, in order, into a share for each member of a team.
func divide(keys []*vector.Vector, t *team.Team) [][]*vector.Vector {
	rows := 0
	for _, key := range keys {
		rows += key.Len
	}
	shares := make([][]*vector.Vector, t.Parts(rows))
	if len(shares) == 1 {
		return [][]*vector.Vector{keys}
	}
	each, done := rows/len(shares)+1, 0
	for _, key := range keys {
		for from := 0; from < key.Len; {
			part := key
			if to := min(from+each-done%each, key.Len); to-from < key.Len {
				part = new(vector.Vector)
				part.Slice(key, from, to)
			}
			shares[done/each] = append(shares[done/each], part)
			from += part.Len
			done += part.Len
		}
	}
	return shares
}

// integers yields the values of keys that are not NULL, some at a time.
func integers(keys []*vector.Vector) iter.Seq[[]int64] {
	return func(yield func([]int64) bool) {
		var some vector.Vector
		var scratch, present []int64
		for _, key := range keys {
			for from := 0; from < key.Len; from += vector.BatchSize {
				some.Slice(key, from, min(from+vector.BatchSize, key.Len))
				values := some.Int64s(&scratch)
				if some.Valid != nil {
					present = present[:0]
					for i, x := range values {
						if !some.IsNull(i) {
							present = append(present, x)
						}
					}
					values = present
				}
				if !yield(values) {
					return
				}
			}
		}
	}
}

// extent is the least, greatest and number of some integers.
type extent struct {
	lo, hi int64
	count  int
	// rising says that each is greater than the one before.
	rising bool
}

// extentOf measures the values that are not NULL. ok is false if they are not integers.
func extentOf(keys []*vector.Vector, t *team.Team) (e extent, ok bool) {
	if len(keys) > 0 && !keys[0].Type.IsWord() {
		return extent{}, false
	}
	e = extent{lo: math.MaxInt64, hi: math.MinInt64, rising: true}
	shares := divide(keys, t)
	parts := slices.Repeat([]extent{e}, len(shares))
	t.Each(len(shares), func(i int) {
		for values := range integers(shares[i]) {
			parts[i].add(values)
		}
	})
	for _, part := range parts {
		rising := e.rising && part.rising && (e.count == 0 || part.count == 0 || part.lo > e.hi)
		e = extent{min(e.lo, part.lo), max(e.hi, part.hi), e.count + part.count, rising}
	}
	if e.count == 0 {
		return extent{}, true
	}
	return e, true
}

func (e *extent) add(values []int64) {
	lo, hi, rises := e.lo, e.hi, 0
	for _, x := range values {
		lo, hi, rises = min(lo, x), max(hi, x), rises+vector.Bit(x > hi)
	}
	*e = extent{lo, hi, e.count + len(values), e.rising && rises == len(values)}
}

// filter fills out with the rows of key that are in the set, whatever lies under a NULL, and returns them.
func (s *intSet) filter(out []int32, key *vector.Vector) []int32 {
	out = vector.Resize(out, key.Len)
	switch key.Layout {
	case types.I32:
		return simd.SelectMembers(out, vector.Values[int32](key), s.bits, s.base, s.size)
	case types.I64:
		return simd.SelectMembers(out, vector.Values[int64](key), s.bits, s.base, s.size)
	default:
		out = out[:0]
		for i, x := range vector.Values[types.Int128](key) {
			if x.IsNarrow() && s.bits.Has(int(min(x.Lo-uint64(s.base), s.size))) {
				out = append(out, int32(i))
			}
		}
		return out
	}
}

// rankedSet numbers an intSet's members from 0, in rising order.
type rankedSet struct {
	*intSet
	// before says how many members precede each word. It is nil if the set has all of its range.
	before []int32
}

func (s *intSet) ranked(t *team.Team) (r *rankedSet, members int) {
	r = &rankedSet{intSet: s}
	firsts := make([]int, t.Parts(len(s.bits))+1)
	t.EachRange(len(s.bits), func(part, from, to int) {
		count := 0
		for _, word := range s.bits[from:to] {
			count += bits.OnesCount64(word)
		}
		firsts[part+1] = count
	})
	members = accumulate(firsts)
	if uint64(members) == s.size {
		return r, members
	}
	r.before = vector.Uncleared[int32](len(s.bits))
	t.EachRange(len(s.bits), func(part, from, to int) {
		count := firsts[part]
		for i, word := range s.bits[from:to] {
			r.before[from+i] = int32(count)
			count += bits.OnesCount64(word)
		}
	})
	return r, members
}

// accumulate turns counts into running totals, and returns the last.
func accumulate(counts []int) int {
	for i := 1; i < len(counts); i++ {
		counts[i] += counts[i-1]
	}
	return counts[len(counts)-1]
}

// ranks fills ids with the numbers of the given rows of key, which are members.
func (r *rankedSet) ranks(ids []int32, key *vector.Vector, rows []int32) []int32 {
	ids = vector.Resize(ids, len(rows))
	switch key.Layout {
	case types.I32:
		rankWords(r, ids, vector.Values[int32](key), rows, 1)
	default: // a wide member's value is its low word
		rankWords(r, ids, vector.Values[int64](key), rows, key.Layout.Width()/8)
	}
	return ids
}

func rankWords[T vector.Word](r *rankedSet, ids []int32, keys []T, rows []int32, stride int) {
	set, before, base := r.bits, r.before, r.base
	if before == nil {
		for i, row := range rows {
			ids[i] = int32(int64(keys[int(row)*stride]) - base)
		}
		return
	}
	for i, row := range rows {
		at := uint64(int64(keys[int(row)*stride]) - base)
		ids[i] = before[at/64] + int32(bits.OnesCount64(set[at/64]&(1<<(at%64)-1)))
	}
}
