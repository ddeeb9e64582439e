package function

import (
	"iter"
	"slices"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// The aggregates that need all of a group's values make an item of each: a delimiter, a text and a sort key, as three
// elements of an array. Their state is items, one after another.
const (
	// Item(packed, key, descending, nulls first, key, …) adds to a delimiter and a text what they are ordered by.
	Item = "item to collect"
	// Collect gathers items, and leaves them for a List's scalar function.
	Collect = "collect items"
	// FirstItem is like Collect, but keeps only the item that would come first.
	FirstItem = "first item"
)

// List joins the texts of items in the order of their keys, with each one's delimiter before it unless it is the first.
//
// Its name is that of a scalar function of items, and of an aggregate. The aggregate's accumulator only gathers items,
// as Collect's does, and the operator that has them all joins them. So nothing may merge its results, except those of a
// partial aggregation. Either gives the type that the planner knows.
type List struct{ Open, Close string }

const joinItems, joinInBrackets, joinInBraces = "join items", "join items in brackets", "join items in braces"

var lists = map[string]*List{joinItems: {}, joinInBrackets: {"[", "]"}, joinInBraces: {"{ ", " }"}}

// ListOf returns the List that a function is, or nil.
func ListOf(name string) *List { return lists[name] }

// asArray makes an array of values.
var asArray = Recipe{Pack: "as element", Inner: joinItems}

func init() {
	define(Item, of(Any), bytea, CannotFail|Variadic|SeesNulls, bindItem)
	add := func(items []byte, arg *vector.Vector, i int) []byte {
		return vector.AppendDoubling(items, arg.Bytes(i))
	}
	gather := func(types.Type) Accumulator { return &byteStates{step: add} }
	defineAggregate(Collect, of(Any), bytea, Collect, gather).OrderSensitive = true
	first := func(types.Type) Accumulator { return &byteStates{step: keepFirstItem} }
	defineAggregate(FirstItem, of(Any), bytea, FirstItem, first).OrderSensitive = true
	for name, list := range lists {
		defineAggregate(name, of(Any), Any, name, gather).OrderSensitive = true
		define(name, of(Any), Any, CannotFail, list.bind)
	}

	define(asArray.Pack, of(Any), bytea, CannotFail|SeesNulls, bindElement)
	defineRecipe("array_agg", of(Element), Array, asArray)
	for _, k := range of(text, bytea) {
		define("with delimiter", of(k, k), bytea, CannotFail|SeesNulls, bindDelimited)
		defineRecipe("string_agg", of(k, k), k, Recipe{Pack: "with delimiter", Inner: joinItems})
	}
	defineJSONLists()
}

func defineJSONLists() {
	packed := func(delimiter, text string, err error) (types.Value, error) {
		return types.TextValue(vector.String(types.AppendString(types.AppendString(nil, delimiter), text))), err
	}
	define("json item", of(Any), bytea, CannotFail|SeesNulls, lenient(func(r *row) (types.Value, error) {
		if k := r.typ(0).Kind; (k == types.Record || k.IsArray()) && !r.values[0].Null {
			return packed(", \n ", r.json(0), nil)
		}
		return packed(", ", r.json(0), nil)
	}))
	define("jsonb item", of(Any), bytea, SeesNulls, lenient(func(r *row) (types.Value, error) {
		item, err := jsonb.Canonical(r.json(0))
		return packed(", ", item, err)
	}))
	define("json member", of(Any, Any), bytea, SeesNulls, lenient(func(r *row) (types.Value, error) {
		member, err := r.member(0)
		return packed(", ", member, err)
	}))
	define("canonical jsonb", of(types.JSONB), types.JSONB, 0, strict(func(r *row) (types.Value, error) {
		return r.jsonResult(r.str(0))
	}))
	defineRecipe("json_agg", of(Any), types.JSON, Recipe{Pack: "json item", Inner: joinInBrackets})
	defineRecipe("jsonb_agg", of(Any), types.JSONB, Recipe{Pack: "jsonb item", Inner: joinInBrackets})
	defineRecipe("json_object_agg", of(Any, Any), types.JSON, Recipe{Pack: "json member", Inner: joinInBraces})
	defineRecipe(
		"jsonb_object_agg",
		of(Any, Any),
		types.JSONB,
		Recipe{Pack: "json member", Inner: joinInBraces, Finish: "canonical jsonb"},
	)
}

func bindElement(bound []Arg, result types.Type) Kernel {
	var element []byte
	var value types.Value
	return appending(func(dst []byte, args vectors, i int) ([]byte, error) {
		args[0].Load(&value, i)
		element = types.AppendElement(element[:0], bound[0].Type, value)
		return types.AppendString(types.AppendString(dst, ""), vector.String(element)), nil
	})(bound, result)
}

func bindDelimited(bound []Arg, result types.Type) Kernel {
	return nullWithFirst(appending(func(dst []byte, args vectors, i int) ([]byte, error) {
		var delimiter []byte
		if !args[1].IsNull(i) {
			delimiter = args[1].Bytes(i)
		}
		return types.AppendString(types.AppendString(dst, vector.String(delimiter)), vector.String(args[0].Bytes(i))),
			nil
	})(bound, result))
}

func bindItem(bound []Arg, result types.Type) Kernel {
	var key []byte
	var value types.Value
	return nullWithFirst(appending(func(dst []byte, args vectors, row int) ([]byte, error) {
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
		return types.AppendString(append(dst, args[0].Bytes(row)...), vector.String(key)), nil
	})(bound, result))
}

// nullWithFirst makes a kernel's result NULL where its first argument is.
func nullWithFirst(kernel Kernel) Kernel {
	return func(out *vector.Vector, args vectors, n int) error {
		err := kernel(out, args, n)
		if err == nil {
			out.AddNulls(args[0])
		}
		return err
	}
}

func cutItem(items string) (delimiter, text, key, rest string) {
	delimiter, _, rest = types.CutBytes(items)
	text, _, rest = types.CutBytes(rest)
	key, _, rest = types.CutBytes(rest)
	return delimiter, text, key, rest
}

func keepFirstItem(state []byte, arg *vector.Vector, i int) []byte {
	item := arg.Bytes(i)
	if len(state) > 0 {
		_, _, key, _ := cutItem(vector.String(item))
		if _, _, known, _ := cutItem(vector.String(state)); known <= key {
			return state
		}
	}
	return append(state[:0], item...)
}

// Runs cuts items into short runs that have one key, and yields each after that key.
func Runs(items string) iter.Seq2[string, string] {
	const longEnough = 4 << 10
	return func(yield func(key, run string) bool) {
		for items != "" {
			_, _, key, rest := cutItem(items)
			for rest != "" && len(items)-len(rest) < longEnough {
				_, _, next, after := cutItem(rest)
				if next != key {
					break
				}
				rest = after
			}
			if !yield(key, items[:len(items)-len(rest)]) {
				return
			}
			items = rest
		}
	}
}

// Append joins items that are in order. If they are the first, it opens the list.
func (l *List) Append(dst []byte, items string, first bool) []byte {
	for items != "" {
		delimiter, text, _, rest := cutItem(items)
		if first {
			delimiter, first = l.Open, false
		}
		dst, items = append(append(dst, delimiter...), text...), rest
	}
	return dst
}

func (l *List) bind(bound []Arg, result types.Type) Kernel {
	keys, indexes := new(vector.Vector), new(vector.Vector) // the indexes settle ties
	return appending(func(dst []byte, args vectors, i int) ([]byte, error) {
		items := args[0].Peek(i).Str
		if items == "" {
			return dst, nil
		}
		dst = slices.Grow(dst, len(items)+len(l.Open)+len(l.Close))
		if _, _, key, _ := cutItem(items); key == "" { // then none has a key
			return append(l.Append(dst, items, true), l.Close...), nil
		}
		keys.Reset(types.Of(bytea))
		indexes.Reset(types.Of(bigint))
		for rest := items; rest != ""; {
			indexes.AppendWide(types.Widen(int64(len(items) - len(rest))))
			_, _, key, after := cutItem(rest)
			keys.Data, rest = append(keys.Data, key...), after
			keys.EndString()
		}
		starts := append(vector.Values[int64](indexes), int64(len(items)))
		for n, row := range vector.Sort(
			&vector.Batch{Cols: vectors{keys, indexes}, Len: keys.Len}, []vector.SortKey{{Col: 0}, {Col: 1}},
		) {
			dst = l.Append(dst, items[starts[row]:starts[row+1]], n == 0)
		}
		return append(dst, l.Close...), nil
	})(bound, result)
}
