package function

import (
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// field is a part of a date or timestamp.
type field struct {
	scale   int  // fractional digits of its value
	ofClock bool // a date does not have it
	read    func(day time.Time, clock int64) int64
	// truncate returns the start of the period, in microseconds. It is nil where date_trunc does not take the field.
	truncate func(day time.Time, clock int64) int64
}

func clockField(unit, wrap int64, scale int) field {
	step := unit / int64(types.Pow10[scale].Lo)
	return field{
		scale: scale, ofClock: true,
		read:     func(_ time.Time, clock int64) int64 { return clock % wrap / step },
		truncate: func(day time.Time, clock int64) int64 { return day.UnixMicro() + clock - clock%unit },
	}
}

// dayField's daysIn says how far into its period a day is.
func dayField(read, daysIn func(day time.Time) int) field {
	f := field{read: func(day time.Time, _ int64) int64 { return int64(read(day)) }}
	if daysIn != nil {
		f.truncate = func(day time.Time, _ int64) int64 { return day.AddDate(0, 0, -daysIn(day)).UnixMicro() }
	}
	return f
}

// noYearZero numbers a year as SQL does, with 1 BC as -1.
func noYearZero(year int) int { return year - vector.Bit(year < 1) }

func sinceMonday(day time.Time) int { return (int(day.Weekday()) + 6) % 7 }

func daysIntoQuarter(day time.Time) int {
	return day.YearDay() - time.Date(day.Year(), (day.Month()-1)/3*3+1, 1, 0, 0, 0, 0, time.UTC).YearDay()
}

var fields = map[string]field{
	"year":        dayField(func(d time.Time) int { return noYearZero(d.Year()) }, func(d time.Time) int { return d.YearDay() - 1 }),
	"quarter":     dayField(func(d time.Time) int { return (int(d.Month()) + 2) / 3 }, daysIntoQuarter),
	"month":       dayField(func(d time.Time) int { return int(d.Month()) }, func(d time.Time) int { return d.Day() - 1 }),
	"week":        dayField(func(d time.Time) int { _, week := d.ISOWeek(); return week }, sinceMonday),
	"day":         dayField(time.Time.Day, func(time.Time) int { return 0 }),
	"isoyear":     dayField(func(d time.Time) int { year, _ := d.ISOWeek(); return noYearZero(year) }, nil),
	"doy":         dayField(time.Time.YearDay, nil),
	"dow":         dayField(func(d time.Time) int { return int(d.Weekday()) }, nil),
	"isodow":      dayField(func(d time.Time) int { return sinceMonday(d) + 1 }, nil),
	"hour":        clockField(types.MicrosPerHour, types.MicrosPerDay, 0),
	"minute":      clockField(types.MicrosPerMinute, types.MicrosPerHour, 0),
	"second":      clockField(types.MicrosPerSecond, types.MicrosPerMinute, 6),
	"millisecond": clockField(1000, types.MicrosPerMinute, 3),
	"microsecond": clockField(1, types.MicrosPerMinute, 0),
	"epoch":       {scale: 6, read: func(day time.Time, clock int64) int64 { return day.UnixMicro() + clock }},
}

func init() {
	const text = types.Text
	for _, k := range of(types.Date, types.Timestamp, types.Timestamptz) {
		define("extract", of(text, k), types.Numeric, Total, bindExtract).result = extractType
		if k != types.Date {
			define("date_part", of(text, k), types.Float8, Total, bindDatePart).result = datePartType
			define("date_trunc", of(text, k), k, Total, bindDateTrunc).result = dateTruncType
		}
	}
}

// findField returns the field that a call's first argument names.
func findField(args []Arg) (field, error) {
	if args[0].Const == nil || args[0].Const.Null {
		return field{}, sqlerr.Unsupported("a date field that is not a constant name")
	}
	name, kind := strings.ToLower(args[0].Const.Str), args[1].Type.Kind
	f, ok := fields[strings.TrimSuffix(name, "s")]
	switch {
	case !ok || (f.ofClock && kind == types.Date):
		return f, sqlerr.Unsupported(`unit "%s" for type %s`, name, kind)
	case name == "epoch" && kind == types.Date:
		return field{read: func(day time.Time, _ int64) int64 { return day.Unix() }}, nil
	}
	return f, nil
}

func extractType(args []Arg) (types.Type, error) {
	f, err := findField(args)
	return types.Decimal(types.NarrowPrecision+vector.Bit(f.scale > 0), f.scale), err
}

func datePartType(args []Arg) (types.Type, error) {
	_, err := findField(args)
	return types.Of(types.Float8), err
}

func dateTruncType(args []Arg) (types.Type, error) {
	f, err := findField(args)
	if err == nil && f.truncate == nil {
		err = sqlerr.Unsupported(`unit "%s" in date_trunc`, args[0].Const.Str)
	}
	return args[1].Type, err
}

// onInstants makes a kernel of a function of the second argument's date and time of day.
func onInstants[R vector.Fixed](f func(day time.Time, clock int64) R) binder {
	return rowwise(func(args vectors, i int) (R, error) {
		days, clock := args[1].Rank(i), int64(0)
		if args[1].Type.Kind != types.Date {
			days, clock = splitDay(days)
		}
		return f(types.DateTime(days), clock), nil
	})
}

func bindExtract(args []Arg, result types.Type) Kernel {
	f, _ := findField(args) // checked with the result type
	return onInstants(f.read)(args, result)
}

func bindDatePart(args []Arg, result types.Type) Kernel {
	f, _ := findField(args)
	unit := float64(types.Pow10[f.scale].Lo)
	return onInstants(func(day time.Time, clock int64) float64 { return float64(f.read(day, clock)) / unit })(args, result)
}

func bindDateTrunc(args []Arg, result types.Type) Kernel {
	f, _ := findField(args)
	return onInstants(f.truncate)(args, result)
}
