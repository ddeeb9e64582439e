package function

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/internal/numeric"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// parts is a date, a time, a timestamp or an interval, taken apart.
type parts struct {
	kind types.Kind
	day  time.Time // not of an interval
	span types.Span
	// clock is the time of day, or an interval's microseconds.
	clock, offset int64
	zone          string
}

func partsOf(k types.Kind, zone types.Zone, v types.Value) parts {
	p, days := parts{kind: k}, v.Int()
	switch k {
	case interval:
		p.span = types.UnpackSpan(v.Bits)
		p.clock = p.span.Micros
		return p
	case types.Time:
		p.clock, days = v.Int(), 0
	case types.TimeTZ:
		p.clock, p.offset = types.UnpackTimeTZ(v.Int())
		days = 0
	case types.Timestamptz:
		p.zone, p.offset = zone.At(v.Int())
		fallthrough
	case types.Timestamp:
		days, p.clock = splitDay(v.Int() + p.offset)
	}
	p.day = types.DateTime(days)
	return p
}

// field is a part of a date, a time or an interval.
type field struct {
	scale int // fractional digits of its value
	// kinds has a letter for each kind that has it: date, time, timestamp, the same with a zone, and interval.
	// A time with a zone has those of a time, and those marked o.
	kinds string
	read  func(p parts) int64
	// hasTime adds the time of day, as a fraction.
	hasTime bool
	isEpoch bool
	// A field that date_trunc takes has a length in one of these.
	months, days, micros int64
}

var kindLetters = map[types.Kind]string{
	date: "d", types.Time: "t", types.Timestamp: "s", types.Timestamptz: "z", interval: "i", types.TimeTZ: "to",
}

func clockField(unit, wrap int64, scale int) field {
	step := unit / int64(types.Pow10[scale].Lo)
	return field{scale: scale, kinds: "tszi", micros: unit, read: func(p parts) int64 { return p.clock % wrap / step }}
}

// monthField reads a date with read, and an interval by the field's length, up to that of the next larger field.
func monthField(months, wrap int64, read func(day time.Time) int) field {
	return field{kinds: "dszi", months: months, read: func(p parts) int64 {
		if p.kind == interval {
			return p.span.Months%wrap/months + int64(vector.Bit(months == 3))
		}
		return int64(read(p.day))
	}}
}

func dayField(days int64, read func(day time.Time) int) field {
	return field{kinds: "dsz", days: days, read: func(p parts) int64 { return int64(read(p.day)) }}
}

func zoneField(unit, wrap int64) field {
	return field{kinds: "zo", read: func(p parts) int64 { return p.offset % wrap / unit }}
}

// noYearZero numbers a year, or a longer period, as SQL does, with the last before Christ as -1.
func noYearZero(year int) int { return year - vector.Bit(year < 1) }

func era(day time.Time, years int64) int {
	return noYearZero(int(types.FloorDiv(int64(day.Year())-1, years)) + 1)
}

func sinceMonday(day time.Time) int { return (int(day.Weekday()) + 6) % 7 }

func isoWeek(day time.Time) int {
	_, week := day.ISOWeek()
	return week
}

func isoYear(day time.Time) int {
	year, _ := day.ISOWeek()
	return noYearZero(year)
}

const endless = math.MaxInt64

