package plan

import "github.com/zarrowdb/zarrow/internal/tabular"

// SplitSet holds the splits of a stage that no task has yet, by their digests. A query may read one split twice.
type SplitSet struct {
	byDigest map[string][]placedSplit
	// Len counts the splits that it holds.
	Len int
}

type placedSplit struct {
	tabular.Split
	// index counts the splits in the order in which they were added.
	index int
}

func digestAt(digests string, i int) string { return digests[i*DigestBytes:][:DigestBytes] }

// NewSplitSet returns the splits of a stage that has a fingerprint.
func NewSplitSet(sources []Source) *SplitSet {
	set := &SplitSet{byDigest: map[string][]placedSplit{}}
	set.Add(sources)
	return set
}

// Add puts some tasks' splits in the set.
func (set *SplitSet) Add(sources []Source) {
	for _, source := range sources {
		for i, split := range source.Splits {
			digest := digestAt(source.Digests, i)
			set.byDigest[digest] = append(set.byDigest[digest], placedSplit{split, set.Len})
			set.Len++
		}
	}
}

// Has reports whether the set holds all of some splits, which are at least one.
func (set *SplitSet) Has(digests string) bool {
	wanted := map[string]int{}
	for i := range len(digests) / DigestBytes {
		digest := digestAt(digests, i)
		wanted[digest]++
		if wanted[digest] > len(set.byDigest[digest]) {
			return false
		}
	}
	return digests != ""
}

// Take removes those of some splits that the set holds. first is the place of the first among all that were added.
func (set *SplitSet) Take(digests string) (source Source, first int) {
	var taken []byte
	for i := range len(digests) / DigestBytes {
		digest := digestAt(digests, i)
		if len(set.byDigest[digest]) == 0 {
			continue
		}
		split := set.byDigest[digest][0]
		set.byDigest[digest] = set.byDigest[digest][1:]
		set.Len--
		if taken == nil {
			first = split.index
		}
		source.Splits = append(source.Splits, split.Split)
		taken = append(taken, digest...)
	}
	source.Digests = string(taken)
	return source, first
}
