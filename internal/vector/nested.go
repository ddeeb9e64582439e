package vector

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/types"
)

// This file holds structs, lists and maps as child vectors. That is an encoding, as a dictionary is: the same values
// may be flat, each a string. Rows are moved and single values read in either form, but Bytes needs the flat one.

// Children are the parts of a vector's values, in Arrow's layout.
type Children struct {
	Form types.Form
	// Vectors has one for each field of a struct, with a row for each of the struct's and NULL under its NULLs.
	// A list has one of elements. A map has one of keys and one of values.
	Vectors []*Vector
	// Row i of a list or map has the entries from Offsets[i] up to Offsets[i+1].
	Offsets []int64

	fields *fieldNames
}

// Nest resets v to an empty vector with children, to the full depth of its type.
func (v *Vector) Nest(t types.Type) {
	v.Reset(t)
	if !t.CanNest() {
		return
	}
	n := t.Structure()
	c := &Children{Form: n.Form}
	var names []string
	for _, part := range n.Parts {
		child := new(Vector)
		child.Nest(t.PartType(part))
		c.Vectors, names = append(c.Vectors, child), append(names, part.Name)
	}
	if n.Form == types.Struct {
		c.fields = newFieldNames(names)
	}
	v.adopt(c)
}

func (v *Vector) adopt(c *Children) {
	if c.Form != types.Struct {
		c.Offsets = []int64{0}
	}
	v.Children, v.Data, v.Offsets = c, nil, nil
}

// nestLike is Nest for an empty vector of the same type as another, which spares reading the type.
func (v *Vector) nestLike(model *Children) {
	c := &Children{Form: model.Form, fields: model.fields}
	for _, part := range model.Vectors {
		child := New(part.Type)
		if part.Children != nil {
			child.nestLike(part.Children)
		}
		c.Vectors = append(c.Vectors, child)
	}
	v.adopt(c)
}

// AddField gives an empty struct a field that its type lacks, and returns its vector.
func (c *Children) AddField(name string) *Vector {
	c.fields = newFieldNames(append(slices.Clip(c.fields.names), name))
	c.Vectors = append(c.Vectors, New(types.Of(types.Text)))
	return c.Vectors[len(c.Vectors)-1]
}

// Names returns those of a struct's fields.
func (c *Children) Names() []string { return c.fields.names }

// Field returns a struct's field, or nil.
func (c *Children) Field(name string) *Vector {
	if c.fields == nil {
		return nil
	}
	if i, ok := c.fields.indexes[name]; ok {
		return c.Vectors[i]
	}
	return nil
}

// IsNested reports whether v or its dictionary has children.
func (v *Vector) IsNested() bool {
	return v.Children != nil || (v.Dict != nil && v.Dict.Children != nil)
}

// Entry returns the vector that holds row i, which is the dictionary if there is one, and the row there.
func (v *Vector) Entry(i int) (*Vector, int) {
	if v.Dict != nil {
		return v.Dict, int(v.Codes[i])
	}
	return v, i
}

// Entries returns the range of entries that row i of a list or map has.
func (c *Children) Entries(i int) (from, to int) { return int(c.Offsets[i]), int(c.Offsets[i+1]) }

// EndNested adds, as one row, what has been appended to the children since the last one.
func (v *Vector) EndNested() {
	if c := v.Children; c.Form != types.Struct {
		c.Offsets = append(c.Offsets, int64(c.Vectors[0].Len))
	}
	v.addRows(1)
}

// SetRows says how many rows a vector has whose children have been filled, and makes none of them NULL.
func (v *Vector) SetRows(n int) { v.Len, v.Valid = n, nil }

func (v *Vector) appendNestedNull() {
	if v.Children.Form == types.Struct {
		for _, field := range v.Children.Vectors {
			field.AppendFrom(&types.Null)
		}
	}
	v.EndNested()
}

// appendNested is appendStrings where either vector has children. Those of an empty one follow its first rows', and
// one that is given rows in another form becomes flat.
func (v *Vector) appendNested(src *Vector, rows []int32) {
	if src.Dict != nil {
		codes := make([]int32, len(rows))
		Gather(codes, src.Codes, rows)
		src, rows = src.Dict, codes
	}
	isAlike := src.Children != nil && src.Type == v.Type
	if isAlike && v.Len == 0 && v.Children == nil {
		v.nestLike(src.Children)
	}
	switch {
	case len(rows) == 0:
	case !isAlike || v.Children == nil:
		v.flatten()
		v.appendFlat(src, rows)
	case v.Children.Form == types.Struct:
		for i, field := range v.Children.Vectors {
			field.AppendRows(src.Children.Vectors[i], rows)
		}
		v.addRows(len(rows))
	default:
		v.Children.appendEntries(src.Children, rows)
		v.addRows(len(rows))
	}
}

// appendEntries copies rows of a list or map.
func (c *Children) appendEntries(src *Children, rows []int32) {
	var entries []int32
	flush := func() {
		for i, child := range c.Vectors {
			child.AppendRows(src.Vectors[i], entries)
		}
		entries = entries[:0]
	}
	for _, row := range rows {
		from, to := src.Entries(int(row))
		c.Offsets = append(c.Offsets, c.Offsets[len(c.Offsets)-1]+int64(to-from))
		for entry := from; entry < to; entry++ {
			entries = append(entries, int32(entry))
			if len(entries) == BatchSize {
				flush()
			}
		}
	}
	flush()
}

func (c *Children) slice(from, to int) *Children {
	part := *c
	if c.Form != types.Struct {
		part.Offsets = c.Offsets[from : to+1]
		return &part
	}
	part.Vectors = Blank(len(c.Vectors)).Cols
	for i, field := range part.Vectors {
		field.Slice(c.Vectors[i], from, to)
	}
	return &part
}

// bytesIn returns about what a copy of some rows takes. The names of fields count, since a flat copy repeats them.
func (v *Vector) bytesIn(from, to int) int64 {
	const offsetBytes = 8
	rows := int64(to - from)
	switch c := v.Children; {
	case v.Dict != nil:
		bytes := int64(0)
		for _, code := range v.Codes[from:to] {
			bytes += v.Dict.bytesIn(int(code), int(code)+1)
		}
		return bytes
	case v.Layout != types.Bytes:
		return rows * int64(v.Layout.Width())
	case c == nil:
		return rows*offsetBytes + v.Offsets[to] - v.Offsets[from]
	case c.Form == types.Struct:
		return rows*c.fields.bytes + c.bytesIn(from, to)
	default:
		return rows*offsetBytes + c.bytesIn(int(c.Offsets[from]), int(c.Offsets[to]))
	}
}

func (c *Children) bytesIn(from, to int) (bytes int64) {
	const shortEntry = 32
	for _, child := range c.Vectors {
		if d := child.Dict; d != nil && d.Stamp != 0 && d.longest <= shortEntry {
			bytes += int64(to-from) * (d.longest + 8)
		} else {
			bytes += child.bytesIn(from, to)
		}
	}
	return bytes
}

func (c *Children) footprint() int64 {
	return int64(8*cap(c.Offsets)) + (&Batch{Cols: c.Vectors}).Footprint()
}
