package mysql

import (
	"cmp"
	"slices"
	"strings"

	my "github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/mysql"

	"github.com/zarrowdb/zarrow/internal/ast"
)

// renamed holds the functions that PostgreSQL has under another name.
var renamed = map[string]string{
	"ifnull": "coalesce", "length": "octet_length", "lcase": "lower", "ucase": "upper", "rand": "random",
	"trim": "btrim", "truncate": "trunc", "curdate": "current_date", "curtime": "localtime", "sysdate": "now",
	"database": "current_schema", "mid": "substr",
	"instr":          "strpos",
	"json_array":     "jsonb_build_array",
	"json_object":    "jsonb_build_object",
	"json_arrayagg":  "jsonb_agg",
	"json_objectagg": "jsonb_object_agg",
	"std":            "stddev_pop", "stddev": "stddev_pop", "variance": "var_pop", "uuid": "gen_random_uuid",
	"from_unixtime": "to_timestamp",
}

var typedLiterals = map[string]string{my.DateLiteral: "date", my.TimestampLiteral: "timestamp"}

func (l *lowering) call(at ast.At, c *my.FuncCallExpr) ast.Expr {
	name := c.FnName.L
	refuseIf(c.Schema.L != "", "a function in a schema")
	refuseIf(name == "trim" && len(c.Args) > 1, "TRIM of anything but spaces")
	if len(c.Args) == 3 && slices.Contains([]string{"date_add", "date_sub", "adddate", "subdate"}, name) {
		return l.dateArithmetic(at, c)
	}
	args := each(c.Args, func(n my.ExprNode) ast.Expr {
		if unit, ok := n.(*my.TimeUnitExpr); ok {
			return text(unit.Unit.String())
		}
		return l.expr(n)
	})
	switch {
	case typedLiterals[name] != "":
		return &ast.Cast{At: at, Expr: args[0], Type: typedLiterals[name]}
	case name == "if" && len(args) == 3:
		return &ast.Case{At: at, Whens: []ast.When{{Cond: args[0], Result: args[1]}}, Else: args[2]}
	case name == "isnull" && len(args) == 1:
		return ast.Apply(at, ast.IsNull, args[0])
	case name == "log" && len(args) == 1:
		name = "ln"
	case (name == "position" || name == "locate") && len(args) == 2:
		name, args[0], args[1] = "strpos", args[1], args[0]
	case name == "concat" && len(args) > 0:
		return concatenation(at, args)
	}
	if e := timeFunction(at, name, args); e != nil {
		return e
	}
	return &ast.Call{At: at, Name: cmp.Or(renamed[name], name), Args: args}
}

func text(s string) ast.Expr { return &ast.Literal{Kind: ast.String, Text: s} }

// concatenation, unlike PostgreSQL's concat, is NULL if any argument is.
func concatenation(at ast.At, args []ast.Expr) ast.Expr {
	refuseIf(len(args) > ast.MaxDepth, "CONCAT of so many arguments")
	joined := text("")
	for _, arg := range args {
		joined = ast.Apply(at, "||", joined, arg)
	}
	return joined
}

func aggregate(at ast.At, name string, args []ast.Expr, distinct bool) *ast.Call {
	name = strings.ToLower(name)
	call := &ast.Call{At: at, Name: cmp.Or(renamed[name], name), Args: args, Distinct: distinct}
	if last := len(args) - 1; name == "group_concat" { // the grammar always adds the separator
		call.Name, call.Args = "string_agg", []ast.Expr{concatenation(at, args[:last]), args[last]}
	} else if name == "count" && last > 0 { // of the rows in which none is NULL
		row := &ast.Row{At: at, Fields: args}
		call.Args, call.Filter = []ast.Expr{row}, ast.Apply(at, ast.NotNull, row)
	} else if name == "count" && !distinct { // the grammar writes count(*) as count(1)
		if one, ok := args[0].(*ast.Literal); ok && one.Kind == ast.Number {
			call.Args, call.Star = nil, true
		}
	}
	return call
}

func (l *lowering) cast(at ast.At, c *my.FuncCastExpr) ast.Expr {
	t := typeName(c.Tp)
	refuseIf(mysql.HasUnsignedFlag(c.Tp.GetFlag()), "a cast to UNSIGNED")
	return &ast.Cast{At: at, Expr: l.expr(c.Expr), Type: t.Name, Modifiers: t.Modifiers}
}
