package types

import (
	"math"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/jsonb"
)

// AppendJSON appends any value as to_json writes it.
func (l Locale) AppendJSON(dst []byte, t Type, v Value) []byte {
	l.Dates = ISODates
	switch {
	case v.Null:
		return append(dst, "null"...)
	case t.Kind.IsArray():
		return appendNested(dst, "[]", t.Element(), v, func(dst []byte, element Value) []byte {
			return l.AppendJSON(dst, t.Element(), element)
		})
	case t.Kind.IsNano():
		return l.appendNanosJSON(dst, t, v.Int())
	case t.Kind == Record:
		dst = append(dst, '{')
		for a := range Attributes(v) {
			dst = append(l.AppendJSON(append(jsonb.AppendString(dst, a.Name), ':'), a.Type, a.Value), ',')
		}
		return closeList(dst, '}')
	case t.Kind == Bool:
		return strconv.AppendBool(dst, v.IsTrue())
	case t.Kind.IsFloat() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
	case t.Kind == Numeric && !v.Number(t).IsFinite():
	case t.Kind.IsNumber(), t.Kind.IsJSON():
		return l.AppendText(dst, t, v)
	case t.Kind == Timestamp, t.Kind == Timestamptz:
		text := strings.Replace(l.Text(t, v), " ", "T", 1)
		if sign := text[len(text)-3]; sign == '+' || sign == '-' {
			text += ":00"
		}
		return jsonb.AppendString(dst, text)
	}
	return jsonb.AppendString(dst, l.Text(t, v))
}

// closeList ends a list in which a comma follows each item.
func closeList(dst []byte, bracket byte) []byte {
	if last := len(dst) - 1; dst[last] == ',' {
		dst = dst[:last]
	}
	return append(dst, bracket)
}
