package function

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

var errInstantRange = sqlerr.New(sqlerr.DatetimeOverflow, "date or timestamp out of range")

type packedSpan = types.Int128

func init() {
	addDays := binary(func(d, n int32) (int32, error) { return checkDate(int64(d) + int64(n)) })
	define("+", of(date, int4), date, 0, addDays)
	define("+", of(int4, date), date, 0, addDays)
	define("-", of(date, int4), date, 0, binary(func(d, n int32) (int32, error) {
		return checkDate(int64(d) - int64(n))
	}))
	define("-", of(date, date), int4, 0, binary(func(a, b int32) (int32, error) { return a - b, nil }))
	for k, traits := range map[types.Kind]Trait{types.Timestamp: preferred, types.Timestamptz: 0, types.Time: 0} {
		define("+", of(k, interval), k, traits, moving(false))
		define("+", of(interval, k), k, traits, swapped(moving(false)))
		define("-", of(k, interval), k, traits, moving(true))
		define("-", of(k, k), interval, 0, binary(timeBetween))
	}
	atTime := binary(func(d int32, clock int64) (int64, error) { return int64(d)*types.MicrosPerDay + clock, nil })
	define("+", of(date, types.Time), types.Timestamp, CannotFail, atTime)
	define("+", of(types.Time, date), types.Timestamp, CannotFail, swapped(atTime))
	for _, k := range of(types.Timestamptz, types.Timestamp) {
		define("age", of(k, k), interval, 0, strict(age))
		define("date_bin", of(interval, k, k), k, 0, strict(dateBin))
	}
	for _, k := range of(date, types.Timestamptz, types.Timestamp, interval) {
		define("isfinite", of(k), boolean, CannotFail, strict(func(*row) (types.Value, error) { return boolOf(true) }))
	}
	for _, k := range of(text, interval) {
		define("timezone", of(k, types.Timestamptz), types.Timestamp, 0, inNamedZone(types.Zone.Local))
		define("timezone", of(k, types.Timestamp), types.Timestamptz, 0, inNamedZone(types.Zone.Instant))
	}
	defineConstructors()
}

func defineConstructors() {
	define("make_date", of(int4, int4, int4), date, 0, strict(makeDate))
	define("make_time", of(int4, int4, f8), types.Time, 0, strict(func(r *row) (types.Value, error) {
		return makeTime(r, 0)
	}))
	timestamp := strict(func(r *row) (types.Value, error) {
		day, dateErr := makeDate(r)
		clock, timeErr := makeTime(r, 3)
		zone, err := r.locale.Zone, cmp.Or(dateErr, timeErr)
		if r.result.Kind == types.Timestamp {
			zone = types.UTC
		} else if r.has(6) && err == nil {
			zone, err = zoneOrOffset(r.str(6))
		}
		return types.IntValue(zone.Instant(day.Int()*types.MicrosPerDay + clock.Int())), err
	})
	define("make_timestamp", of(int4, int4, int4, int4, int4, f8), types.Timestamp, 0, timestamp)
	define("make_timestamptz", of(int4, int4, int4, int4, int4, f8, text), types.Timestamptz, 0, timestamp).optional(1)
	define("to_timestamp", of(f8), types.Timestamptz, 0, unary(func(seconds float64) (int64, error) {
		if math.IsInf(seconds, 0) {
			return int64(math.Copysign(1, seconds)) * types.Infinity(types.Timestamptz), nil
		}
		days := seconds / (types.MicrosPerDay / types.MicrosPerSecond)
		if !(types.MinDate <= days && days <= types.MaxDate) {
			return 0, errInstantRange
		}
		whole, fraction := math.Modf(seconds)
		return int64(whole)*types.MicrosPerSecond + int64(math.RoundToEven(fraction*types.MicrosPerSecond)), nil
	}))
	define("clock_timestamp", nil, types.Timestamptz, CannotFail|Volatile, strict(func(*row) (types.Value, error) {
		return intOf(time.Now().UnixMicro())
	}))
}

// zoneOrOffset reads a bare offset as ISO 8601 does, with east positive.
func zoneOrOffset(name string) (types.Zone, error) {
	if name == "" || !strings.ContainsAny(name[:1], "+-0123456789") {
		return types.LoadZone(name)
	}
	m, err := types.ReadMoment("0:00 "+name, false)
	if err != nil || !m.HasZone {
		return types.UTC, sqlerr.New(sqlerr.InvalidParameterValue, `invalid numeric time zone: "%s"`, name)
	}
	return types.FixedZone(m.Offset), nil
}

var errFieldRange = sqlerr.New(sqlerr.DatetimeOverflow, "date/time field value out of range")

func makeDate(r *row) (types.Value, error) {
	days, ok := types.CivilDate(r.int(0)+int64(vector.Bit(r.int(0) < 0)), r.int(1), r.int(2))
	if !ok || r.int(0) == 0 {
		return types.Null, errFieldRange
	}
	return intOf(days)
}

