package types

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// Span is an interval taken apart.
type Span struct{ Months, Days, Micros int64 }

const daysPerMonth = 30

// ErrIntervalRange reports an interval too long to hold.
var ErrIntervalRange = sqlerr.New(sqlerr.DatetimeOverflow, "interval out of range")

// Pack lays an interval out with its whole length in Hi, which is all that comparison and hashing look at:
// as in PostgreSQL, one month equals thirty days.
func (s Span) Pack() (Int128, error) {
	const limit = MaxDate / 3 // days in each part, so that their sum fits
	if max(s.Months, -s.Months) > limit/daysPerMonth || max(s.Days, -s.Days) > limit ||
		s.Micros > limit*MicrosPerDay || s.Micros < -limit*MicrosPerDay {
		return Int128{}, ErrIntervalRange
	}
	return Int128{
		Lo: uint64(s.Months)<<32 | uint64(uint32(s.Days)), Hi: (s.Months*daysPerMonth+s.Days)*MicrosPerDay + s.Micros,
	}, nil
}

// UnpackSpan undoes Pack.
func UnpackSpan(packed Int128) Span {
	months, days := int64(int32(packed.Lo>>32)), int64(int32(packed.Lo))
	return Span{Months: months, Days: days, Micros: packed.Hi - (months*daysPerMonth+days)*MicrosPerDay}
}

// Plus adds part by part.
func (s Span) Plus(o Span) Span {
	return Span{s.Months + o.Months, s.Days + o.Days, s.Micros + o.Micros}
}

// Neg returns the opposite interval.
func (s Span) Neg() Span { return Span{-s.Months, -s.Days, -s.Micros} }

// Times scales an interval. Fractions of months flow into days, and fractions of days into time.
func (s Span) Times(factor float64) (Span, error) {
	months, spareMonths := math.Modf(float64(s.Months) * factor)
	days, spareDays := math.Modf(float64(s.Days) * factor)
	carried, spareCarried := math.Modf(math.RoundToEven(spareMonths*daysPerMonth*1e6) / 1e6)
	whole, spare := math.Modf(spareDays + spareCarried)
	micros := math.RoundToEven(float64(s.Micros)*factor + spare*MicrosPerDay)
	length := (math.Abs(months)*daysPerMonth+math.Abs(days))*MicrosPerDay + math.Abs(micros)
	if math.IsNaN(length) || length > 1<<62 {
		return Span{}, ErrIntervalRange
	}
	return Span{Months: int64(months), Days: int64(days + carried + whole), Micros: int64(micros)}, nil
}

var spanUnits = func() map[string]Span {
	units := map[string]Span{}
	for names, span := range map[string]Span{
		"microsecond microseconds usec usecs us": {Micros: 1},
		"millisecond milliseconds msec msecs ms": {Micros: 1000},
		"second seconds sec secs s":              {Micros: MicrosPerSecond},
		"minute minutes min mins m":              {Micros: MicrosPerMinute},
		"hour hours hr hrs h":                    {Micros: MicrosPerHour},
		"day days d":                             {Days: 1},
		"week weeks w":                           {Days: 7},
		"month months mon mons":                  {Months: 1},
		"year years yr yrs y":                    {Months: 12},
		"decade decades":                         {Months: 120},
		"century centuries":                      {Months: 1200},
		"millennium millennia millenniums":       {Months: 12000},
	} {
		for name := range strings.FieldsSeq(names) {
			units[name] = span
		}
	}
	units[""] = units["second"]
	return units
}()

var spanPart = regexp.MustCompile(
	`^(?:([+-]?)(\d{1,8}):(\d\d?(?:\.\d*)?)(?::(\d\d?(?:\.\d*)?))?|([+-]?(?:\d+\.?\d*|\.\d+))(?: *([a-z]+)| *$)) *`,
)

const isoCount = `(-?[\d.]+)`

