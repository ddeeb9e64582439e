package bind

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// This file binds the functions that give rows.

// forbidSets is for a construct that computes its parts only for some rows. What it returns must be deferred.
func (c *clause) forbidSets(construct string) (restore func()) {
	allowed, name := c.allowsSets, c.name
	if allowed {
		c.allowsSets, c.name = false, construct
	}
	return func() { c.allowsSets, c.name = allowed, name }
}

// set returns the column that takes the rows of a call.
func (c *clause) set(f *function.Scalar, pos sqlerr.Pos, args []*plan.Expr) *plan.Expr {
	if !c.allowsSets {
		fail(pos, sqlerr.FeatureNotSupported, "set-returning functions are not allowed in %s", c.name)
	}
	args, t := c.fit(&f.Signature, pos, args)
	call := &plan.Expr{Op: plan.OpCall, Type: types.Of(types.Bytea), Func: f.Name, Args: args, Locale: c.localeName}
	if !function.IsScalar(f.Name) {
		call = call.CoordinatorOnly(f)
	}
	level, known := 0, c.sets
	if c.grouping != nil {
		known = slices.Concat(known, c.grouping.sets)
	}
	for i, earlier := range known {
		if ordinal := slices.IndexFunc(earlier.Sets, call.Equal); ordinal >= 0 && !call.IsVolatile() {
			return c.columns.Ref(earlier.Cols[ordinal])
		} else if i < len(c.sets) && plan.Uses(call).Meets(earlier.Added()) {
			level = i + 1
		}
	}
	if level == len(c.sets) {
		c.sets = append(c.sets, new(plan.Unnest))
	}
	id, n := c.columns.Add(f.Name, t), c.sets[level]
	n.Sets, n.Cols = append(n.Sets, call), append(n.Cols, id)
	if t.Kind == types.Record {
		c.shapes[id] = logical.Map(function.SetColumns[f.Name], func(c function.ColumnOfSet) plan.ColumnInfo {
			if c.Type.Kind == function.Element {
				return plan.ColumnInfo{Name: c.Name, Type: args[0].Type.Element()}
			}
			return plan.ColumnInfo{Name: c.Name, Type: c.Type}
		})
	}
	return c.columns.Ref(id)
}

func (b *binder) tableFunction(t *ast.TableFunction, s *scope) relation {
	name := cmp.Or(t.Alias.Name, columnName(t.Calls[0]))
	if call, ok := t.Calls[0].(*ast.Call); ok && len(t.Calls) == 1 && !t.Ordinality {
		if b.formatOf(call) != "" {
			return b.readFiles(call, s, t.Alias.Name).renamed(t.Alias)
		} else if r, ok := b.routineRows(call, s, name); ok {
			return r.renamed(t.Alias)
		} else if node, value := b.series(call, s, name); node != nil {
			return relation{
				node: node, columns: []column{{table: name, name: name, expr: value, scalar: true}},
			}.renamed(t.Alias)
		}
	}
	c := b.clause("functions in FROM", s)
	c.allowsSets = true
	calls := slices.Concat(logical.Map(t.Calls, separateArrays)...)
	var columns []column
	for _, call := range calls {
		columns = append(columns, c.functionColumns(call, t.Columns)...)
	}
	if len(columns) == 1 && columns[0].scalar && len(calls) == 1 && columns[0].name == columnName(calls[0]) {
		columns[0].name = name
	}
	if t.Ordinality {
		columns = append(columns, column{name: "ordinality", expr: bigint(1)})
		if len(c.sets) > 0 {
			last := c.sets[len(c.sets)-1]
			last.Ordinal = b.columns.Add("ordinality", types.Of(types.Int8))
			columns[len(columns)-1].expr = b.columns.Ref(last.Ordinal)
		}
	}
	node, p := c.attach(oneRow()), logical.Projection{Columns: b.columns}
	for i, col := range columns {
		columns[i].table, columns[i].expr = name, b.columns.Ref(b.own(&p, node, col.name, b.typed(col.expr)))
	}
	return relation{node: logical.Project(node, p.Defs), columns: columns}.renamed(t.Alias)
}

// separateArrays makes a call of unnest for each of its arguments.
func separateArrays(e ast.Expr) []ast.Expr {
	call, ok := e.(*ast.Call)
	if !ok || call.Name != "unnest" || len(call.Args) < 2 {
		return []ast.Expr{e}
	}
	return logical.Map(call.Args, func(array ast.Expr) ast.Expr { return ast.Function(call.At, call.Name, array) })
}

var jsonToRecords = regexp.MustCompile(`^(jsonb?)_(?:to|populate)_record(set)?$`)

func (c *clause) functionColumns(e ast.Expr, defined []ast.ColumnDef) []column {
	name := columnName(e)
	call, _ := e.(*ast.Call)
	if call != nil && strings.Contains(name, "_populate_") && len(call.Args) == 2 &&
		isNullConstant(c.expr(call.Args[0])) {
		call = ast.Function(call.At, call.Name, call.Args[1]) // A NULL record supplies no defaults.
	}
	parts := jsonToRecords.FindStringSubmatch(name)
	if (parts != nil && call != nil && len(call.Args) == 1) != (defined != nil) {
		fail(e.Pos(), sqlerr.SyntaxError,
			`a column definition list is required for functions returning "record", and only for them`,
		)
	} else if defined != nil {
		var object ast.Expr = &ast.Cast{At: call.At, Expr: call.Args[0], Type: parts[1]}
		if parts[2] != "" {
			object = ast.Function(call.At, parts[1]+"_array_elements", object)
		}
		return c.members(c.expr(object), defined, e.Pos())
	}
	value := c.expr(e)
	if fields := c.takeApart(value); fields != nil {
		return fields
	} else if named := function.SetColumns[name]; named != nil {
		name = named[0].Name
	}
	return []column{{name: name, expr: value, scalar: true}}
}

// members makes columns of a JSON object's.
func (b *binder) members(object *plan.Expr, defined []ast.ColumnDef, pos sqlerr.Pos) []column {
	return logical.Map(defined, func(def ast.ColumnDef) column {
		t := b.typeNamed(pos, def.Type.Name, def.Type.Modifiers...)
		return column{
			name: def.Name,
			expr: b.coerce(member(object, def.Name, types.Of(t.WithoutEnum().Kind), b.localeName), t, pos),
		}
	})
}
