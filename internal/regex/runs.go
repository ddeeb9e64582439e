package regex

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// runMatcher finds groups quickly for the usual patterns, those that repeat only single characters. It takes a run of
// such characters in one step, where Go's engines take each by itself. It gives the same match as they do, the longest
// and then the first in order, or it gives up.
type runMatcher struct {
	steps []runStep
	// prefix starts every match.
	prefix   string
	anchored bool

	text        string
	slots, best []int
	effort      int
}

type runStep struct {
	op      syntax.Op
	literal string
	// class has the bytes of the characters that an OpCharClass takes one of, or an OpStar any number.
	class *[256]bool
	// stops holds the bytes that are not in the class, if they are one or none.
	stops *string
	// to is the slot of an OpCapture, the other way of an OpAlternate, or where an OpEmptyMatch goes on.
	to int
}

// newRunMatcher returns nil for a pattern that it cannot take.
func newRunMatcher(tree *syntax.Regexp) *runMatcher {
	const mostSteps = 200
	m := &runMatcher{slots: make([]int, 2*tree.MaxCap()+2)}
	if !m.add(tree.Simplify()) || len(m.steps) == 0 || len(m.steps) > mostSteps {
		return nil
	}
	m.prefix, m.anchored = m.steps[0].literal, m.steps[0].op == syntax.OpBeginText
	return m
}

func (m *runMatcher) emit(s runStep) int {
	m.steps = append(m.steps, s)
	return len(m.steps) - 1
}

func (m *runMatcher) add(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpEmptyMatch:
	case syntax.OpBeginText, syntax.OpEndText:
		m.emit(runStep{op: re.Op})
	case syntax.OpLiteral:
		m.emit(runStep{op: re.Op, literal: string(re.Rune)})
		return re.Flags&syntax.FoldCase == 0
	case syntax.OpConcat:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !m.add(sub) })
	case syntax.OpCapture:
		m.emit(runStep{op: re.Op, to: 2 * re.Cap})
		defer m.emit(runStep{op: re.Op, to: 2*re.Cap + 1})
		return m.add(re.Sub[0])
	case syntax.OpQuest:
		return re.Flags&syntax.NonGreedy == 0 && m.addChoice([]*syntax.Regexp{re.Sub[0], {Op: syntax.OpEmptyMatch}})
	case syntax.OpAlternate:
		return m.addChoice(re.Sub)
	case syntax.OpPlus:
		return re.Flags&syntax.NonGreedy == 0 && m.addClass(syntax.OpCharClass, re.Sub[0]) &&
			m.addClass(syntax.OpStar, re.Sub[0])
	case syntax.OpStar:
		return re.Flags&syntax.NonGreedy == 0 && m.addClass(syntax.OpStar, re.Sub[0])
	default:
		return m.addClass(syntax.OpCharClass, re)
	}
	return true
}

func (m *runMatcher) addChoice(ways []*syntax.Regexp) bool {
	if len(ways) == 1 {
		return m.add(ways[0])
	}
	fork := m.emit(runStep{op: syntax.OpAlternate})
	ok := m.add(ways[0])
	jump := m.emit(runStep{op: syntax.OpEmptyMatch})
	m.steps[fork].to = len(m.steps)
	ok = ok && m.addChoice(ways[1:])
	m.steps[jump].to = len(m.steps)
	return ok
}

// addClass takes a class that has all the characters beyond ASCII or none of them, so that bytes decide.
func (m *runMatcher) addClass(op syntax.Op, re *syntax.Regexp) bool {
	ranges := re.Rune
	switch {
	case re.Op == syntax.OpAnyChar:
		ranges = []rune{0, unicode.MaxRune}
	case re.Op == syntax.OpAnyCharNotNL:
		ranges = []rune{0, '\n' - 1, '\n' + 1, unicode.MaxRune}
	case re.Op == syntax.OpLiteral && len(ranges) == 1 && re.Flags&syntax.FoldCase == 0:
		ranges = []rune{ranges[0], ranges[0]}
	case re.Op != syntax.OpCharClass:
		return false
	}
	step := runStep{op: op, class: new([256]bool)}
	for r := range slices.Chunk(ranges, 2) {
		if r[1] >= utf8.RuneSelf && (r[0] > utf8.RuneSelf || r[1] < unicode.MaxRune) {
			return false
		}
		for c := r[0]; c <= min(r[1], 255); c++ {
			step.class[c] = true
		}
	}
	var stops []byte
	for c, isIn := range step.class {
		if !isIn {
			stops = append(stops, byte(c))
		}
	}
	if len(stops) <= 1 {
		step.stops = new(string(stops))
	}
	m.emit(step)
	return true
}

