package boxes

import (
	"math"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
)

// This file gives each function and cast its form for intervals.

const radiansPerDegree = math.Pi / 180

var (
	sqrt  = rising(math.Sqrt, 0, huge)
	log10 = rising(math.Log10, 0, huge)
	asin  = rising(math.Asin, -1, 1)
	atan  = rising(math.Atan, -huge, huge)
)

func radians(a interval) interval { return a.times(radiansPerDegree) }
func degrees(a interval) interval { return a.times(1 / radiansPerDegree) }

var ofOneNumber = map[string]func(interval) interval{
	"-":       negate,
	"abs":     abs,
	"sign":    stepped(sign),
	"floor":   stepped(math.Floor),
	"ceil":    stepped(math.Ceil),
	"ceiling": stepped(math.Ceil),
	"trunc":   stepped(math.Trunc),
	"round":   round,
	"sqrt":    sqrt,
	"|/":      sqrt,
	"cbrt":    rising(math.Cbrt, -huge, huge),
	"exp":     rising(math.Exp, -huge, huge),
	"ln":      rising(math.Log, 0, huge),
	"log":     log10,
	"log10":   log10,
	"radians": radians,
	"degrees": degrees,
	"sin":     sin,
	"cos":     cos,
	"asin":    asin,
	"acos":    acos,
	"atan":    atan,
	"sind":    func(a interval) interval { return sin(radians(a)) },
	"cosd":    func(a interval) interval { return cos(radians(a)) },
	"asind":   func(a interval) interval { return degrees(asin(a)) },
	"acosd":   func(a interval) interval { return degrees(acos(a)) },
	"atand":   func(a interval) interval { return degrees(atan(a)) },
}

var ofTwoNumbers = map[string]func(a, b interval) interval{
	"+":     add,
	"-":     subtract,
	"*":     multiply,
	"/":     divide,
	"div":   quotient,
	"%":     remainder,
	"mod":   remainder,
	"^":     power,
	"pow":   power,
	"power": power,
	"round": roundTo,
	"trunc": roundTo,
	"atan2": atan2,
	"&":     bitwise(bitAnd),
	"|":     bitwise(bitOr),
	"#":     bitwise(bitXor),
}

func (c *Condition) call(e *plan.Expr) bound {
	isOther := func(arg *plan.Expr) bool { return !arg.Type.Kind.IsNumber() }
	ofNumbers := !slices.ContainsFunc(e.Args, isOther)
	outcome, isComparison := function.Comparisons[e.Func]
	switch first := e.Args[0]; {
	case e.Func == function.Not:
		return unary(not, c.compile(first))
	case e.Func == function.IsNull:
		value := c.orAnything(first)
		return func(in *operands) interval { return isNull(value(in)) }
	case e.Func == "greatest":
		return c.fold(greatest, e.Args)
	case e.Func == "least":
		return c.fold(least, e.Args)
	case isComparison && !isMeasurable(first.Type) && c.join.IsPlainComparison(e):
		return c.compareByRank(e.Args[0], e.Args[1], outcome)
	case e.Func == "=" && first.Type.Kind == types.Text:
		return c.writtenAs(first, e.Args[1])
	case isComparison && (ofNumbers || first.Type.Kind == e.Args[1].Type.Kind):
		return binary(compare(outcome), c.compile(first), c.compile(e.Args[1]))
	case e.Func == "width_bucket" && ofNumbers:
		return c.bucket(e.Args[0], e.Args[1], e.Args[2], e.Args[3])
	case ofNumbers:
		return c.arithmetic(e)
	case len(e.Args) == 1 && e.Func == "-":
		return unary(negate, c.compile(first))
	case slices.Contains([]string{"justify_days", "justify_hours", "justify_interval"}, e.Func):
		return c.compile(first)
	case len(e.Args) == 2:
		return c.ofTimes(e)
	default:
		return nil
	}
}

func (c *Condition) arithmetic(e *plan.Expr) bound {
	if same := asDifferenceOfAngles(e); same != nil {
		return c.compile(same)
	}
	first := c.compile(e.Args[0])
	if len(e.Args) != 2 {
		return unary(ofOneNumber[e.Func], first)
	}
	isPower := slices.Contains([]string{"^", "pow", "power"}, e.Func)
	switch second := e.Args[1]; {
	case e.Func == "*" && second.Equal(e.Args[0]), isPower && second.Equal(float(2)):
		return unary(square, first)
	case e.Func == "/" && e.Type.Kind.IsInteger():
		return binary(quotient, first, c.compile(second))
	default:
		return binary(ofTwoNumbers[e.Func], first, c.compile(second))
	}
}

