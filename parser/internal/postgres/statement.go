package postgres

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
)

func statement(n *pg.Node) ast.Statement {
	switch s := n.Node.(type) {
	case *pg.Node_SelectStmt:
		if into := s.SelectStmt.IntoClause; into != nil {
			s.SelectStmt.IntoClause = nil
			return createTableAs(into, n, false)
		}
		return query(n)
	case *pg.Node_ExplainStmt:
		return explain(s.ExplainStmt)
	case *pg.Node_VariableSetStmt:
		return set(s.VariableSetStmt)
	case *pg.Node_VariableShowStmt:
		if s.VariableShowStmt.Name == "tables" {
			return parseOwn(showTables)
		}
		return &ast.Show{Name: s.VariableShowStmt.Name}
	case *pg.Node_CallStmt:
		return callProcedure(s.CallStmt.Funccall)
	case *pg.Node_TransactionStmt:
		return transaction(s.TransactionStmt)
	default:
		return sessionStatement(n)
	}
}

func explain(s *pg.ExplainStmt) ast.Statement {
	lowered := &ast.Explain{Statement: statement(s.Query)}
	switch explained := lowered.Statement.(type) {
	case *ast.Select, *ast.Insert, *ast.Update, *ast.Merge, *ast.CreateTable:
	case *ast.Declare:
		lowered.Statement = explained.Query
	default:
		refuseIf(true, "EXPLAIN of this statement", 0)
	}
	for _, n := range s.Options {
		switch option := n.GetDefElem(); option.Defname {
		case "analyze":
			lowered.Analyze = isOn(option)
		case "format":
			format := word(option.Arg)
			refuseIf(format != "text" &&
				format != "json", "EXPLAIN in the format "+strings.ToUpper(format), at(option.Location))
			lowered.JSON = format == "json"
		default:
			refuseIf(isOn(option), "the EXPLAIN option "+strings.ToUpper(option.Defname), at(option.Location))
		}
	}
	return lowered
}

func isOn(option *pg.DefElem) bool {
	if number := option.Arg.GetInteger(); number != nil || option.Arg == nil {
		return option.Arg == nil || number.Ival != 0
	}
	on, err := types.Parse(types.Of(types.Bool), word(option.Arg))
	if err != nil {
		panic(sqlerr.New(sqlerr.SyntaxError, "%s requires a Boolean value", option.Defname))
	}
	return on.IsTrue()
}

func set(s *pg.VariableSetStmt) ast.Statement {
	switch s.Name {
	case "TRANSACTION":
		return &ast.SetModes{Modes: modes(s.Args, "")}
	case "SESSION CHARACTERISTICS":
		return &ast.SetModes{Modes: modes(s.Args, "default_")}
	}
	refuseIf(s.Kind == pg.VariableSetKind_VAR_SET_MULTI, "SET "+s.Name, 0)
	refuseIf(s.Kind == pg.VariableSetKind_VAR_SET_CURRENT, "SET FROM CURRENT", 0)
	values := each(s.Args, func(n *pg.Node) string {
		if span := n.GetTypeCast(); span != nil && s.Name == "timezone" { // SET TIME ZONE INTERVAL
			text := literal(span.Arg.GetAConst()).Text
			length, err := types.Parse(types.Of(types.Interval), text)
			refuseIf(err != nil, "this offset", 0)
			return types.FixedZone(length.Bits.Hi).String()
		}
		refuseIf(n.GetAConst() == nil, "a setting's value that is not a constant", 0)
		text := literal(n.GetAConst()).Text
		if s.Name == "search_path" {
			return types.QuoteName(text)
		}
		return text
	})
	return &ast.Set{
		Name: s.Name, Value: strings.Join(values, ", "), Local: s.IsLocal,
		Reset: s.Kind != pg.VariableSetKind_VAR_SET_VALUE, ToDefault: s.Kind == pg.VariableSetKind_VAR_SET_DEFAULT,
	}
}

func transaction(s *pg.TransactionStmt) ast.Statement {
	refuseIf(s.Chain, "AND CHAIN", 0)
	switch s.Kind {
	case pg.TransactionStmtKind_TRANS_STMT_BEGIN, pg.TransactionStmtKind_TRANS_STMT_START:
		if s.Options != nil {
			return &ast.SetModes{Begin: true, Modes: modes(s.Options, "")}
		}
		return ast.Begin
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT:
		return ast.Commit
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:
		return ast.Rollback
	case pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT, pg.TransactionStmtKind_TRANS_STMT_RELEASE,
		pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		return &ast.Savepoint{
			Command: strings.TrimSuffix(strings.TrimPrefix(s.Kind.String(), "TRANS_STMT_"), "_TO"),
			Name:    s.SavepointName,
		}
	default:
		panic(sqlerr.Unsupported("%s", strings.ReplaceAll(
			strings.TrimPrefix(s.Kind.String(), "TRANS_STMT_"), "_", " ",
		)))
	}
}

// modes gives the settings that a transaction's options stand for. Those with a prefix outlast it.
func modes(options []*pg.Node, prefix string) []*ast.Set {
	return each(options, func(n *pg.Node) *ast.Set {
		return &ast.Set{
			Name:  prefix + n.GetDefElem().Defname,
			Value: literal(n.GetDefElem().Arg.GetAConst()).Text,
			Local: prefix == "",
		}
	})
}
