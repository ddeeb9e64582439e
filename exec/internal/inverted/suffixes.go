package inverted

import (
	"index/suffixarray"
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// suffixes finds any fragment within some texts. They lie end to end, and starts says where each begins.
type suffixes struct {
	*suffixarray.Index
	starts []int
}

func newSuffixes(texts *vector.Vector, anyCase bool) *suffixes {
	s := &suffixes{starts: make([]int, texts.Len)}
	var all []byte
	for row := range texts.Len {
		s.starts[row] = len(all)
		all = function.AppendSearched(all, texts.Bytes(row), anyCase)
	}
	s.Index = suffixarray.New(all)
	return s
}

// findTexts fills f.found, by a fragment that is rare or else by the longest. It reports false if that has more than so
// many places, and so rules out little.
func (f *Finder) findTexts(fragments [][]byte, most int) bool {
	const rare = 64
	if len(fragments) == 0 {
		return false
	}
	chosen := slices.MaxFunc(fragments, func(a, b []byte) int { return len(a) - len(b) })
	for _, fragment := range fragments {
		if len(fragments) > 1 && len(f.texts.Lookup(fragment, rare)) < rare {
			chosen = fragment
			break
		}
	}
	places := f.texts.Lookup(chosen, most+1)
	f.account.Work(len(places))
	if len(places) > most {
		return false
	}
	for _, place := range places {
		next, _ := slices.BinarySearch(f.texts.starts, place+1)
		f.found = append(f.found, int32(next-1))
	}
	return true
}
