package types

import (
	"encoding/binary"
	"iter"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// An array is its elements one after another, so two are joined by joining their bytes.
// An element is its length plus one, or 0 for NULL, and then its string or its bits.

// AppendElement adds a value of type t to an array.
func AppendElement(array []byte, t Type, v Value) []byte {
	switch {
	case v.Null:
		return append(array, 0)
	case t.Layout() == Bytes:
		return AppendString(array, v.Str)
	case v.Bits.Hi == 0:
		return binary.LittleEndian.AppendUint64(append(array, 8+1), v.Bits.Lo)
	default:
		return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(append(array, 16+1), v.Bits.Lo), uint64(v.Bits.Hi))
	}
}

// AppendString is AppendElement for a type whose layout is bytes.
func AppendString(array []byte, s string) []byte {
	return append(binary.AppendUvarint(array, uint64(len(s))+1), s...)
}

// CutElement takes the first element off an array that is not empty.
func CutElement(t Type, array string) (v Value, rest string) {
	raw, null, rest := CutBytes(array)
	switch {
	case null || t.Layout() == Bytes:
		return Value{Null: null, Str: raw}, rest
	case len(raw) == 16:
		return Value{Bits: Int128{Lo: binary.LittleEndian.Uint64([]byte(raw[:8])), Hi: int64(binary.LittleEndian.Uint64([]byte(raw[8:])))}}, rest
	default:
		return Value{Bits: Int128{Lo: binary.LittleEndian.Uint64([]byte(raw[:8]))}}, rest
	}
}

// CutBytes is CutElement for any type, and gives the element as it is held.
func CutBytes(array string) (raw string, null bool, rest string) {
	size, n := uint64(array[0]), 1
	if size >= 0x80 {
		size, n = binary.Uvarint([]byte(array[:min(len(array), binary.MaxVarintLen32)]))
	}
	end := n + max(int(size)-1, 0)
	return array[n:end], size == 0, array[end:]
}

// CountElements returns an array's length.
func CountElements(array string) (n int) {
	for ; array != ""; n++ {
		_, _, array = CutBytes(array)
	}
	return n
}

// Elements yields an array's elements, which are of type t.
func Elements(t Type, array Value) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for rest := array.Str; rest != ""; {
			var v Value
			if v, rest = CutElement(t, rest); !yield(v) {
				return
			}
		}
	}
}

// ArrayValue makes an array of values of type t.
func ArrayValue(t Type, elements []Value) Value {
	var array []byte
	for _, v := range elements {
		array = AppendElement(array, t, v)
	}
	return TextValue(string(array))
}

// MapArray applies f to the elements that are not NULL.
func MapArray(from, to Type, array Value, f func(Value) (Value, error)) (_ Value, err error) {
	elements := slices.Collect(Elements(from, array))
	for i, v := range elements {
		if !v.Null {
			if elements[i], err = f(v); err != nil {
				return Null, err
			}
		}
	}
	return ArrayValue(to, elements), nil
}

// ErrDimensions refuses what PostgreSQL's arrays have and these lack.
var ErrDimensions = sqlerr.Unsupported("an array with several dimensions or its own bounds")

const spaces = " \t\n\r\v\f"

func (z Zone) parseArray(t Type, text string) (Value, error) {
	malformed := func() (Value, error) {
		return Null, sqlerr.New(sqlerr.InvalidText, `malformed array literal: "%s"`, text)
	}
	rest, opened := strings.CutPrefix(strings.Trim(text, spaces), "{")
	if rest = strings.TrimLeft(rest, spaces); (opened && strings.HasPrefix(rest, "{")) || (!opened && strings.Contains(rest, "]={")) {
		return Null, ErrDimensions
	}
	if !opened {
		return malformed()
	}
	var array []byte
	for more := rest != "}"; more; {
		item, literal, after := cutItem(rest)
		if more = strings.HasPrefix(after, ","); (!more && after != "}") || (item == "" && !literal) {
			return malformed()
		}
		v := Null
		if literal || !strings.EqualFold(item, "null") {
			var err error
			if v, err = z.Parse(t, item); err != nil {
				return Null, err
			}
		}
		array, rest = AppendElement(array, t, v), strings.TrimLeft(after[1:], spaces)
	}
	return TextValue(string(array)), nil
}

// cutItem reads one element's text. literal is set if it has quotes or escapes.
func cutItem(s string) (item string, literal bool, rest string) {
	var text []byte
	kept, quoted, i := 0, false, 0 // kept leaves out the spaces that trail outside quotes
	for ; i < len(s) && (quoted || !strings.ContainsRune(",{}", rune(s[i]))); i++ {
		switch c := s[i]; {
		case c == '"':
			quoted, literal, kept = !quoted, true, len(text)
		case c == '\\' && i+1 < len(s):
			i++
			text, literal, kept = append(text, s[i]), true, len(text)+1
		default:
			if text = append(text, c); quoted || !strings.ContainsRune(spaces, rune(c)) {
				kept = len(text)
			}
		}
	}
	return string(text[:kept]), literal, s[i:]
}

var arrayEscapes = strings.NewReplacer(`"`, `\"`, `\`, `\\`)

func (z Zone) appendArray(dst []byte, t Type, array Value) []byte {
	dst = append(dst, '{')
	start := len(dst)
	for v := range Elements(t, array) {
		if len(dst) > start {
			dst = append(dst, ',')
		}
		if v.Null {
			dst = append(dst, "NULL"...)
		} else if text := z.Text(t, v); text == "" || strings.ContainsAny(text, `{},"\`+spaces) || strings.EqualFold(text, "null") {
			dst = append(append(append(dst, '"'), arrayEscapes.Replace(text)...), '"')
		} else {
			dst = append(dst, text...)
		}
	}
	return append(dst, '}')
}
