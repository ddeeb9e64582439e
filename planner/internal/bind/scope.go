package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// column is a name by which SQL can reach a value.
type column struct {
	schema, table, name string
	expr                *plan.Expr
	// fieldName is set if an alias has renamed a table's column. The table's whole row keeps its own names.
	fieldName string
	// merged hides a column that USING has replaced, unless its table is named.
	merged bool
	// anyCase lets a file's column answer to any letter case, where no name matches exactly.
	anyCase    bool
	unreadable string
	use        *columnUse
	// incomplete is set if its table may have more columns than it shows.
	incomplete error
	// optional is set on the side of an outer join that may have no row.
	optional *optionalSide
	// catalog is the OID of its table, if that is one of pg_catalog's.
	catalog uint32
	// scalar marks the one column of a function, for which the table's name stands too.
	scalar bool
	// untyped is the literal or parameter that the column holds as text, while its query is open.
	untyped *plan.Expr
}

// columnUse is a column of a table that must be told when a query names it.
type columnUse struct {
	table *tabular.Table
	field int
}

// value leaves the type of a literal to its reader.
func (c column) value() *plan.Expr { return cmp.Or(c.untyped, c.expr) }

// relation is a tree of operators and the names of its columns.
type relation struct {
	node    plan.Node
	columns []column
}

// scope is the names visible at one level of a query.
type scope struct {
	parent  *scope
	columns []column
	ctes    map[string]*cte
}

func (s *scope) with(columns []column) *scope { return &scope{parent: s, columns: columns} }

func (c *column) isIn(table string) bool {
	if table == "" {
		return !c.merged
	}
	return c.table == table ||
		(c.schema != "" && len(table) == len(c.schema)+1+len(c.table) && table == c.schema+"."+c.table)
}

// inTable returns the columns that table.* means, at the innermost level that has such a table.
func (s *scope) inTable(table string, pos sqlerr.Pos) []column {
	found := s.findTable(table)
	if found == nil && table != "" {
		err := sqlerr.New(sqlerr.UndefinedTable, `missing FROM-clause entry for table "%s"`, table).At(pos)
		panic(suggesting(err, table, s.names(func(c column) string { return c.table })))
	}
	return found
}

// requireAll is for a query that asks for whichever columns there are.
func requireAll(columns []column) {
	for i := range columns {
		check(0, columns[i].incomplete)
	}
}

func (s *scope) findTable(table string) []column {
	for ; s != nil; s = s.parent {
		var found []column
		for i := range s.columns {
			if s.columns[i].isIn(table) {
				found = append(found, s.columns[i])
			}
		}
		if found != nil || table == "" {
			return found
		}
	}
	return nil
}

func (s *scope) names(of func(column) string) (all []string) {
	for ; s != nil; s = s.parent {
		all = append(all, logical.Map(s.columns, of)...)
	}
	return all
}

func matching(columns []column, ref *ast.Column) (found []column) {
	for i := range columns {
		if c := &columns[i]; c.name == ref.Name && c.isIn(ref.Table) {
			found = append(found, *c)
		}
	}
	if found != nil {
		return found
	}
	for i := range columns {
		if c := &columns[i]; (c.anyCase || ref.AnyCase) && c.isIn(ref.Table) && strings.EqualFold(c.name, ref.Name) {
			found = append(found, *c)
		}
	}
	return found
}

// column binds a column, or a table's name as its whole row.
func (c *clause) column(ref *ast.Column) *plan.Expr {
	if ref.Star {
		return c.wholeRow(c.scope.inTable(ref.Table, ref.Pos()), ref.Pos())
	}
	if field := c.structField(ref); field != nil {
		return field
	}
	visible, name := c.scope, `"`+ref.Name+`"`
	if ref.Table != "" {
		visible, name = &scope{columns: c.scope.inTable(ref.Table, ref.Pos())}, ref.Table+"."+ref.Name
	}
	for s := visible; s != nil; s = s.parent {
		if found := matching(s.columns, ref); len(found) > 1 {
			fail(ref.Pos(), sqlerr.AmbiguousColumn, `column reference "%s" is ambiguous`, ref.Name)
		} else if found != nil {
			return c.read(found[0], ref.Pos())
		}
	}
	if row := c.scope.findTable(ref.Name); row != nil && ref.Table == "" {
		return c.wholeRow(row, ref.Pos())
	}
	if e := c.systemColumn(ref, visible.columns); e != nil {
		return e
	}
	err := sqlerr.New(sqlerr.UndefinedColumn, "column %s does not exist", name).At(ref.Pos())
	panic(suggesting(err, ref.Name, visible.names(func(c column) string { return c.name })))
}

// systemColumn binds one of the hidden columns of a table of the catalog, or returns nil.
func (c *clause) systemColumn(ref *ast.Column, columns []column) (value *plan.Expr) {
	i := slices.IndexFunc(columns, func(col column) bool { return col.catalog != 0 })
	switch {
	case i < 0:
		return nil
	case ref.Name == "tableoid":
		value = plan.Const(types.OID.Type(), types.IntValue(int64(columns[i].catalog)))
	case ref.Name == "xmin":
		value = c.coordinatorOnlyCall("zarrow.xmin", ref.Pos(), nil)
	default:
		return nil
	}
	if side := columns[i].optional; side != nil {
		return logical.Choose(c.isPresent(side), value, null(value.Type))
	}
	return value
}

// read refers to a column from a place in the text.
func (b *binder) read(c column, pos sqlerr.Pos) *plan.Expr {
	if c.unreadable != "" {
		fail(pos, sqlerr.FeatureNotSupported, `cannot read column "%s": %s`, c.name, c.unreadable)
	}
	if c.use != nil {
		check(pos, c.use.table.Use(c.use.field))
	}
	e := new(*c.expr)
	b.positions[e] = pos
	return e
}

// renamed returns the relation as an alias shows it.
func (r relation) renamed(alias ast.Alias) relation {
	if alias.Name == "" {
		return r
	}
	r.columns = slices.DeleteFunc(slices.Clone(r.columns), func(c column) bool { return c.merged })
	if len(alias.Columns) > len(r.columns) {
		fail(0, sqlerr.InvalidColumnReference, `table "%s" has %d columns available but %d columns specified`,
			alias.Name, len(r.columns), len(alias.Columns))
	}
	for i := range r.columns {
		r.columns[i].schema, r.columns[i].table = "", alias.Name
	}
	for i, name := range alias.Columns {
		r.columns[i].name, r.columns[i].anyCase = name, false
	}
	return r
}

// withRowType makes the present names of a table's columns those of its whole row, whatever an alias calls them.
func (r relation) withRowType() relation {
	r.columns = slices.Clone(r.columns)
	for i, c := range r.columns {
		r.columns[i].fieldName = c.name
	}
	return r
}

func (r relation) ids() []plan.ColID {
	return plan.SetOf(logical.Map(r.columns, func(c column) plan.ColID { return c.expr.Col })...).IDs()
}