func makeTime(r *row, first int) (types.Value, error) {
	hour, minute, second := r.int(first), r.int(first+1), r.float(first+2)
	clock := hour*types.MicrosPerHour + minute*types.MicrosPerMinute +
		int64(math.RoundToEven(second*types.MicrosPerSecond))
	if hour < 0 || uint64(minute) > 59 || !(0 <= second && second <= 60) || clock > types.MicrosPerDay {
		return types.Null, errFieldRange
	}
	return intOf(clock)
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

// zoneOf returns the zone in whose calendar an argument's values are read.
func zoneOf(arg Arg) types.Zone {
	if arg.Type.Kind == types.Timestamptz {
		return arg.Locale.Zone
	}
	return types.UTC
}

func moving(back bool) binder {
	return func(args []Arg, result types.Type) Kernel {
		zone := zoneOf(args[0])
		return binary(func(t int64, packed packedSpan) (int64, error) {
			s := types.UnpackSpan(packed)
			if back {
				s = s.Neg()
			}
			if result.Kind == types.Time {
				return clockOf(t + s.Micros), nil
			}
			return addSpan(zone, t, s)
		})(args, result)
	}
}

// addSpan adds months and days on the zone's calendar, and then time as it passes.
func addSpan(zone types.Zone, micros int64, s types.Span) (int64, error) {
	if s.Months != 0 || s.Days != 0 {
		days, clock := splitDay(zone.Local(micros))
		if s.Months != 0 {
			year, month, day := types.DateTime(days).Date()
			last := time.Date(year, month+time.Month(s.Months)+1, 0, 0, 0, 0, 0, time.UTC)
			days = types.DateOf(last) - int64(max(last.Day()-day, 0)) // the 31st of a shorter month is its last day
		}
		moved, err := checkDate(days + s.Days)
		if err != nil {
			return 0, err
		}
		micros = zone.Instant(int64(moved)*types.MicrosPerDay + clock)
	}
	days, clock := splitDay(micros)
	carried, clock := splitDay(clock + s.Micros)
	moved, err := checkDate(days + carried)
	return int64(moved)*types.MicrosPerDay + clock, err
}

func timeBetween(a, b int64) (packedSpan, error) {
	difference := a - b
	if (a^b)&(a^difference) < 0 {
		return packedSpan{}, types.ErrIntervalRange
	}
	return types.Span{Days: difference / types.MicrosPerDay, Micros: difference % types.MicrosPerDay}.Pack()
}

// age subtracts field by field, and borrows the days of the earlier month.
func age(r *row) (types.Value, error) {
	zone := zoneOf(r.args[0])
	lateDay, lateClock := splitDay(zone.Local(max(r.int(0), r.int(1))))
	earlyDay, earlyClock := splitDay(zone.Local(min(r.int(0), r.int(1))))
	late, early := types.DateTime(lateDay), types.DateTime(earlyDay)
	borrowed, clock := splitDay(lateClock - earlyClock)
	s := types.Span{
		Months: int64(12*(late.Year()-early.Year()) + int(late.Month()-early.Month())),
		Days:   int64(late.Day()-early.Day()) + borrowed,
		Micros: clock,
	}
	if s.Days < 0 {
		s.Months, s.Days = s.Months-1,
			s.Days+int64(time.Date(early.Year(), early.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day())
	}
	if r.int(0) < r.int(1) {
		s = s.Neg()
	}
	return spanOf(s)
}

func dateBin(r *row) (types.Value, error) {
	stride := r.values[0].Bits.Hi
	if r.span(0).Months != 0 {
		return failure(sqlerr.FeatureNotSupported,
			"timestamps cannot be binned into intervals containing months or years")
	} else if stride <= 0 {
		return failure(sqlerr.DatetimeOverflow, "stride must be greater than zero")
	}
	_, err := timeBetween(r.int(1), r.int(2))
	return types.IntValue(r.int(2) + types.FloorDiv(r.int(1)-r.int(2), stride)*stride), err
}

// inNamedZone converts the second argument in the zone that the first names, or gives as an offset.
func inNamedZone(convert func(types.Zone, int64) int64) binder {
	return func(args []Arg, result types.Type) Kernel {
		var name string
		var zone types.Zone
		return strict(func(r *row) (_ types.Value, err error) {
			if r.typ(0).Kind == interval {
				if r.span(0).Months != 0 || r.span(0).Days != 0 {
					return invalid("interval time zone must not include months or days")
				}
				zone = types.FixedZone(r.span(0).Micros)
			} else if r.str(0) != name {
				zone, err = types.LoadZone(r.str(0))
				if err != nil {
					name = ""
					return types.Null, err
				}
				name = strings.Clone(r.str(0))
			}
			return intOf(convert(zone, r.int(1)))
		})(args, result)
	}
}
