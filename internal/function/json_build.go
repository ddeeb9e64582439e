package function

import (
	"slices"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
)

func init() {
	for _, k := range of(types.JSON, types.JSONB) {
		prefix := k.String()
		define("to_"+prefix, of(Any), k, 0, strict(toJSON))
		define(prefix+"_build_array", of(Any), k, Variadic|SeesNulls, lenient(func(r *row) (types.Value, error) {
			items := make([]string, len(r.values))
			for i := range items {
				items[i] = r.json(i)
			}
			return r.jsonResult(jsonb.NewArray(items))
		})).optional(1)
		define(prefix+"_build_object", of(Any), k, Variadic|SeesNulls, lenient(buildObject)).optional(1)
		define(prefix+"_object", of(texts, texts), k, 0, strict(objectOfTexts)).optional(1)
		define(prefix+"_strip_nulls", of(k), k, 0, strict(func(r *row) (types.Value, error) {
			return r.jsonResult(withoutNulls(r.str(0)))
		}))
	}
	const doc = types.JSONB
	define("row_to_json", of(types.Record, boolean), types.JSON, CannotFail, strict(toJSONLines)).optional(1)
	define("array_to_json", of(Array, boolean), types.JSON, CannotFail, strict(toJSONLines)).optional(1)
	define("jsonb_set_lax", of(doc, texts, doc, boolean, text), doc, SeesNulls, lenient(setLax)).optional(2)
	ArgumentNames["jsonb_set_lax"] = Parameters{
		[]string{"jsonb_in", "path", "replacement", "create_if_missing", "null_value_treatment"}, "true",
	}
	define("jsonb_pretty", of(doc), text, CannotFail, mapText(func(value string) string {
		return indented(value, "\n")
	}))
	define("||", of(doc, doc), doc, CannotFail, strict(joinJSON)).also("jsonb_concat")
	define("-", of(doc, text), doc, 0, strict(func(r *row) (types.Value, error) {
		return withoutKeys(r.str(0), r.values[1:])
	})).also("jsonb_delete")
	define("-", of(doc, texts), doc, 0, strict(func(r *row) (types.Value, error) {
		return withoutKeys(r.str(0), r.elements(1))
	}))
	define("-", of(doc, int4), doc, 0, strict(func(r *row) (types.Value, error) {
		if err := requireJSON(jsonb.Array, r.str(0)); err != nil {
			return types.Null, err
		}
		return jsonEdit{}.applyTo(r.str(0), []types.Value{types.TextValue(r.text(1))})
	}))
	define("#-", of(doc, texts), doc, 0,
		strict(func(r *row) (types.Value, error) {
			return jsonEdit{}.applyTo(r.str(0), r.elements(1))
		})).also("jsonb_delete_path")
	define("jsonb_set", of(doc, texts, doc, boolean), doc, 0, strict(func(r *row) (types.Value, error) {
		return jsonEdit{value: r.str(2), create: r.intOr(3, 1) != 0}.applyTo(r.str(0), r.elements(1))
	})).optional(1)
	define("jsonb_insert", of(doc, texts, doc, boolean), doc, 0, strict(func(r *row) (types.Value, error) {
		return jsonEdit{
			value: r.str(2), create: true, insert: true, after: int(r.intOr(3, 0)),
		}.applyTo(r.str(0), r.elements(1))
	})).optional(1)
}

func (r *row) json(i int) string { return string(r.locale.AppendJSON(nil, r.typ(i), r.values[i])) }

// jsonResult returns valid JSON as the function's type.
func (r *row) jsonResult(value string) (_ types.Value, err error) {
	if r.result.Kind == types.JSONB {
		value, err = jsonb.Canonical(value)
	}
	return types.TextValue(value), err
}

func toJSON(r *row) (types.Value, error) { return r.jsonResult(r.json(0)) }

