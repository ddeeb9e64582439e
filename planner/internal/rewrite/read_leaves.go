package rewrite

import (
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// readLeaves has a scan read the one field of a struct that a constant path names, in place of the whole struct.
func readLeaves(q *logical.Query) {
	if !slices.ContainsFunc(*q.Columns, func(c plan.ColumnInfo) bool { return c.Type.Shape != "" }) {
		return
	}
	r := &leafReading{columns: q.Columns, known: map[leafPath]plan.ColID{}}
	eachOperator(q, func(n plan.Node) plan.Node {
		r.inputs = n.Inputs()
		return n.MapExprs(r.rewrite).WithInputs(r.inputs...)
	})
}

// leafPath is a column and the names of the fields within it, each after a tabular.PathSeparator.
type leafPath struct {
	root  plan.ColID
	names string
}

type leafReading struct {
	columns *plan.Columns
	known   map[leafPath]plan.ColID
	// inputs are those of the operator whose expressions are being rewritten.
	inputs []plan.Node
}

// pathOf follows a chain of operators down into a column's structs, and returns where it ends.
func pathOf(e *plan.Expr) (path leafPath, end types.Nested, ok bool) {
	if e.Op == plan.OpColumn {
		return leafPath{root: e.Col}, e.Type.Nested(), e.Type.Shape != ""
	}
	if e.Op != plan.OpCall || !slices.Contains([]string{function.Member, "->", "->>", "#>", "#>>"}, e.Func) ||
		e.Args[1].Op != plan.OpConst || e.Args[1].Value.Null || e.Args[1].Type.Kind.Element() != types.Text {
		return path, end, false
	}
	names := []types.Value{e.Args[1].Value}
	if e.Args[1].Type.Kind.IsArray() {
		names = slices.Collect(types.Elements(types.Of(types.Text), e.Args[1].Value))
	}
	path, end, ok = pathOf(e.Args[0])
	for i := 0; ok && i < len(names); i++ {
		end, ok = end.Field(names[i].Str, false)
		path.names, ok = path.names+tabular.PathSeparator+names[i].Str, ok && !names[i].Null
	}
	return path, end, ok
}

func (r *leafReading) rewrite(e *plan.Expr) *plan.Expr {
	path, end, ok := pathOf(e)
	// These kinds have the same text in JSON as in SQL, and the same digits as jsonb and as themselves.
	k := end.Leaf.Kind
	isPlain := k == types.Text || k.IsInteger() || k == types.Bool || end.Leaf.IsDecimal()
	if ok && end.Form == "" && !k.IsJSON() && (e.IsCall(function.Member) || e.Type.Kind == types.Text) {
		switch leaf := r.provide(path, end.Leaf); {
		case leaf == nil:
		case e.IsCall(function.Member) || isPlain:
			return logical.Cast(leaf, e.Type)
		default:
			asJSON := &plan.Expr{Op: plan.OpCall, Type: types.Of(types.JSONB), Func: "to_jsonb", Args: conditions{leaf}}
			noPath := plan.Const(types.Of(types.Text).Array(), types.TextValue(""))
			return &plan.Expr{Op: plan.OpCall, Type: e.Type, Func: "#>>", Args: conditions{asJSON, noPath}}
		}
	}
	return withoutText(e.MapArgs(r.rewrite))
}

// withoutText casts an integer to another number directly, where the query takes it by way of its text.
func withoutText(e *plan.Expr) *plan.Expr {
	if e.Op != plan.OpCast || !e.Type.Kind.IsNumber() || e.Args[0].Op != plan.OpCast ||
		e.Args[0].Type != types.Of(types.Text) {
		return e
	}
	if number := e.Args[0].Args[0]; number.Type.Kind.IsInteger() {
		return logical.Cast(number, e.Type)
	}
	return e
}

// provide returns a column of the inputs that holds a leaf, or nil if its struct does not come straight from a scan.
func (r *leafReading) provide(path leafPath, t types.Type) *plan.Expr {
	for i, input := range r.inputs {
		if extended := r.extend(input, path, t); extended != nil {
			r.inputs[i] = extended
			return r.columns.Ref(r.known[path])
		}
	}
	return nil
}

func (r *leafReading) extend(n plan.Node, path leafPath, t types.Type) plan.Node {
	switch n := n.(type) {
	case *plan.Scan:
		if !slices.Contains(n.Cols, path.root) {
			return nil
		}
		whole, scan := n.Field(path.root), *n
		suffix := strings.ReplaceAll(path.names, tabular.PathSeparator, ".")
		if r.known[path] == 0 {
			r.known[path] = r.columns.Add((*r.columns)[path.root].Name+suffix, t)
		}
		if !slices.Contains(n.Cols, r.known[path]) {
			leaf := tabular.Field{
				Name: whole.Name + suffix, Source: whole.Stored() + path.names, Type: t, Mapping: whole.Mapping,
			}
			scan.Cols, scan.Fields = append(slices.Clip(n.Cols), r.known[path]), append(slices.Clip(n.Fields), leaf)
		}
		return &scan
	case *plan.Filter, *plan.Project, *plan.Join, *plan.Sort, *plan.Limit, *plan.Window, *plan.Unnest:
		inputs := n.Inputs()
		for i, input := range inputs {
			if !input.Output().Has(path.root) {
				continue
			}
			inputs[i] = r.extend(input, path, t)
			if inputs[i] != nil {
				return n.WithInputs(inputs...)
			}
			break
		}
	}
	return nil
}
