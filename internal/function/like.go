package function

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/simd"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// The operators behind LIKE and ILIKE.
const (
	Like  = "~~"
	ILike = "~~*"
)

// matched has char too, since a pattern sees the padding that a cast to text would drop.
var matched = of(text, types.Char)

func init() {
	for _, k := range matched {
		define(Like, of(k, text), types.Bool, cannotFailIfConstant, bindLike(false))
		define(ILike, of(k, text), types.Bool, cannotFailIfConstant, bindLike(true))
	}
	define("like_escape", of(text, text), text, 0, appending(likeEscape))
}

func bindLike(anyCase bool) binder {
	return func(args []Arg, _ types.Type) Kernel {
		return (&liker{anyCase: anyCase, constant: args[1].Const != nil, account: accountOf(args)}).run
	}
}

type liker struct {
	anyCase, constant bool
	source            []byte
	compiled          pattern
	folded            vector.Vector
	account           *meter.Account
}

func (l *liker) compile(source []byte) (err error) {
	if l.compiled == nil || !bytes.Equal(source, l.source) {
		l.source = append(l.source[:0], source...)
		l.compiled, err = compilePattern(source, l.anyCase)
	}
	return err
}

func (l *liker) run(out *vector.Vector, args vectors, n int) error {
	dst, strings := vector.Make[uint8](out, types.Of(boolean), n), args[0]
	if l.anyCase {
		lowerCase.apply(&l.folded, strings.Type, strings)
		strings = &l.folded
	}
	for i := range dst {
		if i == 0 || !l.constant {
			if err := l.compile(args[1].Bytes(i)); err != nil {
				return err
			}
			if part := l.compiled.longestInner(); l.constant && len(part) > 1 && lieInOrder(strings) {
				l.compiled.matchHaving(dst, strings, part, l.account)
				return nil
			}
		}
		dst[i] = truth(l.compiled.matches(strings.Bytes(i), l.account))
	}
	return nil
}

// longestInner returns the longest text that a match must have somewhere between two %.
func (p pattern) longestInner() (longest []byte) {
	for i := 1; i < len(p)-1; i++ {
		for _, literal := range p[i] {
			if len(literal) > len(longest) {
				longest = literal
			}
		}
	}
	return longest
}

// lieInOrder reports whether the strings follow one another in memory, with little else between them.
func lieInOrder(v *vector.Vector) bool {
	const sparse = 8
	return v.Dict == nil || (int(v.Codes[v.Len-1]-v.Codes[0]) < sparse*v.Len && slices.IsSorted(v.Codes))
}

// matchHaving searches for a part in all the strings at once, as they lie one after another, and tries only those where
// it begins.
func (p pattern) matchHaving(dst []uint8, strings *vector.Vector, part []byte, account *meter.Account) {
	clear(dst)
	entries, codes := strings, vector.Identity(len(dst))
	if strings.Dict != nil {
		entries, codes = strings.Dict, strings.Codes
	}
	offsets := entries.Offsets
	end := offsets[codes[len(dst)-1]+1]
	for row := 0; row < len(dst); row++ {
		start := offsets[codes[row]]
		at := simd.Index(entries.Data[start:end], part)
		if at < 0 {
			return
		}
		for offsets[codes[row]+1] <= start+int64(at) {
			row++
		}
		dst[row] = truth(p.matches(strings.Bytes(row), account))
	}
}

// pattern is a LIKE pattern split at each %.
type pattern []segment

// segment is a part of a pattern, split at each _.
type segment [][]byte

func compilePattern(text []byte, anyCase bool) (pattern, error) {
	if anyCase {
		text = lowerCase.append(nil, text)
	}
	var p pattern
	current := segment{nil}
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '%':
			p, current = append(p, current), segment{nil}
		case '_':
			current = append(current, nil)
		case '\\':
			i++
			if i == len(text) {
				return nil, sqlerr.New(sqlerr.InvalidEscapeSequence, "LIKE pattern must not end with escape character")
			}
			fallthrough
		default:
			current[len(current)-1] = append(current[len(current)-1], text[i])
		}
	}
	return append(p, current), nil
}

// matches takes the first place that each segment fits, which is never worse than a later one, so it does not
// backtrack.
func (p pattern) matches(s []byte, account *meter.Account) bool {
	s, ok := p[0].cutPrefix(s)
	if !ok || len(p) == 1 {
		return ok && len(s) == 0
	}
	for _, middle := range p[1 : len(p)-1] {
		s, ok = middle.cutThrough(s, account)
		if !ok {
			return false
		}
	}
	return p[len(p)-1].isSuffix(s)
}

func (g segment) cutPrefix(s []byte) (rest []byte, ok bool) {
	for i, literal := range g {
		if i > 0 {
			if len(s) == 0 {
				return nil, false
			}
			s = s[skip(s, 1):]
		}
		s, ok = bytes.CutPrefix(s, literal)
		if !ok {
			return nil, false
		}
	}
	return s, true
}

func (g segment) cutThrough(s []byte, account *meter.Account) (rest []byte, ok bool) {
	for {
		at := simd.Index(s, g[0])
		if at < 0 {
			return nil, false
		}
		rest, ok = g.cutPrefix(s[at:])
		if ok || at == len(s) {
			return rest, ok
		}
		account.Work(meter.CostlyRow)
		s = s[at+skip(s[at:], 1):]
	}
}

func (g segment) isSuffix(s []byte) (ok bool) {
	for i := len(g) - 1; ; i-- {
		s, ok = bytes.CutSuffix(s, g[i])
		if !ok || i == 0 {
			return ok
		}
		_, size := utf8.DecodeLastRune(s)
		if size == 0 {
			return false
		}
		s = s[:len(s)-size]
	}
}

// likeEscape rewrites a pattern that has its own escape character to use the backslash.
func likeEscape(dst []byte, args vectors, i int) ([]byte, error) {
	escape := args[1].Bytes(i)
	if utf8.RuneCount(escape) > 1 {
		return nil, sqlerr.New(sqlerr.InvalidEscapeSequence,
			"invalid escape string").WithHint("Escape string must be empty or one character.")
	}
	escaped := false
	for _, r := range string(args[0].Bytes(i)) {
		switch {
		case escaped:
			dst, escaped = utf8.AppendRune(dst, r), false
		case string(r) == string(escape):
			dst, escaped = append(dst, '\\'), true
		case r == '\\':
			dst = append(dst, `\\`...)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst, nil
}
