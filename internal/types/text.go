package types

import (
	"encoding/hex"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// Parse reads a value of type t from PostgreSQL's text form.
func Parse(t Type, text string) (Value, error) {
	switch t.Kind {
	case Bool:
		return parseBool(text)
	case Int2, Int4, Int8:
		n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 8*int(t.Kind.WireSize()))
		return IntValue(n), numberError(t.Kind, text, err)
	case Float4, Float8:
		return parseFloat(t.Kind, text)
	case Numeric:
		return parseDecimal(text, t)
	case Bytea:
		return parseBytea(text)
	case Date, Timestamp, Timestamptz:
		return parseInstant(t.Kind, text)
	case Interval:
		return parseInterval(text)
	default:
		return TextValue(text), nil
	}
}

// AppendText appends PostgreSQL's text form of v, which is not NULL.
func AppendText(dst []byte, t Type, v Value) []byte {
	switch t.Kind {
	case Bool:
		return append(dst, "ft"[v.Int()])
	case Int2, Int4, Int8:
		return strconv.AppendInt(dst, v.Int(), 10)
	case Float4, Float8:
		return appendFloat(dst, t.Kind, v.Float())
	case Numeric:
		return appendDecimal(dst, v.Bits, t)
	case Bytea:
		return hex.AppendEncode(append(dst, `\x`...), []byte(v.Str))
	case Date, Timestamp, Timestamptz:
		return appendInstant(dst, t.Kind, v.Int())
	case Interval:
		return appendInterval(dst, UnpackSpan(v.Bits))
	default:
		return append(dst, v.Str...)
	}
}

func invalidText(k Kind, text string) error {
	code := sqlerr.InvalidText
	if k.IsInstant() || k == Interval {
		code = sqlerr.InvalidDatetimeFormat
	}
	return sqlerr.New(code, `invalid input syntax for type %s: "%s"`, k, text)
}

func numberError(k Kind, text string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, strconv.ErrRange):
		return sqlerr.New(sqlerr.NumericOutOfRange, `value "%s" is out of range for type %s`, text, k)
	default:
		return invalidText(k, text)
	}
}

func parseBool(text string) (Value, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "1", "on", "t", "tr", "tru", "true", "y", "ye", "yes":
		return BoolValue(true), nil
	case "0", "of", "off", "f", "fa", "fal", "fals", "false", "n", "no":
		return BoolValue(false), nil
	default:
		return Null, invalidText(Bool, text)
	}
}

func parseFloat(k Kind, text string) (Value, error) {
	f, err := strconv.ParseFloat(strings.TrimSpace(text), 8*int(k.WireSize()))
	if mantissa, _, _ := strings.Cut(strings.ToLower(text), "e"); err == nil && f == 0 && strings.ContainsAny(mantissa, "123456789") {
		err = strconv.ErrRange // PostgreSQL refuses underflow too
	}
	return FloatValue(f), numberError(k, text, err)
}

func parseBytea(text string) (Value, error) {
	digits, isHex := strings.CutPrefix(text, `\x`)
	if !isHex {
		if strings.Contains(text, `\`) {
			return Null, sqlerr.Unsupported("the escape format of bytea").WithHint(`Use the hex format, as in '\xff00'.`)
		}
		return TextValue(text), nil
	}
	raw, err := hex.DecodeString(digits)
	if err != nil {
		return Null, sqlerr.New(sqlerr.InvalidParameterValue, "invalid hexadecimal data: %v", err)
	}
	return TextValue(string(raw)), nil
}

func appendFloat(dst []byte, k Kind, f float64) []byte {
	switch {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	}
	smallest, largest := 1e-4, 1e15 // the range that PostgreSQL prints without an exponent
	if k == Float4 {
		smallest, largest = float64(float32(1e-4)), 1e6
	}
	format := byte('f')
	if abs := math.Abs(f); abs != 0 && (abs < smallest || abs >= largest) {
		format = 'e'
	}
	return strconv.AppendFloat(dst, f, format, -1, 8*int(k.WireSize()))
}