// toJSONLines puts each part on a line of its own, if asked to.
func toJSONLines(r *row) (types.Value, error) {
	value := r.json(0)
	if r.intOr(1, 0) != 0 {
		value = value[:1] + rewritten(value, ",\n ", func(key, part string) string {
			return key + part
		}) + value[len(value)-1:]
	}
	return textOf(value)
}

func setLax(r *row) (types.Value, error) {
	edit := jsonEdit{value: r.str(2), create: r.intOr(3, 1) != 0}
	switch treatment := r.strOr(4, "use_json_null"); {
	case r.values[0].Null || r.values[1].Null || (r.has(3) && r.values[3].Null):
		return types.Null, nil
	case !r.values[2].Null && (!r.has(4) || !r.values[4].Null):
	case treatment == "use_json_null":
		edit.value = "null"
	case treatment == "delete_key":
		edit = jsonEdit{}
	case treatment == "return_target":
		return r.values[0], nil
	case treatment == "raise_exception":
		return failure(sqlerr.NullNotAllowed, "JSON value must not be null")
	default:
		return invalid(
			`null_value_treatment must be "delete_key", "return_target", "use_json_null", or "raise_exception"`,
		)
	}
	return edit.applyTo(r.str(0), r.elements(1))
}

// member writes arguments i and i+1 as a member of an object.
func (r *row) member(i int) (string, error) {
	if k := r.typ(i).Kind; r.values[i].Null || k.IsArray() || k.IsJSON() || k == types.Record {
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "the key of a JSON object must be a scalar, and not null")
	}
	return jsonb.Quote(jsonb.Text(r.json(i))) + " : " + r.json(i+1), nil
}

func buildObject(r *row) (_ types.Value, err error) {
	if len(r.values)%2 != 0 {
		return invalid("argument list must have even number of elements")
	}
	members := make([]string, len(r.values)/2)
	for i := range members {
		members[i], err = r.member(2 * i)
		if err != nil {
			return types.Null, err
		}
	}
	return r.jsonResult("{" + strings.Join(members, ", ") + "}")
}

func objectOfTexts(r *row) (types.Value, error) {
	pairs := &row{values: r.elements(0), result: r.result}
	dimensions, _ := types.SplitArray(r.values[0])
	matched := len(pairs.values)%2 == 0 && (len(dimensions) < 2 || (len(dimensions) == 2 && dimensions[1].Length == 2))
	if r.has(1) {
		keys, values := pairs.values, r.elements(1)
		pairs.values, matched = nil, len(keys) == len(values) && len(dimensions) < 2
		for i := 0; matched && i < len(keys); i++ {
			pairs.values = append(pairs.values, keys[i], values[i])
		}
	}
	if !matched {
		return failure(sqlerr.ArraySubscriptError, "there must be as many values as keys")
	}
	pairs.args = slices.Repeat([]Arg{{Type: textType}}, len(pairs.values))
	return buildObject(pairs)
}

