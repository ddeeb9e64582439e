package regex

import (
	"regexp/syntax"
	"slices"
	"strconv"
	"unicode/utf8"
)

// PostgreSQL searches for a pattern with back-references in rounds. Each finds the earliest end of a candidate, which
// is a match in which a back-reference may be anything that its group could be. The next round starts one character
// past that end, but never at the end of the text. So an empty match there can go unseen, and this file says when.

// newCandidates returns the matcher of the candidates of m's pattern.
func newCandidates(m *backtracker, tree *syntax.Regexp) (*backtracker, error) {
	captures := map[int]*syntax.Regexp{}
	var rewrite func(re *syntax.Regexp, isCopy bool) *syntax.Regexp
	rewrite = func(re *syntax.Regexp, isCopy bool) *syntax.Regexp {
		if group, err := strconv.Atoi(re.Name); err == nil && captures[m.groups[group]] != nil {
			return rewrite(captures[m.groups[group]], true)
		} else if err == nil || (isCopy && (re.Name != "" || isAssertion(re))) {
			return &syntax.Regexp{Op: syntax.OpEmptyMatch}
		}
		out := *re
		out.Sub = nil
		for _, sub := range re.Sub {
			out.Sub = append(out.Sub, rewrite(sub, isCopy))
		}
		if re.Op == syntax.OpCapture && re.Name == "" {
			captures[re.Cap] = &syntax.Regexp{Op: syntax.OpStar, Sub: []*syntax.Regexp{{Op: syntax.OpAnyChar}}}
			if !refersBack(re) { // Copies of copies could double with each group.
				captures[re.Cap] = re
			}
			return out.Sub[0]
		}
		return &out
	}
	return newBacktracker(rewrite(tree, false), m.anyCase)
}

func isAssertion(re *syntax.Regexp) bool {
	return re.Op >= syntax.OpBeginLine && re.Op <= syntax.OpNoWordBoundary
}

func refersBack(re *syntax.Regexp) bool {
	_, err := strconv.Atoi(re.Name)
	return err == nil || slices.ContainsFunc(re.Sub, refersBack)
}

// reachesEnd reports whether the rounds that start at a byte come to try the end of the text. m matches candidates.
func (m *backtracker) reachesEnd(s string, from int) bool {
	for {
		m.reset(s)
		earliest := len(s)
		for start := from; start < earliest; start++ {
			if utf8.RuneStart(s[start]) {
				m.run(m.prog.Start, start, 0, earliest, func(end int) int {
					earliest = end
					return end - 1
				})
			}
		}
		if earliest == len(s) {
			return true
		}
		_, size := utf8.DecodeRuneInString(s[earliest:])
		from = earliest + size
		if from == len(s) {
			return false
		}
	}
}
