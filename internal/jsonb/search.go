package jsonb

import (
	"encoding/binary"
	"math/bits"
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

// Pick checks a text, and sets each of values to the member that has the key at its index, or else to nothing.
// It is not ok where Search is not.
func Pick(text string, keys, values []string) (ok bool) {
	clear(values)
	s := searcher{text: text, picking: keys, picked: values}
	end := s.value(s.skipSpace(0), 0, nil, false)
	return end != invalid && s.skipSpace(end) == len(text)
}

// searcher's methods take the position where something starts, and return the position after it or else invalid.
type searcher struct {
	text string
	// from and to enclose what has been found.
	from, to int
	// The outermost object's member with each of the keys picking goes to picked.
	picking, picked []string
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
	const spaces = 1<<' ' | 1<<'\n' | 1<<'\t' | 1<<'\r'
	text := s.text
	for uint(i) < uint(len(text)) && text[i] <= ' ' && uint64(spaces)>>text[i]&1 != 0 {
		i++
	}
	return i
}

// skipPlain moves past the bytes of a string that are no quote, backslash or control character, eight at a time.
// It may stop early, near the end of the text.
func skipPlain(text string, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64([]byte(text[i : i+8]))
		quotes, backslashes := word^(ones*'"'), word^(ones*'\\')
		stops := ((quotes-ones)&^quotes | (backslashes-ones)&^backslashes | (word-ones*' ')&^word) & highs
		if stops != 0 {
			return i + bits.TrailingZeros64(stops)/8
		}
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
		rest, isOnPath, picked := path, false, -1
		if len(path) > 0 || (depth == 0 && s.picking != nil) {
			key := s.text[i+1 : end-1]
			if hasEscapes {
				key = Text(s.text[i:end])
			}
			isOnPath, picked = len(path) > 0 && key == path[0], slices.Index(s.picking, key)
		}
		if isOnPath {
			rest, s.from, s.to = path[1:], 0, 0 // Of the members with one key, the last counts.
		}
		start := s.skipSpace(colon + 1)
		end = s.value(start, depth+1, rest, isOnPath)
		if picked >= 0 && end != invalid {
			s.picked[picked] = s.text[start:end]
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
	for i = skipPlain(text, i+1); i < len(text); i = skipPlain(text, i+1) {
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
