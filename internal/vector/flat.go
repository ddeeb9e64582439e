package vector

import (
	"maps"
	"slices"
	"strconv"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/types"
)

// This file spells nested values as the strings that functions take: jsonb's canonical text, or an array's bytes.

// fieldNames are those of a struct. They do not change, so vectors share them.
type fieldNames struct {
	names   []string
	indexes map[string]int
	// order lists the fields as jsonb orders its keys, and labels has what is written before the value of each.
	order  []int
	labels []string
	bytes  int64
}

func newFieldNames(names []string) *fieldNames {
	f := &fieldNames{names: names, indexes: map[string]int{}}
	for i, name := range names {
		f.indexes[name] = i
	}
	for _, name := range slices.SortedFunc(maps.Keys(f.indexes), jsonb.CompareKeys) {
		label := jsonb.Quote(name) + ": "
		if len(f.order) > 0 {
			label = ", " + label
		}
		f.order, f.labels = append(f.order, f.indexes[name]), append(f.labels, label)
		f.bytes += int64(len(label))
	}
	return f
}

// Flat returns v if it is flat, and otherwise scratch, reset to a flat copy.
func (v *Vector) Flat(scratch *Vector) *Vector {
	if !v.IsNested() {
		return v
	}
	scratch.Reset(v.Type)
	if v.Dict != nil {
		scratch.appendFlat(v.Dict, v.Codes)
	} else {
		scratch.appendFlat(v, Identity(v.Len))
	}
	scratch.copyNulls(0, v, 0, v.Len)
	return scratch
}

// flatten is Flat in place, for a vector that has no dictionary.
func (v *Vector) flatten() {
	flat := v.Flat(new(Vector))
	v.Data, v.Offsets, v.Children = flat.Data, flat.Offsets, nil
}

// appendFlat copies rows, but not their NULLs, to a flat vector from one that has no dictionary.
func (v *Vector) appendFlat(src *Vector, rows []int32) {
	if src.Children == nil {
		v.appendEntries(src, rows)
		return
	}
	for _, row := range rows {
		if !src.IsNull(int(row)) {
			v.Data = src.spell(v.Data, int(row))
		}
		v.EndString()
	}
}

// spell appends the flat form of a row of a vector that has children.
func (v *Vector) spell(dst []byte, i int) []byte {
	if !v.Type.Kind.IsArray() {
		return v.Children.appendJSON(dst, i)
	}
	elements := v.Children.Vectors[0]
	var element types.Value
	for at, end := v.Children.Entries(i); at < end; at++ {
		elements.Load(&element, at)
		dst = types.AppendElement(dst, elements.Type, element)
	}
	return dst
}

// AppendJSON appends row i as jsonb spells it.
func (v *Vector) AppendJSON(dst []byte, i int) []byte {
	switch k := v.Type.Kind; {
	case v.IsNull(i):
		return append(dst, "null"...)
	case v.IsNested():
		entries, row := v.Entry(i)
		return entries.Children.appendJSON(dst, row)
	case k == types.Text:
		return jsonb.AppendString(dst, String(v.Bytes(i)))
	case k.IsInteger():
		return strconv.AppendInt(dst, v.Rank(i), 10)
	case k.IsFloat(), k.IsArray():
		// jsonb has no exponents, and spaces of its own. The text is ours, so it is valid.
		text, _ := jsonb.Canonical(String(types.Standard.AppendJSON(nil, v.Type, v.Peek(i))))
		return append(dst, text...)
	default:
		return types.Standard.AppendJSON(dst, v.Type, v.Peek(i))
	}
}

func (c *Children) appendJSON(dst []byte, i int) []byte {
	switch c.Form {
	case types.Struct:
		dst = append(dst, '{')
		for at, field := range c.fields.order {
			dst = c.Vectors[field].AppendJSON(append(dst, c.fields.labels[at]...), i)
		}
		return append(dst, '}')
	case types.List:
		dst = append(dst, '[')
		from, to := c.Entries(i)
		for at := from; at < to; at++ {
			if at > from {
				dst = append(dst, ", "...)
			}
			dst = c.Vectors[0].AppendJSON(dst, at)
		}
		return append(dst, ']')
	default:
		var pairs []jsonb.Pair
		for at, end := c.Entries(i); at < end; at++ {
			pairs = append(pairs, jsonb.Pair{Key: c.key(at), Value: String(c.Vectors[1].AppendJSON(nil, at))})
		}
		return append(dst, jsonb.NewObject(pairs)...)
	}
}

// key returns that of an entry of a map, as the text that it is in jsonb.
func (c *Children) key(entry int) string {
	keys := c.Vectors[0]
	if keys.Type.Kind == types.Text && !keys.IsNull(entry) {
		return String(keys.Bytes(entry))
	}
	return jsonb.Text(String(keys.AppendJSON(nil, entry)))
}

// Member finds what row i of a nested vector has under a key. The vector is nil if it has nothing.
func (v *Vector) Member(i int, key string) (_ *Vector, row int) {
	entries, i := v.Entry(i)
	c := entries.Children
	if c.Form != types.Map {
		return c.Field(key), i
	}
	from, to := c.Entries(i)
	for at := to - 1; at >= from; at-- { // Of equal keys, the last holds.
		if c.key(at) == key {
			return c.Vectors[1], at
		}
	}
	return nil, 0
}
