package postgres

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/parser/internal/ported"
)

// This file lowers the statements that change a table's rows.

func modification(n *pg.Node) ast.Statement {
	switch s := n.Node.(type) {
	case *pg.Node_InsertStmt:
		return insert(s.InsertStmt)
	case *pg.Node_UpdateStmt:
		u := s.UpdateStmt
		return &ast.Update{
			With: with(u.WithClause), Table: named(u.Relation), Set: each(u.TargetList, assignment),
			From: each(u.FromClause, table), Where: expr(u.WhereClause), Returning: each(u.ReturningList, target),
		}
	case *pg.Node_DeleteStmt:
		d := s.DeleteStmt
		return &ast.Update{
			With: with(d.WithClause), Table: named(d.Relation), From: each(d.UsingClause, table),
			Where: expr(d.WhereClause), Returning: each(d.ReturningList, target),
		}
	case *pg.Node_MergeStmt:
		return merge(s.MergeStmt)
	case *pg.Node_TruncateStmt:
		t := s.TruncateStmt
		names := each(t.Relations, func(n *pg.Node) ast.Name { return name(n.GetRangeVar()) })
		return &ast.Truncate{Names: names, Cascade: t.Behavior == pg.DropBehavior_DROP_CASCADE, Restart: t.RestartSeqs}
	case *pg.Node_VacuumStmt:
		return vacuum(s.VacuumStmt)
	case *pg.Node_CopyStmt:
		return copyStatement(s.CopyStmt)
	default:
		return definition(n)
	}
}

func columnName(n *pg.Node) string {
	t := n.GetResTarget()
	refuseIf(t.Indirection != nil, "assigning to a part of a column", at(t.Location))
	return t.Name
}

func insert(s *pg.InsertStmt) ast.Statement {
	lowered := &ast.Insert{
		With: with(s.WithClause), Table: name(s.Relation), Alias: alias(s.Relation.Alias).Name,
		Columns: each(s.Cols, columnName), Overriding: overriding(s.Override), Returning: each(s.ReturningList, target),
	}
	if len(lowered.Returning) == 1 && marker(lowered.Returning[0].Expr, ported.Overwrite) != nil {
		lowered.Overwrite, lowered.Returning = true, nil
	}
	if s.SelectStmt != nil {
		lowered.Query = query(s.SelectStmt)
	}
	if c := s.OnConflictClause; c != nil {
		refuseIf(lowered.Overwrite, "ON CONFLICT in INSERT OVERWRITE", at(c.Location))
		lowered.OnConflict = &ast.OnConflict{
			Keys: each(c.Infer.GetIndexElems(), indexKey), Predicate: defaultText(c.Infer.GetWhereClause()),
			Constraint: c.Infer.GetConname(), Set: each(c.TargetList, assignment), Where: expr(c.WhereClause),
		}
		if c.Infer == nil && c.TargetList != nil {
			const message = "ON CONFLICT DO UPDATE requires inference specification or constraint name"
			panic(sqlerr.New(sqlerr.SyntaxError, message).At(at(c.Location).Pos()))
		}
	}
	return lowered
}

func overriding(kind pg.OverridingKind) ast.Overriding {
	refuseIf(kind == pg.OverridingKind_OVERRIDING_USER_VALUE, "OVERRIDING USER VALUE", 0)
	if kind == pg.OverridingKind_OVERRIDING_SYSTEM_VALUE {
		return ast.OverridingSystem
	}
	return ast.NoOverriding
}

func assignment(n *pg.Node) ast.Target {
	value := n.GetResTarget().Val
	if several := value.GetMultiAssignRef(); several != nil {
		row := several.Source.GetRowExpr().GetArgs()
		refuseIf(row == nil, "assigning a subquery to several columns", at(n.GetResTarget().Location))
		if len(row) != int(several.Ncolumns) {
			panic(sqlerr.New(sqlerr.SyntaxError, "number of columns does not match number of values"))
		}
		value = row[several.Colno-1]
	}
	return ast.Target{Alias: columnName(n), Expr: expr(value)}
}

var verbs = map[pg.CmdType]ast.Verb{
	pg.CmdType_CMD_INSERT: ast.DoInsert, pg.CmdType_CMD_UPDATE: ast.DoUpdate, pg.CmdType_CMD_DELETE: ast.DoDelete,
}

func merge(s *pg.MergeStmt) ast.Statement {
	lowered := &ast.Merge{
		With: with(s.WithClause), Table: named(s.Relation), Source: table(s.SourceRelation), On: expr(s.JoinCondition),
		Returning: each(s.ReturningList, target),
	}
	for _, n := range s.MergeWhenClauses {
		when, actions := n.GetMergeWhenClause(), &lowered.Unmatched
		switch when.MatchKind {
		case pg.MergeMatchKind_MERGE_WHEN_MATCHED:
			actions = &lowered.Matched
		case pg.MergeMatchKind_MERGE_WHEN_NOT_MATCHED_BY_SOURCE:
			actions = &lowered.Orphaned
		default:
			lowered.Overriding = max(lowered.Overriding, overriding(when.Override))
		}
		if last := len(*actions) - 1; last >= 0 && (*actions)[last].Condition == nil {
			panic(sqlerr.New(sqlerr.SyntaxError, "unreachable WHEN clause specified after unconditional WHEN clause"))
		}
		a := ast.Action{
			Condition: expr(when.Condition),
			Verb:      verbs[when.CommandType],
			Columns:   each(when.TargetList, columnName),
			Values:    each(when.Values, expr),
		}
		if a.Verb == ast.DoUpdate {
			a.Values = each(when.TargetList, func(n *pg.Node) ast.Expr { return assignment(n).Expr })
		}
		*actions = append(*actions, a)
	}
	return lowered
}

// vacuum takes FULL and ANALYZE too: every VACUUM compacts, and statistics are always current.
func vacuum(s *pg.VacuumStmt) ast.Statement {
	for _, n := range s.Options {
		option := n.GetDefElem()
		refuseIf(option.Defname != "full" &&
			option.Defname != "analyze", "the option "+strings.ToUpper(option.Defname), at(option.Location))
	}
	return &ast.Vacuum{AnalyzeOnly: !s.IsVacuumcmd, Names: each(s.Rels, func(n *pg.Node) ast.Name {
		return name(n.GetVacuumRelation().Relation)
	})}
}

func copyStatement(s *pg.CopyStmt) ast.Statement {
	refuseIf(s.IsProgram, "COPY with a PROGRAM", 0)
	refuseIf(s.WhereClause != nil, "COPY with WHERE", 0)
	lowered := &ast.Copy{Columns: each(s.Attlist, word), In: s.IsFrom, Path: s.Filename, Options: map[string][]string{}}
	if s.Query != nil {
		lowered.Query = query(s.Query)
	} else {
		lowered.Table = name(s.Relation)
	}
	for _, n := range s.Options {
		option := n.GetDefElem()
		if lowered.Options[option.Defname] != nil {
			panic(sqlerr.New(sqlerr.SyntaxError, "conflicting or redundant options").At(at(option.Location).Pos()))
		}
		lowered.Options[option.Defname] = optionValues(option.Arg)
	}
	return lowered
}
