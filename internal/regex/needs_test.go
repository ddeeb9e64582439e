package regex

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestWhatPatternsNeed(t *testing.T) {
	for source, want := range map[string]string{
		`^(GET|PUT) /a.*z$`: "[[|GET /a |PUT /a] [z|]] 7 to any",
		`bot.*x|crawler`:    "[[bot crawler]] 4 to any",
		`[ab]c?\y-`:         "[[a- ac- b- bc-]] 2 to any",
		`^\w{3}.?$`:         "[] 3 to 4",
		`a|.`:               "[] 1 to any",
		`(`:                 "[] 0 to any",
	} {
		needs := NeedsOf(source, false)
		got := fmt.Sprintf("%v %d to %d", needs.Choices, needs.Shortest, needs.Longest)
		got = strings.NewReplacer(TextEnd, "|", fmt.Sprint(Anything.Longest), "any").Replace(got)
		if got != want {
			t.Errorf("%s needs %s, not %s", source, got, want)
		}
	}
}

func randomPattern(r *rand.Rand, depth int) (source string) {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	for range 1 + r.IntN(4) {
		if depth > 0 && r.IntN(3) == 0 {
			source += pick("(", "(", "(?:", "(?=", "(?!") + randomPattern(r, depth-1) + ")"
		} else {
			source += pick(
				"a", "a", "s", "S", "é", "1", ".", "[as]", "[^a]", `\d`, `\w`, "^", "$", `\y`, `\1`, "|", "\n",
			)
		}
		source += pick("", "", "", "", "?", "*", "+", "{2}", "{0,2}", "+?")
	}
	return source
}

func TestEveryTextThatMatchesHasWhatThePatternNeeds(t *testing.T) {
	r, letters, matches := rand.New(rand.NewPCG(5, 5)), []rune("aaAsSſéÉ1\n"), 0
	for range 6000 {
		source, anyCase := []string{"", "", "", "(?i)", "(?n)"}[r.IntN(5)]+randomPattern(r, 2), r.IntN(3) == 0
		re, err := Compile(source, map[bool]string{true: "i"}[anyCase], nil)
		needs := NeedsOf(source, anyCase)
		for i := 0; i < 60 && err == nil; i++ {
			text := ""
			for range r.IntN(6) {
				text += string(letters[r.IntN(len(letters))])
			}
			if !re.Matches(text) {
				continue
			}
			matches++
			searched, length := TextEnd+text+TextEnd, utf8.RuneCountInString(text)
			if anyCase {
				searched = strings.ToLower(searched)
			}
			isLacked := func(choice []string) bool {
				return !slices.ContainsFunc(choice, func(s string) bool { return strings.Contains(searched, s) })
			}
			if length < needs.Shortest || length > needs.Longest || slices.ContainsFunc(needs.Choices, isLacked) {
				t.Fatalf("%q matches %q (any case: %t), but is said to need %#v", source, text, anyCase, needs)
			}
		}
	}
	if matches < 50_000 {
		t.Errorf("only %d texts matched", matches)
	}
}
