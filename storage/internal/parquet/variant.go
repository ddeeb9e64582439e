package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"strings"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file reads the type VARIANT as JSON. A value is in a binary encoding of its own, and any part of it may have
// been shredded: moved into an ordinary typed column beside it.

var errVariant = errors.New("damaged variant")

// variant decodes values with the dictionary of keys in one row's metadata.
type variant struct {
	keys   []string
	depth  int
	failed bool
}

// cut returns the bytes from one place up to another, or zeros if there are not so many.
func (v *variant) cut(data string, from, to int) string {
	if from < 0 || to < from || to > len(data) {
		v.failed = true
		return strings.Repeat("\x00", min(max(to-from, 0), 16))
	}
	return data[from:to]
}

// word reads entry i of a list of little-endian numbers of some size.
func (v *variant) word(data string, start, size, i int) int {
	var raw [8]byte
	copy(raw[:], v.cut(data, start+i*size, start+(i+1)*size))
	return int(binary.LittleEndian.Uint64(raw[:]))
}

func newVariant(metadata string) *variant {
	v := new(variant)
	size := v.word(metadata, 0, 1, 0)>>6 + 1
	count := v.word(metadata, 1, size, 0)
	for i, text := 0, 1+(count+2)*size; i < count && !v.failed; i++ {
		v.keys = append(v.keys, v.cut(
			metadata, text+v.word(metadata, 1, size, i+1), text+v.word(metadata, 1, size, i+2),
		))
	}
	return v
}

func (v *variant) appendValue(dst []byte, data string) []byte {
	const primitive, shortString, object = 0, 1, 2
	switch head := v.word(data, 0, 1, 0); {
	case v.failed:
		return dst
	case head&3 == primitive:
		t, value := v.primitive(head>>2, data[1:])
		return types.Standard.AppendJSON(dst, t, value)
	case head&3 == shortString:
		return jsonb.AppendString(dst, v.cut(data, 1, 1+head>>2))
	case head&3 == object:
		return v.appendContainer(dst, data, "{}", head>>6&1, head>>4&3+1)
	default:
		return v.appendContainer(dst, data, "[]", head>>4&1, 0)
	}
}

// appendContainer takes an object, or an array, which has no keys.
func (v *variant) appendContainer(dst []byte, data, brackets string, isLarge, keySize int) []byte {
	const maxDepth = 500
	countSize, offsetSize := 1+3*isLarge, int(data[0]>>2&3)+1
	count := v.word(data, 1, countSize, 0)
	offsets := 1 + countSize + count*keySize
	values := offsets + (count+1)*offsetSize
	v.depth++
	v.failed = v.failed || v.depth > maxDepth || len(dst) > maxPageBytes
	dst = append(dst, brackets[0])
	for i := 0; i < count && !v.failed; i++ {
		if key := v.word(data, 1+countSize, keySize, i); keySize > 0 && key < len(v.keys) {
			dst = append(jsonb.AppendString(dst, v.keys[key]), ':')
		} else if keySize > 0 {
			v.failed = true
		}
		dst = append(v.appendValue(dst, v.cut(data, values+v.word(data, offsets, offsetSize, i), len(data))), ',')
	}
	v.depth--
	return append(bytes.TrimSuffix(dst, []byte{','}), brackets[1])
}

// variantWords gives the kind and the size of each primitive that is one signed number, by its code.
var variantWords = map[int]struct {
	kind types.Kind
	size int
}{
	3: {types.Int8, 1}, 4: {types.Int8, 2}, 5: {types.Int8, 4}, 6: {types.Int8, 8}, 7: {types.Float8, 8},
	11: {types.Date, 4}, 12: {types.Timestamptz, 8}, 13: {types.Timestamp, 8}, 17: {types.Time, 8},
	18: {types.TimestamptzNano, 8}, 19: {types.TimestampNano, 8},
}

func (v *variant) primitive(code int, data string) (types.Type, types.Value) {
	const null, yes, no, decimal4, decimal16, float, blob, text, id = 0, 1, 2, 8, 10, 14, 15, 16, 20
	signed := func(start, size int) int64 {
		return int64(v.word(data, start, size, 0)) << (64 - 8*size) >> (64 - 8*size)
	}
	switch word, isWord := variantWords[code]; {
	case isWord:
		return types.Of(word.kind), types.IntValue(signed(0, word.size))
	case code == yes, code == no:
		return types.Of(types.Bool), types.BoolValue(code == yes)
	case code == decimal16:
		return types.Decimal(types.MaxPrecision, v.word(data, 0, 1, 0)),
			types.Value{Bits: types.Int128{Lo: uint64(signed(1, 8)), Hi: signed(9, 8)}}
	case decimal4 <= code && code < decimal16:
		return types.Decimal(types.MaxPrecision, v.word(data, 0, 1, 0)), types.IntValue(signed(1, 4<<(code-decimal4)))
	case code == float:
		return types.Of(types.Float4), types.FloatValue(float64(math.Float32frombits(uint32(signed(0, 4)))))
	case code == blob, code == text:
		k := map[int]types.Kind{blob: types.Bytea, text: types.Text}[code]
		return types.Of(k), types.TextValue(v.cut(data, 4, 4+v.word(data, 0, 4, 0)))
	case code == id:
		return types.Of(types.UUID), types.TextValue(uuid.UUID([]byte(v.cut(data, 0, 16))).String())
	default:
		v.failed = v.failed || code != null
		return types.Of(types.Text), types.Null
	}
}

// decodeVariants resets out to the jsonb that some stored structs stand for.
func decodeVariants(out, stored *vector.Vector) error {
	out.Reset(types.Of(types.JSONB))
	for row := range stored.Len {
		if stored.IsNull(row) {
			out.AppendValue(types.Null)
			continue
		}
		v := newVariant(stored.Children.Field("metadata").Peek(row).Str)
		value := cmp.Or(v.shredded(stored, row), "null")
		if v.failed {
			return errVariant
		}
		text, err := jsonb.Canonical(value)
		if err != nil {
			return err
		}
		out.AppendValue(types.TextValue(text))
		if len(out.Data) > maxPageBytes {
			return errTooLarge
		}
	}
	return nil
}

// shredded puts together the fields value and typed_value of a struct. It returns nothing if both are NULL.
func (v *variant) shredded(group *vector.Vector, row int) (value string) {
	v.failed = v.failed || group.Children == nil || group.Children.Form != types.Struct
	if v.failed || group.IsNull(row) {
		return ""
	}
	if encoded := group.Children.Field("value"); encoded != nil && !encoded.IsNested() && !encoded.IsNull(row) {
		value = string(v.appendValue(nil, encoded.Peek(row).Str))
	}
	switch typed := group.Children.Field("typed_value"); {
	case v.failed || typed == nil || typed.IsNull(row):
		return value
	case typed.Children == nil || typed.Children.Form == types.Map:
		return string(typed.AppendJSON(nil, row))
	case typed.Children.Form == types.List:
		var elements []string
		for at, end := typed.Children.Entries(row); at < end; at++ {
			elements = append(elements, cmp.Or(v.shredded(typed.Children.Vectors[0], at), "null"))
		}
		return jsonb.NewArray(elements)
	default:
		pairs := jsonb.Pairs(value)
		for i, name := range typed.Children.Names() {
			if member := v.shredded(typed.Children.Vectors[i], row); member != "" {
				pairs = append(pairs, jsonb.Pair{Key: name, Value: member})
			}
		}
		return jsonb.NewObject(pairs)
	}
}
