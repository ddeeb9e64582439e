package bind

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// Statement is what can be planned: a query, an INSERT, or an UPDATE, DELETE or MERGE.
//
// The last three take two plans. With no Sink, the plan gives the paths of the files of Rows that hold a row
// to be changed, each with at least the count of those rows.
// With one, it writes all of Rows again, changed.
type Statement struct {
	Syntax ast.Statement
	Sink   *tabular.Sink
	// Rows is also what a table with an empty name means.
	Rows *tabular.Table
	// Tables holds further tables, which take the place of any others of their names.
	Tables map[string]*tabular.Table
	// Then, if set, is a second part that shares the parameters. Only Describe looks at it.
	Then *Statement
	// Path, if set, is where its functions and types are looked for.
	Path []string
	// IsBinary, if set, picks the columns that are sent in the binary format, in which a type such as regclass is a
	// number and not a name.
	IsBinary func(column int) bool
	// Overflowed, if set, is the result's columns in a plan in which a decimal has overflowed.
	Overflowed []tabular.Field
}

func (b *binder) statement(s Statement) relation {
	b.given, b.path = s.Rows, s.Path
	for name, table := range s.Tables {
		b.tables[[2]string{"", name}] = table
	}
	switch syntax := s.Syntax.(type) {
	case *ast.Insert:
		b.overriding = syntax.Overriding
		return b.insert(syntax, s.Sink)
	case *ast.Update:
		if s.Sink == nil {
			return b.filesToUpdate(syntax)
		}
		return b.update(syntax, s.Sink)
	case *ast.Merge:
		if s.Sink == nil {
			return b.filesToUpdate(&ast.Update{
				With: syntax.With, Table: syntax.Table, From: []ast.Table{syntax.Source}, Where: syntax.On,
			})
		}
		b.overriding = syntax.Overriding
		return b.merge(syntax, s.Sink)
	default:
		query, _ := syntax.(*ast.Select)
		return b.query(query, nil)
	}
}

// targetOrdinals finds the named columns, or with no names all of them.
func targetOrdinals(sink *tabular.Sink, names []string, repeated sqlerr.Code) (indexes []int) {
	for i := 0; names == nil && i < len(sink.Fields); i++ {
		indexes = append(indexes, i)
	}
	for _, name := range names {
		index, err := tabular.FindField(sink.Fields, sink.Name, name)
		check(0, err)
		if slices.Contains(indexes, index) {
			fail(0, repeated, `column "%s" specified more than once`, name)
		}
		indexes = append(indexes, index)
	}
	return indexes
}

func checkWidth(values int, indexes []int, named []string) {
	if values > len(indexes) {
		fail(0, sqlerr.SyntaxError, "INSERT has more expressions than target columns")
	} else if values < len(named) {
		fail(0, sqlerr.SyntaxError, "INSERT has more target columns than expressions")
	}
}

func (b *binder) insert(s *ast.Insert, sink *tabular.Sink) relation {
	indexes, outer := targetOrdinals(sink, s.Columns, sqlerr.DuplicateColumn), b.with(s.With, nil)
	r := relation{node: oneRow()}
	switch q := s.Query; {
	case q == nil:
	case q.Values != nil && q.OrderBy == nil && q.Limit == nil && q.Offset == nil:
		checkWidth(len(q.Values[0]), indexes, s.Columns)
		r = b.values(q.Values, b.with(q.With, outer), func(c *clause, i int, e ast.Expr) *plan.Expr {
			b.checkAssignable(sink, indexes[i], e, b.overriding)
			return c.assigned(e, sink.Fields[indexes[i]])
		})
	default:
		r = b.openQuery(q, outer)
		checkWidth(len(r.columns), indexes, s.Columns)
		for _, index := range indexes[:len(r.columns)] {
			b.checkAssignable(sink, index, nil, b.overriding)
		}
	}
	values := make([]*plan.Expr, len(sink.Fields))
	for i, c := range r.columns {
		values[indexes[i]] = b.assign(c.value(), sink.Fields[indexes[i]], 0)
	}
	return b.write(r.node, sink, written{values: b.withDefaults(values, sink)})
}

func (b *binder) withDefaults(values []*plan.Expr, sink *tabular.Sink) []*plan.Expr {
	for i, f := range sink.Fields {
		if values[i] == nil {
			values[i] = b.defaultOf(f)
		}
	}
	return values
}

func (c *clause) assigned(e ast.Expr, f tabular.Field) *plan.Expr {
	if _, ok := e.(*ast.Default); ok {
		return c.defaultOf(f)
	}
	return c.assign(c.expr(e), f, e.Pos())
}

// assign converts a value as storing it in a column does.
func (b *binder) assign(e *plan.Expr, f tabular.Field, pos sqlerr.Pos) *plan.Expr {
	if e.Type == f.Type {
		return e
	}
	if !function.Assignable(e.Type.Kind, f.Type.Kind) {
		panic(sqlerr.New(sqlerr.DatatypeMismatch,
			`column "%s" is of type %s but expression is of type %s`,
			f.Name,
			f.Type.Kind,
			e.Type.Kind,
		).
			WithHint("You will need to rewrite or cast the expression.").At(pos))
	}
	if f.Type.Length <= 0 {
		return b.coerce(e, f.Type, pos)
	}
	whole := b.coerce(e, types.Of(f.Type.Kind), pos)
	return logical.Simplify(&plan.Expr{
		Op: plan.OpCall, Type: f.Type, Func: function.FitLength, Args: []*plan.Expr{whole},
	})
}

func (b *binder) defaultOf(f tabular.Field) (value *plan.Expr) {
	if f.Default == "" {
		return null(f.Type)
	}
	elsewhere(func() {
		c := b.clause("DEFAULT expressions", nil)
		value = b.assign(c.expr(storedExpr(f.Default)), f, 0)
		if c.subqueries != nil {
			refuse(0, "a subquery in a DEFAULT expression")
		}
	})
	return value
}

// written is what a statement makes of each row.
type written struct {
	values []*plan.Expr
	// The rest is for a statement that changes rows. old and action are for the sink's Changes, and the two columns
	// are as in plan.Write.
	old              []*plan.Expr
	action           *plan.Expr
	changed, dropped plan.ColID
}

// write gives a row for each file written, and for each task's count.
func (b *binder) write(input plan.Node, sink *tabular.Sink, row written) relation {
	w := &plan.Write{
		Sink: *sink, Changed: row.changed, Dropped: row.dropped,
		File: b.columns.Add("file", textType), Count: b.columns.Add("rows", types.Of(types.Int8)),
	}
	p := logical.Projection{Columns: b.columns}
	for i, value := range row.values {
		w.Cols = append(w.Cols, p.Column(sink.Fields[i].Name, value))
	}
	var others []plan.ColID
	if sink.Changes != nil {
		others = logical.Map(append([]*plan.Expr{row.action}, row.old...), func(e *plan.Expr) plan.ColID {
			return p.Column("", e)
		})
	}
	w.Input = logical.Project(input, p.Defs)
	b.applyRules(w)
	if others != nil {
		w.ChangeCols = slices.Concat(w.Cols, others)
	}
	return relation{
		node:    w,
		columns: []column{{name: "file", expr: b.columns.Ref(w.File)}, {name: "rows", expr: b.columns.Ref(w.Count)}},
	}
}
