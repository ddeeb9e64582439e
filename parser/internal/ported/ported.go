// Package ported restates SQL from DuckDB, Spark and Trino in PostgreSQL's grammar.
//
// What that grammar cannot say becomes a call of a marker, a function that does not exist, which lowering takes out
// again. Views store the restated text, so the markers' names are part of the warehouse's format.
package ported

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// The markers.
const (
	// Qualify names a window, whose one partition key is the condition. The deparser would not quote it.
	Qualify = "__qualify__"
	// AllColumns is the one key of GROUP BY ALL.
	AllColumns = "all columns"
	// Exclude and Replace follow a star in a select list. The second takes pairs of a value and a column.
	Exclude = "star exclude"
	Replace = "star replace"
	// ByName starts the select list to the right of UNION BY NAME.
	ByName = "by name"
	// TryCast takes a cast.
	TryCast = "try cast"
	// IgnoreNulls is a call's FILTER.
	IgnoreNulls = "ignore nulls"
	// AsOfJoin is the first of a join's conditions.
	AsOfJoin = "as of join"
	// AsOf is a function in FROM. It takes a table's name and a named argument, version or timestamp.
	AsOf = "table as of"
	// Pivot, Unpivot and Summarize are functions in FROM, to which the table that they reshape is cross joined.
	// The first two take their values, a call of For with the column, and then the entries of IN.
	Pivot          = "pivot table"
	Unpivot        = "unpivot table"
	UnpivotAndNull = "unpivot with nulls"
	Summarize      = "summarize table"
	For            = "for column"
	// Label follows one of those arguments, and takes its name.
	Label = "with label"
	// Overwrite is what an INSERT returns.
	Overwrite = "overwrite all"
)

// edit replaces some bytes of the typed text. In the new text it starts at moved.
type edit struct {
	from, to, moved int
	text            string
}

// Text is SQL that has been restated.
type Text struct {
	SQL   string
	edits []edit
}

// Restate changes only the statements that PostgreSQL's parser refuses, so that valid SQL keeps its meaning.
// It returns nil if it finds nothing to change.
func Restate(sql string) *Text {
	scanned, err := pg.Scan(sql)
	if err != nil {
		return nil
	}
	t := new(Text)
	var tokens []*pg.ScanToken
	for _, token := range append(scanned.Tokens, &pg.ScanToken{Token: pg.Token_ASCII_59}) {
		switch {
		case token.Token == pg.Token_SQL_COMMENT, token.Token == pg.Token_C_COMMENT:
		case token.Token != pg.Token_ASCII_59:
			tokens = append(tokens, token)
		case tokens != nil:
			if _, err := pg.ParseToJSON(sql[tokens[0].Start:tokens[len(tokens)-1].End]); err != nil {
				t.edits = append(t.edits, newStatement(sql, tokens).restate()...)
			}
			tokens = nil
		}
	}
	if t.edits == nil {
		return nil
	}
	slices.SortStableFunc(t.edits, func(a, b edit) int { return cmp.Or(a.from-b.from, a.to-b.to) })
	var text strings.Builder
	copied := 0
	for i, e := range t.edits {
		if e.from < copied { // Two forms claim one word, so the text is neither.
			return nil
		}
		text.WriteString(sql[copied:e.from])
		t.edits[i].moved, copied = text.Len(), e.to
		text.WriteString(e.text)
	}
	t.SQL = text.String() + sql[copied:]
	return t
}

// Typed turns an offset in the new text into one in the text as it was typed.
func (t *Text) Typed(offset int) int {
	i := sort.Search(len(t.edits), func(i int) bool { return t.edits[i].moved > offset }) - 1
	if i < 0 {
		return offset
	}
	e := t.edits[i]
	if after := offset - e.moved - len(e.text); after >= 0 {
		return e.to + after
	}
	return e.from
}
