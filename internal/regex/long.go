package regex

import (
	"io"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/meter"
)

// This file lets a long search be cancelled. Go's engine cannot be stopped, except by the reader that gives it its
// text.

// longestAtOnce bounds a text whose matches Go's engine finds in one call, which at worst takes quadratic time.
const longestAtOnce = 4 << 10

// isLong reports whether one search may take longer than some milliseconds.
func (re *Regexp) isLong(s string) bool {
	const steps = 1 << 20
	return len(s)*len(re.own.prog.Inst) > steps
}

// meteredReader counts the work that each character may cause.
type meteredReader struct {
	*strings.Reader
	account *meter.Account
	steps   int
}

func (r meteredReader) ReadRune() (rune, int, error) {
	r.account.Work(r.steps)
	return r.Reader.ReadRune()
}

func (re *Regexp) reader(s string) io.RuneReader {
	return meteredReader{strings.NewReader(s), re.own.account, len(re.own.prog.Inst)}
}

// next returns the first match that starts at byte from or later.
func (re *Regexp) next(s string, from int) []int {
	if !re.plainFinds() || re.own.looksBehind {
		return re.divided(s, re.own.find(s, from))
	}
	re.own.account.Work(meter.CostlyRow)
	match := slices.Clone(re.First(s[from:]))
	for i := range match {
		if match[i] >= 0 {
			match[i] += from
		}
	}
	return match
}
