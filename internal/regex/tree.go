package regex

import (
	"regexp/syntax"
	"strconv"
)

// This file reads and rewrites a parsed pattern.

// preference is which of the matches that start at one place is wanted.
type preference uint8

const (
	indifferent preference = iota
	longest
	shortest
)

// preferenceOf follows PostgreSQL, in which the first quantifier or choice decides for the whole.
func preferenceOf(re *syntax.Regexp) preference {
	switch re.Op {
	case syntax.OpAlternate:
		return longest
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		if re.Flags&syntax.NonGreedy != 0 {
			return shortest
		} else if re.Op != syntax.OpRepeat || re.Min != re.Max || re.Min == 1 { // {1,1} is written to force it
			return longest
		}
	default:
	}
	for _, sub := range re.Sub {
		if p := preferenceOf(sub); p != indifferent && re.Name == "" {
			return p
		}
	}
	return indifferent
}

// width returns the fewest and the most characters that can match. The latter is at least unbounded if there is no
// limit.
func width(re *syntax.Regexp) (least, most int) {
	const unbounded = 1 << 30
	for i, sub := range re.Sub {
		if lo, hi := width(sub); re.Op == syntax.OpAlternate && i > 0 {
			least, most = min(least, lo), max(most, hi)
		} else {
			least, most = least+lo, min(most+hi, unbounded)
		}
	}
	switch re.Op {
	case syntax.OpLiteral:
		return len(re.Rune), len(re.Rune)
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return 1, 1
	case syntax.OpQuest:
		return 0, most
	case syntax.OpStar:
		return 0, unbounded
	case syntax.OpPlus:
		return least, unbounded
	default:
		return least, most
	}
}

// longerFirst moves an alternative of a simplified pattern before those that are always shorter, since a group takes
// the longest that it can.
func longerFirst(re *syntax.Regexp) (moved bool) {
	widths := make([][2]int, len(re.Sub))
	for i, sub := range re.Sub {
		if re.Name == "" && longerFirst(sub) {
			moved = true
		}
		if re.Op != syntax.OpAlternate {
			continue
		}
		widths[i][0], widths[i][1] = width(loosened(sub))
		for j := i; j > 0 && widths[j][0] >= widths[j-1][1] && widths[j][1] > widths[j-1][0]; j-- {
			re.Sub[j-1], re.Sub[j], widths[j-1], widths[j], moved = re.Sub[j], re.Sub[j-1], widths[j], widths[j-1], true
		}
	}
	return moved
}

// loosened returns a pattern that Go can run, and that matches all that re does.
func loosened(re *syntax.Regexp) *syntax.Regexp {
	if _, err := strconv.Atoi(re.Name); err == nil {
		return &syntax.Regexp{Op: syntax.OpStar, Sub: []*syntax.Regexp{{Op: syntax.OpAnyChar}}}
	} else if re.Name != "" {
		return &syntax.Regexp{Op: syntax.OpEmptyMatch}
	}
	loose := *re
	loose.Sub = nil
	for _, sub := range re.Sub {
		loose.Sub = append(loose.Sub, loosened(sub))
	}
	return &loose
}
