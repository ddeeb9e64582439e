package types

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/numeric"
)

// This file writes intervals, in each of PostgreSQL's four styles.

func (l Locale) appendInterval(dst []byte, s Span) []byte {
	switch l.Intervals {
	case VerboseIntervals:
		return appendVerboseInterval(dst, s)
	case SQLIntervals:
		return appendSQLInterval(dst, s)
	case ISOIntervals:
		return appendISOInterval(dst, s)
	default:
		return appendPostgresInterval(dst, s)
	}
}

func appendPostgresInterval(dst []byte, s Span) []byte {
	start, afterNegative := len(dst), false
	separate := func(n int64) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if afterNegative && n > 0 {
			dst = append(dst, '+')
		}
		afterNegative = n < 0
	}
	for i, n := range [...]int64{s.Months / 12, s.Months % 12, s.Days} {
		if n == 0 {
			continue
		}
		separate(n)
		dst = append(strconv.AppendInt(dst, n, 10), [...]string{" year", " mon", " day"}[i]...)
		if n != 1 {
			dst = append(dst, 's')
		}
	}
	if s.Micros == 0 && len(dst) > start {
		return dst
	}
	separate(s.Micros)
	if s.Micros < 0 {
		dst = append(dst, '-')
	}
	return appendClock(dst, max(s.Micros, -s.Micros))
}

// counts returns the years, months, days, hours, minutes and seconds.
func (s Span) counts() [6]numeric.Number {
	return [...]numeric.Number{
		numeric.New(s.Months/12, 0), numeric.New(s.Months%12, 0), numeric.New(s.Days, 0),
		numeric.New(s.Micros/MicrosPerHour, 0), numeric.New(s.Micros/MicrosPerMinute%60, 0),
		numeric.New(s.Micros%MicrosPerMinute, clockDigits).Trim(),
	}
}

func appendISOInterval(dst []byte, s Span) []byte {
	const hours = 3
	if s == (Span{}) {
		return append(dst, "PT0S"...)
	}
	dst = append(dst, 'P')
	for i, n := range s.counts() {
		if i == hours && s.Micros != 0 {
			dst = append(dst, 'T')
		}
		if !n.IsZero() {
			dst = append(n.Append(dst), "YMDHMS"[i])
		}
	}
	return dst
}

func appendVerboseInterval(dst []byte, s Span) []byte {
	const seconds = 5
	if s == (Span{}) {
		return append(dst, "@ 0"...)
	}
	isPast := cmp.Or(s.Months, s.Days, s.Micros) < 0
	if isPast {
		s = s.Neg()
	}
	dst = append(dst, '@')
	for i, n := range s.counts() {
		if n.IsZero() {
			continue
		}
		dst = fmt.Appendf(dst, " %s %s", n, [...]string{"year", "mon", "day", "hour", "min", "sec"}[i])
		if count := n.String(); count != "1" && (count != "-1" || i != seconds) {
			dst = append(dst, 's')
		}
	}
	if isPast {
		dst = append(dst, " ago"...)
	}
	return dst
}

// appendSQLInterval gives each part a sign of its own if the standard has no form for the whole.
func appendSQLInterval(dst []byte, s Span) []byte {
	months, days, micros := max(s.Months, -s.Months), max(s.Days, -s.Days), max(s.Micros, -s.Micros)
	clock := strings.TrimPrefix(string(appendClock(nil, micros)), "0")
	least, greatest := min(s.Months, s.Days, s.Micros), max(s.Months, s.Days, s.Micros)
	sign := func(n int64) string { return map[bool]string{false: "+", true: "-"}[n < 0] }
	if (least < 0 && greatest > 0) || (months != 0 && days+micros != 0) {
		return fmt.Appendf(
			dst, "%s%d-%d %s%d %s%s", sign(s.Months), months/12, months%12, sign(s.Days), days, sign(s.Micros), clock,
		)
	}
	if least < 0 {
		dst = append(dst, '-')
	}
	switch {
	case s == Span{}:
		return append(dst, '0')
	case months != 0:
		return fmt.Appendf(dst, "%d-%d", months/12, months%12)
	case days != 0:
		return fmt.Appendf(dst, "%d %s", days, clock)
	default:
		return append(dst, clock...)
	}
}
