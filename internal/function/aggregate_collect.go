package function

import (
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
	define(InOrder, of(bytea), Any, Total, bindInOrder)
	defineRecipe("array_agg", of(Element), Array, Recipe{Inner: Collect})
	const concatenate = "concatenate bytes"
	defineStates(concatenate, bytea, concatenateRow, func(state, other []byte) []byte {
		delimiter, _, joined := types.CutBytes(vector.String(other))
		return append(append(state, delimiter...), joined...)
	})
	for _, k := range of(text, bytea) {
		defineRecipe("string_agg", of(k, k), k, Recipe{Pack: "with delimiter", Inner: Collect, Finish: "join " + k.Short(),
			Faster: &Recipe{Pack: "with delimiter", Inner: concatenate, Finish: "concatenated " + k.Short()}})
		define("concatenated "+k.Short(), of(bytea), k, 0, strict(func(r *row) (types.Value, error) {
			_, _, joined := types.CutBytes(r.str(0))
			return textOf(joined)
		}))
		define("with delimiter", of(k, k), bytea, Total|SeesNulls, bindDelimited)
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

func bindItem(bound []Arg, result types.Type) Kernel {
	var key []byte
	var value types.Value
	return appending(func(dst []byte, args vectors, row int) ([]byte, error) {
		key = key[:0]
		for i := 1; i < len(args); i += 3 {
			start, descending, nullsFirst := len(key), args[i+1].Data[row] != 0, args[i+2].Data[row] != 0
			args[i].Load(&value, row)
			key = types.AppendKey(key, bound[i].Type, value)
			for at := start + 1; descending && at < len(key); at++ {
				key[at] = ^key[at]
			}
			if value.Null && nullsFirst {
				key[start] = 0
			}
		}
		args[0].Load(&value, row)
		return types.AppendElement(types.AppendString(dst, vector.String(key)), bound[0].Type, value), nil
	})(bound, result)
}

// bindInOrder moves each element as its bytes, whatever its type.
func bindInOrder(bound []Arg, result types.Type) Kernel {
	keys, places := new(vector.Vector), new(vector.Vector) // the places settle ties
	return appending(func(dst []byte, args vectors, i int) ([]byte, error) {
		items := args[0].Peek(i).Str
		dst = slices.Grow(dst, len(items))
		keys.Reset(types.Of(bytea))
		places.Reset(types.Of(bigint))
		for rest := items; rest != ""; {
			key, _, value := types.CutBytes(rest)
			if _, _, rest = types.CutBytes(value); key == "" { // then none has a key
				dst = append(dst, value[:len(value)-len(rest)]...)
				continue
			}
			keys.Data = append(keys.Data, key...)
			keys.EndString()
			places.AppendWide(types.Widen(int64(len(items) - len(value))))
		}
		for _, row := range vector.Sort(&vector.Batch{Cols: vectors{keys, places}, Len: keys.Len}, []vector.SortKey{{Col: 0}, {Col: 1}}) {
			value := items[places.Rank(int(row)):]
			_, _, rest := types.CutBytes(value)
			dst = append(dst, value[:len(value)-len(rest)]...)
		}
		return dst, nil
	})(bound, result)
}

// bindDelimited makes an array of the value and the delimiter, or NULL for a NULL value.
func bindDelimited(bound []Arg, result types.Type) Kernel {
	pack := appending(func(dst []byte, args vectors, i int) ([]byte, error) {
		if dst = types.AppendString(dst, vector.String(args[0].Bytes(i))); args[1].IsNull(i) {
			return types.AppendString(dst, ""), nil
		}
		return types.AppendString(dst, vector.String(args[1].Bytes(i))), nil
	})(bound, result)
	return func(out *vector.Vector, args vectors, n int) error {
		defer out.AddNulls(args[0])
		return pack(out, args, n)
	}
}

// concatenateRow keeps a state that is the result so far, after its first delimiter as an element.
func concatenateRow(state []byte, arg *vector.Vector, i int) []byte {
	value, _, rest := types.CutBytes(vector.String(arg.Bytes(i)))
	delimiter, _, _ := types.CutBytes(rest)
	if len(state) == 0 {
		return append(types.AppendString(state, delimiter), value...)
	}
	return append(append(state, delimiter...), value...)
}

func joinDelimited(r *row) (types.Value, error) {
	out, none := make([]byte, 0, len(r.str(0))), true
	for items := r.str(0); items != ""; {
		item, null, rest := types.CutBytes(items)
		if items = rest; null {
			continue
		}
		value, _, rest := types.CutBytes(item)
		if delimiter, _, _ := types.CutBytes(rest); !none {
			out = append(out, delimiter...)
		}
		out, none = append(out, value...), false
	}
	return types.Value{Str: vector.String(out), Null: none}, nil
}

// itemBreak starts a line for each row or array in json_agg but the first.
const itemBreak = "\n "

func enclosing(open, end string) binder {
	return strict(func(r *row) (types.Value, error) {
		out, first := append(make([]byte, 0, 2*len(r.str(0))), open...), true
		for item := range types.Elements(r.typ(0).Element(), r.values[0]) {
			if first {
				out, first = append(out, strings.TrimPrefix(item.Str, itemBreak)...), false
			} else {
				out = append(append(out, ", "...), item.Str...)
			}
		}
		return r.jsonResult(vector.String(append(out, end...)))
	})
}