// Other spellings of an interval, and how each is written with units.
var spanSpellings = []struct {
	syntax *regexp.Regexp
	units  string
}{
	{
		regexp.MustCompile(strings.ReplaceAll(
			`^p(?:#y)?(?:#m)?(?:#w)?(?:#d)?(?:t(?:#h)?(?:#m)?(?:#s)?)?$`, "#", isoCount,
		)),
		"$1 y $2 mon $3 w $4 d $5 h $6 min $7 s",
	},
	{
		regexp.MustCompile(`^p(\d{4})-?(\d\d)-?(\d\d)(?:t(\d\d):?(\d\d):?(\d\d(?:\.\d+)?))?$`),
		"$1 y $2 mon $3 d $4 h $5 min $6 s",
	},
	{regexp.MustCompile(`^([+-]?)(\d+)-(\d\d?)( |$)`), "$1$2 y $1$3 mon$4"},
}

var (
	daysBeforeClock  = regexp.MustCompile(`(^| )([+-]?\d+) ([+-]?\d+:)`)
	loosePunctuation = strings.NewReplacer(",", " ", "@ ", "", "- ", "-", "+ ", "+")
	absentCount      = regexp.MustCompile(`(^| ) [a-z]+`)
)

func withUnits(text string) string {
	for _, spelling := range spanSpellings {
		if spelling.syntax.MatchString(text) {
			text = strings.TrimSpace(absentCount.ReplaceAllString(
				spelling.syntax.ReplaceAllString(text, spelling.units), "",
			))
		}
	}
	return daysBeforeClock.ReplaceAllString(loosePunctuation.Replace(text), "$1$2 d $3")
}

// onlyLeadingSign matches an interval whose one sign, in the standard's style, is that of all its parts.
var onlyLeadingSign = regexp.MustCompile(`^-(?:[^+-]|\d-)*$`)

func (l Locale) parseInterval(text string) (Value, error) {
	rest := strings.TrimLeft(strings.ToLower(strings.TrimSpace(text)), "@ ")
	negated := l.Intervals == SQLIntervals && onlyLeadingSign.MatchString(rest)
	if negated {
		rest = strings.TrimSpace(rest[1:])
	}
	rest, ago := strings.CutSuffix(withUnits(rest), " ago")
	var total Span
	var seen []Span
	for first := true; first || rest != ""; first = false {
		parts := spanPart.FindStringSubmatch(rest)
		if parts == nil {
			return Null, invalidText(Interval, text)
		}
		units := unitsOf(parts)
		if slices.ContainsFunc(units, func(unit Span) bool { return slices.Contains(seen, unit) }) {
			return Null, invalidText(Interval, text)
		}
		seen = append(seen, units...)
		part, err := readSpanPart(parts, text)
		if err != nil {
			return Null, err
		}
		total, rest = total.Plus(part), rest[len(parts[0]):]
		if _, err := total.Pack(); err != nil {
			return Null, err
		}
	}
	if ago != negated {
		total = total.Neg()
	}
	packed, err := total.Pack()
	return Value{Bits: packed}, err
}

// unitsOf returns the units that a part gives a count for. No two parts may give one for the same.
func unitsOf(parts []string) []Span {
	seconds := []Span{{Micros: MicrosPerSecond}, {Micros: 1000}, {Micros: 1}}
	switch unit := spanUnits[parts[6]]; {
	case parts[2] != "":
		return append(seconds, Span{Micros: MicrosPerHour}, Span{Micros: MicrosPerMinute})
	case unit == seconds[0] && strings.Contains(parts[5], "."):
		return seconds
	default:
		return []Span{unit}
	}
}

func readSpanPart(parts []string, text string) (Span, error) {
	if parts[2] != "" {
		if strings.Contains(parts[3], ".") { // 12:34.5 is minutes and seconds.
			parts[2], parts[3], parts[4] = "0", parts[2], parts[3]
		}
		clock := Span{Micros: clockMicros(parts[2], parts[3], parts[4])}
		if parts[1] == "-" {
			return clock.Neg(), nil
		}
		return clock, nil
	}
	unit, known := spanUnits[parts[6]]
	if !known {
		return Span{}, invalidText(Interval, text)
	}
	count, _ := strconv.ParseFloat(parts[5], 64)
	if unit.Months > 1 { // a fraction of a year rounds to whole months
		return Span{Months: 1}.Times(math.RoundToEven(count * float64(unit.Months)))
	}
	return unit.Times(count)
}
