package ported

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// statement is the tokens of one, and the edits that it needs. Its methods take any index, also one beyond its ends.
type statement struct {
	sql    string
	tokens []*pg.ScanToken
	words  []string
	// closing has, for each opening parenthesis, the index of its partner, and for any other token its own.
	closing []int
	edits   []edit
}

func newStatement(sql string, tokens []*pg.ScanToken) *statement {
	s := &statement{sql: sql, tokens: tokens}
	var open []int
	for i, t := range tokens {
		s.words, s.closing = append(s.words, strings.ToLower(sql[t.Start:t.End])), append(s.closing, i)
		if last := len(open) - 1; s.is(i, "(") {
			open = append(open, i)
		} else if s.is(i, ")") && last >= 0 {
			s.closing[open[last]], open = i, open[:last]
		}
	}
	return s
}

func (s *statement) has(i int) bool { return 0 <= i && i < len(s.tokens) }

// is reports whether a token is one of some unquoted words or signs.
func (s *statement) is(i int, words ...string) bool {
	return s.has(i) && slices.Contains(words, s.words[i])
}

// reads reports whether some words follow each other from a token on.
func (s *statement) reads(i int, words ...string) bool {
	return s.has(i) && s.has(i+len(words)-1) && slices.Equal(s.words[i:i+len(words)], words)
}

func (s *statement) isKind(i int, kinds ...pg.Token) bool {
	return s.has(i) && slices.Contains(kinds, s.tokens[i].Token)
}

// isName reports whether a token can name a table or a column.
func (s *statement) isName(i int) bool {
	names := []pg.KeywordKind{pg.KeywordKind_UNRESERVED_KEYWORD, pg.KeywordKind_COL_NAME_KEYWORD}
	return s.isKind(i, pg.Token_IDENT) || (s.has(i) && slices.Contains(names, s.tokens[i].KeywordKind))
}

func (s *statement) endsOperand(i int) bool {
	return (s.isName(i) && !s.is(i, "by", "between")) || s.is(i, ")", "]", "null", "true", "false", "end", "all") ||
		s.isKind(i, pg.Token_ICONST, pg.Token_FCONST, pg.Token_SCONST, pg.Token_PARAM)
}

// next returns the token after one, or after the parentheses that it opens.
func (s *statement) next(i int) int {
	if !s.has(i) {
		return i
	}
	return s.closing[i] + 1
}

// until returns the first token, from one on and at its depth, that is one of some words or else closes that depth.
func (s *statement) until(i int, words ...string) int {
	for s.has(i) && !s.is(i, ")") && (!s.is(i, words...) || s.is(i-1, ".")) {
		i = s.next(i)
	}
	return i
}

// replace takes the tokens from first up to and including last.
func (s *statement) replace(first, last int, text string) {
	s.edits = append(s.edits, edit{
		from: int(s.tokens[first].Start), to: int(s.tokens[last].End), text: " " + text + " ",
	})
}

func (s *statement) insertAfter(i int, text string) {
	end := int(s.tokens[i].End)
	s.edits = append(s.edits, edit{from: end, to: end, text: " " + text + " "})
}

func quoted(name string) string { return `"` + name + `"` }
