package function

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// The steps of the aggregates that need all of a group's values.
const (
	// Item(value, key, descending, nulls first, key, …) packs a value with what it is ordered by.
	Item = "item to collect"
	// Collect puts items one after another.
	Collect = "collect items"
	// InOrder gives the values of collected items as an array, of the type that the planner knows.
	InOrder = "items in order"
)

func init() {
	define(Item, of(Any), bytea, Total|Variadic|SeesNulls, bindItem)
	defineStates(Collect, bytea, func(state []byte, arg *vector.Vector, i int) []byte { return append(state, arg.Bytes(i)...) },
		func(state, other []byte) []byte { return append(state, other...) })
	define(InOrder, of(bytea), Any, Total, appending(inOrder))
	defineRecipe("array_agg", of(Element), Array, Recipe{Inner: Collect})
	for _, k := range of(text, bytea) {
		defineRecipe("string_agg", of(k, k), k, Recipe{Pack: "with delimiter", Inner: Collect, Finish: "join " + k.Short()})
		define("with delimiter", of(k, k), bytea, Total|SeesNulls, lenient(func(r *row) (types.Value, error) {
			return types.Value{Str: types.ArrayValue(textType, r.values).Str, Null: r.values[0].Null}, nil
		}))
		define("join "+k.Short(), of(bytea.Array()), k, 0, strict(joinDelimited))
	}
	define("json item", of(Any), types.JSON, Total|SeesNulls, lenient(toJSON))
	define("json member", of(Any, Any), text, SeesNulls, lenient(func(r *row) (types.Value, error) {
		member, err := r.member(0)
		return types.TextValue(member), err
	}))
	for _, k := range of(types.JSON, types.JSONB) {
		name := k.String()
		defineRecipe(name+"_agg", of(Any), k, Recipe{Pack: "json item", Inner: Collect, Finish: name + " array"})
		define(name+" array", of(types.JSON.Array()), k, 0, enclosing("[", "]"))
		defineRecipe(name+"_object_agg", of(Any, Any), k, Recipe{Pack: "json member", Inner: Collect, Finish: name + " object"})
		define(name+" object", of(texts), k, 0, enclosing("{ ", " }"))
	}
	defineOrderedSets()
}

func defineOrderedSets() {
	orderedSet := func(name string, params []types.Kind, returns types.Kind, finish func(r *row, sorted []types.Value) (types.Value, error)) {
		defineRecipe(name, params, returns, Recipe{Inner: Collect, Finish: "finish " + name, WithinGroup: true})
		last := len(params) - 1
		define("finish "+name, append(of(params[last].Array()), params[:last]...), returns, SeesNulls, lenient(func(r *row) (types.Value, error) {
			sorted := slices.DeleteFunc(r.elements(0), func(v types.Value) bool { return v.Null })
			if r.has(1) && r.values[1].Null {
				return types.Null, nil
			} else if len(sorted) > 0 {
				return finish(r, sorted)
			}
			_, err := finish(r, []types.Value{{}}) // which checks the arguments
			return types.Null, err
		}))
	}
	orderedSet("mode", of(Element), Element, mode)
	for _, k := range of(Element, f8, interval) {
		name, pick := "percentile_cont", interpolate
		if k == Element {
			name, pick = "percentile_disc", func(_ types.Kind, sorted []types.Value, share float64) (types.Value, error) { //nolint:unparam // it stands in for one that can fail
				return sorted[max(int(math.Ceil(share*float64(len(sorted))))-1, 0)], nil
			}
		}
		percentile := func(sorted []types.Value, share types.Value) (types.Value, error) {
			if x := share.Float(); !(0 <= x && x <= 1) {
				return failure(sqlerr.NumericOutOfRange, "percentile value %g is not between 0 and 1", x)
			}
			return pick(k, sorted, share.Float())
		}
		orderedSet(name, of(f8, k), k, func(r *row, sorted []types.Value) (types.Value, error) { return percentile(sorted, r.values[1]) })
		orderedSet(name, of(f8.Array(), k), k.Array(), func(r *row, sorted []types.Value) (types.Value, error) {
			return types.MapArray(types.Of(f8), r.result.Element(), r.values[1], func(share types.Value) (types.Value, error) { return percentile(sorted, share) })
		})
	}
}

