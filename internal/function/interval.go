package function

import (
	"math"

	"github.com/zarrowdb/zarrow/internal/numeric"
	"github.com/zarrowdb/zarrow/internal/types"
)

func init() {
	ArgumentNames["make_interval"] = Parameters{
		[]string{"years", "months", "weeks", "days", "hours", "mins", "secs"}, "0",
	}
	define("+", of(interval, interval), interval, 0, strict(func(r *row) (types.Value, error) {
		return spanOf(r.span(0).Plus(r.span(1)))
	}))
	define("-", of(interval, interval), interval, 0, strict(func(r *row) (types.Value, error) {
		return spanOf(r.span(0).Plus(r.span(1).Neg()))
	}))
	define("-", of(interval), interval, CannotFail, mapSpans(types.Span.Neg))
	define("*", of(interval, f8), interval, 0, binary(scaleSpan))
	define("*", of(f8, interval), interval, 0, swapped(binary(scaleSpan)))
	define("/", of(interval, f8), interval, 0, binary(func(s packedSpan, divisor float64) (packedSpan, error) {
		if divisor == 0 {
			return s, errDivisionByZero
		}
		return scaleSpan(s, 1/divisor)
	}))
	const month = 30 * types.MicrosPerDay
	define("justify_hours", of(interval), interval, 0, mapSpans(func(s types.Span) types.Span {
		total := s.Days*types.MicrosPerDay + s.Micros
		return types.Span{Months: s.Months, Days: total / types.MicrosPerDay, Micros: total % types.MicrosPerDay}
	}))
	define("justify_days", of(interval), interval, 0, mapSpans(func(s types.Span) types.Span {
		total := 30*s.Months + s.Days
		return types.Span{Months: total / 30, Days: total % 30, Micros: s.Micros}
	}))
	define("justify_interval", of(interval), interval, 0, unary(func(s packedSpan) (packedSpan, error) {
		return types.Span{
			Months: s.Hi / month, Days: s.Hi % month / types.MicrosPerDay, Micros: s.Hi % types.MicrosPerDay,
		}.Pack()
	}))
	define("make_interval", of(int4, int4, int4, int4, int4, int4, f8), interval, 0,
		strict(func(r *row) (types.Value, error) {
			seconds := types.Value{Bits: types.Widen(r.intOr(6, 0))}.Float()
			if !(math.Abs(seconds) < 1e12) {
				return types.Null, types.ErrIntervalRange
			}
			return spanOf(types.Span{
				Months: 12*r.intOr(0, 0) + r.intOr(1, 0), Days: 7*r.intOr(2, 0) + r.intOr(3, 0),
				Micros: r.intOr(4, 0)*types.MicrosPerHour + r.intOr(5, 0)*types.MicrosPerMinute +
					int64(math.RoundToEven(seconds*types.MicrosPerSecond)),
			})
		})).optional(7)
	defineAggregate(Sum, of(interval), interval, Sum, folding(func(a, b types.Int128) (types.Int128, error) {
		return types.UnpackSpan(a).Plus(types.UnpackSpan(b)).Pack()
	}))
}

func (r *row) span(i int) types.Span { return types.UnpackSpan(r.values[i].Bits) }

func spanOf(s types.Span) (types.Value, error) {
	packed, err := s.Pack()
	return types.Value{Bits: packed}, err
}

func mapSpans(f func(types.Span) types.Span) binder {
	return unary(func(s packedSpan) (packedSpan, error) { return f(types.UnpackSpan(s)).Pack() })
}

func scaleSpan(s packedSpan, factor float64) (packedSpan, error) {
	scaled, err := types.UnpackSpan(s).Times(factor)
	if err != nil {
		return s, err
	}
	return scaled.Pack()
}

func init() {
	define("round interval", of(interval, int4), interval, 0, strict(func(r *row) (types.Value, error) {
		s := r.span(0)
		s.Micros, _ = numeric.New(s.Micros, 0).Round(int(min(r.int(1), 6))-6, numeric.HalfAway).Int64()
		return spanOf(s)
	}))
}
