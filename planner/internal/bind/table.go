package bind

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/parser"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

func (b *binder) named(t *ast.Named, outer *scope) relation {
	if t.AsOf != nil {
		return b.pastTable(t, outer)
	}
	if t.Name == "" {
		return b.scan(b.given, b.given.Name, t.Alias.Name)
	}
	for s := outer; s != nil && t.Schema == ""; s = s.parent {
		if c := s.ctes[t.Name]; c != nil {
			return b.offer(b.readCTE(c, t.Pos))
		}
	}
	key := [2]string{t.Schema, t.Name}
	if b.tables[key] == nil {
		table, err := b.find(t.Schema, t.Name)
		check(t.Pos, err)
		if table == nil {
			err := sqlerr.New(sqlerr.UndefinedTable,
				`relation "%s" does not exist`, strings.TrimPrefix(t.Schema+"."+t.Name, ".")).At(t.Pos)
			known := b.session.TableNames(t.Schema)
			for s := outer; s != nil; s = s.parent {
				known = slices.AppendSeq(known, maps.Keys(s.ctes))
			}
			panic(suggesting(err, t.Name, known))
		}
		b.tables[key] = table
	}
	r := b.scan(b.tables[key], t.Name, t.Alias.Name)
	if t.Alias.Columns != nil {
		return r.withRowType()
	}
	return r
}

func (b *binder) scan(table *tabular.Table, name, alias string) relation {
	if table.View != nil {
		return b.offer(b.view(table, name))
	}
	var r relation
	var ids []plan.ColID
	b.budget.Spend(logical.BytesPerColumn * len(table.Fields))
	for i, f := range table.Fields {
		id := b.columns.Add(strings.TrimPrefix(alias+"."+strings.TrimPrefix(f.Name, "\x00"), "."), f.Type)
		ids, b.stated[id], b.origins[id] = append(ids, id), true, tabular.Origin{Table: table.OID, Number: i + 1}
		c := column{
			schema: table.Schema, table: name, name: f.Name, expr: plan.Column(id, f.Type), anyCase: true,
			unreadable: f.Unreadable, incomplete: table.Incomplete,
		}
		if table.Schema == "pg_catalog" {
			c.catalog = table.OID
		}
		if !f.IsVirtual() {
			c.use = useOf(table, i)
		}
		r.columns = append(r.columns, c)
	}
	r.node = plan.NewScan(table, ids)
	return r
}

// elsewhere binds text that is not the statement's, so that an error's position would mislead.
func elsewhere(bind func()) {
	err := func() (err error) {
		defer sqlerr.Recover(&err)
		bind()
		return nil
	}()
	if err != nil {
		unplaced := *sqlerr.From(err)
		unplaced.Pos = 0
		panic(&unplaced)
	}
}

func storedQuery(dialect parser.Dialect, sql string) *ast.Select {
	query, err := parser.ParseQuery(dialect, sql)
	check(0, err)
	return query
}

func storedExpr(sql string) ast.Expr {
	return storedQuery(parser.Postgres, "select "+sql).Targets[0].Expr
}

// viewQuery binds a view's definition. A small one is bound for each use, so that each reader's conditions reach
// its own scans. A large one is bound and computed once, as a CTE is, or views of views could double at each level.
func (b *binder) viewQuery(table *tabular.Table) (r relation) {
	const maxRepeatedRelations = 12
	key := [2]string{table.Schema, table.Name}
	if b.views[key] == nil {
		outer, relations, volatile := b.names, b.relations, b.volatile
		defer func() { b.names, b.volatile = outer, b.volatile || volatile }()
		b.names = names{
			find: table.View.Table, checkFiles: table.View.CheckFiles, tables: map[[2]string]*tabular.Table{},
			isView: table.Fields != nil,
		}
		b.path, b.volatile = table.View.Path, false
		elsewhere(func() { r = b.query(storedQuery(parser.Dialect(table.View.Dialect), table.View.SQL), nil) })
		if b.volatile || b.relations-relations <= maxRepeatedRelations {
			return r
		}
		b.views[key] = &cte{bound: r, shared: &logical.Shared{Root: r.node}}
	}
	r = b.readCTE(b.views[key], 0)
	r.columns = slices.Clone(r.columns)
	return r
}

