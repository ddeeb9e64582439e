package regex

import (
	"math"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// This file works out what a text must have in order to match, so that an index can rule out most texts.

// MostInChoice is the most fragments that classes and optional parts may multiply into.
const MostInChoice = 16

// TextEnd stands in a fragment for the start or the end of the text. No text holds it.
const TextEnd = "\x00"

// Needs is true of every text that a pattern matches.
type Needs struct {
	// Choices each list some fragments, of which the text holds at least one.
	Choices [][]string
	// The text has from Shortest to Longest characters.
	Shortest, Longest int
}

// Anything is what is known of a pattern that says nothing.
var Anything = Needs{Longest: math.MaxInt32}

// NeedsOf gives fragments in lower case if anyCase is set. A pattern that is not valid needs nothing.
func NeedsOf(source string, anyCase bool) Needs {
	translated, _, err := translate(source, map[bool]string{true: "i"}[anyCase])
	if err != nil {
		return Anything
	}
	tree, err := syntax.Parse(translated, syntax.Perl)
	if err != nil {
		return Anything
	}
	tree = loosened(tree)
	needs := Anything
	least, most := width(tree)
	needs.Shortest, needs.Choices = least, choicesOf(tree.Simplify(), anyCase)
	if most < unbounded && isAnchored(tree, syntax.OpBeginText) && isAnchored(tree, syntax.OpEndText) {
		needs.Longest = most
	}
	return needs
}

// isAnchored reports whether every match has the anchor at that end of it.
func isAnchored(re *syntax.Regexp, anchor syntax.Op) bool {
	switch re.Op {
	case syntax.OpConcat, syntax.OpCapture:
		if anchor == syntax.OpEndText {
			return isAnchored(re.Sub[len(re.Sub)-1], anchor)
		}
		return isAnchored(re.Sub[0], anchor)
	case syntax.OpAlternate:
		return !slices.ContainsFunc(re.Sub, func(branch *syntax.Regexp) bool { return !isAnchored(branch, anchor) })
	default:
		return re.Op == anchor
	}
}

// Strength is the number of bytes in a choice's shortest fragment, the text's ends aside.
func Strength(choice []string) int {
	least := math.MaxInt
	for _, fragment := range choice {
		least = min(least, len(strings.Trim(fragment, TextEnd)))
	}
	return least
}

// choiceFinder reads a pattern from left to right.
type choiceFinder struct {
	lowers  bool
	choices [][]string
	// run lists all that the last few parts can match together.
	run []string
	// isBroken is set once some part has not fitted into the run.
	isBroken bool
}

func follow(re *syntax.Regexp, lowers bool) *choiceFinder {
	f := &choiceFinder{lowers: lowers, run: []string{""}}
	f.add(re)
	return f
}

func choicesOf(re *syntax.Regexp, lowers bool) [][]string {
	f := follow(re, lowers)
	f.endRun()
	return f.choices
}

func (f *choiceFinder) endRun() {
	if Strength(f.run) > 0 {
		f.choices = append(f.choices, f.run)
	}
	f.run, f.isBroken = []string{""}, true
}

// extend adds a part that matches just these texts.
func (f *choiceFinder) extend(texts []string) {
	slices.Sort(texts)
	texts = slices.Compact(texts)
	if len(texts) > 1 && len(f.run)*len(texts) > MostInChoice {
		f.endRun()
	}
	longer := make([]string, 0, len(f.run)*len(texts))
	for _, before := range f.run {
		for _, after := range texts {
			if strings.HasSuffix(before, TextEnd) { // Anchors in a row stand for one place.
				after = strings.TrimPrefix(after, TextEnd)
			}
			longer = append(longer, before+after)
		}
	}
	f.run = longer
}

func (f *choiceFinder) add(re *syntax.Regexp) {
	switch re.Op {
	case syntax.OpConcat, syntax.OpCapture:
		for _, part := range re.Sub {
			f.add(part)
		}
	case syntax.OpLiteral:
		f.addLiteral(re)
	case syntax.OpCharClass:
		f.addClass(re.Rune)
	case syntax.OpBeginText, syntax.OpEndText:
		f.extend([]string{TextEnd})
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpWordBoundary, syntax.OpNoWordBoundary:
	case syntax.OpAlternate:
		f.addBranches(re.Sub)
	case syntax.OpQuest:
		f.addBranches([]*syntax.Regexp{re.Sub[0], {Op: syntax.OpEmptyMatch}})
	case syntax.OpPlus:
		f.add(re.Sub[0])
		f.endRun()
	default:
		f.endRun()
	}
}

func (f *choiceFinder) spelling(c rune) string {
	if f.lowers {
		c = unicode.ToLower(c)
	}
	return string(c)
}

func (f *choiceFinder) addLiteral(re *syntax.Regexp) {
	const longEnough = 256 // Each character copies the run, so a long literal is taken in parts.
	for _, c := range re.Rune {
		spellings := []string{f.spelling(c)}
		for other := unicode.SimpleFold(c); other != c && re.Flags&syntax.FoldCase != 0; {
			spellings, other = append(spellings, f.spelling(other)), unicode.SimpleFold(other)
		}
		if len(f.run[0]) > longEnough {
			f.endRun()
		}
		f.extend(spellings)
	}
}

// addClass takes the first and last character of each range.
func (f *choiceFinder) addClass(ranges []rune) {
	var members []string
	for ends := range slices.Chunk(ranges, 2) {
		for c := ends[0]; c <= ends[1] && len(members) <= MostInChoice; c++ {
			members = append(members, f.spelling(c))
		}
	}
	if len(members) == 0 || len(members) > MostInChoice {
		f.endRun()
		return
	}
	f.extend(members)
}

// addBranches goes on with the run if each branch matches only a few texts. Otherwise a match holds a fragment of the
// strongest choice of some branch.
func (f *choiceFinder) addBranches(branches []*syntax.Regexp) {
	var whole, strongest []string
	areWhole, eachHasOne := true, true
	for _, branch := range branches {
		own := follow(branch, f.lowers)
		whole, areWhole = append(whole, own.run...), areWhole && !own.isBroken
		own.endRun()
		eachHasOne = eachHasOne && len(own.choices) > 0
		if eachHasOne {
			best := slices.MaxFunc(own.choices, func(a, b []string) int { return Strength(a) - Strength(b) })
			strongest = append(strongest, best...)
		}
	}
	if areWhole && len(whole) <= MostInChoice {
		f.extend(whole)
		return
	}
	f.endRun()
	if eachHasOne {
		f.choices = append(f.choices, strongest)
	}
}
