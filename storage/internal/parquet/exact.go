package parquet

import (
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/parquet"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Some values have no place in a column that other engines can read: a numeric with a scale of its own, an array of
// several dimensions, nanoseconds in a table of microseconds. The column then holds the nearest value, or NULL if
// none is near. A second chunk holds the text of each value that does not follow from the nearest.
// The footer names that chunk in a field which other readers skip.

// extensionField is that field's number in a column's chunk.
// In a schema element it says that the column stands for a Free numeric, or for a timestamp in nanoseconds.
const extensionField = 32000

// fullTypeField, in the schema element of a leaf within a struct or a map, names the type that the leaf stands for.
const fullTypeField = 32001

var exactLeaf = &leaf{typ: types.Of(types.Text), physical: parquet.Types.ByteArray, defined: 1}

// fullType returns the type that a marked column stands for.
func fullType(nearest types.Type) types.Type {
	if nearest.Kind.Element() == types.Numeric {
		return types.Of(nearest.Kind)
	}
	return types.Of(nearest.Kind.InNanos())
}

// eachElement applies f to a value that is not NULL, or to the elements of an array.
func eachElement(from, to types.Type, v types.Value, f func(types.Value) types.Value) types.Value {
	if !from.Kind.IsArray() {
		return f(v)
	}
	array, _ := types.MapArray(from.Element(), to.Element(), v, func(element types.Value) (types.Value, error) {
		return f(element), nil
	})
	return array
}

// nearestValue reports too whether fullValue gives v back.
func nearestValue(from, to types.Type, v types.Value) (_ types.Value, isExact bool) {
	switch {
	case from.Kind == types.Numeric && from.Free:
		n := v.Number(from)
		x, err := types.NumberValue(to, n)
		return x, err == nil && n.Scale() <= int(to.Scale) && n.Trim().Scale() == n.Scale()
	case to.Kind == types.Text && from.Kind != types.Text:
		return types.TextValue(types.Standard.Text(from, v)), true
	case from.Kind.IsNano() && !to.Kind.IsNano():
		return types.IntValue(types.NanosToMicros(v.Int())), v.Int()%types.NanosPerMicro == 0
	default:
		return v, true
	}
}

func fullValue(from, to types.Type, v types.Value) types.Value {
	switch {
	case from.IsDecimal() && to.Free:
		return types.FreeValue(v.Number(from).Trim())
	case to.Kind.IsNano():
		nanos, _ := types.MicrosToNanos(v.Int())
		return types.IntValue(nanos)
	default:
		return v
	}
}

// split returns the two parts of a column whose nearest values are of type t. The second is nil if no row needs it.
func split(v *vector.Vector, t types.Type) (nearest, exact *vector.Vector) {
	isShaped := func(row int32) bool { return !types.IsPlainList(v.Peek(int(row))) }
	if v.Type == t && (!t.Kind.IsArray() || !slices.ContainsFunc(vector.Identity(v.Len), isShaped)) {
		return v, nil
	}
	nearest, exact = vector.New(t), vector.New(exactLeaf.typ)
	var isExact bool
	round := func(element types.Value) types.Value {
		x, ok := nearestValue(v.Type.Element(), t.Element(), element)
		isExact = isExact && ok
		return x
	}
	for i := range v.Len {
		value := v.Peek(i)
		isExact = !t.Kind.IsArray() || types.IsPlainList(value)
		if !value.Null {
			value = eachElement(v.Type, t, value, round)
		}
		nearest.AppendValue(value)
		if isExact {
			exact.AppendValue(types.Null)
			continue
		}
		if v.Type.Kind.Element().IsNano() { // whose own text has only six digits
			exact.Data = types.Standard.AppendJSON(exact.Data, v.Type, v.Peek(i))
		} else {
			exact.Data = v.AppendText(exact.Data, i, types.Standard)
		}
		exact.EndString()
	}
	if len(exact.Data) == 0 {
		return nearest, nil
	}
	return nearest, exact
}

// Join resets out to the values of type t that two parts stand for. exact may be nil.
func Join(out *vector.Vector, t types.Type, nearest, exact *vector.Vector) error {
	parse := types.Standard.Parse
	if t.Kind.Element().IsNano() {
		parse = func(t types.Type, text string) (types.Value, error) { return types.FromJSON(types.Standard, t, text) }
	}
	widen := func(v types.Value) types.Value { return fullValue(nearest.Type.Element(), t.Element(), v) }
	if nearest.Type.Kind == types.Text {
		exact = nearest
	}
	out.Reset(t)
	for i := range nearest.Len {
		switch {
		case exact != nil && !exact.IsNull(i):
			value, err := parse(t, vector.String(exact.Bytes(i)))
			if err != nil {
				return err
			}
			out.AppendValue(value)
		case nearest.IsNull(i):
			out.AppendValue(types.Null)
		case t.Kind == types.Numeric:
			out.AppendNumber(nearest.Number(i).Trim())
		default:
			out.AppendValue(eachElement(nearest.Type, t, nearest.Peek(i), widen))
		}
	}
	return nil
}

// joiner puts the two parts of a column together.
type joiner struct {
	typ types.Type
	// exact is nil if the row group has no such chunk.
	exact *column
	out   vector.Vector
}

// newJoiner returns nil if the nearest values are the very ones.
func newJoiner(file io.ReaderAt, s *shape, c chunk) *joiner {
	l := s.leaves[0]
	if !s.isMarked() && (c.exact == nil || l.isInner()) {
		return nil
	}
	j := &joiner{typ: s.fullType()}
	if c.exact != nil {
		j.exact = new(column)
		j.exact.reset(file, l.exactPart(), *c.exact)
	}
	return j
}

func (j *joiner) read(nearest *vector.Vector, start, end int64, rows []int32) (_ *vector.Vector, err error) {
	var exact *vector.Vector
	if j.exact != nil {
		exact, err = j.exact.read(start, end, rows)
		if err != nil {
			return nil, err
		}
	}
	return &j.out, Join(&j.out, j.typ, nearest, exact)
}
