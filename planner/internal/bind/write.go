package bind

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/parser"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// Statement is what can be planned: a query, an INSERT, or an UPDATE or DELETE.
//
// The last two take two plans. With no Sink, the plan gives the paths of the files of Rows that hold a row to be changed.
// With one, it writes all of Rows again, changed.
type Statement struct {
	Syntax ast.Statement
	Sink   *plan.Sink
	// Rows is also what a table with an empty name means.
	Rows *plan.Table
	// IsBinary, if set, picks the columns that are sent in the binary format, in which a type such as regclass is a number and not a name.
	IsBinary func(column int) bool
}

func (b *binder) statement(s Statement) relation {
	b.given = s.Rows
	switch syntax := s.Syntax.(type) {
	case *ast.Insert:
		return b.insert(syntax, s.Sink)
	case *ast.Update:
		if s.Sink == nil {
			return b.filesToUpdate(syntax)
		}
		return b.update(syntax, s.Sink)
	default:
		query, _ := syntax.(*ast.Select)
		return b.query(query, nil)
	}
}

// targetPlaces finds the named columns, or with no names all of them.
func targetPlaces(sink *plan.Sink, names []string, repeated sqlerr.Code) (places []int) {
	for i := 0; names == nil && i < len(sink.Fields); i++ {
		places = append(places, i)
	}
	for _, name := range names {
		place, err := plan.FindField(sink.Fields, sink.Name, name)
		if check(0, err); slices.Contains(places, place) {
			fail(0, repeated, `column "%s" specified more than once`, name)
		}
		places = append(places, place)
	}
	return places
}

func (b *binder) insert(s *ast.Insert, sink *plan.Sink) relation {
	places, outer := targetPlaces(sink, s.Columns, sqlerr.DuplicateColumn), b.with(s.With, nil)
	checkWidth := func(width int) {
		if width > len(places) {
			fail(0, sqlerr.SyntaxError, "INSERT has more expressions than target columns")
		} else if width < len(s.Columns) {
			fail(0, sqlerr.SyntaxError, "INSERT has more target columns than expressions")
		}
	}
	r := relation{node: oneRow()}
	switch q := s.Query; {
	case q == nil:
	case q.Values != nil && q.OrderBy == nil && q.Limit == nil && q.Offset == nil:
		checkWidth(len(q.Values[0]))
		r = b.values(q.Values, b.with(q.With, outer), func(c *clause, i int, e ast.Expr) *plan.Expr { return c.assigned(e, sink.Fields[places[i]]) })
	default:
		r = b.openQuery(q, outer)
		checkWidth(len(r.columns))
	}
	values := make([]*plan.Expr, len(sink.Fields))
	for i, c := range r.columns {
		values[places[i]] = b.assign(c.value(), sink.Fields[places[i]], 0)
	}
	for i, f := range sink.Fields {
		if values[i] == nil {
			values[i] = b.defaultOf(f)
		}
	}
	return b.write(r.node, sink, values, nil)
}

func (c *clause) assigned(e ast.Expr, f plan.Field) *plan.Expr {
	if _, ok := e.(*ast.Default); ok {
		return c.defaultOf(f)
	}
	return c.assign(c.expr(e), f, e.Pos())
}

// assign converts a value as storing it in a column does.
func (b *binder) assign(e *plan.Expr, f plan.Field, pos sqlerr.Pos) *plan.Expr {
	if e.Type == f.Type {
		return e
	}
	if !function.Assignable(e.Type.Kind, f.Type.Kind) {
		panic(sqlerr.New(sqlerr.DatatypeMismatch, `column "%s" is of type %s but expression is of type %s`, f.Name, f.Type.Kind, e.Type.Kind).
			WithHint("You will need to rewrite or cast the expression.").At(pos))
	}
	if f.Type.Length <= 0 {
		return b.coerce(e, f.Type, pos)
	}
	whole := b.coerce(e, types.Of(f.Type.Kind), pos)
	return logical.Simplify(&plan.Expr{Op: plan.OpCall, Type: f.Type, Func: function.FitLength, Args: []*plan.Expr{whole}})
}

func (b *binder) defaultOf(f plan.Field) (value *plan.Expr) {
	if f.Default == "" {
		return null(f.Type)
	}
	elsewhere(func() {
		c := b.clause("DEFAULT expressions", nil)
		if value = b.assign(c.expr(storedQuery(parser.Postgres, "select "+f.Default).Targets[0].Expr), f, 0); c.subqueries != nil {
			refuse(0, "a subquery in a DEFAULT expression")
		}
	})
	return value
}

