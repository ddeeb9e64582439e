package postgres

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// level bounds the depth of the tree for what stands within one pair of brackets, or between CASE and END.
type level struct {
	isCase   bool
	spine    int // joins and set operations, which nest across commas
	chain    int // operators and keywords in the current list item
	inner    int // the deepest bracket in the current list item
	deepest  int // the deepest finished list item
	betweens int // ANDs to come that do not end an item
}

func (l *level) depth() int { return 1 + l.spine + max(l.deepest, l.chain+l.inner) }

func (l *level) endItem() { l.deepest, l.chain, l.inner = max(l.deepest, l.chain+l.inner), 0, 0 }

// checkDepth bounds nesting from the tokens alone, because the C code that
// serialises a tree recurses without a limit and would kill the process.
func checkDepth(sql string) error {
	if len(sql) < ast.MaxDepth {
		return nil
	}
	scanned, err := pg.Scan(sql)
	if err != nil {
		return syntaxError(sql, err)
	}
	levels := []level{{}}
	var previous pg.Token
	for _, t := range scanned.Tokens {
		if t.Token == pg.Token_SQL_COMMENT || t.Token == pg.Token_C_COMMENT {
			continue
		}
		// After a dot or AS, a keyword is a name.
		if t.KeywordKind == pg.KeywordKind_NO_KEYWORD || (previous != pg.Token_ASCII_46 && previous != pg.Token_AS) {
			levels = advance(levels, t.Token)
		}
		previous = t.Token
		if len(levels)+levels[len(levels)-1].depth() > ast.MaxDepth {
			return ast.ErrTooDeep.At(sqlerr.Pos(t.Start + 1))
		}
	}
	return nil
}

func advance(levels []level, token pg.Token) []level {
	top := &levels[len(levels)-1]
	switch token {
	case pg.Token_ASCII_40, pg.Token_ASCII_91, pg.Token_CASE:
		return append(levels, level{isCase: token == pg.Token_CASE})
	case pg.Token_ASCII_41, pg.Token_ASCII_93, pg.Token_END_P:
		if len(levels) > 1 && (token != pg.Token_END_P || top.isCase) {
			outer := &levels[len(levels)-2]
			outer.inner = max(outer.inner, top.depth())
			return levels[:len(levels)-1]
		}
	case pg.Token_ASCII_59:
		if len(levels) == 1 {
			*top = level{}
		}
	case pg.Token_JOIN, pg.Token_UNION, pg.Token_INTERSECT, pg.Token_EXCEPT:
		top.spine++
		top.endItem()
	case pg.Token_BETWEEN:
		top.betweens++
		top.chain++
	case pg.Token_AND:
		if top.betweens == 0 {
			top.endItem()
		}
		top.betweens = max(top.betweens-1, 0)
	case pg.Token_ASCII_44, pg.Token_OR, pg.Token_WHEN:
		top.endItem()
	case pg.Token_IDENT, pg.Token_ICONST, pg.Token_FCONST, pg.Token_SCONST, pg.Token_PARAM, pg.Token_ASCII_46:
	default:
		top.chain++
	}
	return levels
}
