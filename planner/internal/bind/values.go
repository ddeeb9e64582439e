package bind

import (
	"fmt"
	"slices"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

func isVariable(e *plan.Expr) bool { return e.Op != plan.OpConst }

func (b *binder) values(
	rows [][]ast.Expr, outer *scope, cell func(c *clause, column int, e ast.Expr) *plan.Expr,
) relation {
	c := b.clause("VALUES", outer)
	cells := make([][]*plan.Expr, len(rows[0])) // by column
	for _, row := range rows {
		if len(row) != len(cells) {
			fail(0, sqlerr.SyntaxError, "VALUES lists must all be the same length")
		}
		for i, e := range row {
			cells[i] = append(cells[i], cell(c, i, e))
		}
	}
	var r relation
	values := &plan.Values{Rows: make([][]types.Value, len(rows))}
	var computed []plan.Def
	var number *plan.Expr
	addColumn := func(id plan.ColID, value func(row int) types.Value) {
		values.Cols = append(values.Cols, id)
		for row := range values.Rows {
			values.Rows[row] = append(values.Rows[row], value(row))
		}
	}
	for i := range cells {
		name, exprs := fmt.Sprint("column", i+1), b.unify("VALUES", rows[0][i].Pos(), cells[i])
		id := b.columns.Add(name, exprs[0].Type)
		r.columns = append(r.columns, column{name: name, expr: b.columns.Ref(id)})
		if !slices.ContainsFunc(exprs, isVariable) {
			addColumn(id, func(row int) types.Value { return exprs[row].Value })
			continue
		}
		if number == nil {
			number = b.columns.Ref(b.columns.Add("row", types.Of(types.Int8)))
			addColumn(number.Col, func(row int) types.Value { return types.IntValue(int64(row)) })
		}
		computed = append(computed, plan.Def{ID: id, Expr: chooseByRow(number, exprs, 0)})
	}
	r.node = logical.Project(c.attach(values), computed)
	return r
}

// chooseByRow picks exprs[number-first] by bisection.
func chooseByRow(number *plan.Expr, exprs []*plan.Expr, first int) *plan.Expr {
	if len(exprs) == 1 {
		return exprs[0]
	}
	half := len(exprs) / 2
	return logical.Choose(plan.Predicate("<", number, bigint(int64(first+half))),
		chooseByRow(number, exprs[:half], first), chooseByRow(number, exprs[half:], first+half))
}
