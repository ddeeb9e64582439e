package regex

import (
	"encoding/binary"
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

	slots, best []int
	effort      int
	retries     []retry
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
	m.prefix, m.anchored = m.steps[0].literal, m.steps[0].op == syntax.OpBeginText
	return m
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
		m.emit(literalStep(string(re.Rune)))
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

// needsWholeRun reports whether the pattern ends after a run, or goes on with something that the run cannot hold.
func (m *runMatcher) needsWholeRun(pc int) bool {
	next := pc + 1
	for next < len(m.steps) && m.steps[next].op == syntax.OpCapture {
		next++
	}
	return next == len(m.steps) || m.steps[next].op == syntax.OpEndText ||
		(m.steps[next].op == syntax.OpLiteral && !m.steps[pc].class[m.steps[next].literal[0]])
}

// first is Regexp.First. The match is good until the next call.
func (m *runMatcher) first(s string) (match []int, ok bool) {
	const effortPerByte, leastEffort = 8, 200
	m.best, m.effort = m.best[:0], leastEffort+effortPerByte*len(s)
	for i := range m.slots {
		m.slots[i] = -1
	}
	for start := 0; start <= len(s) && len(m.best) == 0 && m.effort >= 0 && (start == 0 || !m.anchored); start++ {
		if m.prefix != "" {
			skipped := strings.Index(s[start:], m.prefix)
			if skipped < 0 {
				break
			}
			start += skipped
		}
		if start == len(s) || utf8.RuneStart(s[start]) {
			m.tryFrom(s, start)
		}
	}
	if len(m.best) == 0 {
		return nil, m.effort >= 0
	}
	return m.best, m.effort >= 0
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
