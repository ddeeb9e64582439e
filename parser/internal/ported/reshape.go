package ported

import pg "github.com/pganalyze/pg_query_go/v6"

// pivot takes PIVOT or UNPIVOT (values FOR column IN (entries)), where each value and entry may have AS and a name.
func (s *statement) pivot(i int) {
	marker, open := Pivot, i+1
	if s.is(i, "unpivot") {
		marker = Unpivot
		if s.reads(open, "include", "nulls") {
			marker = UnpivotAndNull
		}
		if s.is(open, "include", "exclude") && s.is(open+1, "nulls") {
			open += 2
		}
	}
	wordFor := s.until(open+1, "for")
	wordIn := s.until(wordFor, "in")
	if !s.is(open, "(") || !s.is(wordFor, "for") || !s.reads(wordIn, "in", "(") || s.next(wordIn+1) != s.closing[open] {
		return
	}
	s.replace(i, open-1, "cross join "+quoted(marker))
	s.labels(open+1, wordFor)
	s.replace(wordFor, wordFor, ", "+quoted(For)+"(")
	s.replace(wordIn, wordIn+1, "),")
	s.labels(wordIn+2, s.closing[wordIn+1])
	s.replace(s.closing[wordIn+1], s.closing[wordIn+1], "")
}

// labels makes an argument of each name after AS, from one token up to another.
func (s *statement) labels(from, to int) {
	for i := from; i+1 < to; i = s.next(i) {
		if !s.is(i, "as") {
			continue
		}
		s.replace(i, i, ", "+quoted(Label)+"(")
		if s.tokens[i+1].KeywordKind != pg.KeywordKind_NO_KEYWORD {
			s.replace(i+1, i+1, quoted(s.words[i+1]))
		}
		s.insertAfter(i+1, ")")
	}
}

// summarize takes a table, a file or a query.
func (s *statement) summarize() {
	tail := "cross join " + quoted(Summarize) + "()"
	if s.is(1, "select", "with", "values", "table", "(") {
		s.replace(0, 0, "select * from (")
		tail = ") summarized " + tail
	} else {
		s.replace(0, 0, "select * from")
	}
	if s.isKind(1, pg.Token_SCONST) {
		s.file(1)
	}
	s.insertAfter(len(s.tokens)-1, tail)
}
