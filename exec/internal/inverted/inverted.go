// Package inverted finds the rows of a join's build side that may hold a value of the other side, or lie within one.
// It may find more than do, but never fewer.
package inverted

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/regex"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// BytesPerByte is about the most that an index needs for each byte of its values, while it is built.
const BytesPerByte = 12

// BytesPerRow is what it needs besides. A regular expression has a token for each fragment of a choice.
func BytesPerRow(c *plan.Containment) int64 {
	const postingAndCount = 128
	if c.Pattern == function.RegexpPattern && c.IsPartOnRight {
		return postingAndCount * regex.MostInChoice
	}
	return postingAndCount
}

// Index does not change, so goroutines may share it.
type Index struct {
	plan.Containment
	// keyOf has the number of each row's join key, which is negative if it can match none.
	keyOf []int32
	// postings lists the rows by token and key. A token is the hash of an element, of a key or of a scalar within
	// jsonb, or a few bytes of a text. The rows that any value may match have anyToken.
	postings map[uint64][]int32
	// gramLengths has a bit for each length that a token of a text has.
	gramLengths uint16
	// spans lists, rising, the lengths that the patterns with no fragment allow, where those are more than one.
	spans []span
	// texts takes the place of all that where the build side has the texts that are searched.
	texts *suffixes
}

const anyToken = 0

// slot returns where in the postings a token of rows with a key is. Two that collide only find more.
func slot(token uint64, key int32) uint64 { return token + uint64(key)*0x9e3779b97f4a7c15 }

// New indexes the values of the build side.
func New(c *plan.Containment, values *vector.Vector, keyOf []int32, account *meter.Account) *Index {
	x := &Index{Containment: *c, keyOf: keyOf, postings: map[uint64][]int32{}}
	if c.Pattern != 0 && !c.IsPartOnRight {
		x.texts = newSuffixes(values, c.AnyCase)
		return x
	}
	if c.Pattern != 0 {
		x.indexPatterns(values, account)
		return x
	}
	f := x.NewFinder(account)
	// A whole needs every token of a part, so the rarest is enough to find the part by.
	isFoundByOne := c.IsPartOnRight && !c.NeedsOnlyOne
	counts := map[uint64]int32{}
	for row := 0; isFoundByOne && row < values.Len; row++ {
		for _, token := range f.tokensOf(values, row) {
			counts[token]++
		}
	}
	for row := range int32(values.Len) {
		if keyOf[row] < 0 || values.IsNull(int(row)) {
			continue
		}
		tokens := f.tokensOf(values, int(row))
		switch {
		case !isFoundByOne:
		case len(tokens) == 0:
			tokens = append(tokens, anyToken)
		default:
			tokens[0] = slices.MinFunc(tokens, func(a, b uint64) int { return int(counts[a] - counts[b]) })
			tokens = tokens[:1]
		}
		for _, token := range tokens {
			x.post(token, row)
		}
	}
	return x
}

func (x *Index) post(token uint64, row int32) {
	at := slot(token, x.keyOf[row])
	if known := x.postings[at]; len(known) == 0 || known[len(known)-1] != row {
		x.postings[at] = append(known, row)
	}
}

// Finder is one goroutine's use of an Index.
type Finder struct {
	*Index
	account *meter.Account
	tokens  []uint64
	found   []int32
	text    []byte
	element vector.Vector
	needs   map[string]regex.Needs
}

// NewFinder returns a finder whose work can be cancelled through an account.
func (x *Index) NewFinder(account *meter.Account) *Finder { return &Finder{Index: x, account: account} }

// Find returns those of the rows with a key that one value of the other side may match, rising. all has every row
// with that key. The result is good until the next call.
func (f *Finder) Find(values *vector.Vector, row int, key int32, all []int32) []int32 {
	f.found = f.found[:0]
	switch {
	case values.IsNull(row):
		return nil
	case f.texts != nil:
		for pattern := range textsOf(values, row) {
			if !f.findTexts(f.needsOf(pattern), len(all)-len(f.found)) {
				return all
			}
		}
	case !f.IsPartOnRight && !f.NeedsOnlyOne:
		tokens := f.tokensOf(values, row)
		if len(tokens) == 0 {
			return all
		}
		rarity := func(a, b uint64) int { return len(f.postings[slot(a, key)]) - len(f.postings[slot(b, key)]) }
		f.found = append(f.found, f.postings[slot(slices.MinFunc(tokens, rarity), key)]...)
	default:
		f.tokens = append(f.tokensOf(values, row), anyToken)
		slices.Sort(f.tokens)
		for _, token := range slices.Compact(f.tokens) {
			f.found = append(f.found, f.postings[slot(token, key)]...)
		}
	}
	f.found = slices.DeleteFunc(f.found, func(row int32) bool { return f.keyOf[row] != key })
	slices.Sort(f.found)
	return slices.Compact(f.found)
}
