package ported

import (
	"path"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// level is what has been seen so far within one pair of parentheses.
type level struct{ inSelect, hasWindows bool }

// restate returns the edits for all the forms that a statement has.
func (s *statement) restate() []edit {
	levels := make([]level, 1)
	for i := range s.tokens {
		switch here := &levels[len(levels)-1]; {
		case s.is(i-1, ".") && !s.is(i, "*"):
		case s.isKind(i+1, pg.Token_EQUALS_GREATER) && s.tokens[i].KeywordKind != pg.KeywordKind_NO_KEYWORD:
			s.replace(i, i, quoted(s.words[i])) // A keyword may name an argument, as the option null of read_csv does.
		case s.is(i, "("):
			levels = append(levels, level{})
		case s.is(i, ")"):
			levels = levels[:max(len(levels)-1, 1)]
		case s.is(i, "select"):
			*here = level{inSelect: true}
		case s.is(i, "window"):
			here.hasWindows = true
		case here.inSelect && s.is(i, "pivot", "unpivot") && s.endsOperand(i-1):
			s.pivot(i)
		case here.inSelect && s.is(i, "qualify") && s.endsOperand(i-1):
			s.qualify(i, here.hasWindows)
		case here.inSelect && s.is(i, "from", "join") && !s.is(i-1, "distinct") && s.isKind(i+1, pg.Token_SCONST):
			s.file(i + 1)
		default:
			s.restateAnywhere(i)
		}
	}
	return s.edits
}

// restateAnywhere takes the forms that their own words suffice to recognise.
func (s *statement) restateAnywhere(i int) {
	switch {
	case s.reads(i, "group", "by", "all") && (s.until(i+3, clausesAfterGroupBy...) == i+3):
		s.replace(i+2, i+2, quoted(AllColumns)+"()")
	case s.is(i, "*") && s.is(i-1, "select", "distinct", ",", "."):
		s.star(i + 1)
	case s.is(i, "try_cast", "safe_cast") && s.is(i+1, "("):
		s.replace(i, i, quoted(TryCast)+"(cast")
		s.insertAfter(s.closing[i+1], ")")
	case s.is(i, "ignore", "respect") && s.is(i+1, "nulls"):
		s.nullTreatment(i)
	case s.is(i, "asof") &&
		(s.is(i+1, "join") || s.reads(i+1, "left", "join") || s.reads(i+1, "left", "outer", "join")):
		if on := s.until(i, "on", "using"); s.is(on, "on") {
			s.replace(i, i, "")
			s.insertAfter(on, quoted(AsOfJoin)+"() and")
		}
	case s.is(i, "version", "timestamp") && s.reads(i+1, "as", "of") && s.has(i+3):
		s.timeTravel(i)
	case s.reads(i, "by", "name") && (s.is(i-1, "union") || s.reads(i-2, "union", "all")):
		s.byName(i)
	default:
		s.restateStatement(i)
	}
}

// restateStatement takes the forms that make a kind of statement.
func (s *statement) restateStatement(i int) {
	switch {
	case s.reads(i, "insert", "overwrite") && s.has(i+2):
		last := i + 1
		if s.is(last+1, "table", "into") {
			last++
		}
		s.replace(i+1, last, "into")
		s.insertAfter(len(s.tokens)-1, "returning "+quoted(Overwrite)+"()")
	// The grammar takes the two words for part of a JSON expression.
	case s.is(0, "copy") && s.reads(i, "format", "json"):
		s.replace(i+1, i+1, "'json'")
	case i == 0 && s.is(i, "describe", "desc"):
		s.describe()
	case i == 0 && s.is(i, "summarize") && s.has(1):
		s.summarize()
	}
}

var (
	clausesAfterQualify = []string{"order", "limit", "offset", "fetch", "for", "union", "intersect", "except", "window"}
	clausesAfterGroupBy = append([]string{"having", "qualify"}, clausesAfterQualify...)
)

func (s *statement) qualify(i int, hasWindows bool) {
	end, lead := s.until(i+1, clausesAfterQualify...), "window "
	if end == i+1 {
		return
	}
	if hasWindows {
		lead = ", "
	}
	s.replace(i, i, lead+quoted(Qualify)+" as (partition by (")
	s.insertAfter(end-1, "))")
	if s.is(end, "window") {
		s.replace(end, end, ",")
	}
}

var readers = map[string]string{
	".parquet": "read_parquet", ".csv": "read_csv", ".tsv": "read_csv", ".json": "read_json", ".jsonl": "read_json",
}

func (s *statement) file(i int) {
	name := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(s.words[i], "'"), ".gz"), ".zst")
	if reader := readers[path.Ext(name)]; reader != "" {
		s.insertAfter(i-1, reader+"(")
		s.insertAfter(i, ")")
	}
}