// rewritten joins what f makes of each part of an array or object, and leaves out the empty.
func rewritten(value, separator string, f func(key, value string) string) string {
	var parts []string
	for element := range jsonb.Elements(value) {
		parts = append(parts, f("", element))
	}
	for key, member := range jsonb.Members(value) {
		parts = append(parts, f(jsonb.Quote(key)+":", member))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func withoutNulls(value string) string {
	value = strings.TrimSpace(value)
	if jsonb.KindOf(value) < jsonb.Array {
		return value
	}
	return value[:1] + rewritten(value, ",", func(key, part string) string {
		if key != "" && part == "null" {
			return ""
		}
		return key + withoutNulls(part)
	}) + value[len(value)-1:]
}

func indented(value, newline string) string {
	if jsonb.KindOf(value) < jsonb.Array {
		return value
	}
	inner := newline + "    "
	return value[:1] + rewritten(value, ",", func(key, part string) string {
		return inner + key + " "[:min(len(key), 1)] + indented(part, inner)
	}) + newline + value[len(value)-1:]
}

func joinJSON(r *row) (types.Value, error) {
	if jsonb.KindOf(r.str(0)) == jsonb.Object && jsonb.KindOf(r.str(1)) == jsonb.Object {
		return textOf(jsonb.NewObject(append(jsonb.Pairs(r.str(0)), jsonb.Pairs(r.str(1))...)))
	}
	var all []string
	for _, v := range r.values {
		all = slices.AppendSeq(all, jsonb.Elements(v.Str))
		if jsonb.KindOf(v.Str) != jsonb.Array {
			all = append(all, v.Str)
		}
	}
	return textOf(jsonb.NewArray(all))
}

func withoutKeys(value string, keys []types.Value) (types.Value, error) {
	named := func(key string) bool { return slices.Contains(keys, types.TextValue(key)) }
	switch jsonb.KindOf(value) {
	case jsonb.Object:
		return textOf(jsonb.NewObject(slices.DeleteFunc(jsonb.Pairs(value), func(p jsonb.Pair) bool {
			return named(p.Key)
		})))
	case jsonb.Array:
		return textOf(jsonb.NewArray(slices.DeleteFunc(slices.Collect(jsonb.Elements(value)),
			func(element string) bool {
				return jsonb.KindOf(element) == jsonb.String && named(jsonb.Text(element))
			})))
	default:
		return invalid("cannot delete from scalar")
	}
}

// jsonEdit replaces what is at the end of a path, or with no value deletes it.
type jsonEdit struct {
	value          string
	create, insert bool
	after          int
}

func (e jsonEdit) applyTo(value string, path []types.Value) (types.Value, error) {
	if jsonb.KindOf(value) < jsonb.Array {
		return invalid("cannot change a path in a scalar")
	}
	value, err := e.at(value, path)
	return types.TextValue(value), err
}

func (e jsonEdit) at(value string, path []types.Value) (string, error) {
	switch kind := jsonb.KindOf(value); {
	case len(path) > 0 && path[0].Null:
		return "", sqlerr.New(sqlerr.NullNotAllowed, "a path element is null")
	case len(path) == 0 || kind < jsonb.Array:
		return value, nil
	case kind == jsonb.Array:
		return e.inArray(slices.Collect(jsonb.Elements(value)), path)
	default:
		return e.inObject(jsonb.Pairs(value), path)
	}
}

func (e jsonEdit) inObject(pairs []jsonb.Pair, path []types.Value) (_ string, err error) {
	switch i := slices.IndexFunc(pairs, func(p jsonb.Pair) bool { return p.Key == path[0].Str }); {
	case i < 0:
		if e.create && len(path) == 1 {
			pairs = append(pairs, jsonb.Pair{Key: path[0].Str, Value: e.value})
		}
	case len(path) > 1:
		pairs[i].Value, err = e.at(pairs[i].Value, path[1:])
	case e.insert:
		err = sqlerr.New(sqlerr.InvalidParameterValue, "cannot replace existing key")
	case e.value == "":
		pairs = slices.Delete(pairs, i, i+1)
	default:
		pairs[i].Value = e.value
	}
	return jsonb.NewObject(pairs), err
}

func (e jsonEdit) inArray(all []string, path []types.Value) (string, error) {
	i, err := strconv.Atoi(path[0].Str)
	switch {
	case all == nil && !e.create:
		return "[]", nil
	case err != nil:
		return "", sqlerr.New(sqlerr.InvalidText, `path element is not an integer: "%s"`, path[0].Str)
	case i < 0:
		i += len(all)
	}
	switch {
	case i < 0 || i >= len(all):
		if e.create && len(path) == 1 {
			all = slices.Insert(all, min(max(i, 0), len(all)), e.value)
		}
	case len(path) > 1:
		all[i], err = e.at(all[i], path[1:])
	case e.insert:
		all = slices.Insert(all, i+e.after, e.value)
	case e.value == "":
		all = slices.Delete(all, i, i+1)
	default:
		all[i] = e.value
	}
	return jsonb.NewArray(all), err
}
