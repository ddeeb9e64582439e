package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/parser/ast"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// column is a name by which SQL can reach a value.
type column struct {
	schema, table, name string
	expr                *plan.Expr
	// merged hides a column that USING has replaced, unless its table is named.
	merged bool
	// anyCase lets a file's column answer to any letter case, where no name matches exactly.
	anyCase    bool
	unreadable string
	// untyped is the literal or parameter that the column holds as text, while its query is open.
	untyped *plan.Expr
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

func (c column) isIn(table string) bool {
	if table == "" {
		return !c.merged
	}
	return c.table == table || (c.schema != "" && table == c.schema+"."+c.table)
}

// inTable returns the columns that table.* means, at the innermost level that has such a table.
func (s *scope) inTable(table string, pos sqlerr.Pos) []column {
	for ; s != nil; s = s.parent {
		if found, _ := logical.Partition(s.columns, func(c column) bool { return c.isIn(table) }); found != nil || table == "" {
			return found
		}
	}
	panic(sqlerr.New(sqlerr.UndefinedTable, `missing FROM-clause entry for table "%s"`, table).At(pos))
}

func matching(columns []column, ref *ast.Column) (exact []column) {
	var folded []column
	for _, c := range columns {
		switch {
		case !c.isIn(ref.Table):
		case c.name == ref.Name:
			exact = append(exact, c)
		case (c.anyCase || ref.AnyCase) && strings.EqualFold(c.name, ref.Name):
			folded = append(folded, c)
		}
	}
	if exact == nil {
		return folded
	}
	return exact
}

func (s *scope) resolve(ref *ast.Column) column {
	if ref.Table != "" {
		s = &scope{columns: s.inTable(ref.Table, ref.Pos())}
	}
	for ; s != nil; s = s.parent {
		found := matching(s.columns, ref)
		if len(found) > 1 {
			fail(ref.Pos(), sqlerr.AmbiguousColumn, `column reference "%s" is ambiguous`, ref.Name)
		}
		if found != nil {
			return found[0]
		}
	}
	name := `"` + ref.Name + `"`
	if ref.Table != "" {
		name = ref.Table + "." + ref.Name
	}
	panic(sqlerr.New(sqlerr.UndefinedColumn, "column %s does not exist", name).At(ref.Pos()))
}

// read refers to a column from a place in the text.
func (b *binder) read(c column, pos sqlerr.Pos) *plan.Expr {
	if c.unreadable != "" {
		fail(pos, sqlerr.FeatureNotSupported, `cannot read column "%s": %s`, c.name, c.unreadable)
	}
	e := new(*c.expr)
	b.places[e] = pos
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

func (r relation) ids() []plan.ColID {
	return plan.SetOf(logical.Map(r.columns, func(c column) plan.ColID { return c.expr.Col })...).IDs()
}
