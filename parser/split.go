package parser

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

var dollarTag = regexp.MustCompile(`^\$(?:[\pL_][\pL\d_]*)?\$`)

func isWordByte(c byte) bool {
	return c == '_' || c >= utf8.RuneSelf || ('0' <= c && c <= '9') || ('a' <= c|0x20 && c|0x20 <= 'z')
}

// openerAt returns the start of a string, a quoted name or a comment, if one begins at a byte of a script.
func openerAt(dialect Dialect, script string, at int) string {
	rest, startsWord := script[at:], at == 0 || (!isWordByte(script[at-1]) && script[at-1] != '$')
	switch c := rest[0]; {
	case c == '\'', c == '"', dialect == MySQL && (c == '`' || c == '#'):
		return rest[:1]
	case c == '/' && strings.HasPrefix(rest, "/*"):
		return "/*"
	case c == '-' && strings.HasPrefix(rest, "--"):
		if dialect == Postgres {
			return "--"
		} else if len(rest) > 2 && rest[2] <= ' ' {
			return rest[:3]
		}
	case dialect == MySQL || !startsWord:
	case c|0x20 == 'e' && strings.HasPrefix(rest[1:], "'"):
		return rest[:2]
	case c == '$':
		return dollarTag.FindString(rest)
	}
	return ""
}

// Memory returns about how many bytes parsing a text takes at its peak, and how many its syntax tree keeps.
func Memory(dialect Dialect, sql string) (peak, kept int64) {
	// The grammar's tree is built in C, serialised, and built again in Go before it is lowered.
	const peakPerToken, peakPerByte, keptPerToken, keptPerByte = 640, 8, 48, 2
	var tokens int64
	for at := 0; at < len(sql); at++ {
		if opener := openerAt(dialect, sql, at); opener != "" {
			at += len(opener) + closed(dialect, opener, sql[at+len(opener):]) - 1
			tokens++
		} else if c := sql[at]; c > ' ' && (at == 0 || !isWordByte(c) || !isWordByte(sql[at-1])) {
			tokens++
		}
	}
	length := int64(len(sql))
	return peakPerToken*tokens + peakPerByte*length, keptPerToken*tokens + keptPerByte*length
}

// FirstLength returns the length of a script's first statement, with its semicolon. Neither grammar can tell
// this without reading on, and what follows may be in the other.
func FirstLength(dialect Dialect, script string) int {
	for at := 0; at < len(script); at++ {
		if script[at] == ';' {
			return at + 1
		}
		if opener := openerAt(dialect, script, at); opener != "" {
			at += len(opener) + closed(dialect, opener, script[at+len(opener):]) - 1
		}
	}
	return len(script)
}

// closed returns the length of rest up to and including what closes opener.
func closed(dialect Dialect, opener, rest string) int {
	closer, escapes, depth := opener, dialect == MySQL && opener != "`", 1
	switch opener[0] {
	case '-', '#':
		if strings.HasSuffix(opener, "\n") {
			return 0
		}
		if end := strings.IndexAny(rest, "\r\n"); end >= 0 && dialect == Postgres {
			return end + 1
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
			depth--
			if depth == 0 {
				return i + len(closer)
			}
			i++
		case dialect == Postgres && opener == "/*" && strings.HasPrefix(rest[i:], opener):
			depth, i = depth+1, i+1
		}
	}
	return len(rest)
}
