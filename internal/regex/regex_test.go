package regex

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

func TestTheBacktrackerAgreesWithGo(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	some := func(most int, of ...string) string {
		var all strings.Builder
		for range r.IntN(most) {
			all.WriteString(of[r.IntN(len(of))])
		}
		return all.String()
	}
	for range 3000 {
		source := some(6, "a", "é", ".", "a*", "(b+)", "(ab|a)", "(é.)?", "(a*)*", "[^a]{1,2}", "^", "$", "|")
		text := some(9, "a", "b", "é")
		re, err := Compile(source, "", nil)
		if err != nil {
			t.Fatal(source, err)
		}
		own, want := re.own.find(text, 0), re.plain.FindStringSubmatchIndex(text)
		if re.plainFinds() && !reflect.DeepEqual(own, want) {
			t.Fatalf("%s in %q: got %v, want %v", source, text, own, want)
		}
	}
}

func search(source, text string) (found bool, err error) {
	defer sqlerr.Recover(&err)
	re, err := Compile(source, "", nil)
	return err == nil && re.Matches(text), err
}

func TestNestedLoopsEnd(t *testing.T) {
	if found, err := search(`\m(a*)*(?<=a)b`, strings.Repeat("a", 100_000)); found || err != nil {
		t.Errorf("got %v and %v", found, err)
	}
	if _, err := search(`(a*)*\1b`, strings.Repeat("a", 100)); err == nil ||
		sqlerr.From(err).Code != sqlerr.InvalidRegularExpression {
		t.Errorf("got %v", err)
	}
}

// PostgreSQL tries only one, as docs/differences.md says.
func TestABackReferenceTriesEveryDivision(t *testing.T) {
	for text, want := range map[string]bool{"aaba": true, "aabaa": true, "aabaaa": false} {
		if found, err := search(`^(a*)*b\1$`, text); found != want || err != nil {
			t.Errorf("%s: got %v and %v", text, found, err)
		}
	}
}

func TestUsualPatternsNeedNoDivider(t *testing.T) {
	for source, want := range map[string]bool{
		`^https?://(?:www\.)?([^/]+)/.*$`: false, `(\w+)@(\w+)\.(com|org|io)`: false, `id=(\d{3,5})(.*?)&`: false,
		`(a|ab)(c|bcd)`: true, `(a*)+`: true, `a?(?:ab)?(.*)`: true,
	} {
		if re, err := Compile(source, "", nil); err != nil || (re.divider != nil) != want {
			t.Errorf("%s: want a divider: %v; the error is %v", source, want, err)
		}
	}
}

// Trying the rest anew for each round would take 20 billion steps, which no test's time allows.
func TestTheLastOfManyRoundsIsFoundInOnePass(t *testing.T) {
	re, err := Compile(`(a|ab)*`, "", nil)
	if err != nil {
		t.Fatal(err)
	}
	if got := re.First(strings.Repeat("ab", 200_000)); !reflect.DeepEqual(got, []int{0, 400_000, 399_998, 400_000}) {
		t.Errorf("got %v", got)
	}
}
