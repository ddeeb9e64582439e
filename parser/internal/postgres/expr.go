package postgres

import (
	"cmp"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/zarrowdb/zarrow/internal/ast"
)

var connectives = map[pg.BoolExprType]string{
	pg.BoolExprType_AND_EXPR: ast.And, pg.BoolExprType_OR_EXPR: ast.Or, pg.BoolExprType_NOT_EXPR: ast.Not,
}

func list(n *pg.Node) []ast.Expr { return each(n.GetList().GetItems(), expr) }

// expr lowers an expression, or gives nil for an absent one.
func expr(n *pg.Node) ast.Expr {
	switch e := n.GetNode().(type) {
	case nil:
		return nil
	case *pg.Node_ColumnRef:
		return column(e.ColumnRef)
	case *pg.Node_AConst:
		return literal(e.AConst)
	case *pg.Node_ParamRef:
		return &ast.Param{At: at(e.ParamRef.Location), Number: int(e.ParamRef.Number)}
	case *pg.Node_AExpr:
		return operator(e.AExpr)
	case *pg.Node_BoolExpr:
		return ast.Apply(at(e.BoolExpr.Location), connectives[e.BoolExpr.Boolop], each(e.BoolExpr.Args, expr)...)
	case *pg.Node_NullTest:
		t := e.NullTest
		if t.Nulltesttype == pg.NullTestType_IS_NOT_NULL {
			return ast.Apply(at(t.Location), ast.NotNull, expr(t.Arg))
		}
		return ast.Apply(at(t.Location), ast.IsNull, expr(t.Arg))
	case *pg.Node_BooleanTest:
		return booleanTest(e.BooleanTest)
	case *pg.Node_FuncCall:
		return call(e.FuncCall)
	case *pg.Node_TypeCast:
		return cast(e.TypeCast)
	case *pg.Node_CaseExpr:
		c := e.CaseExpr
		return &ast.Case{At: at(c.Location), Operand: expr(c.Arg), Whens: each(c.Args, when), Else: expr(c.Defresult)}
	case *pg.Node_CoalesceExpr:
		return &ast.Call{At: at(e.CoalesceExpr.Location), Name: "coalesce", Args: each(e.CoalesceExpr.Args, expr)}
	case *pg.Node_MinMaxExpr:
		m := e.MinMaxExpr
		return &ast.Call{At: at(m.Location), Name: keyword(m.Op.String(), "IS_"), Args: each(m.Args, expr)}
	case *pg.Node_SqlvalueFunction:
		return valueFunction(e.SqlvalueFunction)
	case *pg.Node_RowExpr:
		return &ast.Row{At: at(e.RowExpr.Location), Fields: each(e.RowExpr.Args, expr)}
	case *pg.Node_SubLink:
		return subquery(e.SubLink)
	case *pg.Node_SetToDefault:
		return &ast.Default{At: at(e.SetToDefault.Location)}
	case *pg.Node_NamedArgExpr:
		return &ast.NamedArg{
			At: at(e.NamedArgExpr.Location), Name: e.NamedArgExpr.Name, Value: expr(e.NamedArgExpr.Arg),
		}
	default:
		return compound(n)
	}
}

// compound lowers the expressions that are about arrays, rows and groups.
func compound(n *pg.Node) ast.Expr {
	switch e := n.Node.(type) {
	case *pg.Node_AArrayExpr:
		return &ast.Array{At: at(e.AArrayExpr.Location), Elements: each(e.AArrayExpr.Elements, expr)}
	case *pg.Node_AIndirection:
		return indirection(e.AIndirection)
	case *pg.Node_GroupingFunc:
		return ast.Function(at(e.GroupingFunc.Location), "grouping", each(e.GroupingFunc.Args, expr)...)
	case *pg.Node_GroupingSet:
		g := e.GroupingSet
		if g.Kind == pg.GroupingSetKind_GROUPING_SET_EMPTY {
			return &ast.Row{At: at(g.Location)}
		}
		return &ast.GroupingSets{
			At: at(g.Location), Items: each(g.Content, expr),
			Rollup: g.Kind == pg.GroupingSetKind_GROUPING_SET_ROLLUP,
			Cube:   g.Kind == pg.GroupingSetKind_GROUPING_SET_CUBE,
		}
	case *pg.Node_CollateClause:
		checkCollation(e.CollateClause.Collname, at(e.CollateClause.Location))
		return expr(e.CollateClause.Arg)
	default:
		panic(unsupported(n))
	}
}

