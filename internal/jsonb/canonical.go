package jsonb

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

const (
	maxDepth    = 500
	maxExponent = 1000
)

// Check reports whether text is one JSON value.
func Check(text string) error {
	if _, ok := Search(text, nil); ok || json.Valid([]byte(text)) {
		return nil
	}
	return sqlerr.New(sqlerr.InvalidText,
		"invalid input syntax for type json: %v",
		json.Unmarshal([]byte(text), new(json.RawMessage)),
	)
}

// Parse returns text as jsonb prints it: spaced in one way, with keys sorted and unique, and numbers without exponents.
func Parse(text string) (string, error) {
	if err := Check(text); err != nil {
		return "", err
	}
	return Canonical(text)
}

// Canonical is Parse for text that is known to be valid.
func Canonical(value string) (string, error) {
	value, _, err := canonical(trim(value), 0)
	return value, err
}

func canonical(s string, depth int) (value, rest string, err error) {
	switch kind := KindOf(s); {
	case depth > maxDepth:
		return "", "",
			sqlerr.New(sqlerr.StatementTooComplex, "a JSON value is nested more than %d levels deep", maxDepth)
	case kind >= Array:
		return canonicalContainer(kind, trim(s[1:]), depth)
	case kind == Number:
		value, rest = cut(s)
		value, err = plainNumber(value)
		return value, rest, err
	}
	value, rest = cut(s)
	if !strings.Contains(value, `\`) {
		return value, rest, nil
	}
	value = Text(value)
	if strings.Contains(value, "\x00") {
		return "", "", sqlerr.New(sqlerr.UntranslatableCharacter,
			`unsupported Unicode escape sequence: \u0000 cannot be converted to text`)
	}
	return Quote(value), rest, nil
}

func canonicalContainer(kind Kind, s string, depth int) (value, rest string, err error) {
	var items []string
	for s[0] != ']' && s[0] != '}' {
		value, s, err = canonical(s, depth+1)
		if err != nil {
			return "", "", err
		}
		items = append(items, value)
	}
	if kind == Array {
		return NewArray(items), skipSeparator(s[1:]), nil
	}
	pairs := make([]Pair, len(items)/2)
	for i := range pairs {
		pairs[i] = Pair{Text(items[2*i]), items[2*i+1]}
	}
	return NewObject(pairs), skipSeparator(s[1:]), nil
}

func plainNumber(number string) (string, error) {
	at := strings.IndexAny(number, "eE")
	if at < 0 {
		if number[0] == '-' && strings.Trim(number, "-0.") == "" {
			return number[1:], nil
		}
		return number, nil
	}
	exponent, err := strconv.Atoi(number[at+1:])
	if err != nil || max(exponent, -exponent) > maxExponent {
		return "", sqlerr.New(sqlerr.NumericOutOfRange, "a JSON number has an exponent beyond %d", maxExponent)
	}
	mantissa := strings.TrimPrefix(number[:at], "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	point := len(whole) + exponent
	digits := strings.Repeat("0", max(-point, 0)) + whole + fraction +
		strings.Repeat("0", max(exponent-len(fraction), 0))
	point = max(point, 0)
	plain := cmp.Or(strings.TrimLeft(digits[:point], "0"), "0") + strings.TrimSuffix("."+digits[point:], ".")
	return plainNumber(number[:at-len(mantissa)] + plain)
}

// Pair is a member of an object.
type Pair struct{ Key, Value string }

// Pairs lists an object's members.
func Pairs(object string) (pairs []Pair) {
	for key, value := range Members(object) {
		pairs = append(pairs, Pair{key, value})
	}
	return pairs
}

// NewArray joins values as jsonb does.
func NewArray(values []string) string { return "[" + strings.Join(values, ", ") + "]" }

// NewObject joins members as jsonb does. Of those with one key, the last stays. It reorders pairs.
func NewObject(pairs []Pair) string {
	slices.SortStableFunc(pairs, func(a, b Pair) int { return CompareKeys(a.Key, b.Key) })
	text := []byte{'{'}
	for i, p := range pairs {
		if i+1 < len(pairs) && pairs[i+1].Key == p.Key {
			continue
		}
		if len(text) > 1 {
			text = append(text, ", "...)
		}
		text = append(append(AppendString(text, p.Key), ": "...), p.Value...)
	}
	return string(append(text, '}'))
}

// CompareKeys gives the order of an object's members.
func CompareKeys(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }
