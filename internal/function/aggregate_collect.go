package function

import (
	"cmp"
	"slices"
	"strings"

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
	define("json item", of(Any), types.JSON, Total|SeesNulls, lenient(func(r *row) (types.Value, error) {
		if k := r.typ(0).Kind; (k == types.Record || k.IsArray()) && !r.values[0].Null {
			return textOf(itemBreak + r.json(0))
		}
		return toJSON(r)
	}))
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
	dst = slices.Grow(dst, len(items))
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
	out, none := make([]byte, 0, len(r.str(0))), true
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

// itemBreak starts a line for each row or array in json_agg but the first.
const itemBreak = "\n "

func enclosing(open, end string) binder {
	return strict(func(r *row) (types.Value, error) {
		var items []string
		for _, v := range r.elements(0) {
			items = append(items, v.Str)
		}
		return r.jsonResult(open + strings.TrimPrefix(strings.Join(items, ", "), itemBreak) + end)
	})
}
