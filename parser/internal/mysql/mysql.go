// Package mysql lowers the trees of TiDB's parser.
//
// Lowering reports what it cannot express by panicking with a *sqlerr.Error, which Parse recovers.
package mysql

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	tidb "github.com/pingcap/tidb/pkg/parser"
	my "github.com/pingcap/tidb/pkg/parser/ast"
	driver "github.com/pingcap/tidb/pkg/parser/test_driver"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// maxLength also bounds the recursion of TiDB's own walk over its tree, which has no limit.
const maxLength = 1 << 20

// keepDecimalsAsText replaces the one part of the value driver that panics on valid input.
var keepDecimalsAsText = sync.OnceFunc(func() {
	my.NewDecimal = func(text string) (any, error) { return decimalText(text), nil }
})

type decimalText string

// Parse reads any number of statements.
func Parse(sql string) (statements []ast.Source, err error) {
	defer sqlerr.Recover(&err)
	if len(sql) > maxLength {
		return nil,
			sqlerr.New(sqlerr.ProgramLimitExceeded, "statement is longer than 1MB, the limit of the mysql dialect")
	}
	keepDecimalsAsText()
	nodes, _, err := tidb.New().ParseSQL(sql) // a parser is not safe to share
	if err != nil {
		return nil, syntaxError(sql, err)
	}
	for _, n := range nodes {
		var l lowering
		statements = append(statements, ast.Source{Statement: l.statement(n), SQL: strings.TrimSpace(n.Text())})
		l.numberParams()
	}
	return statements, nil
}

var errorPosition = regexp.MustCompile(`(?s)^line \d+ column \d+ near "(.*)"[^"]*?(?:\(total length (\d+)\))? *$`)

// syntaxError finds the place from the rest of the text, which TiDB's message quotes or measures.
func syntaxError(sql string, err error) error {
	parts := errorPosition.FindStringSubmatch(err.Error())
	if parts == nil {
		return sqlerr.New(sqlerr.SyntaxError, "%v", err)
	}
	rest, _ := strconv.Atoi(parts[2])
	start := max(len(sql)-max(rest, len(parts[1])), 0)
	if words := strings.Fields(sql[start:]); len(words) > 0 {
		return sqlerr.New(sqlerr.SyntaxError, `syntax error at or near "%s"`, words[0]).At(sqlerr.Pos(start + 1))
	}
	return sqlerr.New(sqlerr.SyntaxError, "syntax error at end of input").At(sqlerr.Pos(len(sql) + 1))
}

// lowering holds what is needed while one statement's tree is turned into ours.
type lowering struct {
	depth  int
	params []*ast.Param
}

// enter counts a level of nesting, and returns the way out of it.
func (l *lowering) enter() func() {
	l.depth++
	if l.depth > ast.MaxDepth {
		panic(ast.ErrTooDeep)
	}
	return func() { l.depth-- }
}

func (l *lowering) param(marker *driver.ParamMarkerExpr) ast.Expr {
	p := &ast.Param{At: ast.At(marker.Offset + 1)}
	l.params = append(l.params, p)
	return p
}

// numberParams numbers each ? by its place in the text.
func (l *lowering) numberParams() {
	slices.SortFunc(l.params, func(a, b *ast.Param) int { return int(a.At - b.At) })
	for i, p := range l.params {
		p.Number = i + 1
	}
}

func refuseIf(used bool, feature string) {
	if used {
		panic(sqlerr.Unsupported("%s", feature))
	}
}

func unsupported(n my.Node) *sqlerr.Error {
	return sqlerr.Unsupported("MySQL's %s", strings.TrimPrefix(fmt.Sprintf("%T", n), "*ast."))
}

func each[N, T any](nodes []N, lower func(N) T) []T {
	var lowered []T
	for _, n := range nodes {
		lowered = append(lowered, lower(n))
	}
	return lowered
}

func (l *lowering) statement(n my.StmtNode) ast.Statement {
	switch s := n.(type) {
	case *my.SelectStmt, *my.SetOprStmt:
		return l.query(s)
	case *my.ExplainStmt:
		if describe, ok := s.Stmt.(*my.ShowStmt); ok {
			return l.show(describe)
		}
		isJSON := strings.EqualFold(s.Format, "json")
		refuseIf(s.Format != "row" && !isJSON, "EXPLAIN FORMAT")
		return &ast.Explain{Statement: l.query(s.Stmt), Analyze: s.Analyze, JSON: isJSON}
	case *my.SetStmt:
		return l.set(s)
	case *my.BeginStmt:
		refuseIf(s.AsOf != nil, "AS OF")
		return ast.Begin
	case *my.CommitStmt:
		refuseIf(s.CompletionType != my.CompletionTypeDefault, "CHAIN or RELEASE")
		return ast.Commit
	case *my.RollbackStmt:
		refuseIf(s.CompletionType != my.CompletionTypeDefault || s.SavepointName != "", "CHAIN, RELEASE or a savepoint")
		return ast.Rollback
	case *my.ShowStmt:
		return l.show(s)
	default:
		return l.write(n)
	}
}

func (l *lowering) set(s *my.SetStmt) ast.Statement {
	v := s.Variables[0]
	refuseIf(len(s.Variables) > 1, "SET of several variables")
	refuseIf(v.IsGlobal || !v.IsSystem, "SET of anything but a session's setting")
	if _, ok := v.Value.(*my.DefaultExpr); ok {
		return &ast.Set{Name: v.Name, Reset: true, ToDefault: true}
	}
	switch value := l.expr(v.Value).(type) {
	case *ast.Literal:
		return &ast.Set{Name: v.Name, Value: value.Text}
	case *ast.Column:
		return &ast.Set{Name: v.Name, Value: value.Name}
	default:
		panic(sqlerr.Unsupported("a setting's value that is not a constant"))
	}
}
