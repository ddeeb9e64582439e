package regex

import (
	"regexp/syntax"
	"slices"

	"github.com/zarrowdb/zarrow/internal/sqlerr"

	"github.com/zarrowdb/zarrow/internal/meter"
)

// Go's engines give a group what the first way through the pattern has left for it. PostgreSQL divides a match from the
// top down: each part, from left to right, takes the longest or shortest text that leaves the rest a match. This file
// does that for the patterns in which the two can differ.

// divider finds the groups of a match. It belongs to one goroutine.
type divider struct {
	anyCase bool
	account *meter.Account
	// groups holds the capture number of each group.
	groups []int
	// matchers and splits are filled as parts of the pattern are reached.
	matchers map[*syntax.Regexp]*backtracker
	splits   map[*syntax.Regexp][2]*syntax.Regexp

	text  string
	match []int
}

func newDivider(whole *backtracker) *divider {
	return &divider{
		anyCase: whole.anyCase, account: whole.account, groups: whole.groups,
		matchers: map[*syntax.Regexp]*backtracker{}, splits: map[*syntax.Regexp][2]*syntax.Regexp{},
	}
}

// correct overwrites the groups of a match.
func (d *divider) correct(tree *syntax.Regexp, text string, match []int) {
	d.text, d.match = text, match
	for i := range match[2:] {
		match[2+i] = -1
	}
	d.divide(tree, match[0], match[1])
}

// divide takes a part of the pattern that matches exactly the text from one byte up to another.
func (d *divider) divide(re *syntax.Regexp, from, to int) {
	switch {
	case !hasGroup(re):
	case re.Op == syntax.OpCapture:
		group := slices.Index(d.groups, re.Cap)
		d.match[2*group], d.match[2*group+1] = from, to
		d.divide(re.Sub[0], from, to)
	case re.Op == syntax.OpAlternate:
		i := slices.IndexFunc(re.Sub, func(branch *syntax.Regexp) bool { return d.start(branch).spans(from, to) })
		d.divide(re.Sub[i], from, to)
	case re.Op == syntax.OpConcat:
		parts := d.split(re)
		middle := d.boundary(parts, from, from, to)
		d.divide(parts[0], from, middle)
		d.divide(parts[1], middle, to)
	default:
		d.divideRepeat(re, from, to)
	}
}

// divideRepeat finds the last round, which is the only one whose groups count.
func (d *divider) divideRepeat(re *syntax.Regexp, from, to int) {
	round := re.Sub[0]
	switch least, most := rounds(re); {
	case least > 0:
		d.divide(round, d.boundary(d.split(re), from, from, to), to)
	case from == to:
		if most != 0 && preferenceOf(round) != shortest && d.start(round).spans(from, to) {
			d.divide(round, from, to)
		}
	case most < 0:
		d.divide(round, d.lastRound(round, from, to), to)
	default:
		parts := d.split(re)
		if end := d.boundary(parts, from, from+1, to); end < to {
			d.divideRepeat(parts[1], end, to)
		} else {
			d.divide(round, from, to)
		}
	}
}

// lastRound returns where the last of any number of rounds starts. It goes depth first, and tries a position once.
func (d *divider) lastRound(round *syntax.Regexp, from, to int) int {
	const bytesPerTry = 64
	type try struct{ from, to int }
	tried := map[int]bool{}
	for stack := []try{{to: from}}; ; {
		last := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if last.to == to {
			return last.from
		}
		if tried[last.to] {
			continue
		}
		tried[last.to] = true
		for _, end := range slices.Backward(d.ends(round, last.to, to)) {
			stack = append(stack, try{last.to, end})
		}
		if err := d.account.Hold(int64(bytesPerTry * (len(stack) + len(tried)))); err != nil {
			panic(sqlerr.From(err))
		}
	}
}

// split returns the two parts of a concatenation or a repetition.
func (d *divider) split(re *syntax.Regexp) [2]*syntax.Regexp {
	parts, isKnown := d.splits[re]
	if isKnown {
		return parts
	}
	least, most := rounds(re)
	fewer := &syntax.Regexp{Op: syntax.OpRepeat, Flags: re.Flags, Sub: re.Sub}
	fewer.Min, fewer.Max = max(least-1, 0), max(most-1, -1)
	switch {
	case re.Op == syntax.OpConcat:
		n := firstPart(re.Sub)
		parts = [2]*syntax.Regexp{concatenation(re.Sub[:n]), concatenation(re.Sub[n:])}
	case least > 0:
		if preferenceOf(re) == shortest {
			fewer.Flags |= syntax.NonGreedy
		}
		parts = [2]*syntax.Regexp{fewer, re.Sub[0]}
	default:
		parts = [2]*syntax.Regexp{re.Sub[0], fewer}
	}
	d.splits[re] = parts
	return parts
}

// firstPart returns how many elements of a concatenation take their text together: one with a group, or else all those
// up to the next that has a group or prefers another length.
func firstPart(elements []*syntax.Regexp) int {
	wanted := indifferent
	for n, element := range elements {
		own := preferenceOf(element)
		if hasGroup(element) || (own != indifferent && wanted != indifferent && own != wanted) {
			return max(n, 1)
		}
		wanted = max(wanted, own)
	}
	return len(elements)
}

func concatenation(elements []*syntax.Regexp) *syntax.Regexp {
	switch len(elements) {
	case 0:
		return &syntax.Regexp{Op: syntax.OpEmptyMatch}
	case 1:
		return elements[0]
	default:
		return &syntax.Regexp{Op: syntax.OpConcat, Sub: elements}
	}
}

// boundary returns where the first of two parts ends, which is not before least.
func (d *divider) boundary(parts [2]*syntax.Regexp, from, least, to int) int {
	ends := d.ends(parts[0], from, to)
	second := d.start(parts[1]) // It remembers the ways that have failed, so all its tries together take one pass.
	return ends[slices.IndexFunc(ends, func(end int) bool { return end >= least && second.spans(end, to) })]
}

// ends returns where a part can end, up to some byte, in the order in which it prefers that.
func (d *divider) ends(re *syntax.Regexp, from, to int) (ends []int) {
	m := d.start(re)
	m.run(m.prog.Start, from, 0, to, func(end int) int {
		ends = append(ends, end)
		return to
	})
	slices.Sort(ends)
	if preferenceOf(re) != shortest {
		slices.Reverse(ends)
	}
	return ends
}

// start returns the matcher of a part, which has tried nothing yet.
func (d *divider) start(re *syntax.Regexp) *backtracker {
	m := d.matchers[re]
	if m == nil {
		m, _ = newBacktracker(re, d.anyCase) // Only a back-reference can be invalid.
		m.account, d.matchers[re] = d.account, m
	}
	m.reset(d.text)
	return m
}

// spans reports whether the program matches exactly the text from one byte up to another.
func (m *backtracker) spans(from, to int) (found bool) {
	m.run(m.prog.Start, from, 0, to, func(end int) int {
		found = end == to
		if found {
			return -1
		}
		return to
	})
	return found
}

// hasGroup leaves out the groups within a look-around, which capture nothing.
func hasGroup(re *syntax.Regexp) bool {
	return re.Name == "" && (re.Op == syntax.OpCapture || slices.ContainsFunc(re.Sub, hasGroup))
}

// rounds returns the fewest and the most rounds of a repetition. The latter is -1 if there is no limit.
func rounds(re *syntax.Regexp) (least, most int) {
	switch re.Op {
	case syntax.OpStar:
		return 0, -1
	case syntax.OpPlus:
		return 1, -1
	case syntax.OpQuest:
		return 0, 1
	default:
		return re.Min, re.Max
	}
}
