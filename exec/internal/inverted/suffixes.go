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

// findTexts goes by a fragment that is rare, or else by the longest.
func (f *Finder) findTexts(fragments [][]byte) []int32 {
	const rare = 64
	if len(fragments) == 0 {
		return f.allRows()
	}
	chosen := slices.MaxFunc(fragments, func(a, b []byte) int { return len(a) - len(b) })
	for _, fragment := range fragments {
		if len(fragments) > 1 && len(f.texts.Lookup(fragment, rare)) < rare {
			chosen = fragment
			break
		}
	}
	// A fragment with more places than there are texts rules out little.
	places := f.texts.Lookup(chosen, f.rows+1)
	f.account.Work(len(places))
	if len(places) > f.rows {
		return f.allRows()
	}
	f.found = f.found[:0]
	for _, place := range places {
		next, _ := slices.BinarySearch(f.texts.starts, place+1)
		f.found = append(f.found, int32(next-1))
	}
	slices.Sort(f.found)
	return slices.Compact(f.found)
}
