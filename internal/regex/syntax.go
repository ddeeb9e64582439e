package regex

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// This file writes PostgreSQL's syntax in Go's. What Go lacks becomes a group with one of these names, which the
// backtracker knows. A back-reference is named by its number.
const (
	ahead, notAhead    = "ahead", "notAhead"
	behind, notBehind  = "behind", "notBehind"
	wordStart, wordEnd = "wordStart", "wordEnd"
	edge, notEdge      = "edge", "notEdge"
)

func opening(name string) string { return "(?P<" + name + ">" }

var special = map[string]string{
	"(?=": opening(ahead), "(?!": opening(notAhead), "(?<=": opening(behind), "(?<!": opening(notBehind),
	`\m`:      opening(wordStart) + ")",
	`\M`:      opening(wordEnd) + ")",
	"[[:<:]]": opening(wordStart) + ")",
	"[[:>:]]": opening(wordEnd) + ")",
	`\y`:      opening(edge) + ")", `\Y`: opening(notEdge) + ")",
}

// spaces leaves out those that forbid a line break.
const spaces = `\s\v\x{1680}\x{2000}-\x{2006}\x{2008}-\x{200a}\x{2028}\x{2029}\x{205f}\x{3000}`

// classes gives what stands within brackets for each class that goes beyond ASCII.
var classes = map[string]string{
	`\w`: `\pL\p{Nd}_`, `\s`: spaces, "[:space:]": spaces, `\b`: `\x08`,
	"[:punct:]": `\pP\pS`, "[:print:]": `\P{Cc}`, "[:graph:]": `\pL\pM\pN\pP\pS`,
	"[:word:]": `\pL\p{Nd}_`, "[:alpha:]": `\pL`, "[:alnum:]": `\pL\p{Nd}`, "[:upper:]": `\p{Lu}`,
	"[:lower:]": `\p{Ll}`,
}

var escapes = map[string]string{`\Z`: `\z`, `\S`: "[^" + spaces + "]", `\B`: `\\`, `\e`: `\x1b`, `\W`: `[^\pL\p{Nd}_]`}

var (
	tokens = regexp.MustCompile(
		`(?s)\[\[:[<>]:\]\]|\[:[a-z]+:\]|\\u[[:xdigit:]]{4}|\\[xU][[:xdigit:]]{1,8}|\\[0-3][0-7]{2}|\\.|` +
			`\(\?#[^)]*\)|\(\?(?:<?[=!]|[P<])|[*+?}]\?|\[\^?\]?|.`,
	)
	collating     = regexp.MustCompile(`(^|[^\\])\[[^\]\\]*\[(\.[^\]]+\.|=[^\]]+=)\][^\]]*\]`)
	embeddedFlags = regexp.MustCompile(`^\(\?([a-z]+)\)`)
)

func invalid(cause string) error {
	return sqlerr.New(sqlerr.InvalidRegularExpression, "invalid regular expression: %s", cause)
}

func translate(source, flags string) (translated string, anyCase bool, err error) {
	if literal, ok := strings.CutPrefix(source, "***="); ok {
		source = regexp.QuoteMeta(literal)
	} else if collating.MatchString(source) && !strings.Contains(flags, "q") {
		return "", false, sqlerr.Unsupported("a collating element or equivalence class in a regular expression")
	}
	source = strings.TrimPrefix(source, "***:")
	if parts := embeddedFlags.FindStringSubmatch(source); parts != nil {
		source, flags = source[len(parts[0]):], flags+parts[1]
	}
	modes, letters := "(?s)", ""
	for _, flag := range flags {
		switch flag {
		case 'g', 't', 'x':
		case 'b', 'e':
			return "", false, sqlerr.Unsupported(`the regular expression option "%c"`, flag)
		case 'q':
			source = regexp.QuoteMeta(source)
		case 'i', 'c':
			letters = map[rune]string{'i': "(?i)"}[flag]
		case 'm', 'n', 'p', 'w', 's':
			modes = map[rune]string{'m': "(?m)", 'n': "(?m)", 'w': "(?ms)", 's': "(?s)"}[flag]
		default:
			return "", false, sqlerr.New(sqlerr.InvalidParameterValue, `invalid regular expression option: "%c"`, flag)
		}
	}
	translated, err = translateTokens(source, strings.Contains(flags, "x"), !strings.Contains(modes, "s"))
	return modes + letters + translated, letters != "", err
}

func translateTokens(source string, spaced, byLine bool) (string, error) {
	var out strings.Builder
	bracketed, commented, mayBeLazy := false, false, strings.Contains(source, "?")
	for _, token := range tokens.FindAllString(source, -1) {
		switch {
		case commented || (spaced && !bracketed && token == "#"):
			commented = token != "\n"
			continue
		case token[0] == '\\' && len(token) > 2 && strings.ContainsAny(token[1:2], "uUx"):
			token = `\x{` + token[2:] + "}"
		case len(token) == 2 && token[0] == '\\' && strings.ContainsAny(token[1:], "pPQEzC"):
			return "", invalid("invalid escape \\ sequence")
		case bracketed && token == `\W`:
			token = `\x00-\x2f\x3a-\x40\x5b-\x5e\x60\x7b-\x7f\pZ\pS\pC\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}`
		case bracketed:
			bracketed = !strings.HasSuffix(token, "]") || token[0] == '\\' || strings.HasPrefix(token, "[:")
			token = cmp.Or(classes[token], token)
		case token[0] == '[' && special[token] == "" && classes[token] == "":
			bracketed = !strings.HasPrefix(token, "[:")
			if byLine && token == "[^" {
				token += `\n`
			}
		case token == "(?P", token == "(?<":
			return "", invalid("a group cannot have a name")
		case spaced && strings.TrimSpace(token) == "", strings.HasPrefix(token, "(?#"):
			continue
		default:
			token = translateToken(token, mayBeLazy)
		}
		out.WriteString(token)
	}
	return out.String(), nil
}

func translateToken(token string, mayBeLazy bool) string {
	switch {
	case len(token) == 2 && token[0] == '\\' && '1' <= token[1] && token[1] <= '9':
		return opening(token[1:]) + ")"
	case classes[token] != "":
		return "[" + classes[token] + "]"
	case token == "|" && mayBeLazy: // lest the parser make a class of the choice, and so hide it from preferenceOf
		return "|x{0}"
	default:
		return cmp.Or(special[token], escapes[token], token)
	}
}
