package types

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Locale is the settings that bear on how values are read and written as text.
type Locale struct {
	Zone
	Style
}

// Standard is the locale of files, and of sessions that have set no other.
var Standard Locale

// Style is a Locale but for its zone. The zero Style is PostgreSQL's default.
type Style struct {
	Dates     DateStyle
	Order     DateOrder
	Intervals IntervalStyle
	// FewerDigits is 0 for the shortest form of a float that is exact, and otherwise 1 - extra_float_digits.
	FewerDigits  int
	EscapesBytes bool
}

// DateStyle is how dates are written.
type DateStyle uint8

// The values of the setting DateStyle that say so.
const (
	ISODates DateStyle = iota
	SQLDates
	PostgresDates
	GermanDates
)

// DateOrder says what 01/02/03 means.
type DateOrder uint8

// The values of the setting DateStyle that say so.
const (
	MDY DateOrder = iota
	DMY
	YMD
)

// IntervalStyle is how intervals are written.
type IntervalStyle uint8

// The values of the setting IntervalStyle.
const (
	PostgresIntervals IntervalStyle = iota
	VerboseIntervals
	SQLIntervals
	ISOIntervals
)

// These name each value as SHOW does.
var (
	DateStyles     = []string{"ISO", "SQL", "Postgres", "German"}
	DateOrders     = []string{"MDY", "DMY", "YMD"}
	IntervalStyles = []string{"postgres", "postgres_verbose", "sql_standard", "iso_8601"}
)

// LocaleOf reads a session's settings, which have been checked and are as SHOW gives them.
func LocaleOf(setting func(name string) string) (l Locale) {
	l.Zone, _ = LoadZone(setting("TimeZone"))
	dates, order, _ := strings.Cut(setting("DateStyle"), ", ")
	l.Dates = DateStyle(max(slices.Index(DateStyles, dates), 0))
	l.Order = DateOrder(max(slices.Index(DateOrders, order), 0))
	l.Intervals = IntervalStyle(max(slices.Index(IntervalStyles, setting("IntervalStyle")), 0))
	if extra, err := strconv.Atoi(setting("extra_float_digits")); err == nil {
		l.FewerDigits = max(1-extra, 0)
	}
	l.EscapesBytes = setting("bytea_output") == "escape"
	return l
}

// Name returns the locale as a plan holds it. That of Standard is empty.
func (l Locale) Name() string {
	if l == Standard {
		return ""
	}
	return fmt.Sprintf("%d %d %d %d %t %s", l.Dates, l.Order, l.Intervals, l.FewerDigits, l.EscapesBytes, l.Zone)
}

// LocaleNamed undoes Name.
func LocaleNamed(name string) (l Locale) {
	if name == "" {
		return Standard
	}
	var zone string
	_, _ = fmt.Sscan(name, &l.Dates, &l.Order, &l.Intervals, &l.FewerDigits, &l.EscapesBytes, &zone) // Name wrote it.
	l.Zone, _ = LoadZone(zone)
	return l
}
