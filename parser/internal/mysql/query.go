package mysql

import (
	"strings"

	my "github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/zarrowdb/zarrow/internal/ast"
)

func (l *lowering) query(n my.Node) *ast.Select {
	defer l.enter()()
	switch s := n.(type) {
	case *my.SelectStmt:
		return l.selection(s)
	case *my.SetOprStmt:
		return l.around(l.query(s.SelectList), s.With, s.OrderBy, s.Limit)
	case *my.SetOprSelectList:
		return l.around(l.setOperations(s.Selects), s.With, s.OrderBy, s.Limit)
	case *my.SubqueryExpr:
		return l.query(s.Query)
	default:
		panic(unsupported(n))
	}
}

// setOperations joins queries, each of which carries the operator before it. INTERSECT binds tighter than the others.
func (l *lowering) setOperations(parts []my.Node) *ast.Select {
	refuseIf(len(parts) > ast.MaxDepth, "a chain of so many queries")
	q := l.query(parts[0])
	var last *ast.SetOperation
	for _, part := range parts[1:] {
		var operator *my.SetOprType
		if s, ok := part.(*my.SelectStmt); ok {
			operator = s.AfterSetOperator
		} else if list, ok := part.(*my.SetOprSelectList); ok {
			operator = list.AfterSetOperator
		}
		name, all := strings.CutSuffix(operator.String(), " ALL")
		op := &ast.SetOperation{Name: name, All: all, Left: q, Right: l.query(part)}
		if name == "INTERSECT" && last != nil {
			op.Left, last.Right = last.Right, &ast.Select{Set: op}
		} else {
			q = (&ast.Select{Set: op})
			if name != "INTERSECT" {
				last = op
			}
		}
	}
	return q
}

// around adds the clauses that stand before and after a query.
func (l *lowering) around(q *ast.Select, with *my.WithClause, order *my.OrderByClause, limit *my.Limit) *ast.Select {
	if q.Limit != nil && (order != nil || limit != nil) {
		q = &ast.Select{
			Targets: []ast.Target{{Expr: &ast.Column{Star: true}}}, From: []ast.Table{&ast.Derived{Query: q}},
		}
	}
	if with != nil {
		q.With = append(each(with.CTEs, func(c *my.CommonTableExpression) ast.CTE {
			return ast.CTE{
				Alias:     ast.Alias{Name: c.Name.L, Columns: each(c.ColNameList, written)},
				Query:     l.query(c.Query),
				Recursive: with.IsRecursive,
			}
		}), q.With...)
	}
	if order != nil {
		q.OrderBy = l.order(order)
	}
	if limit != nil {
		q.Limit, q.Offset = l.expr(limit.Count), l.expr(limit.Offset)
	}
	return q
}

func written(name my.CIStr) string { return name.O }

func (l *lowering) order(o *my.OrderByClause) []ast.Order {
	if o == nil {
		return nil
	}
	return each(o.Items, func(item *my.ByItem) ast.Order {
		// NULL is MySQL's least value.
		return ast.Order{Expr: l.expr(item.Expr), Desc: item.Desc, NullsFirst: !item.Desc}
	})
}

func (l *lowering) selection(s *my.SelectStmt) *ast.Select {
	refuseIf(s.SelectIntoOpt != nil, "SELECT INTO")
	refuseIf(s.LockInfo != nil && s.LockInfo.LockType != my.SelectLockNone, "FOR UPDATE or FOR SHARE")
	q := &ast.Select{Distinct: s.Distinct, Where: l.expr(s.Where), Windows: each(s.WindowSpecs, l.window)}
	q.Values = each(s.Lists, func(row *my.RowExpr) []ast.Expr { return each(row.Values, l.expr) })
	if q.Values == nil {
		q.Targets = each(s.Fields.Fields, l.target)
	}
	if s.From != nil {
		q.From = []ast.Table{l.table(s.From.TableRefs)}
	}
	if s.GroupBy != nil {
		q.GroupBy = each(s.GroupBy.Items, func(item *my.ByItem) ast.Expr {
			refuseIf(item.Desc, "GROUP BY … DESC")
			return l.expr(item.Expr)
		})
		if s.GroupBy.Rollup {
			q.GroupBy = []ast.Expr{&ast.GroupingSets{Rollup: true, Items: q.GroupBy}}
		}
	}
	if s.Having != nil {
		q.Having = l.expr(s.Having.Expr)
	}
	return l.around(q, s.With, s.OrderBy, s.Limit)
}

func (l *lowering) window(w my.WindowSpec) *ast.Window {
	lowered := &ast.Window{Name: w.Name.L, Base: w.Ref.L, Order: l.order(w.OrderBy)}
	if w.PartitionBy != nil {
		lowered.Partition = each(w.PartitionBy.Items, func(item *my.ByItem) ast.Expr { return l.expr(item.Expr) })
	}
	edge := func(b my.FrameBound) ast.Edge {
		e := ast.Edge{Offset: l.expr(b.Expr), Preceding: b.Type == my.Preceding, Unbounded: b.UnBounded}
		if b.Unit != my.TimeUnitInvalid {
			e.Offset = interval(0, e.Offset, b.Unit)
		}
		return e
	}
	if f := w.Frame; f != nil {
		unit := map[my.FrameType]string{my.Rows: "rows", my.Ranges: "range", my.Groups: "groups"}[f.Type]
		lowered.Frame = &ast.Frame{Unit: unit, Start: edge(f.Extent.Start), End: edge(f.Extent.End)}
	}
	return lowered
}

func (l *lowering) target(f *my.SelectField) ast.Target {
	if f.WildCard != nil {
		return ast.Target{Expr: &ast.Column{
			At: ast.At(f.Offset + 1), Table: qualifier(f.WildCard.Schema, f.WildCard.Table), Star: true,
		}}
	}
	return ast.Target{Expr: l.expr(f.Expr), Alias: f.AsName.O}
}

func qualifier(schema, table my.CIStr) string {
	if schema.L != "" {
		return schema.L + "." + table.L
	}
	return table.L
}

var joinKinds = map[my.JoinType]ast.JoinKind{
	my.CrossJoin: ast.InnerJoin, my.LeftJoin: ast.LeftJoin, my.RightJoin: ast.RightJoin,
}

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
			refuseIf(name.TableSample != nil || name.AsOf != nil ||
				len(name.PartitionNames) > 0, "TABLESAMPLE, AS OF or PARTITION")
			return &ast.Named{Schema: name.Schema.L, Name: name.Name.L, Alias: alias}
		}
		return &ast.Derived{Query: l.query(t.Source), Alias: alias}
	case *my.TableName:
		return &ast.Named{Schema: t.Schema.L, Name: t.Name.L}
	default:
		panic(unsupported(n))
	}
}
