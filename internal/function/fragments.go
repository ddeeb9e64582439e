package function

import (
	"slices"
	"unicode/utf8"

	"github.com/zarrowdb/zarrow/internal/regex"
)

// This file tells what a text must hold in order to match a pattern, so that a join need not try every pair.

// PatternKind is a way in which one text looks for itself in another.
type PatternKind uint8

// The kinds.
const (
	LikePattern PatternKind = iota + 1
	RegexpPattern
	Substring
	Prefix
)

// AppendSearched appends a text, between its ends, as fragments are looked for in it.
func AppendSearched(dst, text []byte, anyCase bool) []byte {
	dst = append(dst, regex.TextEnd...)
	if anyCase {
		return append(lowerCase.append(dst, text), regex.TextEnd...)
	}
	return append(append(dst, text...), regex.TextEnd...)
}

// Needs returns what is true of every text that matches a pattern.
func (k PatternKind) Needs(source []byte, anyCase bool) regex.Needs {
	needs := regex.Anything
	var fragments []string
	switch k {
	case RegexpPattern:
		return regexpNeeds(string(source), anyCase)
	case LikePattern:
		segments, _ := compilePattern(source, anyCase) // If that says nothing, the join meets the error itself.
		fragments, needs.Shortest = segments.literals()
		if len(segments) == 1 {
			needs.Longest = needs.Shortest
		}
	case Substring:
		fragments = []string{string(source)}
	case Prefix:
		fragments = []string{regex.TextEnd + string(source)}
	}
	for _, fragment := range fragments {
		if choice := []string{fragment}; regex.Strength(choice) > 0 {
			needs.Choices = append(needs.Choices, choice)
		}
	}
	return needs
}

// literals returns too the fewest characters that can match.
func (p pattern) literals() (all []string, shortest int) {
	for _, literals := range p {
		for _, literal := range literals {
			all, shortest = append(all, string(literal)), shortest+utf8.RuneCount(literal)
		}
		shortest += len(literals) - 1
	}
	if len(all) > 0 {
		all[0] = regex.TextEnd + all[0]
		all[len(all)-1] += regex.TextEnd
	}
	return all, shortest
}

// regexpNeeds goes by the length alone where that rules out more than a single character of a class would.
func regexpNeeds(source string, anyCase bool) regex.Needs {
	needs := regex.NeedsOf(source, anyCase)
	if needs.Longest < regex.Anything.Longest {
		needs.Choices = slices.DeleteFunc(needs.Choices, func(choice []string) bool {
			return len(choice) > 1 && regex.Strength(choice) == 1
		})
	}
	return needs
}
