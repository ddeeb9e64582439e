// Package parser turns SQL text, in either of two grammars, into one syntax tree.
package parser

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/parser/internal/mysql"
	"github.com/zarrowdb/zarrow/parser/internal/postgres"
)

// Dialect is a grammar.
type Dialect string

// The dialects.
const (
	Postgres Dialect = "postgres"
	MySQL    Dialect = "mysql"
)

// MaxLength is the most bytes that Parse takes.
const MaxLength = postgres.MaxLength

// Source is a statement and the text that it was read from.
type Source = ast.Source

// Parse reads any number of statements. Positions, in the tree and in errors, count from the start of sql.
func Parse(dialect Dialect, sql string) ([]Source, error) {
	if !utf8.ValidString(sql) || strings.ContainsRune(sql, 0) {
		return nil, sqlerr.New(sqlerr.InvalidByteSequence, `invalid byte sequence for encoding "UTF8"`)
	}
	if dialect == Postgres {
		return postgres.Parse(sql)
	}
	statements, err := mysql.Parse(sql)
	if err == nil {
		return statements, nil
	}
	// MySQL has no RESET, no SET … TO and no SHOW of a setting, and a session must always be able to reach its
	// settings.
	if statements, pgErr := postgres.Parse(sql); pgErr == nil && !slices.ContainsFunc(statements, isNotAboutSettings) {
		return statements, nil
	}
	return nil, err
}

func isNotAboutSettings(s Source) bool {
	switch s.Statement.(type) {
	case *ast.Set, *ast.Show:
		return false
	default:
		return true
	}
}

// Keywords returns PostgreSQL's keywords, each with the letter of its category in pg_get_keywords.
func Keywords() map[string]string { return postgres.Keywords() }

// Respelling says what is to stand for each name in stored SQL.
type Respelling = postgres.Respelling

// Respell returns a query in PostgreSQL's dialect with other names.
func Respell(sql string, r Respelling) string { return postgres.Respell(sql, r) }

// RespellExpr is Respell for an expression, which may be empty.
func RespellExpr(sql string, r Respelling) string {
	if sql == "" {
		return ""
	}
	return strings.TrimPrefix(Respell("SELECT "+sql, r), "SELECT ")
}

// ColumnsIn lists the columns that an expression names, each once.
func ColumnsIn(sql string) (names []string) {
	RespellExpr(sql, Respelling{Column: func(name string) string {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
		return name
	}})
	return names
}

// ParseQuery reads the one query that the catalog has stored, or that the program has put together.
func ParseQuery(dialect Dialect, sql string) (*ast.Select, error) {
	sources, err := Parse(dialect, sql)
	if err != nil {
		return nil, err
	}
	if len(sources) == 1 {
		if query, ok := sources[0].Statement.(*ast.Select); ok {
			return query, nil
		}
	}
	return nil, sqlerr.Unsupported("a definition that is anything but one query")
}

// secretWord matches what comes before a secret, also in a statement that is misspelt.
var secretWord = regexp.MustCompile(`(?i)\b(pas+w\w*|mapping|\w*secret\w*|token|credentials?|identified)\b`)

// Redact returns as much of a text that has not been parsed as is sure to hold no password or key.
func Redact(sql string) string {
	const examined = 64 << 10 // Nobody keeps more of a text.
	sql = sql[:min(len(sql), examined)]
	if found := secretWord.FindStringIndex(sql); found != nil {
		return sql[:found[1]] + " …"
	}
	return sql
}
