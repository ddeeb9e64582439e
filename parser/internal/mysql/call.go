package mysql

import (
	"cmp"
	"strings"

	my "github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/mysql"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/parser/ast"
)

// renamed holds the functions that PostgreSQL has under another name.
var renamed = map[string]string{
	"ifnull": "coalesce", "length": "octet_length", "lcase": "lower", "ucase": "upper", "rand": "random",
	"trim": "btrim", "truncate": "trunc", "curdate": "current_date",
}

var typedLiterals = map[string]string{my.DateLiteral: "date", my.TimestampLiteral: "timestamp"}

func (l *lowering) call(at ast.At, c *my.FuncCallExpr) ast.Expr {
	name := c.FnName.L
	refuseIf(c.Schema.L != "", "a function in a schema")
	refuseIf(name == "trim" && len(c.Args) > 1, "TRIM of anything but spaces")
	if name == "date_add" || name == "date_sub" || name == "adddate" || name == "subdate" {
		return l.dateArithmetic(at, c)
	}
	args := each(c.Args, func(n my.ExprNode) ast.Expr {
		if unit, ok := n.(*my.TimeUnitExpr); ok {
			return &ast.Literal{At: at, Kind: ast.String, Text: unit.Unit.String()}
		}
		return l.expr(n)
	})
	switch {
	case typedLiterals[name] != "":
		return &ast.Cast{At: at, Expr: args[0], Type: typedLiterals[name]}
	case name == "if" && len(args) == 3:
		return &ast.Case{At: at, Whens: []ast.When{{Cond: args[0], Result: args[1]}}, Else: args[2]}
	case (name == "year" || name == "quarter" || name == "month" || name == "day") && len(args) == 1:
		return &ast.Call{At: at, Name: "extract", Args: []ast.Expr{&ast.Literal{At: at, Kind: ast.String, Text: name}, args[0]}}
	case name == "position" && len(args) == 2:
		args[0], args[1] = args[1], args[0]
	case name == "concat" && len(args) > 0: // unlike PostgreSQL's, it is NULL if any argument is
		var joined ast.Expr = &ast.Literal{At: at, Kind: ast.String}
		refuseIf(len(args) > ast.MaxDepth, "CONCAT of so many arguments")
		for _, arg := range args {
			joined = ast.Apply(at, "||", joined, arg)
		}
		return joined
	}
	return &ast.Call{At: at, Name: cmp.Or(renamed[name], name), Args: args}
}

func (l *lowering) dateArithmetic(at ast.At, c *my.FuncCallExpr) ast.Expr {
	unit, ok := c.Args[len(c.Args)-1].(*my.TimeUnitExpr)
	refuseIf(!ok || len(c.Args) != 3, c.FnName.O+" without an INTERVAL")
	one := &ast.Cast{At: at, Expr: &ast.Literal{At: at, Kind: ast.String, Text: "1 " + unit.Unit.String()}, Type: "interval"}
	sign := "+"
	if strings.Contains(c.FnName.L, "sub") {
		sign = "-"
	}
	start := l.expr(c.Args[0])
	if _, isLiteral := start.(*ast.Literal); isLiteral {
		start = &ast.Cast{At: at, Expr: start, Type: "timestamp"}
	}
	return ast.Apply(at, sign, start, ast.Apply(at, "*", one, l.expr(c.Args[1])))
}

func (l *lowering) aggregate(at ast.At, a *my.AggregateFuncExpr) ast.Expr {
	refuseIf(a.Order != nil, "ORDER BY within an aggregate")
	call := &ast.Call{At: at, Name: strings.ToLower(a.F), Args: each(a.Args, l.expr), Distinct: a.Distinct}
	// The grammar writes count(*) as count(1).
	if one, ok := call.Args[0].(*ast.Literal); ok && call.Name == "count" && len(call.Args) == 1 && one.Kind == ast.Number && !a.Distinct {
		call.Args, call.Star = nil, true
	}
	return call
}

var castTypes = map[byte]string{
	mysql.TypeLonglong: "int8", mysql.TypeNewDecimal: "numeric", mysql.TypeFloat: "float4", mysql.TypeDouble: "float8",
	mysql.TypeVarString: "varchar", mysql.TypeDate: "date", mysql.TypeDatetime: "timestamp",
}

func (l *lowering) cast(at ast.At, c *my.FuncCastExpr) ast.Expr {
	lowered := &ast.Cast{At: at, Expr: l.expr(c.Expr), Type: castTypes[c.Tp.GetType()]}
	switch flags := c.Tp.GetFlag(); {
	case lowered.Type == "", mysql.HasUnsignedFlag(flags), lowered.Type == "varchar" && mysql.HasBinaryFlag(flags), c.Tp.IsArray():
		panic(sqlerr.Unsupported("a cast to MySQL's %s", c.Tp).At(at.Pos()))
	case lowered.Type == "numeric":
		lowered.Modifiers = []int{c.Tp.GetFlen(), max(c.Tp.GetDecimal(), 0)}
	case lowered.Type == "varchar" && c.Tp.GetFlen() >= 0:
		lowered.Modifiers = []int{c.Tp.GetFlen()}
	}
	return lowered
}
