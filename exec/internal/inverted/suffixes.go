package inverted

import (
	"index/suffixarray"
	"slices"
	"sort"
	"unicode/utf8"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/regex"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// suffixes finds any fragment within some texts. They lie end to end, and starts says where each begins.
type suffixes struct {
	*suffixarray.Index
	starts []int
	// lengths has the characters in each text, and byLength lists the rows in that order.
	lengths, byLength []int32
}

func newSuffixes(texts *vector.Vector, anyCase bool) *suffixes {
	s := &suffixes{
		starts: make([]int, texts.Len), lengths: make([]int32, texts.Len), byLength: make([]int32, texts.Len),
	}
	var all []byte
	for row := range texts.Len {
		s.starts[row], s.byLength[row] = len(all), int32(row)
		s.lengths[row] = int32(utf8.RuneCount(texts.Bytes(row)))
		all = function.AppendSearched(all, texts.Bytes(row), anyCase)
	}
	slices.SortFunc(s.byLength, func(a, b int32) int { return int(s.lengths[a] - s.lengths[b]) })
	s.Index = suffixarray.New(all)
	return s
}

// places returns where the fragments of a choice lie, or at least so many of those places.
func (s *suffixes) places(choice []string, enough int) (places []int) {
	for i := 0; i < len(choice) && len(places) < enough; i++ {
		places = append(places, s.Lookup([]byte(choice[i]), enough-len(places))...)
	}
	return places
}

// shorterThan counts the texts that have fewer than so many characters.
func (s *suffixes) shorterThan(length int) int {
	return sort.Search(len(s.byLength), func(i int) bool { return int(s.lengths[s.byLength[i]]) >= length })
}

// findTexts fills f.found: by a choice that is rare, or else by the strongest, or else by the texts' lengths. It
// reports false if each of those has more than so many places, and so rules out little.
func (f *Finder) findTexts(needs regex.Needs, most int) bool {
	const rare = 64
	fitting := f.texts.byLength[f.texts.shorterThan(needs.Shortest):f.texts.shorterThan(needs.Longest+1)]
	if choices := needs.Choices; len(choices) > 0 {
		chosen := slices.MaxFunc(choices, func(a, b []string) int { return regex.Strength(a) - regex.Strength(b) })
		for _, choice := range choices {
			if len(choices) > 1 && len(f.texts.places(choice, rare)) < rare {
				chosen = choice
				break
			}
		}
		limit := min(most, len(fitting))
		places := f.texts.places(chosen, limit+1)
		f.account.Work(len(places))
		if len(places) <= limit {
			for _, place := range places {
				next, _ := slices.BinarySearch(f.texts.starts, place+1)
				f.found = append(f.found, int32(next-1))
			}
			return true
		}
	}
	if len(fitting) >= most {
		return false
	}
	f.found = append(f.found, fitting...)
	return true
}