// byCodePoint holds the collations that order text as it always is here.
var byCodePoint = []string{"default", "C", "POSIX", "ucs_basic", "C.utf8", "C.UTF-8"}

func indirection(i *pg.A_Indirection) ast.Expr {
	e := expr(i.Arg)
	for n, step := range i.Indirection {
		follows := n > 0 && i.Indirection[n-1].GetAIndices() != nil
		if index := step.GetAIndices(); index == nil {
			e = &ast.FieldOf{At: ast.At(e.Pos()), Row: e, Name: word(step)}
		} else if index.IsSlice {
			e = &ast.Subscript{
				At: ast.At(e.Pos()), Expr: e, From: expr(index.Lidx), To: expr(index.Uidx), Slice: true,
				Follows: follows,
			}
		} else {
			e = &ast.Subscript{At: ast.At(e.Pos()), Expr: e, From: expr(index.Uidx), Follows: follows}
		}
	}
	return e
}

func valueFunction(f *pg.SQLValueFunction) ast.Expr {
	name, rounded := strings.CutSuffix(keyword(f.Op.String(), "SVFOP_"), "_n")
	if call := ast.Function(at(f.Location), name); rounded {
		kind := map[string]string{
			"current_timestamp": "timestamptz", "localtimestamp": "timestamp", "current_time": "timetz",
		}[name]
		return &ast.Cast{At: call.At, Expr: call, Type: cmp.Or(kind, "time"), Modifiers: []int{int(f.Typmod)}}
	}
	return ast.Function(at(f.Location), name)
}

func keyword(enum, prefix string) string { return strings.ToLower(strings.TrimPrefix(enum, prefix)) }

func when(n *pg.Node) ast.When {
	return ast.When{Cond: expr(n.GetCaseWhen().Expr), Result: expr(n.GetCaseWhen().Result)}
}

func column(c *pg.ColumnRef) ast.Expr {
	last := len(c.Fields) - 1
	table := each(c.Fields[:last], word)
	// Or else they name a struct's field.
	if len(table) == 3 && table[1] == "public" || len(table) == 3 && table[0] == "zarrow" {
		checkDatabase(table[0], at(c.Location))
		table = table[1:]
	}
	return &ast.Column{
		At:    at(c.Location),
		Table: strings.Join(table, "."),
		Name:  word(c.Fields[last]),
		Star:  c.Fields[last].GetAStar() != nil,
	}
}

func literal(c *pg.A_Const) *ast.Literal {
	l := &ast.Literal{At: at(c.Location)}
	switch v := c.Val.(type) {
	case *pg.A_Const_Ival:
		l.Kind, l.Text = ast.Number, strconv.Itoa(int(v.Ival.Ival))
	case *pg.A_Const_Fval:
		l.Kind, l.Text = ast.Number, v.Fval.Fval
	case *pg.A_Const_Boolval:
		l.Kind, l.Text = ast.Boolean, strconv.FormatBool(v.Boolval.Boolval)
	case *pg.A_Const_Sval:
		l.Kind, l.Text = ast.String, v.Sval.Sval
	case *pg.A_Const_Bsval:
		l.Kind, l.Text = ast.Bits, v.Bsval.Bsval
	}
	return l
}

