package postgres

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/zarrowdb/zarrow/internal/ast"
)

func query(n *pg.Node) *ast.Select {
	s := n.GetSelectStmt()
	if s == nil {
		panic(unsupported(n))
	}
	return selection(s)
}

func selection(s *pg.SelectStmt) *ast.Select {
	refuseIf(s.IntoClause != nil, "SELECT INTO", 0)
	refuseIf(s.LockingClause != nil, "FOR UPDATE or FOR SHARE", 0)
	q := &ast.Select{
		With:         with(s.WithClause),
		Targets:      each(s.TargetList, target),
		Values:       each(s.ValuesLists, list),
		From:         each(s.FromClause, table),
		Where:        expr(s.WhereClause),
		GroupBy:      each(s.GroupClause, expr),
		Having:       expr(s.HavingClause),
		OrderBy:      each(s.SortClause, order),
		Limit:        expr(s.LimitCount),
		Offset:       expr(s.LimitOffset),
		WithTies:     s.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES,
		DistinctSets: s.GroupDistinct,
		Windows:      each(s.WindowClause, func(n *pg.Node) *ast.Window { return window(n.GetWindowDef()) }),
	}
	if s.Larg != nil {
		q.Set = &ast.SetOperation{
			Name:  strings.TrimPrefix(s.Op.String(), "SETOP_"),
			All:   s.All,
			Left:  selection(s.Larg),
			Right: selection(s.Rarg),
		}
	}
	q.Distinct = len(s.DistinctClause) > 0 && s.DistinctClause[0].Node == nil
	if !q.Distinct {
		q.DistinctOn = each(s.DistinctClause, expr)
	}
	takeSelectMarkers(q)
	return q
}

func with(w *pg.WithClause) []ast.CTE {
	all := each(w.GetCtes(), cte)
	for i := range all {
		all[i].Recursive = w.Recursive
	}
	return all
}

func cte(n *pg.Node) ast.CTE {
	c := n.GetCommonTableExpr()
	refuseIf(c.SearchClause != nil || c.CycleClause != nil, "SEARCH or CYCLE", at(c.Location))
	return ast.CTE{
		Alias:  ast.Alias{Name: c.Ctename, Columns: each(c.Aliascolnames, word)},
		Query:  query(c.Ctequery),
		Inline: c.Ctematerialized == pg.CTEMaterialize_CTEMaterializeNever,
		Pos:    at(c.Location).Pos(),
	}
}

func target(n *pg.Node) ast.Target {
	return ast.Target{Expr: expr(n.GetResTarget().Val), Alias: n.GetResTarget().Name}
}

func order(n *pg.Node) ast.Order {
	s := n.GetSortBy()
	using := catalogName(s.UseOp)
	refuseIf(using != "" && using != "<" && using != ">", "ORDER BY … USING "+using, at(s.Location))
	desc := s.SortbyDir == pg.SortByDir_SORTBY_DESC || using == ">"
	nullsFirst := s.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST ||
		(desc && s.SortbyNulls != pg.SortByNulls_SORTBY_NULLS_LAST)
	return ast.Order{Expr: expr(s.Node), Desc: desc, NullsFirst: nullsFirst}
}

func alias(a *pg.Alias) ast.Alias {
	return ast.Alias{Name: a.GetAliasname(), Columns: each(a.GetColnames(), word)}
}

var joinKinds = map[pg.JoinType]ast.JoinKind{
	pg.JoinType_JOIN_INNER: ast.InnerJoin, pg.JoinType_JOIN_LEFT: ast.LeftJoin,
	pg.JoinType_JOIN_RIGHT: ast.RightJoin, pg.JoinType_JOIN_FULL: ast.FullJoin,
}

func named(r *pg.RangeVar) *ast.Named {
	n := name(r)
	return &ast.Named{Schema: n.Schema, Name: n.Name, Alias: alias(r.Alias), Pos: at(r.Location).Pos()}
}

func table(n *pg.Node) ast.Table {
	switch t := n.Node.(type) {
	case *pg.Node_RangeVar:
		return named(t.RangeVar)
	case *pg.Node_RangeSubselect:
		s := t.RangeSubselect
		return &ast.Derived{Query: query(s.Subquery), Lateral: s.Lateral, Alias: alias(s.Alias)}
	case *pg.Node_RangeFunction:
		return takeTableMarker(tableFunction(t.RangeFunction))
	case *pg.Node_RangeTableSample:
		s := t.RangeTableSample
		method := catalogName(s.Method)
		refuseIf((method != "bernoulli" && method != "system") ||
			len(s.Args) != 1, "this method of TABLESAMPLE", at(s.Location))
		refuseIf(s.Repeatable != nil, "REPEATABLE", at(s.Location))
		return &ast.Sample{Table: table(s.Relation), Percent: expr(s.Args[0])}
	case *pg.Node_JoinExpr:
		j := t.JoinExpr
		return takeJoinMarker(&ast.Join{
			Kind: joinKinds[j.Jointype], Left: table(j.Larg), Right: table(j.Rarg),
			On:         expr(j.Quals),
			Using:      each(j.UsingClause, word),
			Natural:    j.IsNatural,
			Alias:      alias(j.Alias),
			UsingAlias: alias(j.JoinUsingAlias).Name,
		})
	default:
		panic(unsupported(n))
	}
}

func tableFunction(f *pg.RangeFunction) *ast.TableFunction {
	return &ast.TableFunction{Ordinality: f.Ordinality, Columns: each(
		f.Coldeflist, columnDef,
	), Alias: alias(f.Alias), Calls: each(f.Functions, func(n *pg.Node) ast.Expr {
		parts := n.GetList().Items
		refuseIf(parts[1].GetNode() != nil, "a column definition list within ROWS FROM", 0)
		return expr(parts[0])
	})}
}
