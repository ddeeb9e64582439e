// Package dfa tells whether a regular expression matches, with one table look-up for each byte. Go's own matcher
// steps through the pattern for each byte, which is many times slower on patterns that do not start with fixed text.
package dfa

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// maxStates bounds a table, which for some patterns would grow without end.
const maxStates = 1024

// The entries of the table that are not states. A state is the index of its row.
const (
	unknown = -1 - iota
	matched
	failed
)

// Matcher builds its table as text calls for it, and leaves to its fallback what the table cannot tell: text beyond
// ASCII, and patterns with boundaries of words or lines. It belongs to one goroutine.
type Matcher struct {
	fallback func(string) bool
	prog     *syntax.Prog // nil if there is no table
	start    int32
	// next has a row for each state, with an entry for each ASCII byte.
	next   []int32
	states []state
	known  map[string]int32
}

// state is the instructions at which matching may go on, and whether the text may end there.
type state struct {
	waiting []uint32
	ends    bool
}

// New returns a matcher for a regexp in Go's own syntax.
func New(re *regexp.Regexp, fallback func(string) bool) *Matcher {
	m := &Matcher{fallback: fallback, known: map[string]int32{}}
	parsed, _ := syntax.Parse(re.String(), syntax.Perl) // these have succeeded once
	prog, _ := syntax.Compile(parsed.Simplify())
	if !slices.ContainsFunc(prog.Inst, func(i syntax.Inst) bool {
		return i.Op == syntax.InstEmptyWidth && syntax.EmptyOp(i.Arg)&^(syntax.EmptyBeginText|syntax.EmptyEndText) != 0
	}) {
		m.prog = prog
		m.start = m.enter([]uint32{uint32(prog.Start)}, syntax.EmptyBeginText)
	}
	return m
}

// Matches reports whether the regexp matches anywhere in s.
func (m *Matcher) Matches(s string) bool {
	if m.prog == nil || s == "" {
		return m.fallback(s)
	}
	at := m.start
	for i := 0; i < len(s) && at >= 0; i++ {
		if s[i] >= utf8.RuneSelf {
			return m.fallback(s)
		}
		entry := at + int32(s[i])
		at = m.next[entry]
		if at == unknown {
			at = m.step(entry)
		}
	}
	if at == unknown {
		m.prog = nil
		return m.fallback(s)
	}
	return at == matched || (at >= 0 && m.states[at/utf8.RuneSelf].ends)
}

// step fills in an entry of the table.
func (m *Matcher) step(entry int32) int32 {
	from := []uint32{uint32(m.prog.Start)} // a match may begin anywhere
	for _, pc := range m.states[entry/utf8.RuneSelf].waiting {
		if inst := &m.prog.Inst[pc]; inst.Op != syntax.InstEmptyWidth && inst.MatchRune(entry%utf8.RuneSelf) {
			from = append(from, inst.Out)
		}
	}
	to := m.enter(from, 0)
	m.next[entry] = to
	return to
}

// enter returns the state that some instructions lead to, or unknown if there is no room for it.
func (m *Matcher) enter(from []uint32, here syntax.EmptyOp) int32 {
	waiting, matches := m.follow(from, here)
	key := fmt.Sprint(waiting)
	switch at, known := m.known[key]; {
	case matches:
		return matched
	case waiting == nil:
		return failed
	case known:
		return at
	case len(m.states) == maxStates:
		return unknown
	}
	_, ends := m.follow(waiting, syntax.EmptyEndText)
	m.known[key], m.states = int32(len(m.next)), append(m.states, state{waiting, ends})
	m.next = append(m.next, slices.Repeat([]int32{unknown}, utf8.RuneSelf)...)
	return m.known[key]
}

// follow goes as far as it can without text. It returns the instructions that wait for a character or for the end.
func (m *Matcher) follow(from []uint32, here syntax.EmptyOp) (waiting []uint32, matches bool) {
	seen, todo := make([]bool, len(m.prog.Inst)), slices.Clone(from)
	for i := 0; i < len(todo); i++ {
		pc := todo[i]
		if seen[pc] {
			continue
		}
		seen[pc] = true
		switch inst := &m.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return nil, true
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			todo = append(todo, inst.Out)
		case syntax.InstEmptyWidth:
			if needs := syntax.EmptyOp(inst.Arg); needs&^here == 0 {
				todo = append(todo, inst.Out)
			} else if needs == syntax.EmptyEndText {
				waiting = append(waiting, pc)
			}
		default:
			waiting = append(waiting, pc)
		}
	}
	slices.Sort(waiting)
	return waiting, false
}
