package bind

import (
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// mostRows is more than any query has, and safe to add to another.
const mostRows = 1 << 61

func (s *selection) limit(outer *scope) {
	c := s.clause("LIMIT or OFFSET", outer)
	count, offset := c.rowCount(s.syntax.Limit, "LIMIT", mostRows), c.rowCount(s.syntax.Offset, "OFFSET", 0)
	if s.syntax.WithTies || isVariable(count) || isVariable(offset) {
		s.limitByRank(c, count, offset)
	} else if n, skipped := count.Value.Int(), offset.Value.Int(); n < mostRows {
		s.node = &plan.Limit{Input: s.node, Offset: skipped, Count: n}
	} else if skipped > 0 {
		s.node = &plan.Limit{Input: s.node, Offset: skipped, Count: plan.Unlimited}
	}
}

// limitByRank numbers the rows and filters them. Those that tie with the last have a rank that is no greater.
func (s *selection) limitByRank(c *clause, count, offset *plan.Expr) {
	ranked := &plan.Window{Input: s.node, Order: logical.OrderOf(s.node)}
	number := func(name string) *plan.Expr {
		call := s.newCall(name, types.Of(types.Int8))
		ranked.Calls = append(ranked.Calls, plan.WindowCall{AggCall: call})
		return call.Ref()
	}
	rowNumber := number("row_number")
	last := rowNumber
	if s.syntax.WithTies {
		last = number("rank")
	}
	conds := []*plan.Expr{
		s.operator("<=", 0, last, s.operator("+", 0, offset, count)),
		s.operator(">", 0, rowNumber, offset),
		s.operator(">", 0, count, bigint(0)),
	}
	s.node = logical.Filter(c.attach(ranked), conds)
	if ranked.Order != nil {
		s.node = &plan.Sort{Input: s.node, Order: ranked.Order}
	}
}

// rowCount binds the argument of LIMIT or OFFSET as a bigint from 0 to mostRows.
func (c *clause) rowCount(e ast.Expr, clause string, absent int64) *plan.Expr {
	if e == nil {
		return bigint(absent)
	}
	n := c.asBigint(e, clause)
	if n.IsVolatile() { // it would be computed for each row
		refuse(e.Pos(), "a volatile function in %s", clause)
	} else if !isVariable(n) && !n.Value.Null {
		check(e.Pos(), function.CheckRowCount(clause, n.Value.Int()))
	}
	n = c.operator(function.RowCount, e.Pos(), plan.Const(textType, types.TextValue(clause)), n)
	return c.operator("least", 0, logical.Coalesce(n, bigint(absent)), bigint(mostRows))
}

func (c *clause) asBigint(e ast.Expr, clause string) *plan.Expr {
	bound := c.expr(e)
	if k := bound.Type.Kind; k != types.Unknown && !k.IsNumber() {
		fail(e.Pos(), sqlerr.DatatypeMismatch, "argument of %s must be type bigint, not type %s", clause, k)
	}
	return c.coerce(bound, types.Of(types.Int8), e.Pos())
}

// frameRows binds the offset of a ROWS or GROUPS frame, and gives -1 for NULL.
func (b *binder) frameRows(e ast.Expr) int64 {
	const clause = "a frame's offset"
	n := b.clause(clause, nil).asBigint(e, clause)
	switch {
	case isVariable(n):
		refuse(e.Pos(), "%s that is not a constant", clause)
	case n.Value.Null:
		return -1
	case n.Value.Int() < 0:
		fail(e.Pos(), sqlerr.InvalidFrameOffset, "%s must not be negative", clause)
	}
	return min(n.Value.Int(), mostRows)
}
