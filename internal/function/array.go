package function

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Names of the functions behind the syntax of arrays.
const (
	MakeArray = "make array"
	// AnyElement(operator, wanted, value, array) is whether the operator gives wanted for value and some element.
	AnyElement = "any element"
)

func init() {
	define(MakeArray, of(Element), Array, CannotFail|Variadic|SeesNulls, lenient(func(r *row) (types.Value, error) {
		return arrayOf(r.typ(0), r.values)
	}))
	define(AnyElement, of(text, boolean, Any, Any), boolean, SeesNulls, bindAnyElement)
	define("unnest", of(Array), Element, CannotFail|Set|takesChildren, relabel)
	const expand = "information_schema._pg_expandarray"
	SetColumns[expand] = []ColumnOfSet{{"x", types.Type{Kind: Element}}, {"n", types.Of(int4)}}
	define(expand, of(Array), types.Record, CannotFail|Set, strict(func(r *row) (types.Value, error) {
		rows := r.elements(0)
		for i, v := range rows {
			rows[i] = RecordOf(
				[]ColumnOfSet{{"x", types.Of(r.typ(0).Kind.Element())}, {"n", types.Of(int4)}},
				v,
				types.IntValue(int64(i+1)),
			)
		}
		return arrayOf(types.Of(types.Record), rows)
	}))
	defineArrayEdits()
	define("@>", of(Array, Array), boolean, CannotFail, strict(func(r *row) (types.Value, error) {
		return boolOf(!r.finds(1, 0, false))
	}))
	define("<@", of(Array, Array), boolean, CannotFail, strict(func(r *row) (types.Value, error) {
		return boolOf(!r.finds(0, 1, false))
	}))
	define("&&", of(Array, Array), boolean, CannotFail, strict(func(r *row) (types.Value, error) {
		if r.args[0].Const != nil {
			return boolOf(r.finds(1, 0, true))
		}
		return boolOf(r.finds(0, 1, true))
	}))
	define("array_to_string", of(Array, text, text), text, SeesNulls|takesChildren, bindJoin).optional(1)
	define("array_positions", of(Array, Element), int4.Array(), SeesNulls,
		onArray(func(r *row, all []types.Value) (types.Value, error) {
			return types.ArrayValue(types.Of(int4), r.positions(all, math.MinInt32)),
				r.requireList("searching for elements in")
		}))
	position := onArray(func(r *row, all []types.Value) (types.Value, error) {
		if r.has(2) && r.values[2].Null && all != nil {
			return failure(sqlerr.NullNotAllowed, "initial position must not be null")
		}
		return append(r.positions(all, r.intOr(2, math.MinInt32)), types.Null)[0],
			r.requireList("searching for elements in")
	})
	define("array_position", of(Array, Element, int4), int4, SeesNulls|takesChildren,
		func(bound []Arg, result types.Type) Kernel {
			if len(bound) > 2 || bound[1].Type.CanNest() {
				return position(bound, result)
			}
			return unlessNested(searchEntries, position)(bound, result)
		}).optional(1)
	define("width_bucket", of(Element, Array), int4, 0, strict(func(r *row) (types.Value, error) {
		bounds := r.elements(1)
		if dimensions, _ := types.SplitArray(r.values[1]); len(dimensions) > 1 {
			return failure(sqlerr.ArraySubscriptError, "thresholds must be one-dimensional array")
		} else if slices.Contains(bounds, types.Null) {
			return failure(sqlerr.NullNotAllowed, "thresholds array must not contain NULLs")
		}
		return intOf(sort.Search(len(bounds), func(i int) bool {
			return types.Compare(r.typ(0), bounds[i], r.values[0]) > 0
		}))
	}))
}

// onArray is for a function that is NULL if its first argument is.
func onArray(f func(r *row, elements []types.Value) (types.Value, error)) binder {
	return lenient(func(r *row) (types.Value, error) {
		if r.values[0].Null {
			return types.Null, nil
		}
		return f(r, r.elements(0))
	})
}

