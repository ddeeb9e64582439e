package function

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func init() {
	define("reverse", of(text), text, CannotFail, mapText(func(s string) string {
		runes := []rune(s)
		slices.Reverse(runes)
		return string(runes)
	}))
	define("initcap", of(text), text, CannotFail, mapText(capitalizeWords))
	define("translate", of(text, text, text), text, CannotFail, strict(translate))
	define("lpad", of(text, int4, text), text, 0, padding(true)).optional(1)
	define("rpad", of(text, int4, text), text, 0, padding(false)).optional(1)
	define("overlay", of(text, text, int4, int4), text, 0, strict(overlay)).optional(1)
	define("split_part", of(text, text, int4), text, 0, strict(splitPart))
	define("string_to_array", of(text, text, text), texts, SeesNulls, lenient(splitText)).optional(1)
	define("string_to_table", of(text, text, text), text, SeesNulls|Set, lenient(splitText)).optional(1)
	define("concat", of(Any), text, Variadic|SeesNulls, bindConcat) // the planner prints the arguments
	define("concat_ws", of(text, Any), text, Variadic|SeesNulls, lenient(concatSeparated))
	define("ascii", of(text), int4, CannotFail, measure(func(s []byte) int {
		r, size := utf8.DecodeRune(s)
		return int(r) * min(size, 1)
	}))
	define("chr", of(int4), text, 0, strict(func(r *row) (types.Value, error) {
		if c := rune(r.int(0)); c > 0 && utf8.ValidRune(c) {
			return textOf(string(c))
		} else if c < 0 {
			return invalid("character number must be positive")
		}
		return failure(sqlerr.ProgramLimitExceeded, "requested character not valid for encoding: %d", r.int(0))
	}))
	define("normalize", of(text, text), text, 0, strict(normalize)).optional(1)
	define("is_normalized", of(text, text), boolean, 0, strict(func(r *row) (types.Value, error) {
		normal, err := normalize(r)
		return types.BoolValue(normal.Str == r.str(0)), err
	})).optional(1)
}

func normalize(r *row) (types.Value, error) {
	form, ok := map[string]norm.Form{
		"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD,
	}[r.strOr(1, "NFC")]
	if !ok {
		return invalid("invalid normalization form: %s", r.str(1))
	}
	return textOf(form.String(r.str(0)))
}

func capitalizeWords(s string) string {
	inWord := false
	return strings.Map(func(c rune) rune {
		mapped := unicode.ToUpper(c)
		if inWord {
			mapped = unicode.ToLower(c)
		}
		inWord = unicode.IsLetter(c) || unicode.IsDigit(c)
		return mapped
	}, s)
}

func translate(r *row) (types.Value, error) {
	from, to := []rune(r.str(1)), []rune(r.str(2))
	return textOf(strings.Map(func(c rune) rune {
		r.account.Work(len(from))
		switch i := slices.Index(from, c); {
		case i < 0:
			return c
		case i < len(to):
			return to[i]
		default:
			return -1
		}
	}, r.str(0)))
}

func firstRunes(s string, n int64) string {
	for offset := range s {
		n--
		if n < 0 {
			return s[:offset]
		}
	}
	return s
}

func padding(before bool) binder {
	return strict(func(r *row) (types.Value, error) {
		s, fill := firstRunes(r.str(0), r.int(1)), r.strOr(2, " ")
		room := r.int(1) - int64(utf8.RuneCountInString(s))
		if room <= 0 || fill == "" {
			return textOf(s)
		} else if room > int64(maxText()/utf8.UTFMax) {
			return types.Null, textTooLong()
		} else if err := r.account.Hold(2 * room); err != nil {
			return types.Null, err
		}
		fill = firstRunes(strings.Repeat(fill, int(room)/utf8.RuneCountInString(fill)+1), room)
		if before {
			return textOf(fill + s)
		}
		return textOf(s + fill)
	})
}

func overlay(r *row) (types.Value, error) {
	s, start := r.str(0), r.int(2)-1
	if start < 0 {
		return failure(sqlerr.SubstringError, "negative substring length not allowed")
	}
	end := start + r.intOr(3, int64(utf8.RuneCountInString(r.str(1))))
	return textOf(firstRunes(s, start) + r.str(1) + s[len(firstRunes(s, end)):])
}

func splitPart(r *row) (types.Value, error) {
	s, separator, n := r.str(0), r.str(1), int(r.int(2))
	switch {
	case n == 0:
		return invalid("field position must not be zero")
	case separator == "" && (n == 1 || n == -1):
		return textOf(s)
	case separator == "":
		return textOf("")
	case n < 0:
		n += strings.Count(s, separator) + 2
	}
	part, found := "", true
	for ; n > 0 && found; n-- {
		part, s, found = strings.Cut(s, separator)
	}
	if n > 0 {
		return textOf("")
	}
	return textOf(part)
}

func splitText(r *row) (types.Value, error) {
	if r.str(0) == "" {
		return r.values[0], nil
	}
	r.buffer = r.buffer[:0]
	add := func(part string) {
		if r.has(2) && !r.values[2].Null && r.str(2) == part {
			r.buffer = types.AppendElement(r.buffer, textType, types.Null)
		} else {
			r.buffer = types.AppendString(r.buffer, part)
		}
	}
	if r.str(1) == "" && !r.values[1].Null {
		add(r.str(0))
	} else {
		for part := range strings.SplitSeq(r.str(0), r.str(1)) { // A NULL separator is empty, and gives each character.
			add(part)
		}
	}
	return types.TextValue(vector.String(r.buffer)), nil
}

func concatSeparated(r *row) (types.Value, error) {
	var parts []string
	for i := 1; r.has(i); i++ {
		if !r.values[i].Null {
			parts = append(parts, r.text(i))
		}
	}
	return types.Value{Str: strings.Join(parts, r.str(0)), Null: r.values[0].Null}, nil
}