// write gives a row for each file written, and for each task's count. If changed is set, only those rows count.
func (b *binder) write(input plan.Node, sink *plan.Sink, values []*plan.Expr, changed *plan.Expr) relation {
	p := logical.Projection{Columns: b.columns}
	w := &plan.Write{Sink: *sink, File: b.columns.Add("file", textType), Count: b.columns.Add("rows", types.Of(types.Int8))}
	for i, value := range values {
		w.Cols = append(w.Cols, p.Column(sink.Fields[i].Name, value))
	}
	if changed != nil {
		w.Changed = changed.Col
	}
	w.Input = logical.Project(input, p.Defs)
	return relation{node: w, columns: []column{{name: "file", expr: b.columns.Ref(w.File)}, {name: "rows", expr: b.columns.Ref(w.Count)}}}
}

// assignedValues lists what an UPDATE assigns, with NULL for DEFAULT.
func assignedValues(s *ast.Update) []ast.Target {
	return logical.Map(s.Set, func(t ast.Target) ast.Target {
		if _, ok := t.Expr.(*ast.Default); ok {
			t.Expr = &ast.Literal{Kind: ast.Null}
		}
		return t
	})
}

func (b *binder) filesToUpdate(s *ast.Update) relation {
	table, file := *b.given, plan.FileField
	file.Name = file.Source
	table.Fields = append(slices.Clip(table.Fields), file)
	b.given = &table
	q := &ast.Select{
		With: s.With, From: append([]ast.Table{updated(s)}, s.From...), Where: s.Where,
		Targets: append([]ast.Target{{Expr: &ast.Column{Name: file.Name}, Alias: "file"}}, assignedValues(s)...),
	}
	r := b.openQuery(q, nil)
	if b.volatile { // the second plan may choose other rows
		q.From, q.Where, q.Targets = q.From[:1], nil, q.Targets[:1]
		r = b.query(q, nil)
	}
	path := r.columns[0]
	return relation{node: &plan.Aggregate{Input: r.node, Keys: []plan.Def{{ID: path.expr.Col, Expr: path.expr}}}, columns: []column{path}}
}

// updated refers to the given rows by the name of the statement's table.
func updated(s *ast.Update) *ast.Named { return &ast.Named{Alias: s.Table.Alias} }

func (b *binder) update(s *ast.Update, sink *plan.Sink) relation {
	outer := b.with(s.With, nil)
	r := b.table(updated(s), outer, nil)
	c := b.clause(s.Command(), outer.with(r.columns))
	node, matches, partner := r.node, plan.True, relation{}
	if s.From != nil {
		one := &ast.Literal{Kind: ast.Number, Text: "1"}
		partner = b.openQuery(&ast.Select{Targets: append(assignedValues(s), ast.Target{Expr: one}), From: s.From, Where: s.Where, Limit: one}, c.scope)
		node = &plan.Join{Kind: plan.Left, Left: node, Right: partner.node, Lateral: true}
		matches = logical.Not(logical.IsNull(partner.columns[len(s.Set)].expr))
	} else if s.Where != nil {
		matches = choose(c.condition(s.Where, "WHERE"), plan.True, plan.False)
	}
	changed := b.columns.Define("changed", matches)
	node = logical.Project(c.attach(node), []plan.Def{changed})
	values := logical.Map(r.columns, func(col column) *plan.Expr { return col.expr })
	places := targetPlaces(sink, append([]string{}, logical.Map(s.Set, func(t ast.Target) string { return t.Alias })...), sqlerr.SyntaxError)
	for i, place := range places {
		var value *plan.Expr
		if _, isDefault := s.Set[i].Expr.(*ast.Default); isDefault || s.From == nil {
			value = c.assigned(s.Set[i].Expr, sink.Fields[place])
		} else {
			value = b.assign(partner.columns[i].value(), sink.Fields[place], s.Set[i].Expr.Pos())
		}
		values[place] = choose(changed.Ref(), value, values[place])
	}
	written := b.write(c.attach(node), sink, values, changed.Ref())
	w, _ := written.node.(*plan.Write)
	w.Drop = s.Set == nil
	return written
}
