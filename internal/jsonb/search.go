package jsonb

import (
	"slices"
	"strings"
)

// Search checks a text and finds the value at a path of keys, in one pass. The value is empty if there is none.
// It is not ok if the text is invalid, or has something that Parse might refuse.
func Search(text string, path []string) (value string, ok bool) {
	s := searcher{text: text}
	end := s.value(s.skipSpace(0), 0, path, true)
	return text[s.from:s.to], end != invalid && s.skipSpace(end) == len(text)
}

// Pick checks a text, and appends to dst an object of only the members that have some keys. Searching that gives what
// searching the text would. It is not ok where Search is not.
func Pick(dst []byte, text string, keys []string) (_ []byte, ok bool) {
	s := searcher{text: text, picking: keys, picked: append(dst, '{')}
	end := s.value(s.skipSpace(0), 0, nil, false)
	if len(s.picked) > len(dst)+1 {
		s.picked = s.picked[:len(s.picked)-1] // That is the comma after the last member.
	}
	return append(s.picked, '}'), end != invalid && s.skipSpace(end) == len(text)
}

// searcher's methods take the position where something starts, and return the position after it or else invalid.
type searcher struct {
	text string
	// from and to enclose what has been found.
	from, to int
	// The outermost object's members whose keys are among picking are appended to picked.
	picking []string
	picked  []byte
}

const invalid = -1

// at gives 0, which JSON allows nowhere, beyond the text.
func (s *searcher) at(i int) byte {
	if uint(i) < uint(len(s.text)) {
		return s.text[i]
	}
	return 0
}

func (s *searcher) skipSpace(i int) int {
	for c := s.at(i); c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r'); c = s.at(i) {
		i++
	}
	return i
}

// value takes what is left of the path, which counts only if the value is on it.
func (s *searcher) value(i, depth int, path []string, isOnPath bool) (end int) {
	switch c := s.at(i); {
	case c == '"':
		end, _ = s.string(i)
	case depth == maxDepth:
		return invalid
	case c == '{' && isOnPath:
		end = s.object(i, depth, path)
	case c == '{':
		end = s.object(i, depth, nil)
	case c == '[':
		end = s.array(i, depth)
	case c > '9':
		end = s.word(i)
	default:
		end = s.number(i)
	}
	if isOnPath && len(path) == 0 && end != invalid {
		s.from, s.to = i, end
	}
	return end
}

func (s *searcher) object(i, depth int, path []string) int {
	i = s.skipSpace(i + 1)
	if s.at(i) == '}' {
		return i + 1
	}
	for s.at(i) == '"' {
		end, hasEscapes := s.string(i)
		colon := s.skipSpace(end)
		if s.at(colon) != ':' {
			break
		}
		rest, isOnPath, isPicked := path, false, false
		if len(path) > 0 || (depth == 0 && s.picking != nil) {
			key := s.text[i+1 : end-1]
			if hasEscapes {
				key = Text(s.text[i:end])
			}
			isOnPath, isPicked = len(path) > 0 && key == path[0], slices.Contains(s.picking, key)
		}
		if isOnPath {
			rest, s.from, s.to = path[1:], 0, 0 // Of the members with one key, the last counts.
		}
		end = s.value(s.skipSpace(colon+1), depth+1, rest, isOnPath)
		if isPicked && end != invalid {
			s.picked = append(append(s.picked, s.text[i:end]...), ',')
		}
		i = s.skipSpace(end)
		if s.at(i) == '}' {
			return i + 1
		} else if s.at(i) != ',' {
			break
		}
		i = s.skipSpace(i + 1)
	}
	return invalid
}

func (s *searcher) array(i, depth int) int {
	i = s.skipSpace(i + 1)
	if s.at(i) == ']' {
		return i + 1
	}
	for {
		i = s.skipSpace(s.value(i, depth+1, nil, false))
		if s.at(i) == ']' {
			return i + 1
		} else if s.at(i) != ',' {
			return invalid
		}
		i = s.skipSpace(i + 1)
	}
}

func (s *searcher) string(i int) (end int, hasEscapes bool) {
	const hexDigits = "0123456789abcdefABCDEF"
	text := s.text
	for i++; i < len(text); i++ {
		switch c := text[i]; {
		case c > '"' && c != '\\':
		case c == '"':
			return i + 1, hasEscapes
		case c < ' ':
			return invalid, false
		case c == '\\':
			i, hasEscapes = i+1, true
			if strings.IndexByte(`"\/bfnrt`, s.at(i)) >= 0 {
				continue
			}
			if s.at(i) != 'u' || i+4 >= len(text) || strings.Trim(text[i+1:i+5], hexDigits) != "" ||
				text[i+1:i+5] == "0000" {
				return invalid, false
			}
		}
	}
	return invalid, false
}

func (s *searcher) word(i int) int {
	for _, word := range [...]string{"true", "false", "null"} {
		if strings.HasPrefix(s.text[i:], word) {
			return i + len(word)
		}
	}
	return invalid
}

func (s *searcher) number(i int) int {
	const mostExponentDigits = 3
	if s.at(i) == '-' {
		i++
	}
	if s.at(i) == '0' {
		i++
	} else {
		i = s.digits(i)
	}
	if s.at(i) == '.' {
		i = s.digits(i + 1)
	}
	if s.at(i) != 'e' && s.at(i) != 'E' {
		return i
	}
	i++
	if s.at(i) == '+' || s.at(i) == '-' {
		i++
	}
	if end := s.digits(i); end-i <= mostExponentDigits {
		return end
	}
	return invalid
}

func (s *searcher) digits(i int) int {
	end := i
	for s.at(end)-'0' <= 9 {
		end++
	}
	if end == i {
		return invalid
	}
	return end
}
