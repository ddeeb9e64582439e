package jsonpath

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// number is exact, and is written with scale fractional digits. A JSON number has no limit of 38.
type number struct {
	*big.Rat
	scale int
}

func numberOf(item string) number {
	value, _ := new(big.Rat).SetString(item)
	_, fraction, _ := strings.Cut(item, ".")
	return number{value, len(fraction)}
}

func (n number) String() string { return n.FloatString(n.scale) }

func (n number) negated() number { return number{new(big.Rat).Neg(n.Rat), n.scale} }

func (n number) floor() number {
	return number{Rat: new(big.Rat).SetInt(new(big.Int).Div(n.Num(), n.Denom()))}
}

// leading returns the first digit of a number in base 10,000, and its place.
func (n number) leading() (digit, place int) {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(n.String(), "-"), ".")
	digits := "000"[:-len(whole)&3] + whole + fraction + "000"
	for place = (len(whole) - 1) / 4; len(digits) >= 4; digits, place = digits[4:], place-1 {
		if digit, _ = strconv.Atoi(digits[:4]); digit != 0 {
			return digit, place
		}
	}
	return 0, 0
}

// quotientScale gives a quotient about 16 significant digits, as PostgreSQL counts them.
func quotientScale(a, b number) int {
	const significant, most = 16, 1000
	first, place := a.leading()
	other, otherPlace := b.leading()
	if first <= other {
		place--
	}
	return min(max(significant-4*(place-otherPlace), a.scale, b.scale), most)
}

func (n number) apply(operator string, other number) (string, error) {
	const maxBits = 1 << 18
	result := number{new(big.Rat), max(n.scale, other.scale)}
	switch {
	case operator == "+":
		result.Add(n.Rat, other.Rat)
	case operator == "-":
		result.Sub(n.Rat, other.Rat)
	case operator == "*":
		result = number{result.Mul(n.Rat, other.Rat), n.scale + other.scale}
	case other.Sign() == 0:
		return "", sqlerr.New(sqlerr.DivisionByZero, "division by zero")
	case operator == "/":
		result = number{result.Quo(n.Rat, other.Rat), quotientScale(n, other)}
	default:
		result.Quo(n.Rat, other.Rat)
		result.SetInt(new(big.Int).Quo(result.Num(), result.Denom()))
		result.Sub(n.Rat, result.Mul(result.Rat, other.Rat))
	}
	if result.Num().BitLen()+4*result.scale > maxBits {
		return "", sqlerr.New(sqlerr.NumericOutOfRange, "value overflows numeric format")
	}
	return result.String(), nil
}

func calculate(operator string, left, right expression) expression {
	return func(s scope, yield sink) error {
		a, b, err := s.collectBoth(left, right)
		if err != nil {
			return err
		} else if !isOneNumber(a) || !isOneNumber(b) {
			return sqlerr.New(sqlerr.SingleJSONItemRequired, "an operand of jsonpath operator %s is not a single numeric value", operator)
		}
		result, err := numberOf(a[0]).apply(operator, numberOf(b[0]))
		if err != nil {
			return err
		}
		return yield(result)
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
				return sqlerr.New(sqlerr.JSONNumberNotFound, "operand of unary jsonpath operator %s is not a numeric value", sign)
			} else if sign == "-" {
				items[i] = numberOf(items[i]).negated().String()
			}
			err = yield(items[i])
		}
		return err
	}
}

func numeric(method string, f func(number) number) step {
	return unwrapping(func(_ scope, item string, yield sink) error {
		if jsonb.KindOf(item) != jsonb.Number {
			return sqlerr.New(sqlerr.NonNumericJSONItem, "jsonpath item method .%s() can only be applied to a numeric value", method)
		}
		return yield(f(numberOf(item)).String())
	})
}

func toDouble(_ scope, item string, yield sink) error {
	const digits = 15
	f, err := strconv.ParseFloat(strings.TrimSpace(jsonb.Text(item)), 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return sqlerr.New(sqlerr.NonNumericJSONItem, "jsonpath item method .double() can only be applied to a number, or a string of one, within the range of double precision")
	}
	if jsonb.KindOf(item) == jsonb.String {
		if item, err = jsonb.Canonical(strconv.FormatFloat(f, 'g', digits, 64)); err != nil {
			return err
		}
	}
	return yield(item)
}
