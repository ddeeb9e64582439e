package function

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
)

// similar returns the regular expression that a pattern of SIMILAR TO means. Escaped quotes enclose its one group.
func similar(pattern, escape string) (types.Value, error) {
	if utf8.RuneCountInString(escape) > 1 {
		return failure(sqlerr.InvalidEscapeSequence, "invalid escape string")
	}
	quotes, escaped, bracketed := []string{"){1,1}?(", "){1,1}(?:"}, false, false
	var out strings.Builder
	for _, c := range strings.Split(pattern, "") {
		switch {
		case escaped && c == `"` && !bracketed:
			if len(quotes) == 0 {
				return failure(sqlerr.InvalidEscapeUse,
					"SQL regular expression may not contain more than two escape-double-quote separators",
				)
			}
			c, quotes, escaped = quotes[0], quotes[1:], false
		case escaped:
			c, escaped = `\`+c, false
		case c == escape:
			c, escaped = "", true
		case c == `\`, !bracketed && strings.ContainsAny(c, ".^$"):
			c = `\` + c
		case bracketed || c == "[":
			bracketed = c != "]"
		case strings.ContainsAny(c, "%*+?}") && len(quotes) == 2 && strings.Contains(pattern, escape+`"`):
			c = strings.Replace(c, "%", ".*", 1) + "?" // The part before the quotes takes as little as it can.
		default:
			c = cmp.Or(map[string]string{"%": ".*", "_": ".", "(": "(?:"}[c], c)
		}
		out.WriteString(c)
	}
	return textOf("^(?:" + out.String() + ")$")
}
