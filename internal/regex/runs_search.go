package regex

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// This file runs the steps of a runMatcher.

// begin reports false for a text that the matcher cannot take. Otherwise it allows some effort for all its searches.
func (m *runMatcher) begin(text string) bool {
	const effortPerByte, leastEffort = 8, 200
	m.effort = leastEffort + effortPerByte*len(text)
	return !m.onlyASCII || isASCII(text)
}

func isASCII(text string) bool {
	var seen uint64
	for ; len(text) >= 8; text = text[8:] {
		seen |= binary.LittleEndian.Uint64([]byte(text[:8]))
	}
	for i := range len(text) {
		seen |= uint64(text[i])
	}
	return seen&0x8080808080808080 == 0
}

// first is Regexp.First. The match is good until the next call.
func (m *runMatcher) first(text string) (match []int, ok bool) {
	if !m.begin(text) {
		return nil, false
	}
	return m.search(text, 0), m.effort >= 0
}

// all is Regexp.All for a pattern whose matches are never empty.
func (m *runMatcher) all(text string) (matches [][]int, ok bool) {
	if !m.begin(text) {
		return nil, false
	}
	m.matches, m.allSlots = m.matches[:0], m.allSlots[:0]
	for match := m.search(text, 0); match != nil; match = m.search(text, match[1]) {
		m.allSlots = append(m.allSlots, match...)
		m.matches = append(m.matches, slices.Clip(m.allSlots[len(m.allSlots)-len(match):]))
	}
	return m.matches, m.effort >= 0
}

// search returns the first match that starts at a position or later, or nil.
func (m *runMatcher) search(text string, start int) []int {
	m.best = m.best[:0]
	for i := range m.slots {
		m.slots[i] = -1
	}
	for ; start <= len(text) && m.effort >= 0 && (start == 0 || !m.anchored); start++ {
		start = m.nextOpening(text, start)
		if start < 0 {
			break
		}
		if start < len(text) && !utf8.RuneStart(text[start]) {
			continue
		}
		m.tryFrom(text, start)
		if len(m.best) > 0 {
			return m.best
		}
		// A match from within the run could have begun where the run does.
		for m.opensRun && start+1 < len(text) && m.opening[text[start+1]] {
			start++
		}
	}
	return nil
}

// nextOpening returns the first position from one on at which a match may begin, or -1.
func (m *runMatcher) nextOpening(text string, from int) int {
	switch {
	case m.prefix != "":
		if skipped := strings.Index(text[from:], m.prefix); skipped >= 0 {
			return from + skipped
		}
	case m.opening != nil:
		for ; from < len(text); from++ {
			if m.opening[text[from]] {
				return from
			}
		}
	default:
		return from
	}
	return -1
}

// tryFrom tries every way from a position, until one reaches the end of the text.
func (m *runMatcher) tryFrom(text string, start int) {
	m.slots[0], m.retries = start, m.retries[:0]
	for pc, at := 0, start; pc >= 0 && m.effort >= 0; pc, at = m.backtrack(text) {
		m.effort--
		if end := m.follow(text, pc, at); end >= 0 && (len(m.best) == 0 || end > m.best[1]) {
			m.slots[1] = end
			m.best = append(m.best[:0], m.slots...)
			if end == len(text) {
				return
			}
		}
	}
}

// backtrack returns the next way to try, or a negative pc.
func (m *runMatcher) backtrack(text string) (pc, at int) {
	for len(m.retries) > 0 {
		top := &m.retries[len(m.retries)-1]
		pc, at = top.pc, top.at
		top.at--
		if pc < 0 || at == top.least {
			m.retries = m.retries[:len(m.retries)-1]
		}
		if pc < 0 {
			m.slots[-pc-1] = at
		} else if at == len(text) || utf8.RuneStart(text[at]) {
			return pc, at
		}
	}
	return -1, 0
}

// follow takes the first way from a step and a position, and notes the others. It returns the match's end, or -1.
func (m *runMatcher) follow(text string, pc, at int) int {
	for steps := m.steps; pc < len(steps); pc++ {
		switch step := &steps[pc]; step.op {
		case syntax.OpLiteral:
			if !step.begins(text[at:]) {
				return -1
			}
			at += len(step.literal)
		case syntax.OpCharClass:
			if at == len(text) || !step.class[text[at]] {
				return -1
			}
			for at++; at < len(text) && !utf8.RuneStart(text[at]); {
				at++
			}
		case syntax.OpBeginText:
			if at > 0 {
				return -1
			}
		case syntax.OpEndText:
			if at < len(text) {
				return -1
			}
		case syntax.OpEmptyMatch:
			pc = step.to - 1
		case syntax.OpAlternate:
			if first := steps[pc+1].literal; first != "" && (at == len(text) || text[at] != first[0]) {
				pc = step.to - 1
			} else {
				m.retries = append(m.retries, retry{step.to, at, at})
			}
		case syntax.OpCapture:
			m.retries = append(m.retries, retry{pc: -step.to - 1, at: m.slots[step.to]})
			m.slots[step.to] = at
		default:
			end := at + step.runIn(text[at:])
			if !step.isPossessive && end > at {
				m.retries = append(m.retries, retry{pc + 1, end - 1, at})
			}
			m.effort, at = m.effort-(end-at), end
		}
	}
	return at
}

// begins reports whether a text begins with the step's literal.
func (step *runStep) begins(text string) bool {
	if step.mask == 0 || len(text) < 8 {
		return strings.HasPrefix(text, step.literal)
	}
	return binary.LittleEndian.Uint64([]byte(text[:8]))&step.mask == step.word
}

// runIn returns the length of the longest run at the start of a text.
func (step *runStep) runIn(text string) (n int) {
	if step.stops == nil {
		for n < len(text) && step.class[text[n]] {
			n++
		}
		return n
	}
	if stops := *step.stops; stops != "" {
		n = strings.IndexByte(text, stops[0])
		if n >= 0 {
			return n
		}
	}
	return len(text)
}
