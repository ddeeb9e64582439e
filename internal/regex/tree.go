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
	case syntax.OpCapture:
		// PostgreSQL drops a {1,1} that is all of a group, if what it repeats has no preference either.
		inner := re.Sub[0]
		if inner.Op == syntax.OpRepeat && inner.Min == 1 && inner.Max == 1 && hasGroup(inner) &&
			preferenceOf(inner.Sub[0]) == indifferent {
			return indifferent
		}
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

const unbounded = 1 << 30

// width returns the fewest and the most characters that can match. The latter is at least unbounded if there is no
// limit.
func width(re *syntax.Regexp) (least, most int) {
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
	case syntax.OpRepeat:
		if re.Max < 0 {
			return least * re.Min, unbounded
		}
		return least * re.Min, min(most*re.Max, unbounded)
	default:
		return least, most
	}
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
