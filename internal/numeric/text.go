package numeric

import (
	"errors"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// Parse reads PostgreSQL's text form. The number has the scale with which it is written.
func Parse(text string) (Number, error) {
	trimmed := strings.TrimSpace(text)
	unsigned, sign := trimmed, 1
	if strings.HasPrefix(trimmed, "-") {
		unsigned, sign = trimmed[1:], -1
	} else if strings.HasPrefix(trimmed, "+") {
		unsigned = trimmed[1:]
	}
	switch {
	case strings.EqualFold(trimmed, "nan"):
		return NaN, nil
	case strings.EqualFold(unsigned, "inf"), strings.EqualFold(unsigned, "infinity"):
		return Infinity(sign), nil
	}

	whole, rest := cutDigits(unsigned)
	fraction := ""
	if strings.HasPrefix(rest, ".") {
		fraction, rest = cutDigits(rest[1:])
	}
	exponent, err := parseExponent(rest)
	if errors.Is(err, strconv.ErrRange) {
		return Number{}, ErrOverflow
	}
	if err != nil || len(whole)+len(fraction) == 0 {
		return Number{}, sqlerr.New(sqlerr.InvalidText, `invalid input syntax for type numeric: "%s"`, text)
	}
	a, err := fromDigits(strings.TrimLeft(whole+fraction, "0"), len(fraction)-exponent)
	if sign < 0 {
		a = a.Neg()
	}
	return a, err
}

func cutDigits(text string) (digits, rest string) {
	end := 0
	for end < len(text) && '0' <= text[end] && text[end] <= '9' {
		end++
	}
	return text[:end], text[end:]
}

func parseExponent(text string) (int, error) {
	if text == "" {
		return 0, nil
	}
	if text[0] != 'e' && text[0] != 'E' {
		return 0, strconv.ErrSyntax
	}
	exponent, err := strconv.ParseInt(text[1:], 10, 31)
	return int(exponent), err
}

// fromDigits takes digits with no leading zero, and a scale of either sign.
func fromDigits(digits string, scale int) (Number, error) {
	const wordDigits = 18
	switch {
	case scale > MaxScale, digits != "" && len(digits)-scale > MaxWholeDigits:
		return Number{}, ErrOverflow
	case digits == "":
		return New(0, max(scale, 0)), nil
	case len(digits) <= wordDigits:
		coefficient, err := strconv.ParseInt(digits, 10, 64)
		return New(coefficient, scale).atScale(max(scale, 0)), err
	default:
		coefficient, _ := new(big.Int).SetString(digits, 10)
		return FromBig(coefficient, scale).atScale(max(scale, 0)), nil
	}
}

func (a Number) String() string { return string(a.Append(nil)) }

// Append appends the text form, which has no exponent.
func (a Number) Append(dst []byte) []byte {
	if a.Sign() < 0 {
		dst = append(dst, '-')
	}
	switch {
	case a.IsNaN():
		return append(dst, "NaN"...)
	case !a.IsFinite():
		return append(dst, "Infinity"...)
	}
	for range a.Scale() + 1 - max(a.Digits(), 1) {
		dst = append(dst, '0')
	}
	dst = a.appendDigits(dst)
	if a.scale == 0 {
		return dst
	}
	return slices.Insert(dst, len(dst)-a.Scale(), '.')
}

func (a Number) appendDigits(dst []byte) []byte {
	if a.large != nil {
		return new(big.Int).Abs(a.large).Append(dst, 10)
	}
	return strconv.AppendUint(dst, magnitude(a.small), 10)
}
