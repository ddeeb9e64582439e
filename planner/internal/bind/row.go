package bind

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

func isRow(e ast.Expr) bool {
	_, ok := e.(*ast.Row)
	return ok
}

// fields binds a row's fields, or any other expression as a row of one.
func (c *clause) fields(e ast.Expr) (all []*plan.Expr) {
	row, ok := e.(*ast.Row)
	if !ok {
		return []*plan.Expr{c.expr(e)}
	}
	for _, field := range row.Fields {
		if star, ok := field.(*ast.Column); ok && star.Star {
			all = append(all, logical.Map(c.scope.inTable(star.Table, star.Pos()), func(col column) *plan.Expr {
				return c.read(col, star.Pos())
			})...)
		} else {
			all = append(all, c.expr(field))
		}
	}
	return all
}

// row makes a record. With no names its fields are f1, f2 and so on.
func (b *binder) row(names []string, fields []*plan.Expr) *plan.Expr {
	var args []*plan.Expr
	for i, field := range fields {
		name := fmt.Sprint("f", i+1)
		if names != nil {
			name = names[i]
		}
		args = append(args, text(name), b.typed(field))
	}
	// It is not folded, since a constant would not show its fields.
	return &plan.Expr{Op: plan.OpCall, Type: types.Of(types.Record), Func: function.MakeRow, Args: args}
}

func (b *binder) wholeRow(columns []column, pos sqlerr.Pos) *plan.Expr {
	if len(columns) == 1 && columns[0].scalar {
		return b.read(columns[0], pos)
	}
	requireAll(columns)
	names := logical.Map(columns, func(c column) string { return cmp.Or(c.fieldName, c.name) })
	row := b.row(names, logical.Map(columns, func(c column) *plan.Expr { return b.read(c, pos) }))
	side := columns[0].optional
	if side == nil || slices.ContainsFunc(columns, func(c column) bool { return c.optional != side }) {
		return row
	}
	return &plan.Expr{
		Op: plan.OpCall, Type: row.Type, Func: function.RowIfPresent, Args: []*plan.Expr{row, b.isPresent(side)},
	}
}

// takeApart returns a record's fields, or nil if they are not known.
func (b *binder) takeApart(record *plan.Expr) (fields []column) {
	if record.IsCall(function.RowIfPresent) { // Where there is no row, all its fields are NULL too.
		record = record.Args[0]
	}
	if record.IsCall(function.MakeRow) {
		for pair := range slices.Chunk(record.Args, 2) {
			fields = append(fields, column{name: pair[0].Value.Str, expr: pair[1]})
		}
		return fields
	}
	for i, f := range b.shapes[record.Col] {
		fields = append(fields, column{
			name: f.Name,
			expr: &plan.Expr{
				Op: plan.OpCall, Type: f.Type, Func: function.Field, Args: []*plan.Expr{record, bigint(int64(i))},
			},
		})
	}
	return fields
}

// noteShape remembers the fields of what a column holds.
func (b *binder) noteShape(id plan.ColID, value *plan.Expr) {
	if fields := b.takeApart(value); fields != nil {
		b.shapes[id] = logical.Map(fields, func(c column) plan.ColumnInfo {
			return plan.ColumnInfo{Name: c.name, Type: c.expr.Type}
		})
	}
}

func (c *clause) fieldsOf(e *ast.FieldOf) []column {
	record := c.expr(e.Row)
	if nested := record.Type.Structure(); nested.Form == types.Struct {
		return logical.Map(nested.Parts, func(part types.Nested) column {
			value := member(record, part.Name, record.Type.PartType(part), "")
			return column{name: part.Name, expr: value, anyCase: true}
		})
	}
	if record.Type.Kind != types.Record {
		fail(e.Pos(), sqlerr.WrongObjectType,
			"column notation .%s applied to type %s, which is not a composite type",
			cmp.Or(e.Name, "*"),
			record.Type.Kind,
		)
	}
	return c.takeApart(record)
}

// member reads a member of a JSON object as a type. A time with no zone of its own is in the named locale's.
func member(object *plan.Expr, name string, t types.Type, locale string) *plan.Expr {
	args := []*plan.Expr{object, text(name)}
	return logical.Simplify(&plan.Expr{Op: plan.OpCall, Type: t, Func: function.Member, Args: args, Locale: locale})
}

// structField binds s.f where s is no table but a struct, and otherwise returns nil.
func (c *clause) structField(ref *ast.Column) *plan.Expr {
	if ref.Table == "" || c.scope.findTable(ref.Table) != nil {
		return nil
	}
	path := strings.Split(ref.Table, ".")
	isStruct := func(col column) bool {
		return col.expr.Type.Kind == types.JSONB && col.expr.Type.CanNest() &&
			slices.ContainsFunc(path, func(name string) bool { return strings.EqualFold(name, col.name) })
	}
	for s := c.scope; s != nil; s = s.parent {
		if slices.ContainsFunc(s.columns, isStruct) {
			last := len(path) - 1
			outer := &ast.Column{
				At: ref.At, Table: strings.Join(path[:last], "."), Name: path[last], AnyCase: ref.AnyCase,
			}
			return c.fieldOf(&ast.FieldOf{At: ref.At, Row: outer, Name: ref.Name})
		}
	}
	return nil
}

func (c *clause) fieldOf(e *ast.FieldOf) *plan.Expr {
	found := matching(c.fieldsOf(e), &ast.Column{Name: e.Name})
	if found == nil {
		fail(e.Pos(), sqlerr.UndefinedColumn, `could not identify column "%s" in record data type`, e.Name)
	}
	return found[0].expr
}

// nullTest holds for a row only if it holds for each field.
func (b *binder) nullTest(value *plan.Expr, negated bool) *plan.Expr {
	fields := b.takeApart(value)
	if fields == nil && !value.IsCall(function.MakeRow) {
		fields = []column{{expr: value}}
	}
	return logical.Simplify(plan.And(logical.Map(fields, func(c column) *plan.Expr {
		if negated {
			return logical.Not(logical.IsNull(c.expr))
		}
		return logical.IsNull(c.expr)
	})...))
}

func (b *binder) compareRows(op string, pos sqlerr.Pos, left, right []*plan.Expr) *plan.Expr {
	if len(left) != len(right) || len(left) == 0 {
		fail(pos, sqlerr.SyntaxError, "unequal number of entries in row expressions")
	}
	pairs := make([]*plan.Expr, len(left))
	for i := range pairs {
		pairs[i] = b.operator(op, pos, left[i], right[i])
	}
	outcome, orders := function.Comparisons[op]
	switch {
	case pairs[0].Type.Kind != types.Bool:
		fail(pos, sqlerr.DatatypeMismatch,
			"row comparison operator must yield type boolean, not type %s",
			pairs[0].Type.Kind,
		)
	case op == "<>":
		return plan.Or(pairs...)
	case len(pairs) == 1 || op == "=" || op == ast.NotDistinct:
		return plan.And(pairs...)
	case !orders:
		refuse(pos, "the operator %s on rows", op)
	}
	result := pairs[len(pairs)-1] // the first fields that differ decide
	for i := len(pairs) - 2; i >= 0; i-- {
		result = logical.Choose(
			b.operator("=", pos, left[i], right[i]),
			result,
			b.operator((outcome&^function.Equal).Operator(), pos, left[i], right[i]),
		)
	}
	return result
}