func operator(e *pg.A_Expr) ast.Expr {
	position, name, left := at(e.Location), catalogName(e.Name), expr(e.Lexpr)
	switch e.Kind {
	case pg.A_Expr_Kind_AEXPR_OP, pg.A_Expr_Kind_AEXPR_LIKE, pg.A_Expr_Kind_AEXPR_ILIKE, pg.A_Expr_Kind_AEXPR_SIMILAR:
		if left == nil {
			return ast.Apply(position, name, expr(e.Rexpr))
		}
		return ast.Apply(position, name, left, expr(e.Rexpr))
	case pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
		return &ast.Quantified{
			At: position, Operator: name, Left: left, Array: expr(e.Rexpr), All: e.Kind == pg.A_Expr_Kind_AEXPR_OP_ALL,
		}
	case pg.A_Expr_Kind_AEXPR_DISTINCT, pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return ast.NegateIf(
			e.Kind == pg.A_Expr_Kind_AEXPR_DISTINCT, ast.Apply(position, ast.NotDistinct, left, expr(e.Rexpr)),
		)
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		return &ast.Call{At: position, Name: "nullif", Args: []ast.Expr{left, expr(e.Rexpr)}}
	case pg.A_Expr_Kind_AEXPR_IN:
		return ast.NegateIf(name == "<>", &ast.In{At: position, Expr: left, List: list(e.Rexpr)})
	default:
		bounds := list(e.Rexpr)
		between := ast.Between(position, left, bounds[0], bounds[1])
		if strings.HasSuffix(name, "SYMMETRIC") {
			between = ast.Apply(position, ast.Or, between, ast.Between(position, left, bounds[1], bounds[0]))
		}
		return ast.NegateIf(strings.HasPrefix(name, "NOT"), between)
	}
}

func booleanTest(t *pg.BooleanTest) ast.Expr {
	position, test := at(t.Location), t.Booltesttype.String()
	result := ast.IsTruth(position, expr(t.Arg), strings.HasSuffix(test, "TRUE"))
	if strings.HasSuffix(test, "UNKNOWN") {
		result = ast.Apply(position, ast.IsNull, ast.Apply(position, ast.Not, expr(t.Arg)))
	}
	return ast.NegateIf(strings.HasPrefix(test, "IS_NOT"), result)
}

func call(c *pg.FuncCall) ast.Expr {
	lowered := &ast.Call{
		At: at(c.Location), Name: catalogName(c.Funcname), Args: each(c.Args, expr), Variadic: c.FuncVariadic,
		Star: c.AggStar, Distinct: c.AggDistinct, Filter: expr(c.AggFilter), OrderBy: each(c.AggOrder, order),
		WithinGroup: c.AggWithinGroup,
	}
	if c.Over != nil {
		lowered.Over = window(c.Over)
	}
	return takeCallMarkers(lowered)
}

func typeName(t *pg.TypeName) ast.TypeName {
	lowered := ast.TypeName{Name: catalogName(t.Names)}
	if t.ArrayBounds != nil {
		lowered.Name += "[]"
	}
	lowered.Modifiers = each(t.Typmods, func(n *pg.Node) int {
		refuseIf(n.GetAConst().GetIval() == nil, "a type modifier that is not an integer", at(t.Location))
		return int(n.GetAConst().GetIval().Ival)
	})
	return lowered
}

func cast(c *pg.TypeCast) ast.Expr {
	t := typeName(c.TypeName)
	lowered := &ast.Cast{At: at(c.TypeName.Location), Expr: expr(c.Arg), Type: t.Name, Modifiers: t.Modifiers}
	if lowered.Type == "interval" && len(lowered.Modifiers) > 0 {
		return withFields(lowered)
	}
	return lowered
}

var subqueryKinds = map[pg.SubLinkType]ast.SubqueryKind{
	pg.SubLinkType_EXPR_SUBLINK: ast.Scalar, pg.SubLinkType_EXISTS_SUBLINK: ast.Exists,
	pg.SubLinkType_ANY_SUBLINK: ast.Any, pg.SubLinkType_ALL_SUBLINK: ast.All, pg.SubLinkType_ARRAY_SUBLINK: ast.ArrayOf,
}

func subquery(s *pg.SubLink) ast.Expr {
	kind, known := subqueryKinds[s.SubLinkType]
	refuseIf(!known, "this kind of subquery", at(s.Location))
	operator := catalogName(s.OperName)
	if kind == ast.Any && operator == "" { // written with IN
		operator = "="
	}
	return &ast.Subquery{
		At: at(s.Location), Kind: kind, Left: expr(s.Testexpr), Operator: operator, Query: query(s.Subselect),
	}
}