// star takes what follows one.
func (s *statement) star(i int) {
	switch {
	case s.is(i, "exclude", "except") && s.is(i+1, "(") && s.isName(i+2) && !s.is(i+2, "values"):
		s.replace(i, i, ", "+quoted(Exclude))
		i = s.next(i + 1)
	case s.is(i, "exclude") && s.isName(i+1):
		s.replace(i, i, ", "+quoted(Exclude)+"(")
		s.insertAfter(i+1, ")")
		i += 2
	}
	if s.reads(i, "replace", "(") {
		s.replace(i, i, ", "+quoted(Replace))
		for as := s.until(i+2, "as"); s.is(as, "as"); as = s.until(as+1, "as") {
			s.replace(as, as, ",")
		}
	}
}

// nullTreatment takes the words after a call, or at the end of its arguments.
func (s *statement) nullTreatment(i int) {
	closing := i - 1
	if s.is(i+2, ")") {
		closing = i + 2
	}
	if !s.is(closing, ")") || !s.is(max(closing, i+1)+1, "over") {
		return
	}
	s.replace(i, i+1, "")
	if s.is(i, "ignore") {
		s.insertAfter(closing, "filter (where "+quoted(IgnoreNulls)+"())")
	}
}

func (s *statement) timeTravel(i int) {
	first := i
	if s.is(i-1, "for") {
		first--
	}
	name := first - 1
	for s.is(name-1, ".") {
		name -= 2
	}
	if name < 1 || !s.isName(name) {
		return
	}
	s.insertAfter(name-1, quoted(AsOf)+"(")
	s.replace(first, i+2, ", "+quoted(s.words[i])+" =>")
	end := s.afterOperand(i + 3)
	for s.is(end, "+", "-", "::") {
		end = s.afterOperand(end + 1)
	}
	s.insertAfter(end-1, ")")
}

// afterOperand passes a constant, a parameter, a call, a typed string or something in parentheses.
func (s *statement) afterOperand(i int) int {
	if s.isName(i) && (s.is(i+1, "(") || s.isKind(i+1, pg.Token_SCONST)) {
		i++
	}
	return s.next(i)
}

func (s *statement) byName(i int) {
	start := i + 2
	for s.is(start, "(") {
		start++
	}
	if !s.is(start, "select") || s.reads(start+1, "distinct", "on") {
		return
	}
	if s.is(start+1, "distinct", "all") {
		start++
	}
	s.replace(i, i+1, "")
	s.insertAfter(start, quoted(ByName)+"(),")
}

func (s *statement) describe() {
	first, last := 1, len(s.tokens)-1
	if s.is(first, "table") {
		first++
	}
	if !s.isName(first) || (last != first && (last != first+2 || !s.is(first+1, "."))) {
		return
	}
	name := strings.ReplaceAll(s.sql[s.tokens[first].Start:s.tokens[last].End], "'", "''")
	s.replace(0, last, `select attname::text as column_name, format_type(atttypid, atttypmod) as column_type,
		not attnotnull as nullable from pg_catalog.pg_attribute
		where attrelid = '`+name+`'::regclass and attnum > 0 order by attnum`)
}
