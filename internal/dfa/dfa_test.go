package dfa

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"testing"
)

func pattern(r *rand.Rand, depth int) string {
	atoms := []string{
		"a", "b", "A", "é", ".", "[^a]", "[a-c]", `\n`, "^", "$", "", "(?i:b)", "(?s:.)", `\b`, "(?m:^)", "ab",
	}
	if depth == 0 {
		return atoms[r.IntN(len(atoms))]
	}
	forms := []string{"%s%s", "%s%s", "%s%s", "(%s|%s)", "(%s)*%s", "%s(%s)+", "(?:%s)?%s", "(%s){2,3}?%s"}
	return fmt.Sprintf(forms[r.IntN(len(forms))], pattern(r, r.IntN(depth)), pattern(r, depth-1))
}

func check(t *testing.T, r *rand.Rand, source string, letters []rune, longest int) *Matcher {
	re := regexp.MustCompile(source)
	m := New(re, re.MatchString)
	for range 100 {
		s := make([]rune, r.IntN(longest))
		for i := range s {
			s[i] = letters[r.IntN(len(letters))]
		}
		if got := m.Matches(string(s)); got != re.MatchString(string(s)) {
			t.Fatalf("%q on %q gives %v", source, string(s), got)
		}
	}
	return m
}

func TestAgreesWithRegexp(t *testing.T) {
	r, tables := rand.New(rand.NewPCG(1, 1)), 0
	for range 3000 {
		if m := check(t, r, pattern(r, 3), []rune("aaaabbbcAB \né"), 8); len(m.states) > 1 {
			tables++
		}
	}
	if tables < 1000 {
		t.Errorf("only %d patterns had a table", tables)
	}
}

func TestATableStopsGrowing(t *testing.T) {
	if m := check(t, rand.New(rand.NewPCG(2, 2)), "a[ab]{20}$", []rune("ab"), 200); len(m.states) != maxStates {
		t.Errorf("it has %d states", len(m.states))
	}
}
