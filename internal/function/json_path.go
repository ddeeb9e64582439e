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
	define("@?", params[:2], boolean, 0, withPath(operatorPath, pathCall.exists))
	define("@@", params[:2], boolean, 0, withPath(operatorPath, pathCall.match))
	asArray := func(all []string) (types.Value, error) { return textOf(jsonb.NewArray(all)) }
	first := func(all []string) (types.Value, error) { return jsonAs(doc, append(all, "")[0]), nil }
	for suffix, mode := range map[string]pathMode{"": plainPath, "_tz": zonedPath} {
		named := func(name string, returns types.Kind, traits Trait, bind binder) {
			define("jsonb_path_"+name+suffix, params, returns, traits, bind).optional(2)
			ArgumentNames["jsonb_path_"+name+suffix] = Parameters{[]string{"target", "path", "vars", "silent"}, "{}"}
		}
		named("exists", boolean, 0, withPath(mode, pathCall.exists))
		named("match", boolean, 0, withPath(mode, pathCall.match))
		named("query", doc, Set, withItems(mode, textsOf))
		named("query_array", doc, 0, withItems(mode, asArray))
		named("query_first", doc, 0, withItems(mode, first))
	}
}

type pathMode uint8

const (
	plainPath pathMode = iota
	// zonedPath may compare times that have a zone with those that have none.
	zonedPath
	operatorPath
)

// readByTemplate reads a time as the SQL standard says, to the letter.
func readByTemplate(text, template string) (types.Moment, error) {
	s := timeScanner{text: text, standard: true}
	return s.scan(timeTemplate(template))
}

// withPath compiles the second argument again only when it changes. An operator is silent, and has no variables.
func withPath(mode pathMode, use func(pathCall) (types.Value, error)) binder {
	return func(args []Arg, result types.Type) Kernel {
		var source string
		var path *jsonpath.Path
		return strict(func(r *row) (_ types.Value, err error) {
			if path == nil || r.str(1) != source {
				source = strings.Clone(r.str(1))
				path, err = jsonpath.Compile(source, r.account)
				if err != nil {
					return types.Null, err
				}
				path.ReadTime = readByTemplate
				if mode == zonedPath {
					path.Zone = &r.locale.Zone
				}
			}
			if mode == operatorPath {
				return use(pathCall{path, r.str(0), "", true})
			}
			return use(pathCall{path, r.str(0), r.strOr(2, "{}"), r.intOr(3, 0) != 0})
		})(args, result)
	}
}

func withItems(mode pathMode, use func([]string) (types.Value, error)) binder {
	return withPath(mode, func(c pathCall) (types.Value, error) {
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
		all, size = append(all, item), size+len(item)+overhead
		if size > maxText() {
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
