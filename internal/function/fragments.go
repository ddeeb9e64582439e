package function

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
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

// TextEnd stands before and after a text in which fragments are looked for. No text holds it.
const TextEnd = 0

// AppendSearched appends a text, between its ends, as fragments are looked for in it.
func AppendSearched(dst, text []byte, anyCase bool) []byte {
	dst = append(dst, TextEnd)
	if anyCase {
		return append(lowerCase.append(dst, text), TextEnd)
	}
	return append(append(dst, text...), TextEnd)
}

// Fragments returns some texts that all lie within any that matches a pattern. There may be none.
func (k PatternKind) Fragments(source []byte, anyCase bool) (fragments [][]byte) {
	ends := []byte{TextEnd}
	switch k {
	case LikePattern:
		segments, _ := compilePattern(source, anyCase) // Without fragments, the join meets the error itself.
		for i, literals := range segments {
			if i == 0 {
				literals[0] = append(ends, literals[0]...)
			}
			if last := len(literals) - 1; i == len(segments)-1 {
				literals[last] = append(literals[last], TextEnd)
			}
			fragments = append(fragments, literals...)
		}
	case RegexpPattern:
		fragments = regexpFragments(string(source), anyCase)
	case Substring:
		fragments = [][]byte{source}
	case Prefix:
		fragments = [][]byte{append(ends, source...)}
	}
	return slices.DeleteFunc(fragments, func(f []byte) bool { return len(bytes.Trim(f, string(ends))) == 0 })
}

// regexpFragments takes the plain characters up to the first group, bracket or class. A choice may leave out any.
func regexpFragments(source string, anyCase bool) (fragments [][]byte) {
	if inner, ok := strings.CutPrefix(source, "^(?:"); ok && strings.Index(inner, ")") == len(inner)-len(")$") {
		source = "^" + inner // as SIMILAR TO gives it
	}
	if strings.Contains(source, "|") || strings.HasPrefix(source, "***") {
		return nil
	}
	var run []byte
	endRun := func() {
		if anyCase {
			run = lowerCase.append(nil, run)
		}
		fragments, run = append(fragments, run), nil
	}
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case c == '^' && i == 0:
			run = append(run, TextEnd)
		case c == '\\' && i+1 < len(source) && strings.IndexByte(`\.+*?()[]{}^$/-`, source[i+1]) >= 0:
			i++
			run = append(run, source[i])
		case c == '*' || c == '?' || c == '{': // The last character need not be there.
			_, size := utf8.DecodeLastRune(run)
			run = run[:len(run)-size]
			endRun()
			if c == '{' {
				return fragments
			}
		case strings.IndexByte(".+^$", c) >= 0:
			endRun()
		case strings.IndexByte(`\()[`, c) >= 0:
			if strings.HasPrefix(source[i:], "(?#") { // A quantifier may follow the comment.
				return fragments
			}
			endRun()
			return fragments
		default:
			run = append(run, c)
		}
	}
	endRun()
	return fragments
}
