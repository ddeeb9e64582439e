// Package jsonb takes apart and builds JSON values, which are held as their text.
//
// Only Check, Parse and Search accept any text. Everything else trusts its input to be valid, and keeps its spelling.
package jsonb

import (
	"encoding/json"
	"iter"
	"strings"
)

// Kind is a kind of JSON value. The constants are in the order in which jsonb sorts.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	String
	Number
	Boolean
	Array
	Object
)

func (k Kind) String() string {
	return [...]string{"null", "string", "number", "boolean", "array", "object"}[k]
}

func trim(s string) string {
	for s != "" && s[0] <= ' ' {
		s = s[1:]
	}
	return s
}

// KindOf returns a value's kind.
func KindOf(value string) Kind {
	value = trim(value)
	if value == "" {
		return Null
	}
	switch value[0] {
	case 'n':
		return Null
	case '"':
		return String
	case 't', 'f':
		return Boolean
	case '[':
		return Array
	case '{':
		return Object
	default:
		return Number
	}
}

// cut splits s, which starts with a value, after that value and the separator that follows it.
func cut(s string) (value, rest string) {
	end := 0
	for depth := 0; end < len(s); end++ {
		c := s[end]
		if depth == 0 && (c <= ' ' || c == ',' || c == ':' || c == ']' || c == '}') {
			break
		}
		switch c {
		case '"':
			for end++; s[end] != '"'; end++ {
				if s[end] == '\\' {
					end++
				}
			}
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
	}
	return s[:end], skipSeparator(s[end:])
}

func skipSeparator(s string) string {
	s = trim(s)
	if s != "" && (s[0] == ',' || s[0] == ':') {
		return trim(s[1:])
	}
	return s
}

// Elements yields the elements of an array, and nothing for any other value.
func Elements(array string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if KindOf(array) != Array {
			return
		}
		for rest := trim(trim(array)[1:]); rest[0] != ']'; {
			var value string
			value, rest = cut(rest)
			if !yield(value) {
				return
			}
		}
	}
}

// Members yields the keys and values of an object, and nothing for any other value.
func Members(object string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		if KindOf(object) != Object {
			return
		}
		for rest := trim(trim(object)[1:]); rest[0] != '}'; {
			var key, value string
			key, rest = cut(rest)
			value, rest = cut(rest)
			if !yield(Text(key), value) {
				return
			}
		}
	}
}

// Member returns the last value of an object under a key.
func Member(object, key string) (value string, found bool) {
	for k, v := range Members(object) {
		if k == key {
			value, found = v, true
		}
	}
	return value, found
}

// Text returns the characters of a string, and any other value as it is written.
func Text(value string) string {
	value = strings.TrimSpace(value)
	if KindOf(value) != String {
		return value
	}
	if !strings.Contains(value, `\`) {
		return value[1 : len(value)-1]
	}
	var text string
	_ = json.Unmarshal([]byte(value), &text) // it is valid
	return text
}

// AppendString appends text as a JSON string, with the escapes that PostgreSQL chooses.
func AppendString(dst []byte, text string) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	for i := range len(text) {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if short := strings.IndexByte("\"\\\b\f\n\r\t", c); short >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[short])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(dst, '"')
}

// Quote returns text as a JSON string.
func Quote(text string) string { return string(AppendString(nil, text)) }
