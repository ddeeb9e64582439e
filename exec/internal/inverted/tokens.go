package inverted

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// A gram is up to seven bytes of a text. Its token has them in its low bytes, and their number in the highest.
const longestGram, lengthShift = 7, 56

func gramLength(token uint64) uint64 { return token >> lengthShift }

func appendGrams[T string | []byte](tokens []uint64, text T, length int) []uint64 {
	var gram uint64
	for i := range len(text) {
		gram = (gram<<8 | uint64(text[i])) & (1<<(8*length) - 1)
		if i+1 >= length {
			tokens = append(tokens, gram|uint64(length)<<lengthShift)
		}
	}
	return tokens
}

// tokensOf returns the tokens of a value that is no pattern, good until the next call.
func (f *Finder) tokensOf(values *vector.Vector, row int) []uint64 {
	f.tokens = f.tokens[:0]
	switch {
	case values.IsNull(row):
	case f.Pattern == 0 && f.Whole.Type.Kind != types.JSONB:
		f.hashElements(values, row)
	case f.Pattern == 0 && f.Part.Type.Kind == types.JSONB:
		f.hashScalars(values.Peek(row).Str, 0)
	case f.Pattern == 0:
		f.hashKeys(values, row)
	default:
		f.text = function.AppendSearched(f.text[:0], values.Bytes(row), f.AnyCase)
		for length := 1; length <= longestGram; length++ {
			if f.gramLengths>>length&1 != 0 {
				f.tokens = appendGrams(f.tokens, f.text, length)
			}
		}
		f.addLengthTokens(utf8.RuneCount(values.Bytes(row)))
	}
	f.account.Work(len(f.tokens))
	return f.tokens
}

// hashElements takes an array or a single value. A NULL element equals nothing, so its token does no harm.
func (f *Finder) hashElements(values *vector.Vector, row int) {
	f.element.Reset(values.Type.Element())
	if values.Type.Kind.IsArray() {
		for element := range types.Elements(f.element.Type, values.Peek(row)) {
			f.element.AppendValue(element)
		}
	} else {
		f.element.AppendValue(values.Peek(row))
	}
	f.tokens = vector.Hash(f.tokens, []*vector.Vector{&f.element}, f.element.Len)
}

// hashScalars gives each scalar within some jsonb a token, with the keys above it. Arrays do not count, since one may
// contain a bare scalar.
func (f *Finder) hashScalars(value string, path uint64) {
	switch jsonb.KindOf(value) {
	case jsonb.Object:
		for key, member := range jsonb.Members(value) {
			f.hashScalars(member, xxh3.HashStringSeed(key, path))
		}
	case jsonb.Array:
		for element := range jsonb.Elements(value) {
			f.hashScalars(element, path)
		}
	case jsonb.Number:
		if strings.Contains(value, ".") { // jsonb has no exponents, so only zeros can differ between equal numbers.
			value = strings.TrimSuffix(strings.TrimRight(value, "0"), ".")
		}
		fallthrough
	default:
		f.tokens = append(f.tokens, xxh3.HashStringSeed(value, path))
	}
}

// hashKeys takes the keys that are looked for, or the jsonb that may have them. An array has its strings as keys, and a
// string has itself.
func (f *Finder) hashKeys(values *vector.Vector, row int) {
	add := func(key string) { f.tokens = append(f.tokens, xxh3.HashString(key)) }
	if values.Type.Kind != types.JSONB {
		for key := range textsOf(values, row) {
			add(vector.String(key))
		}
		return
	}
	switch value := values.Peek(row).Str; jsonb.KindOf(value) {
	case jsonb.Object:
		for key := range jsonb.Members(value) {
			add(key)
		}
	case jsonb.Array:
		for element := range jsonb.Elements(value) {
			add(jsonb.Text(element))
		}
	default:
		add(jsonb.Text(value))
	}
}

// textsOf yields a text, or those of an array that are not NULL.
func textsOf(values *vector.Vector, row int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if !values.Type.Kind.IsArray() {
			yield(values.Bytes(row))
			return
		}
		for element := range types.Elements(values.Type.Element(), values.Peek(row)) {
			if !element.Null && !yield([]byte(element.Str)) {
				return
			}
		}
	}
}
