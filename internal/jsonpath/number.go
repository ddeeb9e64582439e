package jsonpath

import (
	"math"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/numeric"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

func numberOf(item string) numeric.Number {
	n, _ := numeric.Parse(item) // A jsonb has been checked.
	return n
}

var operators = map[string]func(a, b numeric.Number) (numeric.Number, error){
	"+": numeric.Number.Add, "-": numeric.Number.Sub, "*": numeric.Number.Mul, "/": numeric.Number.Div,
	"%": numeric.Number.Mod,
}

func calculate(operator string, left, right expression) expression {
	return func(s scope, yield sink) error {
		a, b, err := s.collectBoth(left, right)
		if err != nil {
			return err
		} else if !isOneNumber(a) || !isOneNumber(b) {
			return sqlerr.New(sqlerr.SingleJSONItemRequired,
				"an operand of jsonpath operator %s is not a single numeric value",
				operator,
			)
		}
		result, err := operators[operator](numberOf(a[0]), numberOf(b[0]))
		if err != nil {
			return err
		}
		return yield(result.String())
	}
}

func isOneNumber(items []string) bool {
	return len(items) == 1 && jsonb.KindOf(items[0]) == jsonb.Number
}

func withSign(sign string, operand expression) expression {
	return func(s scope, yield sink) error {
		items, err := s.collect(operand)
		for i := 0; err == nil && i < len(items); i++ {
			if jsonb.KindOf(items[i]) != jsonb.Number {
				if s.onlyExistence {
					continue
				}
				return sqlerr.New(sqlerr.JSONNumberNotFound,
					"operand of unary jsonpath operator %s is not a numeric value", sign)
			} else if sign == "-" {
				items[i] = numberOf(items[i]).Neg().String()
			}
			err = yield(items[i])
		}
		return err
	}
}

func rounding(method string, r numeric.Rounding) step {
	return ofNumber(method, func(n numeric.Number) numeric.Number { return n.Round(0, r) })
}

func ofNumber(method string, f func(numeric.Number) numeric.Number) step {
	return unwrapping(func(_ scope, item string, yield sink) error {
		if jsonb.KindOf(item) != jsonb.Number {
			return sqlerr.New(sqlerr.NonNumericJSONItem,
				"jsonpath item method .%s() can only be applied to a numeric value", method)
		}
		return yield(f(numberOf(item)).String())
	})
}

func toDouble(_ scope, item string, yield sink) error {
	const digits = 15
	f, err := strconv.ParseFloat(strings.TrimSpace(jsonb.Text(item)), 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return sqlerr.New(sqlerr.NonNumericJSONItem,
			"jsonpath item method .double() can only be applied to a number, or a string of one, within the range "+
				"of double precision",
		)
	}
	if jsonb.KindOf(item) == jsonb.String {
		item, err = jsonb.Canonical(strconv.FormatFloat(f, 'g', digits, 64))
		if err != nil {
			return err
		}
	}
	return yield(item)
}
