package postgres

import (
	"cmp"
	"math/bits"
	"regexp"
	"strconv"

	"github.com/zarrowdb/zarrow/internal/ast"
)

// The bits that stand for the fields in INTERVAL '3' MONTH and its kin.
const (
	monthField  = 1 << 1
	yearField   = 1 << 2
	minuteField = 1 << 11
	secondField = 1 << 12
)

var (
	fieldNames = map[int]string{
		monthField: "month", yearField: "year", 1 << 3: "day", 1 << 10: "hour", minuteField: "minute",
		secondField: "second",
	}
	// bareNumber finds a last number that has no unit, and any before it.
	bareNumber = regexp.MustCompile(`(^|\s)(?:([+-]?\d+)\s+)?([+-]?[\d.]+)\s*$`)
	shortClock = regexp.MustCompile(`(^|\s)([+-]?)(\d+:\d+)\s*$`)
)

// withFields reads a literal's bare number as the last of the fields, and drops what is finer than that.
func withFields(c *ast.Cast) ast.Expr {
	fields, precision := c.Modifiers[0], c.Modifiers[1:]
	last := cmp.Or(fieldNames[1<<(bits.Len(uint(fields))-1)], "second")
	c.Modifiers = nil
	if fields == yearField|monthField {
		last = "month"
	}
	if literal, ok := c.Expr.(*ast.Literal); ok && literal.Kind == ast.String {
		switch parts := bareNumber.FindStringSubmatch(literal.Text); {
		case fields == minuteField|secondField && parts == nil:
			literal.Text = shortClock.ReplaceAllString(literal.Text, "$1${2}0:$3")
		case parts != nil && parts[2] == "":
			literal.Text += " " + last
		case parts != nil && last == "hour":
			literal.Text = bareNumber.ReplaceAllString(literal.Text, "$1$2 day $3 hour")
		}
	}
	var cut ast.Expr = ast.Function(c.At, "date_trunc", &ast.Literal{At: c.At, Kind: ast.String, Text: last}, c)
	if len(precision) > 0 {
		cut = ast.Apply(
			c.At, ast.RoundInterval, c, &ast.Literal{At: c.At, Kind: ast.Number, Text: strconv.Itoa(precision[0])},
		)
	} else if last == "second" {
		return c
	}
	return &ast.Cast{At: c.At, Expr: &ast.Case{At: c.At, Else: cut, Implied: true}, Type: "interval"}
}