func defineArrayEdits() {
	joined := lenient(joinArrays)
	for i, params := range [][]types.Kind{of(Array, Array), of(Array, Element), of(Element, Array)} {
		define([]string{"array_cat", "array_append", "array_prepend"}[i], params, Array, SeesNulls, joined)
		define("||", params, Array, SeesNulls, joined)
	}
	define("array_remove", of(Array, Element), Array, SeesNulls,
		onArray(func(r *row, all []types.Value) (types.Value, error) {
			kept := slices.DeleteFunc(all, r.isSought)
			array, err := types.Shaped(
				[]types.Dimension{{Length: len(kept), Lower: r.lowerBound()}}, types.ArrayValue(r.typ(1), kept).Str,
			)
			return array, cmp.Or(r.requireList("removing elements from"), err)
		}))
	define("array_replace", of(Array, Element, Element), Array, CannotFail|SeesNulls,
		onArray(func(r *row, all []types.Value) (types.Value, error) {
			for i, v := range all {
				if r.isSought(v) {
					all[i] = r.values[2]
				}
			}
			return types.ShapedLike(r.values[0], types.ArrayValue(r.typ(1), all)), nil
		}))
}

// isSought reports whether v is not distinct from the second argument.
func (r *row) isSought(v types.Value) bool {
	if v.Null || r.values[1].Null {
		return v.Null == r.values[1].Null
	}
	return types.Compare(r.typ(1), v, r.values[1]) == 0
}

func (r *row) positions(all []types.Value, from int64) (indexes []types.Value) {
	lower := r.lowerBound()
	for i, v := range all {
		if int64(i+lower) >= from && r.isSought(v) {
			indexes = append(indexes, types.IntValue(int64(i+lower)))
		}
	}
	return indexes
}

// finds reports whether array a has an element that is, or else one that is not, in array b.
func (r *row) finds(a, b int, present bool) bool {
	t := r.typ(a).Element()
	order := func(x, y types.Value) int {
		r.account.Work(16)
		return types.Compare(t, x, y)
	}
	// One of the arrays is often the same for many rows.
	if r.sortedFrom != r.str(b) {
		r.sortedFrom, r.sorted = strings.Clone(r.str(b)), r.sorted[:0]
		r.sorted = slices.AppendSeq(r.sorted, types.Elements(t, types.TextValue(r.sortedFrom)))
		r.sorted = slices.DeleteFunc(r.sorted, func(v types.Value) bool { return v.Null })
		slices.SortFunc(r.sorted, order)
	}
	for v := range types.Elements(t, r.values[a]) {
		found := false
		if !v.Null {
			_, found = slices.BinarySearchFunc(r.sorted, v, order)
		}
		if found == present {
			return true
		}
	}
	return false
}

func joinElements(r *row) (types.Value, error) {
	element, separator := r.typ(0).Element(), ""
	joined := r.buffer[:0]
	for v := range types.Elements(element, r.values[0]) {
		switch {
		case !v.Null:
			joined = append(append(joined, separator...), r.locale.Text(element, v)...)
		case r.has(2) && !r.values[2].Null:
			joined = append(append(joined, separator...), r.str(2)...)
		default:
			continue
		}
		separator = r.str(1)
	}
	r.buffer = joined
	return types.Value{Str: vector.String(joined), Null: r.values[0].Null || r.values[1].Null}, nil
}

func bindAnyElement(bound []Arg, result types.Type) Kernel {
	pair := []Arg{bound[2], {Type: bound[3].Type.Element()}}
	if k := pair[0].Type.Kind; bound[0].Const.Str == "=" && k == pair[1].Type.Kind && (k == text || k.IsInteger()) {
		return lenient(func(r *row) (types.Value, error) {
			unknown := r.values[3].Null
			for v := range types.Elements(pair[1].Type, r.values[3]) {
				if sought := &r.values[2]; v.Null || sought.Null {
					unknown = true
				} else if isEqual := (k == text && v.Str == sought.Str) ||
					(k != text && v.Int() == sought.Int()); isEqual == r.values[1].IsTrue() {
					return boolOf(true)
				}
			}
			return types.Value{Null: unknown}, nil
		})(bound, result)
	}
	test := FindScalar(bound[0].Const.Str, pair).Bind(pair, result)
	var values, elements, outcomes vector.Vector
	return lenient(func(r *row) (types.Value, error) {
		values.Reset(pair[0].Type)
		elements.Reset(pair[1].Type)
		for v := range types.Elements(pair[1].Type, r.values[3]) {
			values.AppendValue(r.values[2])
			elements.AppendValue(v)
		}
		err := test.Run(&outcomes, vectors{&values, &elements}, values.Len)
		unknown := r.values[3].Null
		for i := 0; err == nil && i < values.Len; i++ {
			unknown = unknown || outcomes.IsNull(i)
			if outcomes.Value(i) == r.values[1] {
				return boolOf(true)
			}
		}
		return types.Value{Null: unknown}, err
	})(bound, result)
}
