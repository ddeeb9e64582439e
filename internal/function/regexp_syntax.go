package function

import (
	"cmp"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
)

// This file writes PostgreSQL's regular expressions, and SQL's, in Go's syntax.

// classes gives what stands within brackets for each class that goes beyond ASCII.
var classes = map[string]string{
	`\w`: `\pL\p{Nd}_`, `\s`: `\s\v`, "[:word:]": `\pL\p{Nd}_`, "[:alpha:]": `\pL`, "[:alnum:]": `\pL\p{Nd}`, "[:upper:]": `\p{Lu}`, "[:lower:]": `\p{Ll}`,
}

var escapes = map[string]string{
	`\m`: `\b`, `\M`: `\b`, `\y`: `\b`, `\Y`: `\B`, `\Z`: `\z`, `\b`: `\x08`, `\B`: `\\`, `\e`: `\x1b`, `\W`: `[^\pL\p{Nd}_]`, "[[:<:]]": `\b`, "[[:>:]]": `\b`,
}

var (
	regexpToken   = regexp.MustCompile(`(?s)\[\[:[<>]:\]\]|\[:[a-z]+:\]|\\u[[:xdigit:]]{4}|\\.|\(\?<?[=!]|[*+?}]\?|\[\^?\]?|.`)
	embeddedFlags = regexp.MustCompile(`^\(\?([a-z]+)\)`)
)

func compileRegexp(source, flags string) (*regexp.Regexp, error) {
	if parts := embeddedFlags.FindStringSubmatch(source); parts != nil {
		source, flags = source[len(parts[0]):], flags+parts[1]
	}
	modes, letters := "(?s)", ""
	for _, flag := range flags {
		switch flag {
		case 'g', 't', 'x':
		case 'b', 'e':
			return nil, sqlerr.Unsupported(`the regular expression option "%c"`, flag)
		case 'q':
			source = regexp.QuoteMeta(source)
		case 'i', 'c':
			letters = map[rune]string{'i': "(?i)"}[flag]
		case 'm', 'n', 'p', 'w', 's':
			modes = map[rune]string{'m': "(?m)", 'n': "(?m)", 'w': "(?ms)", 's': "(?s)"}[flag]
		default:
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, `invalid regular expression option: "%c"`, flag)
		}
	}
	translated, lazy, err := translateRegexp(source, strings.Contains(flags, "x"), !strings.Contains(modes, "s"))
	if err != nil {
		return nil, err
	}
	re, err := regexp.Compile(modes + letters + translated)
	if err != nil {
		return nil, sqlerr.New(sqlerr.InvalidRegularExpression, "invalid regular expression: %s", strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	if !lazy {
		re.Longest()
	}
	return re, nil
}

// translateRegexp also reports whether any quantifier is lazy.
func translateRegexp(source string, spaced, byLine bool) (translated string, lazy bool, err error) {
	var out strings.Builder
	bracketed := false
	for _, token := range regexpToken.FindAllString(source, -1) {
		switch {
		case strings.HasPrefix(token, `\u`) && len(token) > 2:
			token = `\x{` + token[2:] + "}"
		case bracketed:
			bracketed = !strings.HasSuffix(token, "]") || token[0] == '\\' || strings.HasPrefix(token, "[:")
			token = cmp.Or(classes[token], token)
		case strings.HasPrefix(token, "(?"):
			return "", false, sqlerr.Unsupported("a lookahead or lookbehind in a regular expression")
		case len(token) == 2 && token[0] == '\\' && '1' <= token[1] && token[1] <= '9':
			return "", false, sqlerr.Unsupported("a back-reference in a regular expression")
		case escapes[token] != "":
			token = escapes[token]
		case classes[token] != "":
			token = "[" + classes[token] + "]"
		case token[0] == '[':
			if bracketed = !strings.HasPrefix(token, "[:"); byLine && token == "[^" {
				token += `\n`
			}
		case spaced && strings.TrimSpace(token) == "":
			continue
		default:
			lazy = lazy || (len(token) == 2 && token[1] == '?' && token[0] != '\\')
		}
		out.WriteString(token)
	}
	return out.String(), lazy, nil
}

var startAnchor = regexp.MustCompile(`(^|[^\[\\])\^|\\[Ab]`)

// startsAnchored reports whether a match may depend on what comes before it.
func startsAnchored(re *regexp.Regexp) bool { return startAnchor.MatchString(re.String()) }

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
				return failure(sqlerr.InvalidEscapeUse, "SQL regular expression may not contain more than two escape-double-quote separators")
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
		case c == "%" && len(quotes) == 2 && strings.Contains(pattern, escape+`"`):
			c = ".*?"
		default:
			c = cmp.Or(map[string]string{"%": ".*", "_": ".", "(": "(?:"}[c], c)
		}
		out.WriteString(c)
	}
	return textOf("^(?:" + out.String() + ")$")
}
