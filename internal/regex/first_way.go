package regex

import (
	"regexp/syntax"
	"slices"
)

// This file recognises the usual patterns, whose groups need no divider.

// firstWayIsRight reports whether the first way through a pattern always divides a match as PostgreSQL does.
func firstWayIsRight(re *syntax.Regexp) bool {
	elements := []*syntax.Regexp{re}
	switch {
	case !hasGroup(re):
		return true
	case re.Op == syntax.OpAlternate:
		return !slices.ContainsFunc(re.Sub, func(branch *syntax.Regexp) bool { return !firstWayIsRight(branch) })
	case re.Op == syntax.OpConcat:
		elements = re.Sub
	}
	for len(elements) > 0 {
		n := firstPart(elements)
		if !takesItsPreference(flattened(elements[:n])) {
			return false
		}
		elements = elements[n:]
	}
	return true
}

// flattened takes apart the groups and concatenations among some elements.
func flattened(elements []*syntax.Regexp) (flat []*syntax.Regexp) {
	for _, e := range elements {
		if e.Op == syntax.OpConcat || (e.Op == syntax.OpCapture && e.Name == "") {
			flat = append(flat, flattened(e.Sub)...)
		} else {
			flat = append(flat, e)
		}
	}
	return flat
}

// takesItsPreference reports whether the ways through some elements come in the order of their lengths. That holds if
// they repeat only single characters, all greedily or all not, or if just one of them has a choice of rounds.
func takesItsPreference(elements []*syntax.Regexp) bool {
	wanted := preferenceOf(concatenation(elements))
	for len(elements) > 0 && hasOneWay(elements) {
		elements = elements[1:]
	}
	varying := slices.DeleteFunc(slices.Clone(elements), isRigid)
	for _, e := range varying {
		if !isRepetition(e) || !isRigid(e.Sub[0]) || preferenceOf(e) != wanted {
			return false
		}
		if least, _ := width(e.Sub[0]); least == 0 || (least > 1 && len(varying) > 1) {
			return false
		}
	}
	return true
}

func isRepetition(re *syntax.Regexp) bool {
	return re.Op == syntax.OpStar || re.Op == syntax.OpPlus || re.Op == syntax.OpQuest || re.Op == syntax.OpRepeat
}

// isRigid reports whether a part always has the same length, and its groups always the same places.
func isRigid(re *syntax.Regexp) bool {
	if re.Name != "" {
		return true
	}
	least, most := width(re)
	isChoice := re.Op == syntax.OpAlternate && hasGroup(re)
	varies := func(sub *syntax.Regexp) bool { return !isRigid(sub) }
	return least == most && !isChoice && !slices.ContainsFunc(re.Sub, varies)
}

// hasOneWay reports whether the first of some elements can match in only one way, from any one place.
func hasOneWay(elements []*syntax.Regexp) bool {
	switch e := elements[0]; {
	case isRigid(e):
		return true
	case e.Op == syntax.OpConcat || e.Op == syntax.OpCapture:
		flat := flattened(elements[:1])
		for len(flat) > 0 && hasOneWay(flat) {
			flat = flat[1:]
		}
		return len(flat) == 0
	case e.Op == syntax.OpAlternate:
		for i, branch := range e.Sub {
			overlaps := func(other *syntax.Regexp) bool { return mayStartAlike(branch, other) }
			if !hasOneWay(e.Sub[i:i+1]) || slices.ContainsFunc(e.Sub[:i], overlaps) {
				return false
			}
		}
		return true
	default:
		return len(elements) > 1 && isRigid(e.Sub[0]) && !mayStartAlike(e.Sub[0], elements[1])
	}
}

// mayStartAlike is false only if the first characters of two parts must differ.
func mayStartAlike(a, b *syntax.Regexp) bool {
	x, y := firstCharacters(a), firstCharacters(b)
	for p := range slices.Chunk(x, 2) {
		for q := range slices.Chunk(y, 2) {
			if p[0] <= q[1] && q[0] <= p[1] {
				return true
			}
		}
	}
	return x == nil || y == nil
}

// firstCharacters returns ranges that hold the first character of every match, or nil if it knows none.
func firstCharacters(re *syntax.Regexp) []rune {
	switch {
	case re.Op == syntax.OpCharClass:
		return re.Rune
	case re.Op == syntax.OpLiteral && re.Flags&syntax.FoldCase == 0:
		return []rune{re.Rune[0], re.Rune[0]}
	case re.Op == syntax.OpConcat, re.Op == syntax.OpPlus, re.Op == syntax.OpCapture && re.Name == "":
		return firstCharacters(re.Sub[0])
	default:
		return nil
	}
}
