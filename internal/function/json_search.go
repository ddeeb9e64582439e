package function

import (
	"strings"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// JSONSearch names a function of a text and some keys. It gives what casting the text to a kind of JSON and following
// the keys would, as JSON or as text.
func JSONSearch(document, result types.Kind) string {
	return "search " + document.String() + " for " + result.String()
}

// SearchedKind returns the kind of document that a JSONSearch takes its text for, or Unknown for any other function.
func SearchedKind(name string, result types.Kind) types.Kind {
	for _, document := range []types.Kind{types.JSON, types.JSONB} {
		if strings.HasPrefix(name, "search ") && name == JSONSearch(document, result) {
			return document
		}
	}
	return types.Unknown
}

// JSONPick names a function of a text and some keys, which checks that the text is a kind of JSON. It gives the member
// with each key, packed as the elements of an array are.
func JSONPick(document types.Kind) string { return "pick from " + document.String() }

// JSONPicked names what JSONSearch does, for a path that starts with a picked member. It takes JSONPick's result, the
// member's index, and the rest of the keys.
func JSONPicked(document, result types.Kind) string {
	return "picked " + document.String() + " as " + result.String()
}

func init() {
	for _, document := range of(types.JSON, types.JSONB) {
		define(JSONPick(document), of(text, text), text, Variadic, pickingMembers(document))
		for _, result := range of(document, text) {
			search := strict(func(r *row) (types.Value, error) {
				value, err := searchJSON(document, r.str(0), r.values[1:])
				return jsonAs(result, value), err
			})
			follow := strict(func(r *row) (types.Value, error) {
				value, err := followPicked(document, r.str(0), r.int(1), r.values[2:])
				return jsonAs(result, value), err
			})
			define(JSONSearch(document, result), of(text, text), result, Variadic, search)
			define(JSONPicked(document, result), of(text, bigint), result, 0, follow)
			define(JSONPicked(document, result), of(text, bigint, text), result, Variadic, follow)
		}
	}
}

// searchJSON gives nothing if the path leads nowhere.
func searchJSON(document types.Kind, text string, keys []types.Value) (value string, err error) {
	var few [4]string
	path := few[:0]
	for i := range keys {
		path = append(path, keys[i].Str)
	}
	value, ok := jsonb.Search(text, path)
	if ok {
		return asDocument(document, value)
	}
	value = text
	if document == types.JSONB {
		value, err = jsonb.Parse(value)
	} else {
		err = jsonb.Check(value)
	}
	for i := 0; i < len(path) && err == nil; i++ {
		value, _ = jsonb.Member(value, path[i])
	}
	if err != nil {
		return "", err
	}
	return value, nil
}

// asDocument takes a valid value, or nothing.
func asDocument(document types.Kind, value string) (string, error) {
	if value != "" && document == types.JSONB {
		return jsonb.Canonical(value)
	}
	return value, nil
}

func pickingMembers(document types.Kind) binder {
	return func(bound []Arg, result types.Type) Kernel {
		var keys []string
		for _, key := range bound[1:] {
			keys = append(keys, key.Const.Str)
		}
		members := make([]string, len(keys))
		pick := strict(func(r *row) (_ types.Value, err error) {
			isPlain := jsonb.Pick(r.str(0), keys, members)
			r.buffer = r.buffer[:0]
			for i := 0; i < len(keys) && err == nil; i++ {
				if !isPlain {
					members[i], err = searchJSON(document, r.str(0), []types.Value{types.TextValue(keys[i])})
				}
				r.buffer = types.AppendString(r.buffer, members[i])
			}
			return types.TextValue(vector.String(r.buffer)), err
		})(bound[:1], result)
		return func(out *vector.Vector, args vectors, n int) error { return pick(out, args[:1], n) }
	}
}

func followPicked(document types.Kind, picked string, index int64, keys []types.Value) (member string, err error) {
	for range index + 1 {
		member, _, picked = types.CutBytes(picked)
	}
	if len(keys) == 0 || member == "" {
		return asDocument(document, member)
	}
	return searchJSON(document, member, keys)
}
