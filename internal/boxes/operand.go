package boxes

import (
	"math"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// operand is a part of a condition that reads only one side, and is computed for each of that side's rows.
type operand struct {
	expr *plan.Expr
	// isShift marks an SQL interval that is added to an instant, so that its months and days have no fixed length.
	isShift bool
	// among is set if it is measured by rank, among the values of this expression of the right side. scale then has
	// those values. A tree's own rows need none, since it holds their ranks.
	among *plan.Expr
	scale *scale
}

// isAmong takes nil for an operand that is not measured by rank.
func (o operand) isAmong(e *plan.Expr) bool {
	return o.among == e || (o.among != nil && e != nil && o.among.Equal(e))
}

const day = float64(types.MicrosPerDay)

func isMeasurable(t types.Type) bool {
	k := t.Kind.InMicros()
	return k.IsNumber() || k.IsInstant() || k == types.Bool || k == types.Interval || k == types.Time
}

// computed returns the form of the operand that measure takes.
func (o operand) computed() *plan.Expr {
	kind := o.expr.Type.Kind
	switch {
	case kind == types.Numeric:
		kind = types.Float8
	case kind.IsNano():
		kind = kind.InMicros()
	default:
		return o.expr
	}
	return &plan.Expr{Op: plan.OpCast, Type: types.Of(kind), Args: []*plan.Expr{o.expr}}
}

func (o operand) measure(v *vector.Vector, row int) interval {
	var value types.Value
	v.Load(&value, row)
	switch kind := o.expr.Type.Kind; {
	case value.Null:
		return onlyNull
	case o.scale != nil:
		return o.scale.measure(v, row)
	case kind.IsFloat():
		return exactly(value.Float(), value.Float())
	case kind == types.Numeric:
		return around(value.Float(), value.Float())
	case kind == types.Interval:
		return o.measureSpan(types.UnpackSpan(value.Bits))
	case v.Type.Kind.IsInstant() && types.InfiniteSign(v.Type.Kind, value.Int()) != 0:
		return anything
	case kind == types.Date:
		return count(value.Int()).times(day)
	case kind.IsNano():
		return count(value.Int()).widened(1)
	default:
		return count(value.Int())
	}
}

func count(n int64) interval {
	x := float64(n)
	if math.Abs(x) < exactUpTo {
		return exactly(x, x)
	}
	return around(x, x)
}

// A month counts as 30 days when intervals are compared. In the calendar, so many months are within a few days of so
// many average ones.
const nominalMonth, averageMonth, monthsVaryBy = 30 * day, 30.436875 * day, 10 * day

// zonesVaryBy is more than the offsets of any two clocks differ, even with a day's start taken for a time in it.
const zonesVaryBy = 2 * day

func (o operand) measureSpan(span types.Span) interval {
	months := count(span.Months)
	rest := add(count(span.Days).times(day), count(span.Micros))
	switch {
	case o.isShift && span.Months != 0:
		return add(months.times(averageMonth), rest).widened(monthsVaryBy)
	case o.isShift && span.Days != 0:
		return rest.widened(zonesVaryBy)
	default:
		return add(months.times(nominalMonth), rest)
	}
}
