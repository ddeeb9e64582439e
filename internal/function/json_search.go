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

// IsJSONSearch reports whether a name is one that JSONSearch gives.
func IsJSONSearch(name string) bool { return strings.HasPrefix(name, "search json") }

// JSONPick names a function of a text and some keys. It gives a shorter text, in which a search for a path that starts
// with one of the keys gives the same. A text that is not plainly valid stays as it is, for the search to judge.
const JSONPick = "pick members"

func bindPick(bound []Arg, result types.Type) Kernel {
	var keys []string
	for _, key := range bound[1:] {
		keys = append(keys, key.Const.Str)
	}
	return strict(func(r *row) (types.Value, error) {
		var ok bool
		r.buffer, ok = jsonb.Pick(r.buffer[:0], r.str(0), keys)
		if !ok {
			return textOf(r.str(0))
		}
		return textOf(vector.String(r.buffer))
	})(bound[:1], result).onFirst()
}

// onFirst makes a kernel of one argument take a call whose other arguments it has already dealt with.
func (k Kernel) onFirst() Kernel {
	return func(out *vector.Vector, args vectors, n int) error { return k(out, args[:1], n) }
}

func init() {
	define(JSONPick, of(text, text), text, Variadic|CannotFail, bindPick)
	for _, document := range of(types.JSON, types.JSONB) {
		for _, result := range of(document, text) {
			define(JSONSearch(document, result), of(text, text), result, Variadic,
				strict(func(r *row) (types.Value, error) {
					value, err := searchJSON(r, document)
					return jsonAs(result, value), err
				}))
		}
	}
}

func searchJSON(r *row, document types.Kind) (value string, err error) {
	var few [4]string
	path := few[:0]
	for i := range r.values[1:] {
		path = append(path, r.str(i+1))
	}
	value, ok := jsonb.Search(r.str(0), path)
	if ok && value != "" && document == types.JSONB {
		return jsonb.Canonical(value)
	} else if ok {
		return value, nil
	}
	value = r.str(0)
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
