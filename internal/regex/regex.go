// Package regex matches PostgreSQL's regular expressions. Go's engine does what it can. A backtracker does the rest:
// look-around, back-references, the edges of words beyond ASCII, and the shortest match.
package regex

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/zarrowdb/zarrow/internal/dfa"
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// Regexp belongs to one goroutine. A search that takes too many steps panics with a *sqlerr.Error.
type Regexp struct {
	// plain is nil if the pattern has something that Go lacks.
	plain *regexp.Regexp
	tree  *syntax.Regexp
	own   *backtracker
	// runs is nil unless it can stand in for plain.
	runs       *runMatcher
	mayBeEmpty bool
	// divider is nil if the engines find the right groups by themselves.
	divider *divider
}

// Compile takes the flags of SQL's functions. Long searches count against account, which may be nil.
func Compile(source, flags string, account *meter.Account) (*Regexp, error) {
	translated, anyCase, err := translate(source, flags)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(translated, syntax.Perl)
	if err != nil {
		return nil, invalid(strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	re := &Regexp{tree: tree}
	re.own, err = newBacktracker(tree, anyCase)
	if err != nil {
		return nil, err
	}
	re.own.account = account
	if least, _ := width(tree); least == 0 && re.own.refersBack {
		re.own.candidates, err = newCandidates(re.own, tree)
		if err != nil {
			return nil, err
		}
		re.own.candidates.account = account
	}
	if !re.own.refersBack && !firstWayIsRight(tree) {
		re.divider = newDivider(re.own)
	}
	if len(re.own.specials) > 0 {
		return re, nil
	}
	re.plain = regexp.MustCompile(translated) // which has been parsed
	re.plain.Longest()
	re.mayBeEmpty, re.runs = re.plain.MatchString(""), newRunMatcher(tree)
	return re, nil
}

// Groups returns the number of those that capture.
func (re *Regexp) Groups() int { return len(re.own.groups) - 1 }

// IsQuick reports whether First usually costs less than hashing the text.
func (re *Regexp) IsQuick() bool {
	return re.runs != nil && re.runs.anchored && re.divider == nil && re.plainFinds()
}

// Matches reports whether there is a match anywhere in s.
func (re *Regexp) Matches(s string) bool {
	if re.plain == nil {
		return re.own.find(s, 0) != nil
	}
	if re.isLong(s) {
		return re.plain.MatchReader(re.reader(s))
	}
	return re.plain.MatchString(s)
}

// Tester returns a Matches that is faster for many strings, and slower for a few.
func (re *Regexp) Tester() func(string) bool {
	if re.plain != nil {
		return dfa.New(re.plain, re.Matches).Matches
	}
	loose, err := regexp.Compile(loosened(re.tree).String())
	if err != nil { // it has become too deep
		return re.Matches
	}
	prefilter := dfa.New(loose, func(s string) bool { return re.isLong(s) || loose.MatchString(s) })
	return func(s string) bool { return prefilter.Matches(s) && re.Matches(s) }
}

func (re *Regexp) plainFinds() bool {
	return re.plain != nil && re.own.wanted != shortest
}

// First returns where the first match and each of its groups start and end, with -1 for a group that has no part in it,
// or else nil. The result is good until the next search.
func (re *Regexp) First(s string) []int { return re.divided(s, re.first(s)) }

func (re *Regexp) divided(s string, match []int) []int {
	if match != nil && re.divider != nil {
		re.divider.correct(re.tree, s, match)
	}
	return match
}

func (re *Regexp) first(s string) []int {
	if !re.plainFinds() {
		return re.own.find(s, 0)
	}
	if re.isLong(s) {
		return re.plain.FindReaderSubmatchIndex(re.reader(s))
	}
	if re.runs != nil {
		if match, ok := re.runs.first(s); ok {
			return match
		}
	}
	return re.plain.FindStringSubmatchIndex(s)
}

// All returns the matches that start at byte from or later. Unlike in Go, an empty one may follow another at once.
// The result is good until the next search.
func (re *Regexp) All(s string, from int) (all [][]int) {
	isShort := !re.isLong(s) && len(s) <= longestAtOnce
	if re.plainFinds() && re.divider == nil && from == 0 && !re.mayBeEmpty && isShort {
		if re.runs != nil {
			if matches, ok := re.runs.all(s); ok {
				return matches
			}
		}
		return re.plain.FindAllStringSubmatchIndex(s, -1)
	}
	for from <= len(s) {
		match := re.next(s, from)
		if match == nil {
			break
		}
		if err := re.own.account.Hold(int64(len(all) * (48 + 8*len(match)))); err != nil {
			panic(sqlerr.From(err))
		}
		all, from = append(all, match), match[1]
		if match[0] == match[1] {
			_, size := utf8.DecodeRuneInString(s[from:])
			from += max(size, 1)
		}
	}
	return all
}
