// Package inverted finds the rows of a join's build side that may hold a value of the other side, or lie within one.
// It may find more than do, but never fewer.
package inverted

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// BytesPerByte is about the most that an index needs for each byte of its values, while it is built.
const BytesPerByte = 12

// Index does not change, so goroutines may share it.
type Index struct {
	plan.Containment
	rows int
	// postings lists the rows by token. A token is the hash of an element, or a few bytes of a text.
	postings map[uint64][]int32
	// tokenless holds the rows that any value may match.
	tokenless []int32
	// gramLengths has a bit for each length that a token of a text has.
	gramLengths uint16
	// texts takes the place of all that where the build side has the texts that are searched.
	texts *suffixes
}

// New indexes the values of the build side.
func New(c *plan.Containment, values *vector.Vector, account *meter.Account) *Index {
	x := &Index{Containment: *c, rows: values.Len, postings: map[uint64][]int32{}}
	if c.Pattern != 0 && !c.IsPartOnRight {
		x.texts = newSuffixes(values, c.AnyCase)
		return x
	}
	f := x.NewFinder(account)
	// A whole needs every token of a part, so the rarest is enough to find the part by.
	isFoundByOne := c.IsPartOnRight && !c.NeedsOnlyOne
	counts := map[uint64]int32{}
	for row := 0; isFoundByOne && row < values.Len; row++ {
		for _, token := range f.tokensOf(values, row, true) {
			counts[token]++
		}
	}
	for row := range int32(values.Len) {
		tokens := f.tokensOf(values, int(row), c.IsPartOnRight)
		switch {
		case values.IsNull(int(row)) || !isFoundByOne:
		case len(tokens) == 0:
			x.tokenless = append(x.tokenless, row)
		default:
			tokens[0] = slices.MinFunc(tokens, func(a, b uint64) int { return int(counts[a] - counts[b]) })
			tokens = tokens[:1]
			x.gramLengths |= 1 << gramLength(tokens[0])
		}
		for _, token := range tokens {
			if known := x.postings[token]; len(known) == 0 || known[len(known)-1] != row {
				x.postings[token] = append(known, row)
			}
		}
	}
	return x
}

// Finder is one goroutine's use of an Index.
type Finder struct {
	*Index
	account *meter.Account
	tokens  []uint64
	found   []int32
	text    []byte
	element vector.Vector
}

// NewFinder returns a finder whose work can be cancelled through an account.
func (x *Index) NewFinder(account *meter.Account) *Finder { return &Finder{Index: x, account: account} }

// Find returns the rows that one value of the other side may match, rising. They are good until the next call.
func (f *Finder) Find(values *vector.Vector, row int) []int32 {
	switch {
	case values.IsNull(row):
		return nil
	case f.texts != nil:
		return f.findTexts(f.Pattern.Fragments(values.Bytes(row), f.AnyCase))
	case !f.IsPartOnRight && !f.NeedsOnlyOne:
		return f.withRarest(f.tokensOf(values, row, true))
	}
	f.found = append(f.found[:0], f.tokenless...)
	tokens := f.tokensOf(values, row, !f.IsPartOnRight)
	slices.Sort(tokens)
	for _, token := range slices.Compact(tokens) {
		f.found = append(f.found, f.postings[token]...)
	}
	slices.Sort(f.found)
	return slices.Compact(f.found)
}

func (f *Finder) withRarest(tokens []uint64) []int32 {
	if len(tokens) == 0 {
		return f.allRows()
	}
	return f.postings[slices.MinFunc(tokens, func(a, b uint64) int { return len(f.postings[a]) - len(f.postings[b]) })]
}

func (f *Finder) allRows() []int32 {
	f.found = vector.Resize(f.found, f.rows)
	for i := range f.found {
		f.found[i] = int32(i)
	}
	return f.found
}
