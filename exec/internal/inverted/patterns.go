package inverted

import (
	"cmp"
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/regex"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file indexes a build side of patterns. Each is found by its rarest fragments, or else by the lengths it allows.

// span is the fewest and the most characters of a text.
type span struct{ shortest, longest int }

// token differs from every gram's, whose highest byte is small.
func (s span) token() uint64 { return 1<<63 | uint64(s.shortest)<<31 ^ uint64(s.longest) }

// needsOf remembers some patterns, since they are slow to read and rows often repeat them.
func (f *Finder) needsOf(pattern []byte) regex.Needs {
	const mostKept, longestKept = 256, 256
	needs, isKnown := f.needs[string(pattern)]
	if isKnown {
		return needs
	}
	needs = f.Pattern.Needs(pattern, f.AnyCase)
	f.account.Work(len(pattern))
	if len(pattern) <= longestKept {
		if f.needs == nil || len(f.needs) == mostKept {
			f.needs = map[string]regex.Needs{}
		}
		f.needs[string(pattern)] = needs
	}
	return needs
}

func (x *Index) indexPatterns(patterns *vector.Vector, account *meter.Account) {
	f := x.NewFinder(account)
	each := func(do func(int32, regex.Needs)) {
		for row := range patterns.Len {
			if x.keyOf[row] < 0 || patterns.IsNull(row) {
				continue
			}
			for pattern := range textsOf(patterns, row) {
				do(int32(row), f.needsOf(pattern))
			}
		}
	}
	counts, spans := gramCounts{of: map[uint64]int32{}}, map[span]bool{}
	each(func(_ int32, needs regex.Needs) { counts.add(needs.Choices) })
	each(func(row int32, needs regex.Needs) {
		for _, token := range counts.rarest(needs.Choices) {
			x.gramLengths |= 1 << gramLength(token)
			x.post(token, row)
		}
		if lengths := (span{needs.Shortest, needs.Longest}); len(needs.Choices) == 0 {
			spans[lengths] = true
			x.post(lengths.token(), row)
		}
	})
	for s := range spans {
		if s.shortest < s.longest {
			x.spans = append(x.spans, s)
		}
	}
	slices.SortFunc(x.spans, func(a, b span) int { return cmp.Compare(a.shortest, b.shortest) })
}

// addLengthTokens adds the token of each span that has a length.
func (f *Finder) addLengthTokens(length int) {
	f.tokens = append(f.tokens, span{length, length}.token())
	for _, s := range f.spans {
		if s.shortest > length {
			break
		}
		if length <= s.longest {
			f.tokens = append(f.tokens, s.token())
		}
	}
}

// gramCounts says how often the patterns have each gram. One that many have is likely to be in many texts too.
type gramCounts struct {
	of      map[uint64]int32
	scratch []uint64
}

// grams is good until the next call.
func (c *gramCounts) grams(fragment string) []uint64 {
	c.scratch = appendGrams(c.scratch[:0], fragment, min(len(fragment), longestGram))
	return c.scratch
}

func (c *gramCounts) add(choices [][]string) {
	for _, choice := range choices {
		for _, fragment := range choice {
			for _, gram := range c.grams(fragment) {
				c.of[gram]++
			}
		}
	}
}

// rarest returns a gram of each fragment of one choice, so that they are together as rare as can be.
func (c *gramCounts) rarest(choices [][]string) (best []uint64) {
	least := math.MaxInt
	for _, choice := range choices {
		grams, total := make([]uint64, len(choice)), 0
		for i, fragment := range choice {
			grams[i] = slices.MinFunc(c.grams(fragment), func(a, b uint64) int { return int(c.of[a] - c.of[b]) })
			total += int(c.of[grams[i]])
		}
		if total < least {
			best, least = grams, total
		}
	}
	return best
}