func (b *binder) view(table *tabular.Table, name string) relation {
	r := b.viewQuery(table)
	if hides := table.View.HidesRows; hides != nil && hides() {
		r.node, b.hiddenBy = &logical.Barrier{Input: r.node}, cmp.Or(b.hiddenBy, table.Name)
	}
	if table.Fields == nil {
		for i, c := range r.columns {
			r.columns[i] = column{schema: table.Schema, table: name, name: c.name, expr: c.expr}
		}
		return r
	}
	all := r.columns
	r.columns = nil
	for i, f := range table.Fields {
		own, use := tabular.Origin{Table: table.OID, Number: i + 1}, useOf(table, i)
		// The columns of files may have moved since the view was made, so what * gave is found by its name.
		if origin := table.View.Origins[i]; i >= len(all) || all[i].name != origin {
			i = slices.IndexFunc(all, func(c column) bool { return strings.EqualFold(c.name, origin) })
			if i < 0 {
				fail(0, sqlerr.UndefinedColumn,
					`view "%s" reads a column "%s" that no longer exists`,
					table.Name,
					origin,
				)
			}
		}
		b.origins[all[i].expr.Col] = own
		r.columns = append(r.columns, column{
			schema: table.Schema, table: name, name: f.Name, expr: all[i].expr, anyCase: true, use: use,
		})
	}
	return r
}

// formatOf returns the format that a function such as read_csv reads, or "".
func (b *binder) formatOf(call *ast.Call) string {
	if format, ok := strings.CutPrefix(call.Name, "read_"); ok && b.session.CanRead(format) {
		return format
	}
	return ""
}

// useOf returns what must be told when a query names a table's column, or nil.
func useOf(table *tabular.Table, field int) *columnUse {
	if table.Use == nil {
		return nil
	}
	return &columnUse{table, field}
}

// readFiles takes a path or an array of them, and then options by name.
func (b *binder) readFiles(call *ast.Call, s *scope, alias string) relation {
	var patterns []string
	options := map[string]string{}
	for i, arg := range call.Args {
		option, isNamed := arg.(*ast.NamedArg)
		if isNamed == (i == 0) {
			fail(arg.Pos(), sqlerr.SyntaxError, "%s takes a path, and then options written as name => value", call.Name)
		} else if isNamed {
			arg = option.Value
		}
		switch e := b.typed(b.clause("functions in FROM", s).expr(arg)); {
		case isVariable(e) || e.Value.Null:
			refuse(arg.Pos(), "an argument of %s that is NULL or not a constant", call.Name)
		case isNamed && option.Name == "timestamp": // It is in the session's time zone.
			at := b.coerce(e, types.Of(types.Timestamptz), arg.Pos())
			if isVariable(at) { // The cast of a constant is left only if it fails.
				_, err := at.Fold()
				check(arg.Pos(), err)
			}
			options[option.Name] = types.Standard.Text(at.Type, at.Value)
		case isNamed:
			options[option.Name] = types.Standard.Text(e.Type, e.Value)
		case e.Type.Kind == types.Text.Array():
			for path := range types.Elements(textType, e.Value) {
				patterns = append(patterns, path.Str)
			}
		default:
			patterns = []string{e.Value.Str}
		}
	}
	if patterns == nil || slices.Contains(patterns, "") {
		fail(call.Pos(), sqlerr.InvalidParameterValue, "%s needs a path", call.Name)
	}
	check(call.Pos(), b.checkFiles())
	table, err := b.session.Files(b.formatOf(call), patterns, options)
	check(call.Pos(), err)
	return b.scan(table, call.Name, alias)
}
