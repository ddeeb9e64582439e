package parser

import (
	"regexp"
	"strings"
)

// openers matches a semicolon, or the start of something in which one does not end a statement.
var openers = map[Dialect]*regexp.Regexp{
	Postgres: regexp.MustCompile(`;|--|/\*|\b[eE]'|['"]|\B\$(?:[\pL_][\pL\d_]*)?\$`),
	MySQL:    regexp.MustCompile(";|--\\s|#|/\\*|['\"`]"),
}

// FirstLength returns the length of a script's first statement, with its semicolon. Neither grammar can tell
// this without reading on, and what follows may be in the other.
func FirstLength(dialect Dialect, script string) int {
	for at := 0; ; {
		found := openers[dialect].FindStringIndex(script[at:])
		if found == nil {
			return len(script)
		}
		opener := script[at+found[0] : at+found[1]]
		if at += found[1]; opener == ";" {
			return at
		}
		at += closed(dialect, opener, script[at:])
	}
}

// closed returns the length of rest up to and including what closes opener.
func closed(dialect Dialect, opener, rest string) int {
	closer, escapes, depth := opener, dialect == MySQL && opener != "`", 1
	switch opener[0] {
	case '-', '#':
		if strings.HasSuffix(opener, "\n") {
			return 0
		}
		closer, escapes = "\n", false
	case '/':
		closer, escapes = "*/", false
	case 'e', 'E':
		closer, escapes = "'", true
	}
	for i := 0; i < len(rest); i++ {
		switch {
		case escapes && (rest[i] == '\\' || strings.HasPrefix(rest[i:], closer+closer)):
			i++
		case strings.HasPrefix(rest[i:], closer):
			if depth--; depth == 0 {
				return i + len(closer)
			}
			i++
		case dialect == Postgres && opener == "/*" && strings.HasPrefix(rest[i:], opener):
			depth, i = depth+1, i+1
		}
	}
	return len(rest)
}
