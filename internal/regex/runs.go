package regex

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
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
	// opening, if set, is the class of every match's first byte. opensRun is set if any number of those may follow it.
	opening  *[256]bool
	opensRun bool
	// onlyASCII is set if some class has some characters beyond ASCII and lacks others, so that bytes cannot decide.
	onlyASCII bool

	slots, best []int
	effort      int
	retries     []retry
	// matches are parts of allSlots.
	matches  [][]int
	allSlots []int
}

// retry is a way still to try: from step pc at each position from at down to least.
// With a negative pc, at is the earlier value of slot -pc-1.
type retry struct{ pc, at, least int }

type runStep struct {
	op      syntax.Op
	literal string
	// word is a literal of up to eight bytes as a number, and mask has the bits of those. It is 0 for a longer one.
	word, mask uint64
	// class has the bytes of the characters that an OpCharClass takes one of, or an OpStar any number.
	class *[256]bool
	// stops holds the bytes that are not in the class, if they are one or none.
	stops *string
	// to is the slot of an OpCapture, the other way of an OpAlternate, or where an OpEmptyMatch goes on.
	to int
	// isPossessive marks an OpStar for which a shorter run is no use.
	isPossessive bool
}

// newRunMatcher returns nil for a pattern that it cannot take.
func newRunMatcher(tree *syntax.Regexp) *runMatcher {
	const mostSteps = 200
	slots := 2*tree.MaxCap() + 2
	m := &runMatcher{slots: make([]int, slots), best: make([]int, slots)}
	if !m.add(tree.Simplify()) || len(m.steps) == 0 || len(m.steps) > mostSteps {
		return nil
	}
	for pc := range m.steps {
		m.steps[pc].isPossessive = m.steps[pc].op == syntax.OpStar && m.needsWholeRun(pc)
	}
	if pc := m.skipCaptures(0); pc < len(m.steps) {
		first := m.steps[pc]
		m.prefix, m.anchored = first.literal, first.op == syntax.OpBeginText
		if first.op == syntax.OpCharClass {
			m.opening = first.class
			m.opensRun = pc+1 < len(m.steps) && m.steps[pc+1].op == syntax.OpStar &&
				*m.steps[pc+1].class == *first.class
		}
	}
	return m
}

func (m *runMatcher) skipCaptures(pc int) int {
	for pc < len(m.steps) && m.steps[pc].op == syntax.OpCapture {
		pc++
	}
	return pc
}

func literalStep(literal string) runStep {
	step := runStep{op: syntax.OpLiteral, literal: literal}
	if len(literal) <= 8 {
		step.word = binary.LittleEndian.Uint64(append([]byte(literal), make([]byte, 8)...))
		step.mask = 1<<(8*len(literal)) - 1
	}
	return step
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
		if re.Flags&syntax.FoldCase == 0 {
			m.emit(literalStep(string(re.Rune)))
			break
		}
		for _, c := range re.Rune {
			m.addRanges(syntax.OpCharClass, casesOf(c))
		}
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

// casesOf returns a class's ranges for a character in any case.
func casesOf(c rune) []rune {
	ranges := []rune{c, c}
	for other := unicode.SimpleFold(c); other != c; other = unicode.SimpleFold(other) {
		ranges = append(ranges, other, other)
	}
	return ranges
}

// addClass reports false for a part that is not a single character.
func (m *runMatcher) addClass(op syntax.Op, re *syntax.Regexp) bool {
	switch isOne := re.Op == syntax.OpLiteral && len(re.Rune) == 1; {
	case re.Op == syntax.OpAnyChar:
		m.addRanges(op, []rune{0, unicode.MaxRune})
	case re.Op == syntax.OpAnyCharNotNL:
		m.addRanges(op, []rune{0, '\n' - 1, '\n' + 1, unicode.MaxRune})
	case isOne && re.Flags&syntax.FoldCase != 0:
		m.addRanges(op, casesOf(re.Rune[0]))
	case isOne:
		m.addRanges(op, []rune{re.Rune[0], re.Rune[0]})
	case re.Op == syntax.OpCharClass:
		m.addRanges(op, re.Rune)
	default:
		return false
	}
	return true
}

// addRanges takes the first and last character of each range of a class.
func (m *runMatcher) addRanges(op syntax.Op, ranges []rune) {
	step := runStep{op: op, class: new([256]bool)}
	for r := range slices.Chunk(ranges, 2) {
		if r[1] >= utf8.RuneSelf && (r[0] > utf8.RuneSelf || r[1] < unicode.MaxRune) {
			m.onlyASCII = true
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
}

// needsWholeRun reports whether the pattern ends after a run, or goes on with something that the run cannot hold.
func (m *runMatcher) needsWholeRun(pc int) bool {
	run, after := m.steps[pc].class, m.skipCaptures(pc+1)
	if after == len(m.steps) {
		return true
	}
	switch next := m.steps[after]; next.op {
	case syntax.OpLiteral:
		return !run[next.literal[0]]
	case syntax.OpCharClass:
		for c, isIn := range next.class {
			if isIn && run[c] {
				return false
			}
		}
		return true
	default:
		return next.op == syntax.OpEndText
	}
}
