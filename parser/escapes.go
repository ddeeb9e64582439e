package parser

import (
	"regexp"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// oldToken matches what comes next when every string takes backslash escapes: a string with its prefix and its
// continuations, the opening of a dollar quote, a quoted name, a word, a comment to the line's end, or a character.
var oldToken = regexp.MustCompile(`(?is)\A(?:([benx]|u&|)('(?:[^'\\]|\\.|'[ \t]*\n\s*'|'')*')|` +
	`(\$(?:[\pL_][\pL\d_]*)?\$)|"[^"]*"|[\pL_][\pL\d_$]*|--[^\n]*|.)`)

// WithEscapes restates a text that was written for standard_conforming_strings = off, so that it means the same
// with that setting on.
func WithEscapes(sql string) (string, error) {
	var out strings.Builder
	for sql != "" {
		parts := oldToken.FindStringSubmatch(sql)
		token, prefix, literal, dollars := parts[0], strings.ToLower(parts[1]), parts[2], parts[3]
		switch {
		case prefix == "u&":
			return "", sqlerr.New(sqlerr.FeatureNotSupported, "unsafe use of string constant with Unicode escapes").
				WithHint("Set standard_conforming_strings to on.")
		case (prefix == "" || prefix == "n") && strings.Contains(literal, `\`):
			out.WriteString(" E" + literal)
			sql = sql[len(token):]
			continue
		case dollars != "":
			body, _, isClosed := strings.Cut(sql[len(dollars):], dollars)
			token = sql
			if isClosed {
				token = dollars + body + dollars
			}
		case strings.HasPrefix(sql, "/*"):
			token = leadingComment(sql)
		}
		out.WriteString(token)
		sql = sql[len(token):]
	}
	return out.String(), nil
}

// leadingComment returns the comment that a text starts with, which may have others within it.
func leadingComment(sql string) string {
	for at, depth := 0, 0; at+1 < len(sql); at++ {
		switch sql[at : at+2] {
		case "/*":
			at, depth = at+1, depth+1
		case "*/":
			at, depth = at+1, depth-1
			if depth == 0 {
				return sql[:at+1]
			}
		}
	}
	return sql
}