// bucket is width_bucket.
func (c *Condition) bucket(value, from, to, buckets *plan.Expr) bound {
	typ := types.Of(value.Type.Kind) // A numeric of any size holds every difference.
	exact := func(e *plan.Expr) *plan.Expr {
		if e.Type == typ {
			return e
		}
		return &plan.Expr{Op: plan.OpCast, Type: typ, Args: []*plan.Expr{e}}
	}
	minusFrom := func(e *plan.Expr) bound {
		return c.compile(&plan.Expr{Op: plan.OpCall, Type: typ, Func: "-", Args: []*plan.Expr{exact(e), exact(from)}})
	}
	one := exactly(1, 1)
	numbered := func(share, count interval) interval {
		before := stepped(math.Floor)(multiply(share, count))
		return integers(least(greatest(add(before, one), exactly(0, 0)), add(count, one)))
	}
	return binary(numbered, binary(divide, minusFrom(value), minusFrom(to)), c.compile(buckets))
}

// writtenAs serves an equality of texts, of which one is an exact number or an interval that is written out. Its
// value must then be what the other text reads as.
func (c *Condition) writtenAs(written, text *plan.Expr) bound {
	if !c.join.Mixes(written) {
		written, text = text, written
	}
	if written.Op != plan.OpCast || written.Type != types.Of(types.Text) || c.join.Mixes(text) {
		return nil
	}
	value, read := written.Args[0], *written
	if kind := value.Type.Kind; !kind.IsInteger() && kind != types.Numeric && kind != types.Interval {
		return nil
	}
	read.Type, read.Args = value.Type, []*plan.Expr{text}
	mayBeEqual := func(a, b interval) interval { return truth(compare(function.Equal)(a, b).mayBeTrue(), true, false) }
	return binary(mayBeEqual, c.compile(value), c.compile(&read))
}

func float(x float64) *plan.Expr { return plan.Const(types.Of(types.Float8), types.FloatValue(x)) }

// asDifferenceOfAngles writes sin a sin b + cos a cos b cos c, by which distances on a sphere are often found, as
// cos(a - b) - cos a cos b (1 - cos c). Intervals take the first form's sine and cosine of one angle as unrelated, and
// so cannot tell that the sum stays below 1. It returns nil for any other expression.
func asDifferenceOfAngles(sum *plan.Expr) *plan.Expr {
	if !sum.IsCall("+") || len(sum.Args) != 2 {
		return nil
	}
	sines, cosines := factors(sum.Args[0]), factors(sum.Args[1])
	if len(sines) > len(cosines) {
		sines, cosines = cosines, sines
	}
	sine := sines[0].Func
	if len(sines) != 2 || len(cosines) != 3 || (sine != "sin" && sine != "sind") || !sines[1].IsCall(sine) {
		return nil
	}
	cosine := strings.Replace(sine, "sin", "cos", 1)
	call := func(name string, args ...*plan.Expr) *plan.Expr {
		return &plan.Expr{Op: plan.OpCall, Type: sum.Type, Func: name, Args: args}
	}
	a, b := sines[0].Args[0], sines[1].Args[0]
	cosA, cosB := call(cosine, a), call(cosine, b)
	for _, known := range []*plan.Expr{cosA, cosB} {
		i := slices.IndexFunc(cosines, known.Equal)
		if i < 0 {
			return nil
		}
		cosines = slices.Delete(cosines, i, i+1)
	}
	if !cosines[0].IsCall(cosine) {
		return nil
	}
	return call("-", call(cosine, call("-", a, b)), call("*", call("*", cosA, cosB), call("-", float(1), cosines[0])))
}

func factors(e *plan.Expr) []*plan.Expr {
	if e.IsCall("*") {
		return append(factors(e.Args[0]), factors(e.Args[1])...)
	}
	return []*plan.Expr{e}
}

// ofTimes takes a call of two arguments, of which some are no numbers.
func (c *Condition) ofTimes(e *plan.Expr) bound {
	a, b := e.Args[0], e.Args[1]
	switch e.Func {
	case "extract", "date_part":
		return c.field(function.FieldName(a.Value.Str), b)
	case "date_trunc":
		unit := map[string]float64{
			"day": day, "hour": float64(types.MicrosPerHour), "minute": float64(types.MicrosPerMinute),
		}[function.FieldName(a.Value.Str)]
		if unit == 0 || !isDifference(b) {
			return nil
		}
		return unary(func(span interval) interval { return span.widened(unit) }, c.compile(b))
	case "age":
		return binary(ageIn(types.LocaleNamed(e.Locale).Zone), c.compile(a), c.compile(b))
	case "*", "/":
		const rounding = types.MicrosPerSecond // Parts of a day are rounded to six digits.
		product := binary(ofTwoNumbers[e.Func], c.compile(a), c.compile(b))
		return unary(func(span interval) interval { return span.widened(rounding) }, product)
	case "+", "-":
		return c.sumOfTimes(e)
	default:
		return nil
	}
}

