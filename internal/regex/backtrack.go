package regex

import (
	"regexp/syntax"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// maxSteps bounds one search, beyond a pass of the whole program over the whole text, since a back-reference can take
// exponential time.
const maxSteps = 50_000_000

// maxStates bounds the pairs of a choice and a place in the text, each of which takes a bit.
const maxStates = 1 << 30

var errTooComplex = sqlerr.New(sqlerr.InvalidRegularExpression,
	"invalid regular expression: it is too complex for this text")

// backtracker runs the program that Go compiles, and tries every way through it.
type backtracker struct {
	prog   *syntax.Prog
	wanted preference
	// groups has the capture numbers of the whole and of its real groups, and specials the other captures that mean
	// something.
	groups              []int
	specials            map[int]*syntax.Regexp
	anyCase, refersBack bool
	// choices has the slot of each instruction that has two ways on.
	choices []int
	// looksBehind is set if whether it matches can depend on the text before the match.
	looksBehind bool
	account     *meter.Account
	// candidates is set if it refers back, and can match nothing at all.
	candidates *backtracker

	text  string
	steps int
	// slots holds where each capture starts and ends, and then where each choice was last made, with a low bit if
	// twice.
	slots []int
	// visited has a bit for each choice at each position, unless refersBack. dirty lists its words that are not zero.
	visited []uint64
	dirty   []int
	stack   []job
}

// job is a way still to try, or with a negative pc the earlier value of slot -pc-1.
type job struct{ pc, at int }

func newBacktracker(tree *syntax.Regexp, anyCase bool) (*backtracker, error) {
	m := &backtracker{
		wanted: preferenceOf(tree), groups: []int{0}, specials: map[int]*syntax.Regexp{}, anyCase: anyCase,
	}
	if err := m.sortCaptures(tree, false); err != nil {
		return nil, err
	}
	m.prog, _ = syntax.Compile(tree.Simplify()) // which never fails
	slots := 2 * (tree.MaxCap() + 1)
	m.choices = make([]int, len(m.prog.Inst))
	for pc, inst := range m.prog.Inst {
		if inst.Op == syntax.InstEmptyWidth &&
			syntax.EmptyOp(inst.Arg)&^(syntax.EmptyEndLine|syntax.EmptyEndText) != 0 {
			m.looksBehind = true
		}
		if inst.Op == syntax.InstAlt || inst.Op == syntax.InstAltMatch {
			m.choices[pc] = slots
			slots++
		}
	}
	m.slots = slices.Repeat([]int{-1}, slots)
	return m, nil
}

// sortCaptures sorts the captures. A group within a look-around is none.
func (m *backtracker) sortCaptures(re *syntax.Regexp, looking bool) error {
	if group, err := strconv.Atoi(re.Name); err == nil {
		m.refersBack = true
		if looking || group >= len(m.groups) {
			return invalid("invalid backreference number")
		}
	}
	if re.Name != "" {
		m.specials[re.Cap] = re.Simplify()
	} else if re.Op == syntax.OpCapture && !looking {
		m.groups = append(m.groups, re.Cap)
	}
	for _, sub := range re.Sub {
		if err := m.sortCaptures(sub, looking || re.Name != ""); err != nil {
			return err
		}
	}
	return nil
}

// find is Regexp.First, from some byte on.
func (m *backtracker) find(s string, from int) (best []int) {
	m.reset(s)
	for start := from; best == nil && start <= len(s); start++ {
		if start < len(s) && !utf8.RuneStart(s[start]) {
			continue
		}
		m.run(m.prog.Start, start, 0, len(s), func(end int) (limit int) {
			if best == nil || end > best[1] || m.wanted == shortest {
				m.slots[0], m.slots[1], best = start, end, best[:0]
				for _, group := range m.groups {
					best = append(best, m.slots[2*group:][:2]...)
				}
			}
			switch {
			case m.wanted == shortest:
				return end - 1
			case m.wanted == indifferent && !m.refersBack, end == len(s):
				return -1
			default:
				return len(s)
			}
		})
	}
	if best != nil && best[0] == len(s) && m.candidates != nil && !m.candidates.reachesEnd(s, from) {
		return nil
	}
	return best
}

func (m *backtracker) reset(s string) {
	m.text, m.steps = s, maxSteps+len(m.prog.Inst)*len(s)
	for _, word := range m.dirty {
		m.visited[word] = 0
	}
	m.dirty = m.dirty[:0]
	if states := len(m.slots) * (len(s) + 1); states > maxStates {
		panic(errTooComplex)
	} else if states/64 >= len(m.visited) {
		if err := m.account.Hold(int64(states / 4)); err != nil {
			panic(sqlerr.From(err))
		}
		m.visited = make([]uint64, states/64+1)
	}
}

// run follows every way from an instruction and a position that stays within limit. A way ends with the program, or if
// goal is not 0 at the end of that capture. reached gives the limit from then on.
func (m *backtracker) run(pc, at, goal, limit int, reached func(end int) (limit int)) {
	base := len(m.stack)
	m.stack = append(m.stack, job{pc, at})
	for len(m.stack) > base {
		j := m.stack[len(m.stack)-1]
		m.stack = m.stack[:len(m.stack)-1]
		if j.pc < 0 {
			m.slots[-j.pc-1] = j.at
			continue
		}
		for pc, at := j.pc, j.at; at >= 0 && at <= limit; {
			m.steps--
			if m.steps < 0 {
				panic(errTooComplex)
			}
			m.account.Work(1)
			inst := &m.prog.Inst[pc]
			if inst.Op == syntax.InstMatch ||
				(inst.Op == syntax.InstCapture && goal != 0 && int(inst.Arg) == 2*goal+1) {
				limit = reached(at)
				break
			}
			pc, at = m.step(pc, at, goal == 0 && !m.refersBack)
		}
	}
}

// step takes one instruction, and gives the next and its position, which is -1 where the way ends.
func (m *backtracker) step(pc, at int, remembers bool) (next, then int) {
	inst := &m.prog.Inst[pc]
	switch inst.Op {
	case syntax.InstFail:
		at = -1
	case syntax.InstNop:
	case syntax.InstAlt, syntax.InstAltMatch:
		if !m.isNew(m.choices[pc], at, remembers) {
			return 0, -1
		}
		m.stack = append(m.stack, job{int(inst.Arg), at})
	case syntax.InstEmptyWidth:
		if !inst.MatchEmptyWidth(m.around(at)) {
			at = -1
		}
	case syntax.InstCapture:
		if re := m.specials[int(inst.Arg/2)]; re != nil {
			return m.after(pc), m.special(re, int(inst.Out), at)
		}
		m.set(int(inst.Arg), at)
	default:
		c, size := utf8.DecodeRuneInString(m.text[at:])
		at += size
		if size == 0 || !inst.MatchRune(c) {
			at = -1
		}
	}
	return int(inst.Out), at
}

func (m *backtracker) set(slot, at int) {
	m.stack, m.slots[slot] = append(m.stack, job{-slot - 1, m.slots[slot]}), at
}

// isNew reports whether a choice is worth making. Where what follows depends on the way there, it only stops a loop
// that takes no text.
func (m *backtracker) isNew(choice, at int, remembers bool) bool {
	if !remembers {
		if last := m.slots[choice]; last>>1 != at {
			m.set(choice, at<<1)
		} else {
			m.set(choice, last|1)
			if last&1 != 0 { // an outer loop may bring it here twice
				return false
			}
		}
		return true
	}
	state := at*len(m.slots) + choice
	word := m.visited[state/64]
	m.visited[state/64] |= 1 << (state % 64)
	if word == 0 {
		m.dirty = append(m.dirty, state/64)
	}
	return m.visited[state/64] != word
}

// around gives -1 for a character beyond the text.
func (m *backtracker) around(at int) (before, after rune) {
	before, after = -1, -1
	if at > 0 {
		before, _ = utf8.DecodeLastRuneInString(m.text[:at])
	}
	if at < len(m.text) {
		after, _ = utf8.DecodeRuneInString(m.text[at:])
	}
	return before, after
}
