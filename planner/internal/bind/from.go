package bind

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

func oneRow() plan.Node { return &plan.Values{Rows: make([][]types.Value, 1)} }

func (b *binder) from(tables []ast.Table, outer *scope) relation {
	if len(tables) == 0 {
		return relation{node: oneRow()}
	}
	joined := tables[0]
	for _, t := range tables[1:] {
		joined = &ast.Join{Left: joined, Right: t}
	}
	return b.table(joined, outer, nil)
}

// table binds an entry of FROM. Only a lateral one sees the columns to its left.
func (b *binder) table(t ast.Table, outer *scope, left []column) relation {
	spend(&b.relations, maxRelations, "tables and joins")
	switch t := t.(type) {
	case *ast.Named:
		return b.named(t, outer).renamed(t.Alias)
	case *ast.Derived:
		if t.Lateral {
			outer = outer.with(left)
		}
		return b.offer(b.query(t.Query, outer)).renamed(t.Alias)
	case *ast.TableFunction:
		return b.tableFunction(t, outer.with(left))
	case *ast.Pivot:
		return b.offer(b.query(b.pivot(t, outer), outer)).renamed(t.Alias)
	case *ast.Summary:
		return b.offer(b.query(b.summary(t, outer), outer))
	case *ast.Sample:
		return b.sample(t, outer)
	case *ast.Join:
		return b.join(t, outer, left).renamed(t.Alias)
	default:
		panic(sqlerr.Unsupported("%T in FROM", t))
	}
}

// sample decides for each row on its own, whatever the method.
func (b *binder) sample(t *ast.Sample, outer *scope) relation {
	r := b.table(t.Table, outer, nil)
	percent := b.coerce(b.clause("TABLESAMPLE", outer).expr(t.Percent), types.Of(types.Float8), t.Percent.Pos())
	if x := percent.Value.Float(); !(0 <= x && x <= 100) {
		fail(t.Percent.Pos(), sqlerr.InvalidTablesample, "sample percentage must be between 0 and 100")
	}
	r.node = logical.Filter(
		r.node, []*plan.Expr{b.operator("<", 0, b.operator("*", 0, b.operator("random", 0), integer(100)), percent)},
	)
	return r
}

func (b *binder) join(j *ast.Join, outer *scope, earlier []column) relation {
	left := b.table(j.Left, outer, earlier)
	visible := left.columns
	if earlier != nil {
		visible = slices.Concat(earlier, left.columns)
	}
	right := b.table(j.Right, outer, visible)
	checkDistinctTables(left.columns, right.columns)
	node := &plan.Join{Left: left.node, Right: right.node, Lateral: logical.Free(right.node).Meets(left.node.Output())}
	if node.Lateral && (j.Kind == ast.RightJoin || j.Kind == ast.FullJoin) {
		fail(0, sqlerr.InvalidColumnReference, "the combining JOIN type must be INNER or LEFT for a LATERAL reference")
	}
	columns := left.columns
	if _, isOwn := j.Left.(*ast.Join); !isOwn { // A chain of joins extends one list, where others may share theirs.
		columns = slices.Clone(columns)
	}
	columns = append(columns, right.columns...)
	c := b.clause("JOIN conditions", outer.with(columns))
	if j.On != nil {
		node.Conds = c.condition(j.On, "JOIN/ON").Split(plan.OpAnd)
	} else {
		columns, node.Conds = b.using(j, columns, len(left.columns))
	}
	if j.AsOf {
		if c.subqueries != nil {
			refuse(j.On.Pos(), "a subquery in the condition of ASOF JOIN")
		}
		b.asOf(node, j.On.Pos())
	}
	switch j.Kind {
	case ast.InnerJoin:
		if conds := node.Conds; c.subqueries != nil {
			node.Conds = nil
			return relation{node: logical.Filter(c.attach(node), conds), columns: columns}
		}
	case ast.LeftJoin:
		node.Kind = plan.Left
	case ast.RightJoin:
		node.Kind, node.Left, node.Right = plan.Left, node.Right, node.Left
	case ast.FullJoin:
		node.Kind = plan.Full
	}
	if !c.attachToSides(node) {
		node = c.joinByRow(node)
	}
	markOptional(columns, &node.Right, node.Kind != plan.Inner)
	markOptional(columns, &node.Left, node.Kind == plan.Full)
	return relation{node: node, columns: columns}
}

func checkDistinctTables(left, right []column) {
	for i, r := range right {
		if r.table == "" || (i > 0 && right[i-1].table == r.table) {
			continue
		}
		for k := range left {
			if l := &left[k]; l.table == r.table && (l.schema == r.schema || l.schema == "" || r.schema == "") {
				fail(0, sqlerr.DuplicateAlias, `table name "%s" specified more than once`, r.table)
			}
		}
	}
}

// using merges the columns that USING or NATURAL names. The left side's columns are the first split.
func (b *binder) using(j *ast.Join, columns []column, split int) ([]column, []*plan.Expr) {
	left, right, names := columns[:split], columns[split:], j.Using
	if j.Natural {
		requireAll(columns)
	}
	for _, c := range left {
		if j.Natural && !c.merged && matching(right, &ast.Column{Name: c.name}) != nil {
			names = append(names, c.name)
		}
	}
	var merged []column
	var conds []*plan.Expr
	for _, name := range names {
		sides := []*plan.Expr{b.takeUsing(left, name, "left"), b.takeUsing(right, name, "right")}
		conds = append(conds, b.operator("=", 0, sides...))
		sides = b.unify("JOIN/USING", 0, sides)
		value := sides[0]
		switch j.Kind {
		case ast.RightJoin:
			value = sides[1]
		case ast.FullJoin:
			value = logical.Coalesce(sides...)
		default:
		}
		merged = append(merged, column{table: j.UsingAlias, name: name, expr: value})
	}
	return append(merged, columns...), conds
}

func (b *binder) takeUsing(columns []column, name, side string) *plan.Expr {
	found := matching(columns, &ast.Column{Name: name})
	if len(found) == 0 {
		fail(0, sqlerr.UndefinedColumn, `column "%s" specified in USING clause does not exist in %s table`, name, side)
	}
	if len(found) > 1 {
		fail(0, sqlerr.AmbiguousColumn, `common column name "%s" appears more than once in %s table`, name, side)
	}
	columns[slices.Index(columns, found[0])].merged = true
	return b.read(found[0], 0)
}

// optionalSide is a side of an outer join. It gets a column that tells whether it has a row, once a query asks.
type optionalSide struct {
	node    *plan.Node
	present *plan.Expr
}

// markOptional notes the side in those of its columns that no join within it has made optional already.
func markOptional(columns []column, node *plan.Node, isOptional bool) {
	if !isOptional {
		return
	}
	side, output := &optionalSide{node: node}, (*node).Output()
	for i := range columns {
		if c := &columns[i]; c.optional == nil && c.expr.Op == plan.OpColumn && output.Has(c.expr.Col) {
			columns[i].optional = side
		}
	}
}

// isPresent is true where the side has a row, and otherwise NULL.
func (b *binder) isPresent(side *optionalSide) *plan.Expr {
	if side.present == nil {
		def := b.columns.Define("present", plan.True)
		*side.node, side.present = logical.Project(*side.node, []plan.Def{def}), def.Ref()
	}
	return side.present
}
