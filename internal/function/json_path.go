package function

import (
	"strings"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/jsonpath"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
)

// pathCall is a path with what it is applied to.
type pathCall struct {
	path                *jsonpath.Path
	document, variables string
	// silent passes over the errors that come from the document.
	silent bool
}

func init() {
	const doc = types.JSONB
	params := of(doc, text, doc, boolean)
	define("@?", params[:2], boolean, 0, withPath(true, pathCall.exists))
	define("@@", params[:2], boolean, 0, withPath(true, pathCall.match))
	define("jsonb_path_exists", params, boolean, 0, withPath(false, pathCall.exists)).optional(2)
	define("jsonb_path_match", params, boolean, 0, withPath(false, pathCall.match)).optional(2)
	define("jsonb_path_query", params, doc, Set, withItems(textsOf)).optional(2)
	define("jsonb_path_query_array", params, doc, 0, withItems(func(all []string) (types.Value, error) { return textOf(jsonb.NewArray(all)) })).optional(2)
	define("jsonb_path_query_first", params, doc, 0, withItems(func(all []string) (types.Value, error) { return jsonAs(doc, append(all, "")[0]), nil })).optional(2)
	for name := range strings.FieldsSeq("exists match query query_array query_first") {
		ArgumentNames["jsonb_path_"+name] = Parameters{[]string{"target", "path", "vars", "silent"}, "{}"}
	}
}

// withPath compiles the second argument again only when it changes. An operator is silent, and has no variables.
func withPath(isOperator bool, use func(pathCall) (types.Value, error)) binder {
	return func(args []Arg, result types.Type) Kernel {
		var source string
		var path *jsonpath.Path
		return strict(func(r *row) (_ types.Value, err error) {
			if path == nil || r.str(1) != source {
				source = strings.Clone(r.str(1))
				if path, err = jsonpath.Compile(source); err != nil {
					return types.Null, err
				}
			}
			if isOperator {
				return use(pathCall{path, r.str(0), "", true})
			}
			return use(pathCall{path, r.str(0), r.strOr(2, "{}"), r.intOr(3, 0) != 0})
		})(args, result)
	}
}

func withItems(use func([]string) (types.Value, error)) binder {
	return withPath(false, func(c pathCall) (types.Value, error) {
		all, err := c.items()
		if err != nil {
			return types.Null, err
		}
		return use(all)
	})
}

func (c pathCall) excuse(err error) error {
	if c.silent && jsonpath.IsMismatch(err) {
		return nil
	}
	return err
}

func (c pathCall) items() (all []string, err error) {
	size := 0
	err = c.path.Each(c.document, c.variables, func(item string) error {
		const overhead = 16
		if all, size = append(all, item), size+len(item)+overhead; size > maxText() {
			return textTooLong()
		}
		return nil
	})
	return all, c.excuse(err)
}

func (c pathCall) exists() (types.Value, error) {
	found, err := c.path.Exists(c.document, c.variables)
	if err != nil {
		return types.Null, c.excuse(err)
	}
	return boolOf(found)
}

func (c pathCall) match() (types.Value, error) {
	switch all, err := c.items(); {
	case err != nil || (len(all) == 1 && all[0] == "null"):
		return types.Null, err
	case len(all) == 1 && jsonb.KindOf(all[0]) == jsonb.Boolean:
		return boolOf(all[0] == "true")
	default:
		return types.Null, c.excuse(sqlerr.New(sqlerr.SingleJSONItemRequired, "single boolean result is expected"))
	}
}
