package mysql

import (
	"fmt"
	"slices"
	"strconv"

	my "github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/mysql"
	"github.com/pingcap/tidb/pkg/parser/opcode"
	driver "github.com/pingcap/tidb/pkg/parser/test_driver"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

var operators = map[opcode.Op]string{
	opcode.LogicAnd: ast.And, opcode.LogicOr: ast.Or, opcode.Not: ast.Not, opcode.Not2: ast.Not,
	opcode.EQ: "=", opcode.NE: "<>", opcode.LT: "<", opcode.LE: "<=", opcode.GT: ">", opcode.GE: ">=",
	opcode.NullEQ: ast.NotDistinct,
	opcode.Plus:   "+", opcode.Minus: "-", opcode.Mul: "*", opcode.Div: ast.ExactDivide, opcode.Mod: "%",
	opcode.And: "&", opcode.Or: "|", opcode.Xor: "#", opcode.LeftShift: "<<", opcode.RightShift: ">>",
	opcode.LogicXor: "<>",
}

func operator(op opcode.Op) string {
	refuseIf(operators[op] == "", "MySQL's operator "+op.String())
	return operators[op]
}

// expr lowers an expression, or gives nil for an absent one.
func (l *lowering) expr(n my.ExprNode) ast.Expr {
	if n == nil {
		return nil
	}
	defer l.enter()()
	at := ast.At(n.OriginTextPosition() + 1)
	switch e := n.(type) {
	case *my.ColumnNameExpr:
		return &ast.Column{At: at, Table: qualifier(e.Name.Schema, e.Name.Table), Name: e.Name.Name.O, AnyCase: true}
	case *driver.ValueExpr:
		return literal(at, e)
	case *driver.ParamMarkerExpr:
		return l.param(e)
	case *my.PositionExpr:
		refuseIf(e.P != nil, "a parameter as a position")
		return &ast.Literal{At: at, Kind: ast.Number, Text: strconv.Itoa(e.N)}
	case *my.ParenthesesExpr:
		return l.expr(e.Expr)
	case *my.UnaryOperationExpr:
		return ast.Apply(at, operator(e.Op), l.expr(e.V))
	case *my.BinaryOperationExpr:
		return l.binary(at, e)
	case *my.CaseExpr:
		whens := each(e.WhenClauses, func(w *my.WhenClause) ast.When {
			return ast.When{Cond: l.expr(w.Expr), Result: l.expr(w.Result)}
		})
		return &ast.Case{At: at, Operand: l.expr(e.Value), Whens: whens, Else: l.expr(e.ElseClause)}
	case *my.RowExpr:
		return &ast.Row{At: at, Fields: each(e.Values, l.expr)}
	case *my.FuncCallExpr:
		return l.call(at, e)
	case *my.AggregateFuncExpr:
		call := aggregate(at, e.F, each(e.Args, l.expr), e.Distinct)
		call.OrderBy = l.order(e.Order)
		return call
	case *my.WindowFuncExpr:
		refuseIf(e.IgnoreNull || e.FromLast, "IGNORE NULLS or FROM LAST")
		call := aggregate(at, e.Name, each(e.Args, l.expr), e.Distinct)
		call.Over = l.window(e.Spec)
		return call
	case *my.DefaultExpr:
		refuseIf(e.Name != nil, "DEFAULT of a column")
		return &ast.Default{At: at}
	case *my.FuncCastExpr:
		return l.cast(at, e)
	case *my.SubqueryExpr:
		return l.subquery(at, ast.Scalar, nil, "", e)
	default:
		return l.predicate(at, n)
	}
}

func (l *lowering) predicate(at ast.At, n my.ExprNode) ast.Expr {
	switch e := n.(type) {
	case *my.IsNullExpr:
		return ast.NegateIf(e.Not, ast.Apply(at, ast.IsNull, l.expr(e.Expr)))
	case *my.IsTruthExpr:
		return ast.NegateIf(e.Not, ast.IsTruth(at, l.expr(e.Expr), e.True != 0))
	case *my.BetweenExpr:
		return ast.NegateIf(e.Not, ast.Between(at, l.expr(e.Expr), l.expr(e.Left), l.expr(e.Right)))
	case *my.PatternLikeOrIlikeExpr:
		return ast.NegateIf(e.Not, l.like(at, e))
	case *my.PatternRegexpExpr:
		return ast.NegateIf(e.Not, ast.Apply(at, "~", l.expr(e.Expr), l.expr(e.Pattern)))
	case *my.PatternInExpr:
		if e.Sel != nil {
			return ast.NegateIf(e.Not, l.subquery(at, ast.Any, e.Expr, "=", e.Sel))
		}
		return ast.NegateIf(e.Not, &ast.In{At: at, Expr: l.expr(e.Expr), List: each(e.List, l.expr)})
	case *my.ExistsSubqueryExpr:
		return ast.NegateIf(e.Not, l.subquery(at, ast.Exists, nil, "", e.Sel))
	case *my.CompareSubqueryExpr:
		if e.All {
			return l.subquery(at, ast.All, e.L, operator(e.Op), e.R)
		}
		return l.subquery(at, ast.Any, e.L, operator(e.Op), e.R)
	default:
		panic(unsupported(n))
	}
}

func literal(at ast.At, e *driver.ValueExpr) ast.Expr {
	switch v := e.GetValue().(type) {
	case nil:
		return &ast.Literal{At: at, Kind: ast.Null}
	case string:
		return &ast.Literal{At: at, Kind: ast.String, Text: v}
	case float64:
		return &ast.Cast{At: at, Expr: &ast.Literal{At: at, Kind: ast.String, Text: fmt.Sprint(v)}, Type: "float8"}
	case int64, uint64, decimalText:
		if e.Type.GetFlag()&mysql.IsBooleanFlag != 0 {
			return &ast.Literal{At: at, Kind: ast.Boolean, Text: strconv.FormatBool(e.GetInt64() != 0)}
		}
		return &ast.Literal{At: at, Kind: ast.Number, Text: fmt.Sprint(v)}
	default:
		panic(sqlerr.Unsupported("a hexadecimal or bit literal").At(at.Pos()))
	}
}

func (l *lowering) binary(at ast.At, e *my.BinaryOperationExpr) ast.Expr {
	if e.Op == opcode.IntDiv {
		quotient := &ast.Call{At: at, Name: "div", Args: []ast.Expr{l.expr(e.L), l.expr(e.R)}}
		return &ast.Cast{At: at, Expr: quotient, Type: "int8"}
	}
	// A long run of ANDs or ORs is a flat list, as it is in PostgreSQL's grammar.
	operands, left := []my.ExprNode{e.R}, e.L
	for e.Op == opcode.LogicAnd || e.Op == opcode.LogicOr {
		inner, ok := left.(*my.BinaryOperationExpr)
		if !ok || inner.Op != e.Op {
			break
		}
		operands, left = append(operands, inner.R), inner.L
	}
	operands = append(operands, left)
	slices.Reverse(operands)
	return ast.Apply(at, operator(e.Op), each(operands, l.expr)...)
}

func (l *lowering) like(at ast.At, e *my.PatternLikeOrIlikeExpr) ast.Expr {
	pattern := l.expr(e.Pattern)
	if e.Escape != '\\' {
		escape := &ast.Literal{At: at, Kind: ast.String, Text: string(rune(e.Escape))}
		pattern = &ast.Call{At: at, Name: "like_escape", Args: []ast.Expr{pattern, escape}}
	}
	if e.IsLike {
		return ast.Apply(at, "~~", l.expr(e.Expr), pattern)
	}
	return ast.Apply(at, "~~*", l.expr(e.Expr), pattern)
}

func (l *lowering) subquery(at ast.At, kind ast.SubqueryKind, left my.ExprNode, op string, n my.ExprNode) ast.Expr {
	s, ok := n.(*my.SubqueryExpr)
	if !ok {
		panic(unsupported(n))
	}
	return &ast.Subquery{At: at, Kind: kind, Left: l.expr(left), Operator: op, Query: l.query(s.Query)}
}
