package boxes

import (
	"slices"
	"sort"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Values such as texts have an order but no size. They are measured by their ranks among some of the right side's
// values, which is enough to compare them and to find the first.

// scale is a column, and its rows that are not NULL in rising order.
type scale struct {
	column *vector.Vector
	order  []int32
}

func newScale(column *vector.Vector, account *meter.Account) *scale {
	alone := &vector.Batch{Cols: []*vector.Vector{column}, Len: column.Len}
	order := vector.SortMetered(alone, []vector.SortKey{{}}, account)
	return &scale{column, slices.DeleteFunc(order, func(row int32) bool { return column.IsNull(int(row)) })}
}

// measure takes a value that is not NULL. Those between the same two of the scale's may be in any order.
func (s *scale) measure(v *vector.Vector, row int) interval {
	compare := func(i int) int { return vector.Compare(v, row, s.column, int(s.order[i])) }
	rank, isFound := sort.Find(len(s.order), compare)
	if isFound {
		return count(int64(rank))
	}
	return exactly(float64(rank)-0.75, float64(rank)-0.25)
}

// ranks returns the measure of each of the column's own rows.
func (s *scale) ranks() *vector.Vector {
	column := new(vector.Vector)
	ranks := vector.Make[int32](column, types.Of(types.Int4), s.column.Len)
	for i, row := range s.order {
		ranks[row] = int32(i)
		if i > 0 && vector.Same(s.column, int(row), s.column, int(s.order[i-1])) {
			ranks[row] = ranks[s.order[i-1]]
		}
	}
	column.AddNulls(s.column)
	return column
}

// compareByRank serves a comparison of one value from each side.
func (c *Condition) compareByRank(a, b *plan.Expr, outcome function.Outcome) bound {
	if !plan.SortAlike(a.Type, b.Type) {
		return nil
	}
	among := a
	if c.isOfRight(b) {
		among = b
	}
	x, y := c.operand(operand{expr: a, among: among}), c.operand(operand{expr: b, among: among})
	return binary(compare(outcome), x, y)
}

// scaledBy returns a copy that takes its ranks among some rows of the right side's operands.
func (c *Condition) scaledBy(values *vector.Batch, account *meter.Account) *Condition {
	scaled := *c
	scaled.left, scaled.right = slices.Clone(c.left), slices.Clone(c.right)
	for i, o := range c.right {
		if o.among == nil {
			continue
		}
		s := newScale(values.Cols[i], account)
		scaled.right[i].scale = s
		for k, other := range c.left {
			if other.isAmong(o.among) {
				scaled.left[k].scale = s
			}
		}
	}
	return &scaled
}

// Ranked returns the right side's operands that are measured by rank. A tree or a curve keeps their values.
func (c *Condition) Ranked() (exprs []*plan.Expr) {
	for _, o := range c.right {
		if o.among != nil {
			exprs = append(exprs, o.expr)
		}
	}
	return exprs
}
