package types

import (
	"regexp"
	"slices"
	"strings"
)

var (
	bareName   = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
	listedName = regexp.MustCompile(`"((?:[^"]|"")*)"|[^\s,.]+`)
)

// keywords are the words that PostgreSQL does not take for a name everywhere.
var keywords = strings.Fields(`all analyse analyze and any array as asc asymmetric authorization between bigint ` +
	`binary bit boolean both case cast
	char character check coalesce collate collation column concurrently constraint create cross current_catalog ` +
	`current_date current_role
	current_schema current_time current_timestamp current_user dec decimal default deferrable desc distinct do else ` +
	`end except exists extract
	false fetch float for foreign freeze from full grant greatest group grouping having ilike in initially inner ` +
	`inout int integer intersect
	interval into is isnull join lateral leading least left like limit localtime localtimestamp national natural ` +
	`nchar none normalize not
	notnull null nullif numeric offset on only or order out outer overlaps overlay placing position precision ` +
	`primary real references
	returning right row select session_user setof similar smallint some substring symmetric table tablesample then ` +
	`time timestamp to
	trailing treat trim true union unique user using values varchar variadic verbose when where window with`)

// QuoteName returns a name as SQL must write it.
func QuoteName(name string) string {
	if bareName.MatchString(name) && !slices.Contains(keywords, name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// QuoteString returns text as a string literal.
func QuoteString(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// SplitNames reads the names in a list or a qualified name.
func SplitNames(text string) (names []string) {
	for _, parts := range listedName.FindAllStringSubmatch(text, -1) {
		if parts[0][0] == '"' {
			names = append(names, strings.ReplaceAll(parts[1], `""`, `"`))
		} else {
			names = append(names, strings.ToLower(parts[0]))
		}
	}
	return names
}
