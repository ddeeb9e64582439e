package function

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file holds the functions that write and read text as SQL spells it.

func init() {
	define("format", of(text, Any), text, Variadic|SeesNulls, lenient(format))
	define("format", of(text), text, 0, strict(format))
	define("quote_ident", of(text), text, CannotFail, mapText(types.QuoteName))
	define("quote_literal", of(Any), text, CannotFail, bindQuote)
	define("quote_nullable", of(Any), text, CannotFail|SeesNulls, bindQuote)
	define("parse_ident", of(text), texts, 0, strict(func(r *row) (types.Value, error) {
		if !qualifiedName.MatchString(r.str(0)) {
			return invalid(`string is not a valid identifier: "%s"`, r.str(0))
		}
		return textsOf(types.SplitNames(r.str(0)))
	}))
}

var qualifiedName = regexp.MustCompile(strings.ReplaceAll(`^N(\.N)*$`, "N", `\s*("([^"]|"")+"|[\pL_][\pL\d_$]*)\s*`))

// literal returns an argument as SQL must write it.
func (r *row) literal(i int) string {
	if r.values[i].Null {
		return "NULL"
	}
	return quoteLiteral(r.text(i))
}

func quoteLiteral(s string) string {
	quoted := types.QuoteString(s)
	if strings.Contains(quoted, `\`) {
		return "E" + strings.ReplaceAll(quoted, `\`, `\\`)
	}
	return quoted
}

// bindQuote quotes what a cast to text gives, where format quotes what is shown.
func bindQuote(bound []Arg, result types.Type) Kernel {
	return appending(func(dst []byte, args vectors, i int) ([]byte, error) {
		if args[0].IsNull(i) {
			return append(dst, "NULL"...), nil
		}
		return append(dst, quoteLiteral(string(appendCastText(nil, args[0], i, bound[0].Locale)))...), nil
	})(bound, result)
}

// The parts are the argument's number, the flags, the width and the type.
var formatSpecifier = regexp.MustCompile(`^(?:(\d{1,4})\$)?(-*)(\d{0,6}|\*(?:\d{1,4}\$)?)([sIL])`)

func format(r *row) (types.Value, error) {
	r.buffer = r.buffer[:0]
	for rest, next := r.str(0), 1; ; next++ {
		before, after, found := strings.Cut(rest, "%")
		r.buffer = append(r.buffer, before...)
		switch {
		case !found:
			return types.Value{Str: vector.String(r.buffer), Null: r.values[0].Null}, nil
		case len(r.buffer) > smallText && len(r.buffer) > maxText():
			return types.Null, textTooLong()
		case strings.HasPrefix(after, "%"):
			r.buffer, rest, next = append(r.buffer, '%'), after[1:], next-1
			continue
		case strings.HasPrefix(after, "s") && r.has(next) && !r.values[next].Null: // the commonest specifier
			r.buffer, rest = r.locale.AppendText(r.buffer, r.typ(next), r.values[next]), after[1:]
			continue
		}
		parts := formatSpecifier.FindStringSubmatch(after)
		if parts == nil {
			return invalid(`unrecognized format() specifier "%%%s"`, firstRunes(after, 1))
		}
		width, _ := strconv.Atoi(cmp.Or(parts[3], "0"))
		if strings.HasSuffix(parts[3], "$") {
			next, _ = strconv.Atoi(strings.Trim(parts[3], "*$"))
		}
		if strings.HasPrefix(parts[3], "*") && next > 0 && r.has(next) {
			width, next = int(r.int(next)), next+1
		}
		if parts[1] != "" {
			next, _ = strconv.Atoi(parts[1])
		}
		if next == 0 || !r.has(next) {
			return invalid("too few arguments for format()")
		}
		item, err := r.formatted(next, parts[4])
		if err != nil || max(width, -width) > 1e6 {
			return types.Null, cmp.Or(err, textTooLong())
		}
		if parts[2] != "" {
			width = min(width, -width)
		}
		if width != 0 {
			item = fmt.Sprintf("%*s", width, item)
		}
		r.buffer = append(r.buffer, item...)
		rest = after[len(parts[0]):]
	}
}

func (r *row) formatted(i int, as string) (string, error) {
	switch null := r.values[i].Null; {
	case as == "L":
		return r.literal(i), nil
	case as == "I" && null:
		return "", sqlerr.New(sqlerr.NullNotAllowed, "null values cannot be formatted as an SQL identifier")
	case as == "I":
		return types.QuoteName(r.text(i)), nil
	case null:
		return "", nil
	default:
		return r.text(i), nil
	}
}

func init() { define("unistr", of(text), text, 0, strict(unistr)) }

var unicodeEscape = regexp.MustCompile(`\\(?:\\|u?([[:xdigit:]]{4})|\+([[:xdigit:]]{6})|U([[:xdigit:]]{8}))?`)

// unistr replaces the escapes that stand for characters. Two in a row may be the halves of one.
func unistr(r *row) (types.Value, error) {
	var out []rune
	rest, valid := r.str(0), true
	for at := unicodeEscape.FindStringIndex(rest); at != nil; at = unicodeEscape.FindStringIndex(rest) {
		escape := rest[at[0]:at[1]]
		out, rest = append(out, []rune(rest[:at[0]])...), rest[at[1]:]
		code, err := strconv.ParseInt(strings.TrimLeft(escape, `\uU+`), 16, 32)
		switch last := len(out) - 1; {
		case escape == `\\`:
			out = append(out, '\\')
		case last >= 0 && utf16.DecodeRune(out[last], rune(code)) != unicode.ReplacementChar:
			out[last] = utf16.DecodeRune(out[last], rune(code))
		default:
			out, valid = append(out, rune(code)), valid && err == nil && code != 0
		}
	}
	if !valid || slices.ContainsFunc(out, func(c rune) bool { return !utf8.ValidRune(c) }) {
		return failure(sqlerr.SyntaxError, "invalid Unicode escape")
	}
	return textOf(string(out) + rest)
}