var fields = map[string]field{
	"millennium": monthField(12000, endless, func(d time.Time) int { return era(d, 1000) }),
	"century":    monthField(1200, endless, func(d time.Time) int { return era(d, 100) }),
	"decade":     monthField(120, endless, func(d time.Time) int { return int(types.FloorDiv(int64(d.Year()), 10)) }),
	"year":       monthField(12, endless, func(d time.Time) int { return noYearZero(d.Year()) }),
	"quarter":    monthField(3, 12, func(d time.Time) int { return (int(d.Month()) + 2) / 3 }),
	"month":      monthField(1, 12, func(d time.Time) int { return int(d.Month()) }),
	"week":       dayField(7, isoWeek),
	"day": {kinds: "dszi", days: 1, read: func(p parts) int64 {
		if p.kind == interval {
			return p.span.Days
		}
		return int64(p.day.Day())
	}},
	"isoyear": dayField(0, isoYear),
	"doy":     dayField(0, time.Time.YearDay),
	"dow":     dayField(0, func(d time.Time) int { return int(d.Weekday()) }),
	"isodow":  dayField(0, func(d time.Time) int { return sinceMonday(d) + 1 }),
	"julian": {kinds: "dsz", hasTime: true, read: func(p parts) int64 {
		return types.DateOf(p.day) - types.MinDate
	}},
	"hour":            clockField(types.MicrosPerHour, endless, 0),
	"minute":          clockField(types.MicrosPerMinute, types.MicrosPerHour, 0),
	"second":          clockField(types.MicrosPerSecond, types.MicrosPerMinute, 6),
	"millisecond":     clockField(1000, types.MicrosPerMinute, 3),
	"microsecond":     clockField(1, types.MicrosPerMinute, 0),
	"timezone":        zoneField(types.MicrosPerSecond, endless),
	"timezone_hour":   zoneField(types.MicrosPerHour, endless),
	"timezone_minute": zoneField(types.MicrosPerMinute, types.MicrosPerHour),
	"epoch": {scale: 6, isEpoch: true, kinds: "dtszi", read: func(p parts) int64 {
		if p.kind == interval {
			return epochOf(p.span)
		}
		return p.day.UnixMicro() + p.clock - p.offset
	}},
}

var fieldSpellings = map[string]string{
	"millennia": "millennium", "centurie": "century", "y": "year", "yr": "year", "qtr": "quarter", "mon": "month",
	"w": "week", "d": "day",
	"h": "hour", "hr": "hour", "min": "minute", "sec": "second", "": "second", "m": "millisecond",
	"msec": "millisecond", "u": "microsecond", "usec": "microsecond",
}

func init() {
	for _, k := range of(types.Timestamptz, types.Timestamp, date, types.Time, types.TimeTZ, interval) {
		define(
			"extract",
			of(text, k),
			num,
			cannotFailIfConstant,
			unlessEpoch(relabel, unlessSpan(relabel, byPeriod(field.steadyFor, withField(extract)))),
		).result = func(args []Arg) (types.Type, error) {
			if args[0].Const == nil || args[0].Const.Null {
				return types.Of(num), nil
			}
			f, err := findField(args[0].Const.Str, k)
			isInfinite := args[1].Const != nil && types.InfiniteSign(k, args[1].Const.Int()) != 0
			if isInfinite || (f.hasTime && k != date) {
				return types.Of(num), err
			}
			return types.Decimal(types.NarrowPrecision+vector.Bit(f.scale > 0), f.scale), err
		}
		if k != date {
			inSeconds := unary(func(micros int64) (float64, error) {
				return float64(micros) / types.MicrosPerSecond, nil
			})
			define(
				"date_part",
				of(text, k),
				f8,
				cannotFailIfConstant,
				unlessEpoch(inSeconds, unlessSpan(inUnits, byPeriod(field.steadyFor, withField(datePart)))),
			)
		}
		if k != date && k != types.Time && k != types.TimeTZ {
			define("date_trunc", of(text, k), k, cannotFailIfConstant, byPeriod(field.period, withField(truncate)))
		}
	}
	define("date_trunc", of(text, types.Timestamptz, text), types.Timestamptz, 0,
		withField(func(f field, _ parts, r *row) (_ types.Value, err error) {
			r.locale.Zone, err = types.LoadZone(r.str(2))
			if err != nil {
				return types.Null, err
			}
			return truncate(f, partsOf(types.Timestamptz, r.locale.Zone, r.values[1]), r)
		}))
}

// FieldName returns the usual name of a date's field, however it was written.
func FieldName(written string) string {
	if strings.EqualFold(written, "m") {
		return "minute"
	}
	singular := strings.TrimSuffix(strings.ToLower(written), "s")
	return cmp.Or(fieldSpellings[singular], singular)
}

