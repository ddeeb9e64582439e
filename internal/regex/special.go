package regex

import (
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file holds what the backtracker does that Go's engine cannot.

// after returns the instruction that follows the capture which opens at pc. A capture's are compiled in order.
func (m *backtracker) after(pc int) int {
	closing := m.prog.Inst[pc].Arg + 1
	for m.prog.Inst[pc].Op != syntax.InstCapture || m.prog.Inst[pc].Arg != closing {
		pc++
	}
	return int(m.prog.Inst[pc].Out)
}

func isWord(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) || c == '_' }

// special returns the position after a named capture, whose inside starts at instruction inner, or -1 if it does not
// hold.
func (m *backtracker) special(re *syntax.Regexp, inner, at int) int {
	before, after := m.around(at)
	holds := false
	switch re.Name {
	case wordStart:
		holds = !isWord(before) && isWord(after)
	case wordEnd:
		holds = isWord(before) && !isWord(after)
	case edge, notEdge:
		holds = (isWord(before) != isWord(after)) == (re.Name == edge)
	case ahead, notAhead:
		m.run(inner, at, re.Cap, len(m.text), func(int) int { holds = true; return -1 })
		holds = holds == (re.Name == ahead)
	case behind, notBehind:
		holds = m.endsAt(re, inner, at) == (re.Name == behind)
	default:
		return m.repeat(m.groups[re.Name[0]-'0'], at)
	}
	if !holds {
		return -1
	}
	return at
}

func (m *backtracker) endsAt(re *syntax.Regexp, inner, at int) (found bool) {
	_, left := width(re)
	for start := at; !found && start >= 0 && left >= 0; left-- {
		m.run(inner, start, re.Cap, at, func(end int) int {
			found = end == at
			if found {
				return -1
			}
			return at
		})
		_, size := utf8.DecodeLastRuneInString(m.text[:start])
		start -= max(size, 1)
	}
	return found
}

// repeat matches what a capture has matched.
func (m *backtracker) repeat(capture, at int) int {
	start, end := m.slots[2*capture], m.slots[2*capture+1]
	if start < 0 || end < start || at+end-start > len(m.text) {
		return -1
	}
	m.steps -= end - start
	want, next := m.text[start:end], m.text[at:][:end-start]
	if next == want || (m.anyCase && strings.EqualFold(next, want)) {
		return at + len(next)
	}
	return -1
}
