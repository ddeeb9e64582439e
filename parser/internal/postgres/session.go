package postgres

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/zarrowdb/zarrow/internal/ast"
)

// The bits of a cursor's options.
const (
	cursorBinary = 1 << 0
	cursorScroll = 1 << 1
	cursorHold   = 1 << 5
)

// sessionStatement lowers the statements about what a session keeps.
func sessionStatement(n *pg.Node) ast.Statement {
	switch s := n.Node.(type) {
	case *pg.Node_PrepareStmt:
		declared := each(s.PrepareStmt.Argtypes, func(n *pg.Node) ast.TypeName { return typeName(n.GetTypeName()) })
		return &ast.Prepare{Name: s.PrepareStmt.Name, Types: declared, Statement: statement(s.PrepareStmt.Query)}
	case *pg.Node_ExecuteStmt:
		return &ast.Execute{Name: s.ExecuteStmt.Name, Args: each(s.ExecuteStmt.Params, expr)}
	case *pg.Node_DeallocateStmt:
		return &ast.Deallocate{Name: s.DeallocateStmt.Name}
	case *pg.Node_DeclareCursorStmt:
		d := s.DeclareCursorStmt
		return &ast.Declare{
			Name:   d.Portalname,
			Query:  query(d.Query),
			Hold:   d.Options&cursorHold != 0,
			Binary: d.Options&cursorBinary != 0,
			Scroll: d.Options&cursorScroll != 0,
		}
	case *pg.Node_FetchStmt:
		f := s.FetchStmt
		lowered := &ast.Fetch{
			Name:     f.Portalname,
			Count:    f.HowMany,
			Move:     f.Ismove,
			Single:   f.Direction >= pg.FetchDirection_FETCH_ABSOLUTE,
			Absolute: f.Direction == pg.FetchDirection_FETCH_ABSOLUTE,
		}
		if f.Direction == pg.FetchDirection_FETCH_BACKWARD {
			lowered.Count = -f.HowMany
		}
		return lowered
	case *pg.Node_ClosePortalStmt:
		return &ast.Close{Name: s.ClosePortalStmt.Portalname}
	case *pg.Node_DiscardStmt:
		return &ast.Discard{What: strings.TrimPrefix(s.DiscardStmt.Target.String(), "DISCARD_")}
	case *pg.Node_UnlistenStmt:
		return new(ast.Unlisten)
	default:
		return accessStatement(n)
	}
}
