package regex

import (
	"cmp"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// This file writes PostgreSQL's syntax in Go's. What Go lacks becomes a group with one of these names, which the backtracker knows.
// A back-reference is named by its number.
const (
	ahead, notAhead    = "ahead", "notAhead"
	behind, notBehind  = "behind", "notBehind"
	wordStart, wordEnd = "wordStart", "wordEnd"
	edge, notEdge      = "edge", "notEdge"
)

func opening(name string) string { return "(?P<" + name + ">" }

var special = map[string]string{
	"(?=": opening(ahead), "(?!": opening(notAhead), "(?<=": opening(behind), "(?<!": opening(notBehind),
	`\m`: opening(wordStart) + ")", `\M`: opening(wordEnd) + ")", "[[:<:]]": opening(wordStart) + ")", "[[:>:]]": opening(wordEnd) + ")",
	`\y`: opening(edge) + ")", `\Y`: opening(notEdge) + ")",
}

// classes gives what stands within brackets for each class that goes beyond ASCII.
var classes = map[string]string{
	`\w`: `\pL\p{Nd}_`, `\s`: `\s\v`, "[:word:]": `\pL\p{Nd}_`, "[:alpha:]": `\pL`, "[:alnum:]": `\pL\p{Nd}`, "[:upper:]": `\p{Lu}`, "[:lower:]": `\p{Ll}`,
}

var escapes = map[string]string{`\Z`: `\z`, `\b`: `\x08`, `\B`: `\\`, `\e`: `\x1b`, `\W`: `[^\pL\p{Nd}_]`}

var (
	tokens        = regexp.MustCompile(`(?s)\[\[:[<>]:\]\]|\[:[a-z]+:\]|\\u[[:xdigit:]]{4}|\\.|\(\?(?:<?[=!]|[P<])|[*+?}]\?|\[\^?\]?|.`)
	embeddedFlags = regexp.MustCompile(`^\(\?([a-z]+)\)`)
)

func invalid(cause string) error {
	return sqlerr.New(sqlerr.InvalidRegularExpression, "invalid regular expression: %s", cause)
}

func translate(source, flags string) (translated string, anyCase bool, err error) {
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
	bracketed := false
	for _, token := range tokens.FindAllString(source, -1) {
		switch {
		case strings.HasPrefix(token, `\u`) && len(token) > 2:
			token = `\x{` + token[2:] + "}"
		case bracketed:
			bracketed = !strings.HasSuffix(token, "]") || token[0] == '\\' || strings.HasPrefix(token, "[:")
			token = cmp.Or(classes[token], token)
		case token[0] == '[' && special[token] == "" && classes[token] == "":
			if bracketed = !strings.HasPrefix(token, "[:"); byLine && token == "[^" {
				token += `\n`
			}
		case token == "(?P", token == "(?<":
			return "", invalid("a group cannot have a name")
		case spaced && strings.TrimSpace(token) == "":
			continue
		default:
			token = translateToken(token, strings.Contains(source, "?"))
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

// preference is which of the matches that start at one place is wanted.
type preference uint8

const (
	indifferent preference = iota
	longest
	shortest
)

// preferenceOf follows PostgreSQL, in which the first quantifier or choice decides for the whole.
func preferenceOf(re *syntax.Regexp) preference {
	switch re.Op {
	case syntax.OpAlternate:
		return longest
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		if re.Flags&syntax.NonGreedy != 0 {
			return shortest
		} else if re.Op != syntax.OpRepeat || re.Min != re.Max || re.Min == 1 { // {1,1} is written to force it
			return longest
		}
	default:
	}
	for _, sub := range re.Sub {
		if p := preferenceOf(sub); p != indifferent && re.Name == "" {
			return p
		}
	}
	return indifferent
}

// width returns the most characters that can match, or at least unbounded.
func width(re *syntax.Regexp) (most int) {
	const unbounded = 1 << 30
	for _, sub := range re.Sub {
		most = min(most+width(sub), unbounded)
	}
	switch re.Op {
	case syntax.OpLiteral:
		return len(re.Rune)
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return 1
	case syntax.OpStar, syntax.OpPlus:
		return unbounded
	default:
		return most
	}
}

// loosened returns a pattern that Go can run, and that matches all that re does.
func loosened(re *syntax.Regexp) *syntax.Regexp {
	if _, err := strconv.Atoi(re.Name); err == nil {
		return &syntax.Regexp{Op: syntax.OpStar, Sub: []*syntax.Regexp{{Op: syntax.OpAnyChar}}}
	} else if re.Name != "" {
		return &syntax.Regexp{Op: syntax.OpEmptyMatch}
	}
	loose := *re
	loose.Sub = nil
	for _, sub := range re.Sub {
		loose.Sub = append(loose.Sub, loosened(sub))
	}
	return &loose
}
