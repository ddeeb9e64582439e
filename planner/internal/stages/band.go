package stages

import (
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// A band join limits the difference of two values, as in abs(a.x - b.x) < 5. No search can use such a condition, so
// this file adds what it implies: bounds on the right side's value. They are floats for every type, and are a little
// too wide, so that rounding loses no pair. The join still tests the condition itself.

// band holds that low <= minuend - subtrahend <= high. An edge may be infinite.
type band struct {
	minuend, subtrahend *plan.Expr
	low, high           float64
}

// bandBounds returns the conditions that the bands among a join's own imply.
func bandBounds(j *plan.Join) (bounds []*plan.Expr) {
	var bands []band
	for _, cond := range j.Conds {
		b, ok := asBand(cond)
		if !ok {
			continue
		}
		i := slices.IndexFunc(bands, func(o band) bool {
			return o.minuend.Equal(b.minuend) && o.subtrahend.Equal(b.subtrahend)
		})
		if i < 0 {
			bands = append(bands, b)
			continue
		}
		bands[i].low, bands[i].high = max(bands[i].low, b.low), min(bands[i].high, b.high)
	}
	for _, b := range bands {
		bounds = append(bounds, b.bounds(j.Left.Output(), j.Right.Output())...)
	}
	return bounds
}

// asBand reads a comparison with a constant.
func asBand(cond *plan.Expr) (band, bool) {
	if cond.Op == plan.OpTry {
		cond = cond.Args[0]
	}
	outcome, isComparison := function.Comparisons[cond.Func]
	if !isComparison || cond.Op != plan.OpCall || cond.IsVolatile() {
		return band{}, false
	}
	e, limit := cond.Args[0], cond.Args[1]
	if e.Op == plan.OpConst {
		e, limit, outcome = limit, e, outcome.Mirror()
	}
	edge, ok := floatOf(limit)
	b := band{low: edge, high: edge}
	if outcome&function.Less != 0 {
		b.low = math.Inf(-1)
	}
	if outcome&function.Greater != 0 {
		b.high = math.Inf(1)
	}
	return b, ok && b.findDifference(e)
}

// floatOf returns a finite constant number, or the seconds that an interval counts as when it is compared.
func floatOf(e *plan.Expr) (float64, bool) {
	const daysPerMonth = 30
	switch {
	case e.Op != plan.OpConst || e.Value.Null:
		return 0, false
	case e.Type.Kind == types.Interval:
		span := types.UnpackSpan(e.Value.Bits)
		return float64(span.Months*daysPerMonth+span.Days)*secondsPerDay + float64(span.Micros)/1e6, true
	case e.Type.Kind.IsNumber():
		e = logical.Cast(e, float8)
		number := e.Value.Float()
		return number, e.Op == plan.OpConst && !math.IsInf(number, 0) && !math.IsNaN(number)
	default:
		return 0, false
	}
}

const secondsPerDay = 24 * 60 * 60

var float8 = types.Of(types.Float8)

// findDifference looks for a subtraction within e, which lies between the band's edges, and moves those to fit it.
func (b *band) findDifference(e *plan.Expr) bool {
	switch {
	case e.IsCall("-") && len(e.Args) == 2:
		b.minuend, b.subtrahend = e.Args[0], e.Args[1]
		if b.minuend.Type.Kind == types.Date {
			b.low, b.high = b.low*secondsPerDay, b.high*secondsPerDay
		}
		return isMeasurable(b.minuend.Type) && b.minuend.Type.Kind == b.subtrahend.Type.Kind
	case e.IsCall("abs"):
		b.low = -b.high
		return b.findDifference(e.Args[0])
	case e.IsCall("/") && !e.Type.Kind.IsInteger() && e.Type.Kind.IsNumber():
		divisor, ok := floatOf(e.Args[1])
		b.low, b.high = b.low*divisor, b.high*divisor
		return ok && divisor > 0 && b.findDifference(e.Args[0])
	case e.IsCall("extract") || e.IsCall("date_part"):
		isSeconds := e.Args[0].Value.Str == "epoch" && e.Args[1].Type.Kind == types.Interval
		return isSeconds && b.findDifference(e.Args[1])
	default:
		return e.Op == plan.OpCast && keepsNumber(e.Args[0].Type, e.Type) && b.findDifference(e.Args[0])
	}
}

func isMeasurable(t types.Type) bool { return t.Kind.IsNumber() || t.Kind.IsInstant() }

// keepsNumber reports whether a cast changes a number by no more than a float's rounding.
func keepsNumber(from, to types.Type) bool {
	switch {
	case !from.Kind.IsNumber() || !to.Kind.IsNumber():
		return false
	case to.Kind == types.Float8, to.Free && to.Length == 0:
		return true
	default:
		hasFixedScale := func(t types.Type) bool { return t.Kind.IsInteger() || t.IsDecimal() }
		return hasFixedScale(from) && hasFixedScale(to) && to.Scale >= from.Scale
	}
}

func (b band) bounds(left, right plan.ColSet) (bounds []*plan.Expr) {
	// NaN is greater than any edge, whatever the operands were. Only an upper edge rules it out.
	if b.minuend.Type.Kind.IsNumber() && !b.minuend.Type.Kind.IsInteger() && math.IsInf(b.high, 1) {
		return nil
	}
	if !plan.Uses(b.minuend).Within(right) {
		b = band{minuend: b.subtrahend, subtrahend: b.minuend, low: -b.high, high: -b.low}
	}
	onLeft, onRight := plan.Uses(b.subtrahend), plan.Uses(b.minuend)
	if onLeft.IsEmpty() || onRight.IsEmpty() || !onLeft.Within(left) || !onRight.Within(right) {
		return nil
	}
	const edgeError, valueError, quotientError = 1e-6, 1e-14, 1e-300 // An edge may have been compared with a real.
	constant := func(number float64) *plan.Expr { return plan.Const(float8, types.FloatValue(number)) }
	centre, value := measured(b.subtrahend), measured(b.minuend)
	rounding := logical.Call("*", logical.Call("abs", centre), constant(valueError))
	add := func(comparison, widening string, edge, outwards float64) {
		if math.IsInf(edge, 0) {
			return
		}
		edge += outwards * (math.Abs(edge)*edgeError + quotientError)
		limit := logical.Call(widening, logical.Call("+", centre, constant(edge)), rounding)
		bound := plan.Predicate(comparison, value, limit)
		bounds = append(bounds, &plan.Expr{Op: plan.OpTry, Type: plan.Boolean, Args: []*plan.Expr{bound}})
	}
	add(">=", "-", b.low, -1)
	add("<=", "+", b.high, 1)
	return bounds
}

// measured returns a number as a float, and an instant as its seconds.
func measured(e *plan.Expr) *plan.Expr {
	if e.Type.Kind.IsNumber() {
		return logical.Cast(e, float8)
	}
	if e.Type.Kind == types.Date {
		e = logical.Cast(e, types.Of(types.Timestamp))
	}
	return logical.Call("date_part", plan.Const(types.Of(types.Text), types.TextValue("epoch")), e)
}
