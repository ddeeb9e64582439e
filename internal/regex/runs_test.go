package regex

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestRunsMatchAsGoDoes(t *testing.T) {
	parts := strings.Fields(`a b é / ab . .* [^/]+ ([^/]*) (a+) (a|ab) (b|)  (?:a/)? (b)? [ab]{1,2} ^ $ (.) ([a-b]+)/`)
	letters := []string{"a", "a", "b", "/", "é", "\n"}
	random := rand.New(rand.NewPCG(3, 4))
	some := func(of []string, most int) (text string) {
		for range random.IntN(most + 1) {
			text += of[random.IntN(len(of))]
		}
		return text
	}
	compared := 0
	for range 3000 {
		pattern := some(parts, 5)
		re, err := Compile(pattern, "", nil)
		if err != nil || re.runs == nil || !re.plainFinds() {
			continue
		}
		for range 20 {
			text := some(letters, 8)
			if got, ok := re.runs.first(text); ok {
				compared++
				if want := re.plain.FindStringSubmatchIndex(text); !slices.Equal(got, want) {
					t.Fatalf("%s in %q: got %v, want %v", pattern, text, got, want)
				}
			}
		}
	}
	if compared < 30_000 {
		t.Errorf("only %d matches were compared", compared)
	}
}
