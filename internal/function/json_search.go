package function

import (
	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/types"
)

// JSONSearch names a function of a text and some keys. It gives what casting the text to a kind of JSON and following
// the keys would, as JSON or as text.
func JSONSearch(document, result types.Kind) string {
	return "search " + document.String() + " for " + result.String()
}

func init() {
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
