// Package postgres lowers the trees of PostgreSQL's own parser.
//
// Lowering reports what it cannot express by panicking with a *sqlerr.Error, which Parse recovers.
package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	pgparser "github.com/pganalyze/pg_query_go/v6/parser"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/parser/internal/ported"
)

// MaxLength is the most bytes in a text.
const MaxLength = 16 << 20

// Parse reads any number of statements.
func Parse(sql string) (statements []ast.Source, err error) {
	defer sqlerr.Recover(&err)
	if len(sql) > MaxLength {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "statement is longer than 16MB")
	}
	if err := checkDepth(sql); err != nil {
		return nil, err
	}
	tree, err := pg.Parse(sql)
	if err != nil {
		if text := ported.Restate(sql); text != nil {
			tree, err = parseRestated(text)
		}
	}
	if err != nil {
		return nil, syntaxError(sql, err)
	}
	for _, raw := range tree.Stmts {
		text := sql[raw.StmtLocation:]
		if raw.StmtLen > 0 {
			text = text[:raw.StmtLen]
		}
		lowered := statement(raw.Stmt)
		if r, ok := lowered.(*ast.DefineRole); ok && r.Password != nil {
			text = r.Command() + " " + types.QuoteName(r.Name) + " …"
		}
		switch s := lowered.(type) {
		case *ast.DefineMapping:
			text = s.Command() + " …"
		case *ast.CreateServer: // A secret may have been put here by mistake.
			text = s.Command() + " " + types.QuoteName(s.Name) + " …"
		}
		statements = append(statements, ast.Source{Statement: lowered, SQL: strings.TrimSpace(text)})
	}
	return statements, nil
}

func syntaxError(sql string, err error) error {
	failure, ok := errors.AsType[*pgparser.Error](err)
	if !ok {
		return err
	}
	pos, characters := len(sql)+1, 0
	for offset := range sql {
		characters++
		if characters == failure.Cursorpos {
			pos = offset + 1
		}
	}
	if failure.Cursorpos == 0 {
		pos = 0
	}
	return sqlerr.New(sqlerr.SyntaxError, "%s", withoutSecrets(sql, failure.Message)).At(sqlerr.Pos(pos))
}

func at(location int32) ast.At { return ast.At(location + 1) }

// refuseIf stops at a feature that the tree cannot express.
func refuseIf(used bool, feature string, position ast.At) {
	if used {
		panic(sqlerr.Unsupported("%s", feature).At(position.Pos()))
	}
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

func spaced(name string) string { return strings.ToUpper(wordStart.ReplaceAllString(name, "$1 $2")) }

// unsupported names a node after its type: Node_CreateStmt is "the CREATE statement".
func unsupported(n *pg.Node) *sqlerr.Error {
	_, name, _ := strings.Cut(fmt.Sprintf("%T", n.Node), "Node_")
	name, isStatement := strings.CutSuffix(name, "Stmt")
	name = spaced(name)
	if isStatement {
		return sqlerr.Unsupported("the %s statement", cmp.Or(statementNames[name], name))
	}
	return sqlerr.Unsupported("%s", cmp.Or(features[name], name))
}

var features = map[string]string{
	"RANGE TABLE FUNC": "XMLTABLE", "XML EXPR": "XML", "CURRENT OF EXPR": "CURRENT OF",
}

func each[T any](nodes []*pg.Node, lower func(*pg.Node) T) []T {
	var lowered []T
	for _, n := range nodes {
		lowered = append(lowered, lower(n))
	}
	return lowered
}

func word(n *pg.Node) string { return n.GetString_().GetSval() }

// catalogName reads the name of a function, operator or type, all of which live in pg_catalog.
func catalogName(parts []*pg.Node) string {
	return strings.TrimPrefix(strings.Join(each(parts, word), "."), "pg_catalog.")
}

// statementNames holds those whose nodes are not named as users write them.
var statementNames = map[string]string{
	"RULE": "CREATE RULE", "CREATE TRIG": "CREATE TRIGGER",
	"CREATE EVENT TRIG": "CREATE EVENT TRIGGER", "ALTER EVENT TRIG": "ALTER EVENT TRIGGER",
	"COMPOSITE TYPE": "CREATE TYPE … AS (…)", "CREATE RANGE": "CREATE TYPE … AS RANGE",
	"CREATEDB": "CREATE DATABASE", "DROPDB": "DROP DATABASE", "CHECK POINT": "CHECKPOINT",
	"CREATE FDW":           "CREATE FOREIGN DATA WRAPPER",
	"ALTER FDW":            "ALTER FOREIGN DATA WRAPPER",
	"ALTER FOREIGN SERVER": "ALTER SERVER",
	"CREATE STATS":         "CREATE STATISTICS", "ALTER STATS": "ALTER STATISTICS", "SEC LABEL": "SECURITY LABEL",
	"CREATE TABLE SPACE": "CREATE TABLESPACE", "DROP TABLE SPACE": "DROP TABLESPACE", "CREATE PLANG": "CREATE LANGUAGE",
	"CREATE OP CLASS":  "CREATE OPERATOR CLASS",
	"CREATE OP FAMILY": "CREATE OPERATOR FAMILY",
	"CREATE AM":        "CREATE ACCESS METHOD",
	"DEFINE":           "CREATE AGGREGATE, OPERATOR, COLLATION or TYPE",
}
