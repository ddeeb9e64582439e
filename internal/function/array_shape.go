package function

import (
	"math"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
)

// This file has the functions for which an array's dimensions matter.

// Names of the functions behind the syntax of arrays.
const (
	// StackArrays makes an array of arrays.
	StackArrays = "stack arrays"
	// Subscript takes a subscript for each dimension, and Slice the two ends of each.
	Subscript = "array element"
	Slice     = "array slice"
)

type dimension = types.Dimension

func init() {
	define(StackArrays, of(Array), Array, Variadic|SeesNulls, lenient(func(r *row) (types.Value, error) {
		return types.Stack(r.values)
	}))
	define(Subscript, of(Array, int4), Element, CannotFail|Variadic|takesChildren,
		unlessNested(pickEntries, strict(elementAt)))
	define(Slice, of(Array, int4), Array, CannotFail|Variadic, strict(func(r *row) (types.Value, error) {
		return r.slice(r.values[1:])
	}))
	define("trim_array", of(Array, int4), Array, 0, strict(func(r *row) (types.Value, error) {
		first := append(r.dimensions(), dimension{})[0]
		if uint64(r.int(1)) > uint64(first.Length) {
			return failure(sqlerr.ArraySubscriptError,
				"number of elements to trim must be between 0 and %d", first.Length)
		}
		return r.slice([]types.Value{types.IntValue(math.MinInt32), types.IntValue(int64(first.Upper()) - r.int(1))})
	}))
	define("array_fill", of(Element, int4.Array(), int4.Array()), Array, SeesNulls, lenient(fillArray)).optional(1)

	const stackAll = "stack elements"
	defineRecipe("array_agg", of(Array), Array, Recipe{Pack: asArray.Pack, Inner: asArray.Inner, Finish: stackAll})
	define(stackAll, of(Array), Array, 0, strict(func(r *row) (types.Value, error) {
		arrays := slices.Collect(types.Elements(r.result, r.values[0]))
		if slices.Contains(arrays, types.Null) {
			return failure(sqlerr.NullNotAllowed, "cannot accumulate null arrays")
		} else if slices.Contains(arrays, types.TextValue("")) {
			return failure(sqlerr.ArraySubscriptError, "cannot accumulate empty arrays")
		}
		return types.Stack(arrays)
	}))
	defineMeasures()
}

func defineMeasures() {
	define("cardinality", of(Array), int4, CannotFail|takesChildren,
		unlessNested(countEntries, strict(func(r *row) (types.Value, error) {
			return intOf(types.CountElements(r.str(0)))
		})))
	for name, measure := range map[string]func(dimension) int{
		"array_length": func(d dimension) int { return d.Length },
		"array_lower":  func(d dimension) int { return d.Lower },
		"array_upper":  dimension.Upper,
	} {
		flat := strict(func(r *row) (types.Value, error) {
			if d, ok := r.chosenDimension(); ok {
				return intOf(measure(d))
			}
			return types.Null, nil
		})
		define(name, of(Array, int4), int4, CannotFail|takesChildren, unlessNested(measureEntries(measure), flat))
	}
	define("array_ndims", of(Array), int4, CannotFail, strict(func(r *row) (types.Value, error) {
		return types.Value{Bits: types.Widen(int64(len(r.dimensions()))), Null: r.str(0) == ""}, nil
	}))
	define("array_dims", of(Array), text, CannotFail, strict(func(r *row) (types.Value, error) {
		return types.Value{Str: string(types.AppendBounds(nil, r.dimensions())), Null: r.str(0) == ""}, nil
	}))
	define("generate_subscripts", of(Array, int4, boolean), int4, CannotFail|Set,
		strict(func(r *row) (types.Value, error) {
			d, _ := r.chosenDimension()
			indexes := make([]types.Value, d.Length)
			for i := range indexes {
				indexes[i] = types.IntValue(int64(d.Lower + i))
			}
			if r.intOr(2, 0) != 0 {
				slices.Reverse(indexes)
			}
			return arrayOf(types.Of(int4), indexes)
		})).optional(1)
}

// dimensions returns the dimensions of the array that is the first argument.
func (r *row) dimensions() []dimension {
	dimensions, _ := types.SplitArray(r.values[0])
	return dimensions
}

// chosenDimension returns the one that the second argument numbers.
func (r *row) chosenDimension() (_ dimension, ok bool) {
	if all := r.dimensions(); 1 <= r.int(1) && r.int(1) <= int64(len(all)) {
		return all[r.int(1)-1], true
	}
	return dimension{}, false
}

// rank returns how many dimensions an argument has.
func (r *row) rank(i int) int {
	dimensions, _ := types.SplitArray(r.values[i])
	return len(dimensions)
}

func (r *row) lowerBound() int {
	if types.IsPlainList(r.values[0]) {
		return 1
	}
	return r.dimensions()[0].Lower
}