func bindItem(args []Arg, result types.Type) Kernel {
	var key, item []byte
	return lenient(func(r *row) (types.Value, error) {
		key = key[:0]
		for i := 1; r.has(i); i += 3 {
			start, null := len(key), r.values[i].Null
			key = types.AppendKey(key, r.typ(i), r.values[i])
			for at := start + 1; r.values[i+1].IsTrue() && at < len(key); at++ {
				key[at] = ^key[at]
			}
			if null && r.values[i+2].IsTrue() {
				key[start] = 0
			}
		}
		item = types.AppendElement(item[:0], textType, types.TextValue(vector.String(key)))
		item = types.AppendElement(item, r.typ(0), r.values[0])
		return textOf(vector.String(item))
	})(args, result)
}

// inOrder moves each element as its bytes, whatever its type.
func inOrder(dst []byte, args vectors, i int) ([]byte, error) {
	items := args[0].Peek(i).Str
	if first, _ := types.CutElement(textType, cmp.Or(items, "\x00")); first.Str == "" { // then none has a key
		for items != "" {
			var value types.Value
			value, items = types.CutElement(textType, items[1:])
			dst = types.AppendElement(dst, textType, value)
		}
		return dst, nil
	}
	keys, places := vector.New(types.Of(bytea)), vector.New(types.Of(bigint)) // the places settle ties
	for rest := items; rest != ""; {
		var key types.Value
		key, rest = types.CutElement(textType, rest)
		keys.AppendValue(key)
		places.AppendValue(types.IntValue(int64(len(items) - len(rest))))
		_, rest = types.CutElement(textType, rest)
	}
	for _, row := range vector.Sort(&vector.Batch{Cols: vectors{keys, places}, Len: keys.Len}, []vector.SortKey{{Col: 0}, {Col: 1}}) {
		value, _ := types.CutElement(textType, items[places.Rank(int(row)):])
		dst = types.AppendElement(dst, textType, value)
	}
	return dst, nil
}

func joinDelimited(r *row) (types.Value, error) {
	var out []byte
	none := true
	for item := range types.Elements(textType, r.values[0]) {
		if item.Null {
			continue
		}
		value, rest := types.CutElement(textType, item.Str)
		if delimiter, _ := types.CutElement(textType, rest); !none {
			out = append(out, delimiter.Str...)
		}
		out, none = append(out, value.Str...), false
	}
	return types.Value{Str: vector.String(out), Null: none}, nil
}

func enclosing(open, end string) binder {
	return strict(func(r *row) (types.Value, error) {
		var items []string
		for _, v := range r.elements(0) {
			items = append(items, v.Str)
		}
		return r.jsonResult(open + strings.Join(items, ", ") + end)
	})
}

func mode(r *row, sorted []types.Value) (types.Value, error) {
	best, most := sorted[0], 0
	for start, end := 0, 0; start < len(sorted); start = end {
		for end < len(sorted) && types.Compare(r.result, sorted[start], sorted[end]) == 0 {
			end++
		}
		if end-start > most {
			best, most = sorted[start], end-start
		}
	}
	return best, nil
}

func interpolate(k types.Kind, sorted []types.Value, share float64) (types.Value, error) {
	place, beyond := math.Modf(share * float64(len(sorted)-1))
	low := sorted[int(place)]
	if beyond == 0 {
		return low, nil
	}
	high := sorted[int(place)+1]
	if k == f8 {
		return floatOf(low.Float() + beyond*(high.Float()-low.Float()))
	}
	step, err := types.UnpackSpan(high.Bits).Plus(types.UnpackSpan(low.Bits).Neg()).Times(beyond)
	if err != nil {
		return types.Null, err
	}
	return spanOf(types.UnpackSpan(low.Bits).Plus(step))
}
