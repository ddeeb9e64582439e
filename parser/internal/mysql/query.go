package mysql

import (
	my "github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/zarrowdb/zarrow/parser/ast"
)

func (l *lowering) query(n my.Node) *ast.Select {
	defer l.enter()()
	s, ok := n.(*my.SelectStmt)
	if !ok {
		panic(unsupported(n))
	}
	refuseIf(len(s.WindowSpecs) > 0, "WINDOW")
	refuseIf(s.SelectIntoOpt != nil, "SELECT INTO")
	refuseIf(s.LockInfo != nil && s.LockInfo.LockType != my.SelectLockNone, "FOR UPDATE or FOR SHARE")
	q := &ast.Select{Distinct: s.Distinct, Where: l.expr(s.Where)}
	q.Values = each(s.Lists, func(row *my.RowExpr) []ast.Expr { return each(row.Values, l.expr) })
	if q.Values == nil {
		q.Targets = each(s.Fields.Fields, l.target)
	}
	if s.With != nil {
		refuseIf(s.With.IsRecursive, "WITH RECURSIVE")
		q.With = each(s.With.CTEs, l.cte)
	}
	if s.From != nil {
		q.From = []ast.Table{l.table(s.From.TableRefs)}
	}
	l.trailingClauses(s, q)
	return q
}

func (l *lowering) trailingClauses(s *my.SelectStmt, q *ast.Select) {
	if s.GroupBy != nil {
		refuseIf(s.GroupBy.Rollup, "WITH ROLLUP")
		q.GroupBy = each(s.GroupBy.Items, func(item *my.ByItem) ast.Expr {
			refuseIf(item.Desc, "GROUP BY … DESC")
			return l.expr(item.Expr)
		})
	}
	if s.Having != nil {
		q.Having = l.expr(s.Having.Expr)
	}
	if s.OrderBy != nil {
		q.OrderBy = each(s.OrderBy.Items, func(item *my.ByItem) ast.Order {
			return ast.Order{Expr: l.expr(item.Expr), Desc: item.Desc, NullsFirst: !item.Desc} // NULL is MySQL's least value
		})
	}
	if s.Limit != nil {
		q.Limit, q.Offset = l.expr(s.Limit.Count), l.expr(s.Limit.Offset)
	}
}

func (l *lowering) cte(c *my.CommonTableExpression) ast.CTE {
	columns := each(c.ColNameList, func(name my.CIStr) string { return name.O })
	return ast.CTE{Alias: ast.Alias{Name: c.Name.L, Columns: columns}, Query: l.query(c.Query.Query)}
}

func (l *lowering) target(f *my.SelectField) ast.Target {
	if f.WildCard != nil {
		return ast.Target{Expr: &ast.Column{At: ast.At(f.Offset + 1), Table: qualifier(f.WildCard.Schema, f.WildCard.Table), Star: true}}
	}
	return ast.Target{Expr: l.expr(f.Expr), Alias: f.AsName.O}
}

func qualifier(schema, table my.CIStr) string {
	if schema.L != "" {
		return schema.L + "." + table.L
	}
	return table.L
}

var joinKinds = map[my.JoinType]ast.JoinKind{my.CrossJoin: ast.InnerJoin, my.LeftJoin: ast.LeftJoin, my.RightJoin: ast.RightJoin}

func (l *lowering) table(n my.ResultSetNode) ast.Table {
	defer l.enter()()
	switch t := n.(type) {
	case *my.Join:
		if t.Right == nil {
			return l.table(t.Left)
		}
		join := &ast.Join{Kind: joinKinds[t.Tp], Left: l.table(t.Left), Right: l.table(t.Right), Natural: t.NaturalJoin}
		join.Using = each(t.Using, func(c *my.ColumnName) string { return c.Name.L })
		if t.On != nil {
			join.On = l.expr(t.On.Expr)
		}
		return join
	case *my.TableSource:
		alias := ast.Alias{Name: t.AsName.L}
		if name, ok := t.Source.(*my.TableName); ok {
			refuseIf(name.TableSample != nil || name.AsOf != nil || len(name.PartitionNames) > 0, "TABLESAMPLE, AS OF or PARTITION")
			return &ast.Named{Schema: name.Schema.L, Name: name.Name.L, Alias: alias}
		}
		return &ast.Derived{Query: l.query(t.Source), Alias: alias}
	case *my.TableName:
		return &ast.Named{Schema: t.Schema.L, Name: t.Name.L}
	default:
		panic(unsupported(n))
	}
}