// first is Regexp.First. The match is good until the next call.
func (m *runMatcher) first(s string) (match []int, ok bool) {
	const effortPerByte, leastEffort = 8, 200
	m.text, m.best, m.effort = s, m.best[:0], leastEffort+effortPerByte*len(s)
	for i := range m.slots {
		m.slots[i] = -1
	}
	for start := 0; start <= len(s) && len(m.best) == 0 && m.effort >= 0 && (start == 0 || !m.anchored); start++ {
		skipped := strings.Index(s[start:], m.prefix)
		if skipped < 0 {
			break
		}
		start += skipped
		if start == len(s) || utf8.RuneStart(s[start]) {
			m.slots[0] = start
			m.follow(0, start)
		}
	}
	if len(m.best) == 0 {
		return nil, m.effort >= 0
	}
	return m.best, m.effort >= 0
}

// isOver reports whether no other way need be tried.
func (m *runMatcher) isOver() bool {
	return m.effort < 0 || (len(m.best) > 0 && m.best[1] == len(m.text))
}

// follow tries every way from a step and a position.
func (m *runMatcher) follow(pc, at int) {
	text := m.text
	for m.effort--; pc < len(m.steps); pc++ {
		switch step := &m.steps[pc]; step.op {
		case syntax.OpLiteral:
			if !strings.HasPrefix(text[at:], step.literal) {
				return
			}
			at += len(step.literal)
		case syntax.OpCharClass:
			if at == len(text) || !step.class[text[at]] {
				return
			}
			_, size := utf8.DecodeRuneInString(text[at:])
			at += size
		case syntax.OpBeginText, syntax.OpEndText:
			if (step.op == syntax.OpBeginText && at > 0) || (step.op == syntax.OpEndText && at < len(text)) {
				return
			}
		case syntax.OpEmptyMatch:
			pc = step.to - 1
		case syntax.OpAlternate:
			m.follow(pc+1, at)
			if m.isOver() {
				return
			}
			pc = step.to - 1
		case syntax.OpCapture:
			before := m.slots[step.to]
			m.slots[step.to] = at
			m.follow(pc+1, at)
			m.slots[step.to] = before
			return
		default:
			m.followRun(pc, at)
			return
		}
	}
	if len(m.best) == 0 || at > m.best[1] {
		m.slots[1] = at
		m.best = append(m.best[:0], m.slots...)
	}
}

// followRun takes the longest run first, and then ever shorter ones.
func (m *runMatcher) followRun(pc, at int) {
	text, step, end := m.text, &m.steps[pc], at
	if step.stops == nil {
		for end < len(text) && step.class[text[end]] {
			end++
		}
	} else if n := strings.Index(text[at:], *step.stops); n >= 0 && *step.stops != "" {
		end += n
	} else {
		end = len(text)
	}
	m.effort -= end - at
	next := pc + 1
	for next < len(m.steps) && m.steps[next].op == syntax.OpCapture {
		next++
	}
	// A shorter run is no use if the pattern ends here, or goes on with something that the run cannot hold.
	if next == len(m.steps) || (m.steps[next].op == syntax.OpLiteral && !step.class[m.steps[next].literal[0]]) {
		at = end
	}
	for ; end >= at && !m.isOver(); end-- {
		if end == len(text) || utf8.RuneStart(text[end]) {
			m.follow(pc+1, end)
		}
	}
}
