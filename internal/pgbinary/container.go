package pgbinary

import (
	"cmp"
	"slices"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file has arrays and ranges, which hold values of other types.

func appendArray(dst []byte, array types.Type, v types.Value) []byte {
	t := array.Element()
	elements := slices.Collect(types.Elements(t, v))
	dimensions, _ := types.SplitArray(v)
	if array.Alias.IsVector() {
		dimensions = []types.Dimension{{Length: len(elements)}}
	}
	head := []int{len(dimensions), vector.Bit(slices.Contains(elements, types.Null)), int(t.OID())}
	for _, d := range dimensions {
		head = append(head, d.Length, d.Lower)
	}
	for _, word := range head {
		dst = order.AppendUint32(dst, uint32(word))
	}
	for _, element := range elements {
		dst = AppendSized(dst, t, element)
	}
	return dst
}

// reader takes words and sized values off a container's bytes, and remembers its first fault.
type reader struct {
	container types.Type
	rest      []byte
	err       error
}

func (r *reader) take(n int) (taken []byte) {
	if n > len(r.rest) {
		r.err = cmp.Or(r.err, malformed(r.container))
		return []byte{0, 0, 0, 0}
	}
	taken, r.rest = r.rest[:n], r.rest[n:]
	return taken
}

func (r *reader) word() int { return int(int32(order.Uint32(r.take(4)))) }

func (r *reader) value(t types.Type) types.Value {
	size := r.word()
	if size < 0 {
		return types.Null
	}
	v, err := Parse(t, r.take(size))
	r.err = cmp.Or(r.err, err)
	return v
}

func (r *reader) end() error {
	if r.err == nil && len(r.rest) > 0 {
		return malformed(r.container)
	}
	return r.err
}

func parseArray(t types.Type, raw []byte) (types.Value, error) {
	r := &reader{container: t, rest: raw}
	depth, _, _ := r.word(), r.word(), r.word()
	if depth < 0 || depth > types.MaxDimensions {
		return types.Null, malformed(t)
	}
	dimensions, count := make([]types.Dimension, depth), min(depth, 1)
	for i := range dimensions {
		dimensions[i] = types.Dimension{Length: r.word(), Lower: r.word() + vector.Bit(t.Alias.IsVector())}
		count *= dimensions[i].Length
		if count < 0 || count > len(raw) {
			return types.Null, malformed(t)
		}
	}
	var elements []byte
	for ; count > 0 && r.err == nil; count-- {
		elements = types.AppendElement(elements, t.Element(), r.value(t.Element()))
	}
	if err := r.end(); err != nil {
		return types.Null, err
	}
	return types.Shaped(dimensions, string(elements))
}

func appendRange(dst []byte, r types.Range) []byte {
	dst = append(dst, r.Flags())
	for _, b := range []types.Bound{r.Lower, r.Upper} {
		if !b.Null {
			dst = AppendSized(dst, r.Of, b.Value)
		}
	}
	return dst
}

func parseRange(t types.Type, raw []byte) (types.Value, error) {
	r, of := &reader{container: t, rest: raw}, t.Kind.BoundType()
	flags := r.take(1)[0]
	bound := func(absent byte) types.Value {
		if flags&(absent|types.RangeEmpty) != 0 {
			return types.Null
		}
		return r.value(of)
	}
	bounds := types.NewRange(of, flags, bound(types.RangeNoLower), bound(types.RangeNoUpper))
	if err := r.end(); err != nil {
		return types.Null, err
	}
	return bounds.Value()
}