func (r *row) requireList(action string) error {
	if !types.IsPlainList(r.values[0]) && len(r.dimensions()) > 1 {
		return sqlerr.Unsupported("%s multidimensional arrays", action)
	}
	return nil
}

func elementAt(r *row) (types.Value, error) {
	index := r.int(1) - 1
	if len(r.values) > 2 || !types.IsPlainList(r.values[0]) {
		dimensions := r.dimensions()
		index = 0
		if len(dimensions) != len(r.values)-1 {
			return types.Null, nil
		}
		for i, d := range dimensions {
			offset := r.int(i+1) - int64(d.Lower)
			if uint64(offset) >= uint64(d.Length) {
				return types.Null, nil
			}
			index = index*int64(d.Length) + offset
		}
	}
	for v := range types.Elements(r.result, r.values[0]) {
		index--
		if index == -1 {
			return v, nil
		}
	}
	return types.Null, nil
}

// slice takes the two ends of each of the first argument's leading dimensions. The result counts from 1.
func (r *row) slice(ends []types.Value) (types.Value, error) {
	dimensions := r.dimensions()
	if len(ends) > 2*len(dimensions) {
		return textOf("")
	}
	kept, skipped := make([]dimension, len(dimensions)), make([]int, len(dimensions))
	for i, d := range dimensions {
		from, to := d.Lower, d.Upper()
		if 2*i < len(ends) {
			from, to = max(from, int(ends[2*i].Int())), min(to, int(ends[2*i+1].Int()))
		}
		kept[i], skipped[i] = dimension{Length: max(to-from+1, 0), Lower: 1}, from-d.Lower
	}
	var elements []byte
	for index, v := range r.elements(0) {
		within := true
		for i, d := range slices.Backward(dimensions) {
			within, index = within && uint(index%d.Length-skipped[i]) < uint(kept[i].Length), index/d.Length
		}
		if within {
			elements = types.AppendElement(elements, r.result.Element(), v)
		}
	}
	return types.Shaped(kept, string(elements))
}

// joinArrays joins along the first dimension. One side may be an element, or an array with one dimension fewer.
func joinArrays(r *row) (types.Value, error) {
	var sides [2][]dimension
	var all []byte
	for i, v := range r.values {
		switch {
		case !r.typ(i).Kind.IsArray():
			all = types.AppendElement(all, r.typ(i), v)
		case types.IsPlainList(r.values[0]) && types.IsPlainList(r.values[1]):
			all = append(all, v.Str...)
		default:
			dimensions, elements := types.SplitArray(v)
			sides[i], all = dimensions, append(all, elements...)
		}
	}
	longer, shorter := sides[0], sides[1]
	if len(longer) < len(shorter) {
		longer, shorter = shorter, longer
	}
	switch hasElement := r.typ(0).Kind != r.typ(1).Kind; {
	case longer == nil:
		return types.Value{Str: string(all), Null: all == nil && r.values[0].Null && r.values[1].Null}, nil
	case hasElement && len(longer) > 1:
		return failure(sqlerr.DataException, "argument must be empty or one-dimensional array")
	case shorter == nil && !hasElement:
	case slices.Equal(longer[1:], shorter):
		longer[0].Length++
	case len(longer) == len(shorter) && slices.Equal(longer[1:], shorter[1:]):
		longer[0].Length += shorter[0].Length
	default:
		return failure(sqlerr.ArraySubscriptError, "cannot concatenate incompatible arrays")
	}
	return types.Shaped(longer, string(all))
}

func fillArray(r *row) (types.Value, error) {
	lengths, one := r.elements(1), types.AppendElement(nil, r.typ(0), r.values[0])
	lowers := slices.Repeat([]types.Value{types.IntValue(1)}, len(lengths))
	if r.has(2) {
		lowers = r.elements(2)
	}
	switch {
	case !slices.Contains(r.values[1:], types.Null) && r.rank(1) > 1:
		return failure(sqlerr.ArraySubscriptError, "wrong number of array subscripts")
	case slices.Contains(slices.Concat(r.values[1:], lengths, lowers), types.Null):
		return failure(sqlerr.NullNotAllowed, "dimension values cannot be null")
	case len(lowers) != len(lengths) || (r.has(2) && r.rank(2) > 1):
		return failure(sqlerr.ArraySubscriptError, "wrong number of array subscripts")
	}
	dimensions, count := make([]dimension, len(lengths)), int64(min(len(lengths), 1))
	for i, length := range lengths {
		dimensions[i] = dimension{Length: int(length.Int()), Lower: int(lowers[i].Int())}
		count *= length.Int()
		if uint64(count) > uint64(maxText()/len(one)) {
			return types.Null, textTooLong()
		}
	}
	return types.Shaped(dimensions, strings.Repeat(string(one), int(count)))
}
