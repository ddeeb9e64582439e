package types

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/numeric"
)

// Key returns bytes that compare as a value of a keyed kind does. Equal values have one key, however they are spelt.
func Key(t Type, v Value) []byte {
	if t.Kind == JSONB && v.Str == "[]" { // PostgreSQL puts it before everything
		return nil
	}
	return AppendKey(nil, t, v)
}

// AppendKey appends a key for any value. No key starts with another, and NULL's is the greatest.
func AppendKey(dst []byte, t Type, v Value) []byte {
	const end, value, null = 0, 1, 2
	if v.Null {
		return append(dst, null)
	}
	dst = append(dst, value)
	switch {
	case t.Kind.IsArray():
		for element := range Elements(t.Element(), v) {
			dst = AppendKey(dst, t.Element(), element)
		}
		return appendShapeKey(append(dst, end), v.Str)
	case kinds[t.Kind].key != nil:
		return kinds[t.Kind].key(dst, t, v)
	case t.Kind == Record:
		for a := range Attributes(v) {
			dst = AppendKey(dst, a.Type, a.Value)
		}
		return append(dst, end)
	case t.Kind == JSONB:
		return appendJSONKey(dst, v.Str)
	case t.Kind == Char:
		return appendStringKey(dst, strings.TrimRight(v.Str, " "))
	case t.Kind == Numeric:
		return v.Number(t).AppendKey(dst)
	case t.Layout() == Bytes:
		return appendStringKey(dst, v.Str)
	case t.Kind.IsFloat():
		return appendWordKey(dst, FloatRank(v.Float()))
	case t.Kind == Interval:
		return appendWordKey(dst, v.Bits.Hi)
	default:
		return appendWordKey(dst, v.Int())
	}
}

func appendWordKey(dst []byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(n)^1<<63)
}

func appendStringKey(dst []byte, s string) []byte {
	return append(append(dst, strings.ReplaceAll(s, "\x00", "\x00\xff")...), 0, 0)
}

func appendJSONKey(dst []byte, value string) []byte {
	kind := jsonb.KindOf(value)
	dst = append(dst, byte(kind))
	switch kind {
	case jsonb.Number:
		n, _ := numeric.Parse(value) // A jsonb has been checked.
		return n.AppendKey(dst)
	case jsonb.Array:
		elements := slices.Collect(jsonb.Elements(value))
		dst = appendWordKey(dst, int64(len(elements)))
		for _, element := range elements {
			dst = appendJSONKey(dst, element)
		}
		return dst
	case jsonb.Object:
		pairs := jsonb.Pairs(value)
		dst = appendWordKey(dst, int64(len(pairs)))
		for _, p := range pairs {
			dst = appendJSONKey(appendStringKey(dst, p.Key), p.Value)
		}
		return dst
	default:
		return appendStringKey(dst, jsonb.Text(value))
	}
}
