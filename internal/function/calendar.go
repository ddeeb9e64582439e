package function

import (
	"time"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
)

var errInstantRange = sqlerr.New(sqlerr.DatetimeOverflow, "date or timestamp out of range")

type packedSpan = types.Int128

func init() {
	const date, span, f8 = types.Date, types.Interval, types.Float8
	addDays := binary(func(d, n int32) (int32, error) { return checkDate(int64(d) + int64(n)) })
	define("+", of(date, types.Int4), date, 0, addDays)
	define("+", of(types.Int4, date), date, 0, addDays)
	define("-", of(date, types.Int4), date, 0, binary(func(d, n int32) (int32, error) { return checkDate(int64(d) - int64(n)) }))
	define("-", of(date, date), types.Int4, Total, binary(func(a, b int32) (int32, error) { return a - b, nil }))

	add := binary(func(t int64, s packedSpan) (int64, error) { return addSpan(t, types.UnpackSpan(s)) })
	subtract := binary(func(t int64, s packedSpan) (int64, error) { return addSpan(t, types.UnpackSpan(s).Neg()) })
	for k, traits := range map[types.Kind]Trait{types.Timestamp: preferred, types.Timestamptz: 0} {
		define("+", of(k, span), k, traits, add)
		define("+", of(span, k), k, traits, swapped(add))
		define("-", of(k, span), k, traits, subtract)
		define("-", of(k, k), span, 0, binary(timeBetween))
	}

	define("+", of(span, span), span, 0, binary(func(a, b packedSpan) (packedSpan, error) {
		return types.UnpackSpan(a).Plus(types.UnpackSpan(b)).Pack()
	}))
	define("-", of(span, span), span, 0, binary(func(a, b packedSpan) (packedSpan, error) {
		return types.UnpackSpan(a).Plus(types.UnpackSpan(b).Neg()).Pack()
	}))
	define("-", of(span), span, Total, unary(func(s packedSpan) (packedSpan, error) { return types.UnpackSpan(s).Neg().Pack() }))
	define("*", of(span, f8), span, 0, binary(scaleSpan))
	define("*", of(f8, span), span, 0, swapped(binary(scaleSpan)))
	define("/", of(span, f8), span, 0, binary(func(s packedSpan, divisor float64) (packedSpan, error) {
		if divisor == 0 {
			return s, errDivisionByZero
		}
		return scaleSpan(s, 1/divisor)
	}))
}

func checkDate(days int64) (int32, error) {
	if days < types.MinDate || days > types.MaxDate {
		return 0, errInstantRange
	}
	return int32(days), nil
}

// splitDay returns a timestamp's date and its time of day.
func splitDay(micros int64) (days, clock int64) {
	days = types.FloorDiv(micros, types.MicrosPerDay)
	return days, micros - days*types.MicrosPerDay
}

func clockOf(micros int64) int64 {
	_, clock := splitDay(micros)
	return clock
}

func addSpan(micros int64, s types.Span) (int64, error) {
	days, clock := splitDay(micros)
	if s.Months != 0 {
		year, month, day := types.DateTime(days).Date()
		last := time.Date(year, month+time.Month(s.Months)+1, 0, 0, 0, 0, 0, time.UTC)
		days = types.DateOf(last) - int64(max(last.Day()-day, 0)) // the 31st of a shorter month is its last day
	}
	carried, clock := splitDay(clock + s.Micros)
	date, err := checkDate(days + s.Days + carried)
	return int64(date)*types.MicrosPerDay + clock, err
}

func timeBetween(a, b int64) (packedSpan, error) {
	difference := a - b
	if (a^b)&(a^difference) < 0 {
		return packedSpan{}, types.ErrIntervalRange
	}
	return types.Span{Days: difference / types.MicrosPerDay, Micros: difference % types.MicrosPerDay}.Pack()
}

func scaleSpan(s packedSpan, factor float64) (packedSpan, error) {
	scaled, err := types.UnpackSpan(s).Times(factor)
	if err != nil {
		return s, err
	}
	return scaled.Pack()
}