func (c *Condition) sumOfTimes(e *plan.Expr) bound {
	f, a, b := ofTwoNumbers[e.Func], e.Args[0], e.Args[1]
	if e.Func == "+" && b.Type.Kind.IsInstant() {
		a, b = b, a
	}
	scaled := func(x bound, factor float64) bound {
		return unary(func(value interval) interval { return value.times(factor) }, x)
	}
	switch first, second := a.Type.Kind, b.Type.Kind; {
	case first == types.Date && second == types.Date:
		return scaled(binary(f, c.compile(a), c.compile(b)), 1/day)
	case first == types.Date && second.IsInteger():
		return binary(f, c.compile(a), scaled(c.compile(b), day))
	case first == second:
		return binary(f, c.compile(a), c.compile(b))
	case first.IsInstant() && second == types.Interval && !c.join.Mixes(b):
		return binary(f, c.compile(a), c.operand(operand{expr: b, isShift: true}))
	default:
		return nil
	}
}

func ageIn(zone types.Zone) func(a, b interval) interval {
	const shortestMonth = 28 * day
	return func(a, b interval) interval {
		onClocks := subtract(a, b)
		if zone != types.UTC {
			onClocks = onClocks.widened(zonesVaryBy)
		}
		if abs(onClocks).hi < shortestMonth {
			return onClocks
		}
		return onClocks.times(nominalMonth / averageMonth).widened(monthsVaryBy)
	}
}

func isDifference(e *plan.Expr) bool {
	return e.IsCall("-") && e.Type.Kind == types.Interval && e.Args[0].Type.Kind.IsInstant()
}

// field serves an age and the difference of two timestamps, since it is known how those are split into months and days.
func (c *Condition) field(name string, of *plan.Expr) bound {
	isAge := of.IsCall("age")
	isDifference := isDifference(of)
	whole := stepped(math.Trunc)
	var f func(interval) interval
	switch {
	case isDifference && name == "epoch":
		f = func(span interval) interval { return span.times(1.0 / types.MicrosPerSecond) }
	case isDifference && name == "day":
		f = func(span interval) interval { return whole(span.times(1 / day)) }
	case isDifference && name == "hour":
		f = func(span interval) interval {
			return whole(remainder(span, exactly(day, day)).times(1.0 / types.MicrosPerHour))
		}
	case isAge && name == "epoch": // There a year has 365¼ days.
		f = func(span interval) interval {
			return hull(span, span.times(365.25/360)).times(1.0 / types.MicrosPerSecond)
		}
	case isAge && name == "year":
		f = func(span interval) interval { return whole(span.widened(2 * day).times(1 / (12 * nominalMonth))) }
	case isAge && name == "month":
		f = func(interval) interval { return exactly(-11, 11) }
	case isDifference && name == "minute":
		f = func(interval) interval { return exactly(-59, 59) }
	}
	return unary(f, c.compile(of))
}

func (c *Condition) cast(e *plan.Expr, to types.Type) bound {
	from, value := e.Type, c.compile(e)
	precision, scale := to.Limits()
	keepsDigits := (from.Kind.IsInteger() || from.IsDecimal()) && int(from.Scale) <= scale
	switch {
	case from.Kind.IsInstant() && to.Kind.IsInstant():
		return unary(func(a interval) interval { return a.widened(zonesVaryBy) }, value)
	case from.Kind == types.Bool && to.Kind.IsInteger(), from.Kind.IsInteger() && to.Kind.IsInteger():
		return value
	case !from.Kind.IsNumber() || !to.Kind.IsNumber():
		return nil
	case to.Kind.IsInteger():
		return unary(round, value)
	case to.Kind == types.Numeric && precision > 0 && !keepsDigits:
		return unary(func(a interval) interval { return a.widened(math.Pow10(-scale)) }, value)
	default:
		return unary(func(a interval) interval { return a.widened(0) }, value)
	}
}

// typed allows for what the types of a call or a cast do to its result.
func typed(e *plan.Expr, b bound) bound {
	const errorOfReal = 1e-5
	isReal := func(e *plan.Expr) bool { return e.Type.Kind == types.Float4 }
	switch {
	case e.Type.Kind.IsInteger():
		return unary(integers, b)
	case e.Type.Kind.IsNumber() && (isReal(e) || slices.ContainsFunc(e.Args, isReal)):
		return unary(func(a interval) interval {
			return around(a.lo-math.Abs(a.lo)*errorOfReal, a.hi+math.Abs(a.hi)*errorOfReal)
		}, b)
	default:
		return b
	}
}
