package types

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// Parse reads a value of type t from PostgreSQL's text form, in UTC.
func Parse(t Type, text string) (Value, error) { return Standard.Parse(t, text) }

// AppendText appends PostgreSQL's text form of v, which is not NULL, in UTC.
func AppendText(dst []byte, t Type, v Value) []byte { return Standard.AppendText(dst, t, v) }

// Parse reads a value of type t from PostgreSQL's text form. It leaves the type's Length to Fit.
func (l Locale) Parse(t Type, text string) (Value, error) {
	if t.Alias.IsVector() {
		text = "{" + strings.Join(strings.Fields(text), ",") + "}"
	}
	if t.Kind.IsArray() {
		return l.parseArray(t.Element(), text)
	}
	if parse := kinds[t.Kind].parse; parse != nil {
		return parse(l, t, text)
	}
	if t.Alias == InternalChar {
		return parseInternalChar(text), nil
	}
	switch t.Kind {
	case Bool:
		return parseBool(text)
	case Int2, Int4, Int8:
		n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 8*int(t.Kind.WireSize()))
		return IntValue(n), numberError(t.Kind, text, err)
	case Float4, Float8:
		return parseFloat(t.Kind, text)
	case Numeric:
		return parseNumeric(text, t)
	case Bytea:
		return parseBytea(text)
	case Date, Timestamp, Timestamptz, Time:
		return l.parseMoment(t.Kind, text)
	case UUID:
		id, err := uuid.Parse(strings.ReplaceAll(strings.Trim(text, "{}"), "-", ""))
		if err != nil {
			return Null, invalidText(UUID, text)
		}
		return TextValue(id.String()), nil
	case JSON:
		return TextValue(text), jsonb.Check(text)
	case JSONB:
		canonical, err := jsonb.Parse(text)
		return TextValue(canonical), err
	case Record:
		return Null, sqlerr.Unsupported("input of anonymous composite types")
	case Interval:
		return l.parseInterval(text)
	default:
		return TextValue(text), nil
	}
}

// Text returns PostgreSQL's text form of v, which is not NULL.
func (l Locale) Text(t Type, v Value) string {
	if t.Kind == Text {
		return v.Str
	}
	return string(l.AppendText(nil, t, v))
}

// AppendText is Text for a buffer.
func (l Locale) AppendText(dst []byte, t Type, v Value) []byte {
	if t.Alias.IsVector() {
		return append(dst, strings.ReplaceAll(strings.Trim(l.Text(t.Element().Array(), v), "{}"), ",", " ")...)
	}
	if t.Kind.IsArray() {
		return l.appendArray(dst, t.Element(), v)
	}
	if format := kinds[t.Kind].format; format != nil {
		return format(l, dst, t, v)
	}
	switch t.Kind {
	case Bool:
		return append(dst, "ft"[v.Int()])
	case Int2, Int4, Int8:
		return strconv.AppendInt(dst, v.Int(), 10)
	case Float4, Float8:
		return l.appendFloat(dst, t.Kind, v.Float())
	case Numeric:
		return v.Number(t).Append(dst)
	case Bytea:
		if l.EscapesBytes {
			return appendEscapedBytes(dst, v.Str)
		}
		return hex.AppendEncode(append(dst, `\x`...), []byte(v.Str))
	case Date, Timestamp, Timestamptz:
		return l.appendInstant(dst, t.Kind, v.Int())
	case Time:
		return appendClock(dst, v.Int())
	case Record:
		return l.appendRecord(dst, v)
	case Interval:
		return l.appendInterval(dst, UnpackSpan(v.Bits))
	default:
		return append(dst, v.Str...)
	}
}

func invalidText(k Kind, text string) error {
	code := sqlerr.InvalidText
	if k.IsInstant() || k == Interval || k == Time || k == TimeTZ {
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
	mantissa, _, _ := strings.Cut(strings.ToLower(text), "e")
	if err == nil && f == 0 && strings.ContainsAny(mantissa, "123456789") {
		err = strconv.ErrRange // PostgreSQL refuses underflow too
	}
	return FloatValue(f), numberError(k, text, err)
}

func parseBytea(text string) (Value, error) {
	digits, isHex := strings.CutPrefix(text, `\x`)
	if !isHex {
		return unescapeBytea(text)
	}
	raw, err := hex.DecodeString(strings.Join(strings.Fields(digits), ""))
	if err != nil {
		return Null, sqlerr.New(sqlerr.InvalidParameterValue, "invalid hexadecimal data: %v", err)
	}
	return TextValue(string(raw)), nil
}

func unescapeBytea(text string) (Value, error) {
	var raw []byte
	for i := 0; i < len(text); i++ {
		c := text[i]
		if strings.HasPrefix(text[i:], `\\`) {
			i++
		} else if c == '\\' {
			n, err := strconv.ParseUint(text[i+1:min(i+4, len(text))], 8, 8)
			if err != nil || i+4 > len(text) {
				return Null, invalidText(Bytea, text)
			}
			c, i = byte(n), i+3
		}
		raw = append(raw, c)
	}
	return TextValue(string(raw)), nil
}

func (l Locale) appendFloat(dst []byte, k Kind, f float64) []byte {
	switch {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	}
	if l.FewerDigits > 0 {
		digits := map[Kind]int{Float4: 7, Float8: 16}[k] - l.FewerDigits
		return fmt.Appendf(dst, "%.*g", max(digits, 1), f)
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

func appendEscapedBytes(dst []byte, raw string) []byte {
	for _, c := range []byte(raw) {
		switch {
		case c == '\\':
			dst = append(dst, c, c)
		case c < ' ' || c > '~':
			dst = fmt.Appendf(dst, `\%03o`, c)
		default:
			dst = append(dst, c)
		}
	}
	return dst
}

// parseInternalChar keeps one byte, and writes one that is not ASCII in octal.
func parseInternalChar(text string) Value {
	if raw, err := unescapeBytea(text); err == nil && len(raw.Str) == 1 && len(text) == len(`\000`) {
		text = raw.Str
	}
	switch {
	case text == "" || text[0] == 0:
		return TextValue("")
	case text[0] >= utf8.RuneSelf:
		return TextValue(fmt.Sprintf(`\%03o`, text[0]))
	default:
		return TextValue(text[:1])
	}
}

// Send appends PostgreSQL's binary form of a value, and reports whether its kind describes one.
func Send(dst []byte, t Type, v Value) (_ []byte, ok bool) {
	if t.Kind.IsArray() || kinds[t.Kind].send == nil {
		return dst, false
	}
	return kinds[t.Kind].send(dst, t, v), true
}

// Receiver returns the function that undoes Send for a kind, or nil.
func Receiver(k Kind) func(t Type, raw []byte) (_ Value, ok bool) {
	if k.IsArray() {
		return nil
	}
	return kinds[k].receive
}
