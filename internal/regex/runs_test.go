package regex

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestRunsMatchAsGoDoes(t *testing.T) {
	parts := strings.Fields(`a b é / ab . .* [^/]+ ([^/]*) (a+) (a|ab) (b|)  (?:a/)? (b)? [ab]{1,2} ^ $ (.) ([a-b]+)/` +
		` (\w+) \w [/é]+ (?i:k) (?i:a+) [a/]+ [^a]+ (()) [bé]*`)
	letters := []string{"a", "a", "b", "/", "é", "\n", "A", "k", "\u212a"}
	random := rand.New(rand.NewPCG(3, 4))
	some := func(of []string, most int) (text string) {
		for range random.IntN(most + 1) {
			text += of[random.IntN(len(of))]
		}
		return text
	}
	compared := 0
	for range 6000 {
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
			if re.mayBeEmpty {
				continue
			}
			want := re.plain.FindAllStringSubmatchIndex(text, -1)
			if got, ok := re.runs.all(text); ok && !slices.EqualFunc(got, want, slices.Equal) {
				t.Fatalf("all of %s in %q: got %v, want %v", pattern, text, got, want)
			}
		}
	}
	if compared < 30_000 {
		t.Errorf("only %d matches were compared", compared)
	}
}

func TestUsualPatternsAreTakenInRuns(t *testing.T) {
	text := strings.Repeat("Some words, and then an address: Ann_Lee@example.org. ", 9)
	for _, pattern := range []string{`(\w+)@(\w+)\.(\w+)`, `(?i)ADDRESS:\s+(\S+)`, `[[:upper:]][[:alpha:]]+`} {
		re, err := Compile(pattern, "", nil)
		if err != nil || re.runs == nil {
			t.Fatalf("%s is left to Go's engine: %v", pattern, err)
		}
		if matches, ok := re.runs.all(text); !ok || len(matches) < 9 {
			t.Errorf("%s has %d matches (finished: %t)", pattern, len(matches), ok)
		}
	}
}
