package types

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// A date counts days and a timestamp microseconds, both from 1970-01-01 UTC.
const (
	MicrosPerSecond = 1_000_000
	MicrosPerMinute = 60 * MicrosPerSecond
	MicrosPerHour   = 60 * MicrosPerMinute
	MicrosPerDay    = 24 * MicrosPerHour

	// MinDate and MaxDate bound dates and timestamps: 4714-11-24 BC to the last whole year that microseconds can count.
	MinDate = -2_440_588
	MaxDate = 106_751_981
	// Year2000 is its first day.
	Year2000 = 10_957
)

// Infinity returns the date or timestamp that is later than all others. Its negation is earlier than all. DuckDB stores
// the same numbers.
func Infinity(k Kind) int64 {
	if k == Date {
		return math.MaxInt32
	}
	return math.MaxInt64
}

// InfiniteSign returns 1 or -1 for an infinite date or timestamp, and 0 for any other value.
func InfiniteSign(k Kind, n int64) int64 {
	if k.IsInstant() && max(n, -n) == Infinity(k) {
		return n / Infinity(k)
	}
	return 0
}

// FloorDiv divides, rounding towards minus infinity. b is positive.
func FloorDiv(a, b int64) int64 {
	q := a / b
	if a%b < 0 {
		q--
	}
	return q
}

// DateTime returns midnight UTC of a date.
func DateTime(days int64) time.Time { return time.Unix(days*(MicrosPerDay/MicrosPerSecond), 0).UTC() }

// DateOf returns the UTC date of t.
func DateOf(t time.Time) int64 { return FloorDiv(t.Unix(), MicrosPerDay/MicrosPerSecond) }

func (l Locale) parseMoment(k Kind, text string) (Value, error) {
	m, err := readMoment(text, l.Order, k == Time)
	if err != nil {
		switch word := strings.ToLower(strings.TrimSpace(text)); {
		case word == "epoch", word == "allballs":
			return IntValue(0), nil
		case word == "infinity" && k != Time:
			return IntValue(Infinity(k)), nil
		case word == "-infinity" && k != Time:
			return IntValue(-Infinity(k)), nil
		}
	}
	switch {
	case errors.Is(err, errMomentRange):
		return Null, errFieldRange(text)
	case k == Time && m.HasClock:
		return IntValue(m.Clock), nil
	case k == Time || !m.HasDate:
		return Null, sqlerr.From(invalidText(k, text)).WithHint("Write it as in ISO 8601: 2024-12-31 23:59:59+00.")
	case k == Date:
		return IntValue(m.Days), nil
	case k == Timestamp:
		return IntValue(m.Local()), nil
	default:
		return IntValue(m.Instant(l.Zone)), nil
	}
}

func errFieldRange(text string) error {
	return sqlerr.New(sqlerr.DatetimeOverflow, `date/time field value out of range: "%s"`, text)
}

// atoi reads digits that a pattern has matched. An absent field is 0.
func atoi(digits string) int64 {
	if digits == "" { // An error would be allocated.
		return 0
	}
	n, _ := strconv.Atoi(digits)
	return int64(n)
}

func clockMicros(hours, minutes, seconds string) int64 {
	s, _ := strconv.ParseFloat(seconds, 64)
	return atoi(hours)*MicrosPerHour + atoi(minutes)*MicrosPerMinute + int64(math.RoundToEven(s*MicrosPerSecond))
}

func (l Locale) appendInstant(dst []byte, k Kind, n int64) []byte {
	switch InfiniteSign(k, n) {
	case 1:
		return append(dst, "infinity"...)
	case -1:
		return append(dst, "-infinity"...)
	}
	var offset int64
	var abbreviation string
	if k == Timestamptz {
		abbreviation, offset = l.At(n)
		n += offset
	}
	days := n
	if k != Date {
		days = FloorDiv(n, MicrosPerDay)
	}
	if l.Dates != ISODates {
		return l.appendStyled(dst, k, DateTime(days), n-days*MicrosPerDay, abbreviation)
	}
	year, month, day := DateTime(days).Date()
	dst = appendPadded(dst, int64(max(year, 1-year)), 4)
	dst = appendPadded(append(dst, '-'), int64(month), 2)
	dst = appendPadded(append(dst, '-'), int64(day), 2)
	if k != Date {
		dst = appendClock(append(dst, ' '), n-days*MicrosPerDay)
	}
	if k == Timestamptz {
		dst = AppendOffset(dst, offset)
	}
	if year < 1 {
		dst = append(dst, " BC"...)
	}
	return dst
}

// appendStyled writes a date or a timestamp in any style but ISO's.
func (l Locale) appendStyled(dst []byte, k Kind, day time.Time, clock int64, zone string) []byte {
	layouts := map[DateStyle][2]string{
		SQLDates: {"01/02/", "02/01/"}, GermanDates: {"02.01.", "02.01."}, PostgresDates: {"01-02-", "02-01-"},
	}[l.Dates]
	clockFirst := l.Dates == PostgresDates && k != Date
	if clockFirst {
		layouts = [2]string{"Mon Jan 02 ", "Mon 02 Jan "}
	}
	dst = day.AppendFormat(dst, layouts[l.Order%YMD])
	if clockFirst {
		dst = append(appendClock(dst, clock), ' ')
	}
	dst = appendPadded(dst, int64(max(day.Year(), 1-day.Year())), 4)
	if k != Date && !clockFirst {
		dst = appendClock(append(dst, ' '), clock)
	}
	if zone != "" {
		dst = append(append(dst, ' '), zone...)
	}
	if day.Year() < 1 {
		dst = append(dst, " BC"...)
	}
	return dst
}

// AppendOffset appends a zone's offset, with its minutes and seconds only if it has any.
func AppendOffset(dst []byte, offset int64) []byte {
	sign := byte('+')
	if offset < 0 {
		sign, offset = '-', -offset
	}
	dst = appendClock(append(dst, sign), offset)
	for range 2 {
		dst = bytes.TrimSuffix(dst, []byte(":00"))
	}
	return dst
}

func appendClock(dst []byte, micros int64) []byte {
	dst = appendPadded(dst, micros/MicrosPerHour, 2)
	dst = appendPadded(append(dst, ':'), micros/MicrosPerMinute%60, 2)
	dst = appendPadded(append(dst, ':'), micros/MicrosPerSecond%60, 2)
	fraction, width := micros%MicrosPerSecond, 6
	if fraction == 0 {
		return dst
	}
	for fraction%10 == 0 {
		fraction, width = fraction/10, width-1
	}
	return appendPadded(append(dst, '.'), fraction, width)
}

func appendPadded(dst []byte, n int64, width int) []byte {
	if width == 2 && uint64(n) < 100 { // most of a large result's time goes here
		return append(dst, '0'+byte(n/10), '0'+byte(n%10))
	}
	for ; width > 1 && n < int64(Pow10[width-1].Lo); width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, n, 10)
}
