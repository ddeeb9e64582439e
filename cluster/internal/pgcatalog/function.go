package pgcatalog

import (
	"context"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/types"
)

// call is the arguments of one call of a function.
type call struct {
	*Catalog
	values []types.Value
	args   []function.Arg
}

type body func(call) (types.Value, error)

// overload is a function before it is tied to a statement's catalog.
type overload struct {
	name   string
	params []types.Type
	result types.Type
	traits function.Trait
	// bare marks one that does not need the catalog loaded.
	bare bool
	body body
}

var overloads = map[string][]*overload{}

// define adds the overloads of a signature such as "f(oid|text, bool?) text", in which | separates choices and ? marks
// what may be left out.
func define(signature string, f body) (added []*overload) {
	name, rest, _ := strings.Cut(signature, "(")
	params, result, _ := strings.Cut(rest, ") ")
	result, isSet := strings.CutPrefix(result, "setof ")
	lists, open := [][]types.Type{}, [][]types.Type{nil}
	for param := range strings.FieldsSeq(strings.ReplaceAll(params, ",", "")) {
		param, optional := strings.CutSuffix(param, "?")
		if optional {
			lists = append(lists, open...)
		}
		var longer [][]types.Type
		for choice := range strings.SplitSeq(param, "|") {
			for _, list := range open {
				longer = append(longer, append(slices.Clip(list), typeNamed(choice)))
			}
		}
		open = longer
	}
	for _, list := range append(lists, open...) {
		o := &overload{
			name: name, params: list, result: typeNamed(result), traits: either(isSet, function.Set, 0), body: f,
		}
		// One that takes no name fails for no row.
		if !slices.ContainsFunc(list, func(t types.Type) bool { return t.Kind == types.Text }) {
			o.traits |= function.CannotFail
		}
		added = append(added, o)
	}
	overloads[name] = append(overloads[name], added...)
	return added
}

// with gives overloads more traits.
func with(traits function.Trait, all []*overload) []*overload {
	for _, o := range all {
		o.traits |= traits
	}
	return all
}

func constant(v types.Value) body { return func(call) (types.Value, error) { return v, nil } }

// Functions returns the overloads of a name, if there are any.
func (c *Catalog) Functions(ctx context.Context, name string) (all []*function.Scalar, err error) {
	for _, o := range overloads[name] {
		if !o.bare && err == nil {
			err = c.load(ctx)
		}
		if o.bare && o.traits&function.Volatile != 0 && err == nil {
			_, err = c.store.Catalog(ctx)
			if err == nil {
				c.fork()
			}
		}
		kinds := make([]types.Kind, len(o.params))
		for i, t := range o.params {
			kinds[i] = t.Kind
		}
		all = append(all, function.CoordinatorOnly(name, kinds, o.result, o.traits,
			func(values []types.Value, args []function.Arg) (types.Value, error) {
				return o.body(call{c, values, args})
			}))
	}
	return all, err
}

// records makes the result of a function that gives rows of the columns that function.SetColumns names.
func records(name string, all [][]types.Value) types.Value {
	var array []byte
	for _, row := range all {
		array = types.AppendElement(array, types.Of(types.Record), function.RecordOf(function.SetColumns[name], row...))
	}
	return text(string(array))
}
