package function

import (
	"slices"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file holds the functions that read JSON values. Most are the same for json and jsonb.

// Member takes an object and a name, and reads that member as the type that the planner gives the call.
const Member = "typed member"

// SetColumns names the columns of the functions whose rows are records.
var SetColumns = map[string][]ColumnOfSet{}

// ColumnOfSet is a field of the records that a function gives.
type ColumnOfSet struct {
	Name string
	Type types.Type
}

func init() {
	for _, k := range of(types.JSON, types.JSONB) {
		prefix := k.String()
		for suffix, result := range map[string]types.Kind{"": k, "_text": text} {
			more := strings.Repeat(">", vector.Bit(result == text))
			define("->"+more, of(k, text), result, CannotFail|takesChildren,
				memberwise(func(_ types.Locale, _ types.Type, member string) (types.Value, error) {
					return jsonAs(result, member), nil
				}))
			define("->"+more, of(k, int4), result, CannotFail, strict(func(r *row) (types.Value, error) {
				array := r.str(0)
				if k == types.JSONB && jsonb.KindOf(array) < jsonb.Array { // which holds a scalar as an array of one
					array = "[" + array + "]"
				}
				return jsonAs(result, jsonElement(array, int(r.int(1)))), nil
			}))
			define("#>"+more, of(k, texts), result, CannotFail, strict(func(r *row) (types.Value, error) {
				return jsonAs(result, jsonAt(r.str(0), r.elements(1))), nil
			}))
			define(prefix+"_extract_path"+suffix, of(k, text), result, CannotFail|Variadic,
				strict(func(r *row) (types.Value, error) {
					return jsonAs(result, jsonAt(r.str(0), r.values[1:])), nil
				}))
			define(prefix+"_array_elements"+suffix, of(k), result, Set, strict(jsonRows(jsonb.Array,
				func(_, value string) types.Value {
					return jsonAs(result, value)
				})))
			SetColumns[prefix+"_array_elements"+suffix] = []ColumnOfSet{{"value", types.Of(result)}}
			define(prefix+"_each"+suffix, of(k), types.Record, Set, strict(jsonRows(jsonb.Object,
				func(key, value string) types.Value {
					return RecordOf(SetColumns[prefix+"_each"+suffix], types.TextValue(key), jsonAs(result, value))
				})))
			SetColumns[prefix+"_each"+suffix] = []ColumnOfSet{{"key", textType}, {"value", types.Of(result)}}
		}
		define(prefix+"_object_keys", of(k), text, Set, strict(jsonRows(jsonb.Object, func(key, _ string) types.Value {
			return types.TextValue(key)
		})))
		define(prefix+"_typeof", of(k), text, CannotFail, mapText(func(value string) string {
			return jsonb.KindOf(value).String()
		}))
		define(prefix+"_array_length", of(k), int4, 0, strict(func(r *row) (types.Value, error) {
			return types.IntValue(int64(len(slices.Collect(jsonb.Elements(r.str(0)))))),
				requireJSON(jsonb.Array, r.str(0))
		}))
	}
	for _, k := range of(types.JSON, types.JSONB) {
		define(Member, of(k, text), Any, takesChildren, typedMember)
	}
	const doc = types.JSONB
	contains := strict(func(r *row) (types.Value, error) { return boolOf(r.jsonContains(r.str(0), r.str(1), true)) })
	define("@>", of(doc, doc), boolean, CannotFail, contains).also("jsonb_contains")
	define("<@", of(doc, doc), boolean, CannotFail, swapped(contains)).also("jsonb_contained")
	define("?", of(doc, text), boolean, CannotFail, strict(func(r *row) (types.Value, error) {
		return boolOf(jsonHas(r.str(0), r.str(1)))
	}))
	alias("?", "jsonb_exists")
	for name, wanted := range map[string]bool{"?|": true, "?&": false} {
		define(name, of(doc, texts), boolean, CannotFail, strict(func(r *row) (types.Value, error) {
			return boolOf(slices.ContainsFunc(r.elements(1), func(key types.Value) bool {
				r.account.Work(len(r.str(0)))
				return !key.Null && jsonHas(r.str(0), key.Str) == wanted
			}) == wanted)
		})).also(map[bool]string{true: "jsonb_exists_any", false: "jsonb_exists_all"}[wanted])
	}
}

// RecordOf makes a record of the values, under the names and types of the columns.
func RecordOf(columns []ColumnOfSet, values ...types.Value) types.Value {
	var record []byte
	for i, c := range columns {
		record = types.AppendAttribute(record, types.Attribute{Name: c.Name, Type: c.Type, Value: values[i]})
	}
	return types.TextValue(vector.String(record))
}

// jsonAs returns a JSON value, which is empty if there is none, as itself or as text.
func jsonAs(k types.Kind, value string) types.Value {
	switch {
	case value == "" || (k == text && jsonb.KindOf(value) == jsonb.Null):
		return types.Null
	case k == text:
		return types.TextValue(jsonb.Text(value))
	default:
		return types.TextValue(value)
	}
}

func jsonElement(array string, i int) string {
	all := slices.Collect(jsonb.Elements(array))
	if i < 0 {
		i += len(all)
	}
	if i < 0 || i >= len(all) {
		return ""
	}
	return all[i]
}

func jsonAt(value string, path []types.Value) string {
	for _, step := range path {
		if step.Null {
			return ""
		} else if i, err := strconv.Atoi(step.Str); err == nil && jsonb.KindOf(value) == jsonb.Array {
			value = jsonElement(value, i)
		} else {
			value, _ = jsonb.Member(value, step.Str)
		}
	}
	return value
}

func requireJSON(kind jsonb.Kind, value string) error {
	if found := jsonb.KindOf(value); found != kind {
		return sqlerr.New(sqlerr.InvalidParameterValue, "expected a JSON %s, and found %s", kind, found)
	}
	return nil
}

func jsonRows(kind jsonb.Kind, f func(key, value string) types.Value) rowFunc {
	return func(r *row) (types.Value, error) {
		var rows []types.Value
		for value := range jsonb.Elements(r.str(0)) {
			rows = append(rows, f("", value))
		}
		for key, value := range jsonb.Members(r.str(0)) {
			rows = append(rows, f(key, value))
		}
		return types.ArrayValue(textType, rows), requireJSON(kind, r.str(0))
	}
}

func jsonHas(value, key string) bool {
	_, found := jsonb.Member(value, key)
	quoted := jsonb.Quote(key)
	return found || value == quoted || slices.Contains(slices.Collect(jsonb.Elements(value)), quoted)
}

// jsonContains lets an array contain a scalar only at the top.
func (r *row) jsonContains(whole, part string, top bool) bool {
	r.account.Work(len(whole))
	switch kind := jsonb.KindOf(part); {
	case top && kind < jsonb.Array && jsonb.KindOf(whole) == jsonb.Array:
		return r.jsonContains(whole, "["+part+"]", false)
	case kind != jsonb.KindOf(whole):
		return false
	case kind == jsonb.Object:
		return !slices.ContainsFunc(jsonb.Pairs(part), func(p jsonb.Pair) bool {
			r.account.Work(len(whole))
			member, found := jsonb.Member(whole, p.Key)
			return !found || !r.jsonContains(member, p.Value, false)
		})
	case kind == jsonb.Array:
		all := slices.Collect(jsonb.Elements(whole))
		for wanted := range jsonb.Elements(part) {
			if !slices.ContainsFunc(all, func(element string) bool { return r.jsonContains(element, wanted, false) }) {
				return false
			}
		}
		return true
	default:
		return whole == part ||
			(kind == jsonb.Number &&
				types.Compare(types.Of(types.JSONB), types.TextValue(whole), types.TextValue(part)) == 0)
	}
}