func findField(name string, k types.Kind) (field, error) {
	f, ok := fields[FieldName(name)]
	switch {
	case !ok || name == "":
		return f, sqlerr.New(sqlerr.InvalidParameterValue, `unit "%s" not recognized for type %s`, name, k)
	case !strings.ContainsAny(f.kinds, kindLetters[k]):
		return f, sqlerr.Unsupported(`unit "%s" for type %s`, name, k)
	case FieldName(name) == "epoch" && k == date:
		return field{read: func(p parts) int64 { return p.day.Unix() }}, nil
	}
	return f, nil
}

// withField calls use with the field that the first argument names, and the parts of the second.
func withField(use func(f field, p parts, r *row) (types.Value, error)) binder {
	return func(args []Arg, result types.Type) Kernel {
		var name string
		var f field
		return strict(func(r *row) (_ types.Value, err error) {
			if f.read == nil || r.str(0) != name {
				f, err = findField(r.str(0), r.typ(1).Kind)
				if err != nil {
					f.read = nil
					return types.Null, err
				}
				name = strings.Clone(r.str(0))
			}
			p := partsOf(r.typ(1).Kind, r.locale.Zone, r.values[1])
			if p.kind == interval && f.isEpoch && !hasEpoch(r.values[1].Bits) {
				return types.Null, types.ErrIntervalRange
			}
			return use(f, p, r)
		})(args, result)
	}
}

// unlessEpoch spares taking a timestamp apart for its epoch, which is its own microseconds.
func unlessEpoch(ofMicros, other binder) binder {
	return func(args []Arg, result types.Type) Kernel {
		k := args[1].Type.Kind
		if args[0].Const == nil || !strings.EqualFold(args[0].Const.Str, "epoch") || k == date || k == interval ||
			k == types.TimeTZ || result.Free {
			return other(args, result)
		}
		kernel := ofMicros(args[1:], result)
		return func(out *vector.Vector, args vectors, n int) error { return kernel(out, args[1:], n) }
	}
}

func datePart(f field, p parts, _ *row) (types.Value, error) {
	if f.hasTime {
		return floatOf(float64(f.read(p)) + float64(p.clock)/types.MicrosPerDay)
	}
	return floatOf(float64(f.read(p)) / float64(types.Pow10[f.scale].Lo))
}

func extract(f field, p parts, r *row) (types.Value, error) {
	if f.hasTime && p.kind != date {
		fraction, err := numeric.New(p.clock, 0).Div(numeric.New(types.MicrosPerDay, 0))
		return types.FreeValue(fraction.Plus(numeric.New(f.read(p), 0))), err
	}
	if r.result.Free {
		return types.FreeValue(numeric.New(f.read(p), f.scale)), nil
	}
	return intOf(f.read(p))
}

func truncate(f field, p parts, r *row) (types.Value, error) {
	switch {
	case f.months+f.days+f.micros == 0:
		return types.Null, sqlerr.Unsupported(`unit "%s" in date_trunc`, r.str(0))
	case p.kind == interval && f.months > 0:
		return spanOf(types.Span{Months: p.span.Months - p.span.Months%f.months})
	case p.kind == interval:
		return spanOf(types.Span{
			Months: p.span.Months, Days: p.span.Days, Micros: p.clock - p.clock%cmp.Or(f.micros, endless),
		})
	case f.micros > 0:
		return intOf(r.int(1) - p.clock%f.micros)
	case f.days == 7:
		p.day = p.day.AddDate(0, 0, -sinceMonday(p.day))
	case f.months > 0:
		first := int64(12 * vector.Bit(f.months >= 1200)) // centuries start with a year 1
		months := types.FloorDiv(int64(12*p.day.Year()+int(p.day.Month())-1)-first, f.months)*f.months + first
		p.day = time.Date(0, time.Month(months+1), 1, 0, 0, 0, 0, time.UTC)
	}
	if p.kind == types.Timestamptz {
		return intOf(r.locale.Instant(p.day.UnixMicro()))
	}
	return intOf(p.day.UnixMicro())
}
