package hashtable

import (
	"math/bits"
	"sync/atomic"

	"github.com/zarrowdb/zarrow/internal/team"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// RuntimeFilter passes every key of a set, and few others. It is exact for dense integers, and otherwise a Bloom
// filter. It does not change, so goroutines may share it.
type RuntimeFilter struct {
	// If Bounded, the keys are integers from Min to Max.
	Bounded  bool
	Min, Max int64

	exact *intSet
	// bloom keeps all of a key's bits in one word, so that a test is one load. Its length is a power of two.
	bloom []uint64
}

// NewRuntimeFilter makes a runtime filter for the values in some vectors.
func NewRuntimeFilter(keys []*vector.Vector, t *team.Team) *RuntimeFilter {
	s := new(RuntimeFilter)
	if e, ok := extentOf(keys, t); ok {
		s.Bounded, s.Min, s.Max = true, e.lo, e.hi
		s.exact = newIntSet(keys, e, t)
	}
	if s.exact != nil {
		return s
	}
	const keysPerWord = 4
	n := 0
	for _, key := range keys {
		n += key.Len
	}
	s.bloom = vector.Zeros[uint64](1<<bits.Len(uint(n/keysPerWord)), t)
	shares := divide(keys, t)
	t.Each(len(shares), func(i int) {
		var hashes []uint64
		for _, key := range shares[i] {
			hashes = vector.Hash(hashes, []*vector.Vector{key}, key.Len)
			for _, h := range hashes {
				atomic.OrUint64(&s.bloom[h&uint64(len(s.bloom)-1)], bloomBits(h))
			}
		}
	})
	return s
}

func bloomBits(h uint64) uint64 { return 1<<(h>>32&63) | 1<<(h>>38&63) | 1<<(h>>44&63) | 1<<(h>>50&63) }

// Footprint returns the bytes held.
func (s *RuntimeFilter) Footprint() int64 {
	if s.exact != nil {
		return int64(8 * len(s.exact.bits))
	}
	return int64(8 * len(s.bloom))
}

// Pass returns the rows of key that may be in the set. The result is good until scratch is next used.
func (s *RuntimeFilter) Pass(scratch *Scratch, key *vector.Vector) []int32 {
	if s.exact != nil {
		scratch.search.Found = s.exact.filter(scratch.search.Found, key)
		return scratch.search.Found
	}
	scratch.search.Cursors = vector.Hash(scratch.search.Cursors, []*vector.Vector{key}, key.Len)
	scratch.search.Found = vector.Resize(scratch.search.Found, key.Len)
	out, n := scratch.search.Found, 0
	for i, h := range scratch.search.Cursors {
		wanted := bloomBits(h)
		out[n] = int32(i)
		n += vector.Bit(s.bloom[h&uint64(len(s.bloom)-1)]&wanted == wanted)
	}
	return out[:n]
}
