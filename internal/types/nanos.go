package types

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// A timestamp in nanoseconds comes only from files. It compares, sorts and groups by all nine digits.
// Functions and clients get it as a timestamp, without the last three.

func init() {
	nanos := descriptor{size: 8, layout: I64, parse: parseNanos, format: formatNanos}
	nanos.name, nanos.short, nanos.oid, nanos.arrayOID = "timestamp_ns", "timestamp_ns", 1114, 1115
	nanos.widensTo = []Kind{Timestamp, Timestamptz}
	kinds[TimestampNano] = nanos
	nanos.name, nanos.short, nanos.oid, nanos.arrayOID = "timestamptz_ns", "timestamptz_ns", 1184, 1185
	nanos.widensTo = []Kind{Timestamptz}
	kinds[TimestamptzNano] = nanos
}

// NanosPerMicro is the ratio of the two units.
const NanosPerMicro = 1000

// IsNano reports whether k is a timestamp in nanoseconds.
func (k Kind) IsNano() bool { return k == TimestampNano || k == TimestamptzNano }

// InMicros returns the usual timestamp for one in nanoseconds, or an array of those, and any other kind as it is.
func (k Kind) InMicros() Kind {
	if !k.Element().IsNano() {
		return k
	}
	return k - TimestampNano + Timestamp
}

// InNanos undoes InMicros for a timestamp.
func (k Kind) InNanos() Kind { return k - Timestamp + TimestampNano }

// NanosToMicros rounds down, and keeps the infinities.
func NanosToMicros(n int64) int64 {
	if InfiniteSign(Timestamp, n) != 0 {
		return n
	}
	return FloorDiv(n, NanosPerMicro)
}

// MicrosToNanos gives the nearest that there is, and reports whether that is exact. Its years are 1677 to 2262.
func MicrosToNanos(n int64) (_ int64, ok bool) {
	const last = math.MaxInt64/NanosPerMicro - 1
	if InfiniteSign(Timestamp, n) != 0 {
		return n, true
	}
	return min(max(n, -last), last) * NanosPerMicro, max(n, -n) < last
}

// ErrNanosRange reports a time outside those years.
var ErrNanosRange = sqlerr.New(sqlerr.DatetimeOverflow, "timestamp out of range for one in nanoseconds")

var nanoDigits = regexp.MustCompile(`(:\d\d\.\d{6})(\d{1,3})\d*`)

func parseNanos(l Locale, t Type, text string) (Value, error) {
	var extra int64
	if parts := nanoDigits.FindStringSubmatch(text); parts != nil {
		text, extra = strings.Replace(text, parts[0], parts[1], 1), atoi((parts[2] + "00")[:3])
	}
	micros, err := l.parseMoment(t.Kind.InMicros(), text)
	nanos, ok := MicrosToNanos(micros.Int())
	if err == nil && !ok {
		err = ErrNanosRange
	}
	return IntValue(nanos + extra), err
}

func formatNanos(l Locale, dst []byte, t Type, v Value) []byte {
	return l.appendInstant(dst, t.Kind.InMicros(), NanosToMicros(v.Int()))
}

var clockText = regexp.MustCompile(`(T\d\d:\d\d:\d\d)(?:\.\d+)?`)

// appendNanosJSON keeps all the digits, since a struct's fields are held as JSON.
func (l Locale) appendNanosJSON(dst []byte, t Type, nanos int64) []byte {
	const perSecond = NanosPerMicro * MicrosPerSecond
	text := l.AppendJSON(nil, Of(t.Kind.InMicros()), IntValue(NanosToMicros(nanos)))
	if nanos%NanosPerMicro != 0 {
		text = clockText.ReplaceAll(text, fmt.Appendf(nil, "${1}.%09d", nanos-FloorDiv(nanos, perSecond)*perSecond))
	}
	return append(dst, text...)
}

// HasNanos reports whether a time's text has more digits than microseconds do.
func HasNanos(text string) bool {
	parts := nanoDigits.FindStringSubmatch(text)
	return parts != nil && atoi(parts[2]) != 0
}
