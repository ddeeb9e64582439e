package mysql

import (
	"strings"
	"unicode/utf8"

	my "github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/zarrowdb/zarrow/internal/ast"
)

// fieldFunctions gives the field that each function extracts.
var fieldFunctions = map[string]string{
	"year": "year", "quarter": "quarter", "month": "month", "day": "day", "dayofmonth": "day", "dayofyear": "doy",
	"weekofyear": "week",
	"hour":       "hour", "minute": "minute", "second": "second", "unix_timestamp": "epoch", "dayofweek": "dow",
	"weekday": "isodow",
}

func cast(e ast.Expr, to string) ast.Expr { return &ast.Cast{At: ast.At(e.Pos()), Expr: e, Type: to} }

func number(digits string) ast.Expr { return &ast.Literal{Kind: ast.Number, Text: digits} }

// moment takes a string for a timestamp.
func moment(e ast.Expr) ast.Expr {
	if _, isLiteral := e.(*ast.Literal); isLiteral {
		return cast(e, "timestamp")
	}
	return e
}

func interval(at ast.At, count ast.Expr, unit my.TimeUnitType) ast.Expr {
	refuseIf(strings.Contains(unit.String(), "_"), "the unit "+unit.String())
	return ast.Apply(
		at, "*", cast(text(strings.Replace("1 "+unit.String(), "1 QUARTER", "3 month", 1)), "interval"), count,
	)
}

func (l *lowering) dateArithmetic(at ast.At, c *my.FuncCallExpr) ast.Expr {
	unit, ok := c.Args[2].(*my.TimeUnitExpr)
	refuseIf(!ok, c.FnName.O+" without an INTERVAL")
	sign := "+"
	if strings.Contains(c.FnName.L, "sub") {
		sign = "-"
	}
	return ast.Apply(at, sign, moment(l.expr(c.Args[0])), interval(at, l.expr(c.Args[1]), unit.Unit))
}

// timeFunction returns nil for a call that is not one of those about time.
func timeFunction(at ast.At, name string, args []ast.Expr) ast.Expr {
	extract := func(field string, e ast.Expr) ast.Expr { return ast.Function(at, "extract", text(field), e) }
	switch {
	case len(args) == 1 && fieldFunctions[name] != "":
		value := extract(fieldFunctions[name], moment(args[0]))
		if shift := map[string]string{"dayofweek": "1", "weekday": "-1"}[name]; shift != "" {
			return ast.Apply(at, "+", value, number(shift))
		} else if name == "second" || name == "unix_timestamp" {
			return ast.Function(at, "floor", value)
		}
		return value
	case len(args) == 1 && (name == "monthname" || name == "dayname"):
		return ast.Function(
			at, "to_char", moment(args[0]), text(map[string]string{"monthname": "FMMonth", "dayname": "FMDay"}[name]),
		)
	case len(args) == 1 && name == "last_day":
		return cast(
			ast.Apply(
				at,
				"+",
				ast.Function(at, "date_trunc", text("month"), moment(args[0])),
				cast(text("1 month -1 day"), "interval"),
			),
			"date",
		)
	case len(args) == 2 && name == "datediff":
		return ast.Apply(at, "-", cast(args[0], "date"), cast(args[1], "date"))
	case len(args) == 2 && name == "date_format":
		return ast.Function(at, "to_char", moment(args[0]), template(args[1]))
	case len(args) == 2 && name == "str_to_date":
		return cast(ast.Function(at, "to_timestamp", args[0], template(args[1])), "timestamp")
	case len(args) == 3 && name == "timestampdiff":
		unit, _ := args[0].(*ast.Literal)
		from, to := cast(args[1], "timestamp"), cast(args[2], "timestamp")
		count := extract("epoch", ast.Apply(at, "-", to, from))
		if unit.Text == "MONTH" || unit.Text == "QUARTER" || unit.Text == "YEAR" {
			age := ast.Function(at, "age", to, from)
			count = ast.Apply(at, "+", ast.Apply(at, "*", extract("year", age), number("12")), extract("month", age))
		}
		return cast(ast.Function(at, "div", count, number(unitLengths[unit.Text])), "int8")
	default:
		return nil
	}
}

// unitLengths is in seconds, or in months.
var unitLengths = map[string]string{
	"MICROSECOND": "0.000001", "SECOND": "1", "MINUTE": "60", "HOUR": "3600", "DAY": "86400", "WEEK": "604800",
	"MONTH": "1", "QUARTER": "3", "YEAR": "12",
}

var specifiers = map[byte]string{
	'a': "Dy", 'b': "Mon", 'c': "FMMM", 'D': "FMDDth", 'd': "DD", 'e': "FMDD", 'f': "US", 'H': "HH24", 'h': "HH12",
	'I': "HH12", 'i': "MI", 'j': "DDD",
	'k': "FMHH24", 'l': "FMHH12", 'M': "FMMonth", 'm': "MM", 'p': "AM", 'r': "HH12:MI:SS AM", 'S': "SS", 's': "SS",
	'T': "HH24:MI:SS",
	'v': "IW", 'W': "FMDay", 'x': "IYYY", 'Y': "YYYY", 'y': "YY",
}

// template writes a format of DATE_FORMAT as one of to_char.
func template(e ast.Expr) ast.Expr {
	format, ok := e.(*ast.Literal)
	refuseIf(!ok, "a date format that is not a constant")
	var out strings.Builder
	for s := format.Text; s != ""; s = s[1:] {
		if s[0] == '%' && len(s) > 1 {
			s = s[1:]
			refuseIf(strings.IndexByte("UuVXw", s[0]) >= 0, "the date format %"+s[:1])
			if pattern := specifiers[s[0]]; pattern != "" {
				out.WriteString(pattern + `""`) // which keeps it from running into the next
				continue
			}
		}
		if s[0] >= utf8.RuneSelf {
			out.WriteByte(s[0])
		} else {
			out.WriteString(`"` + strings.NewReplacer(`"`, `\"`, `\`, `\\`).Replace(s[:1]) + `"`)
		}
	}
	return text(out.String())
}
