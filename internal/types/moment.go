package types

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Moment is a date, a time of day or both, as some text spells it.
type Moment struct {
	Days, Clock                int64
	HasDate, HasClock, HasZone bool
	// The text's zone is Zone, moved east by Offset.
	Zone   Zone
	Offset int64
	// Ordered is set if only convention tells the day from the month. Loose is set if the century or the separators are
	// left out.
	Ordered, Loose bool
}

// Local returns the date and time as written.
func (m Moment) Local() int64 { return m.Days*MicrosPerDay + m.Clock }

// Instant returns the point in time, in the given zone if the text names none.
func (m Moment) Instant(zone Zone) int64 {
	if m.HasZone {
		zone = m.Zone
	}
	return zone.Instant(m.Local()) - m.Offset
}

var (
	errMomentSyntax = errors.New("not a date or time")
	errMomentRange  = errors.New("a field is out of range")
)

// momentReader holds the fields read so far. numbers are those of the date, which are placed only at the end.
type momentReader struct {
	Moment
	rest    string
	numbers [3]string
	count   int
	month   int
	// monthLeads is set if the month's name stands before all numbers.
	monthLeads bool
	bc         bool
	overflow   bool
	// timeOnly reads a run of digits as a time, and not as a date.
	timeOnly bool
}

// ReadMoment reads the usual spellings of dates and times. dayFirst settles 01/02/2024.
func ReadMoment(text string, dayFirst bool) (Moment, error) {
	if dayFirst {
		return readMoment(text, DMY, false)
	}
	return readMoment(text, MDY, false)
}

func readMoment(text string, order DateOrder, timeOnly bool) (Moment, error) {
	if m, ok := readPlainMoment(text); ok {
		return m, nil
	}
	r := momentReader{rest: text, timeOnly: timeOnly}
	for r.rest != "" {
		if !r.field() {
			return Moment{}, errMomentSyntax
		}
	}
	if !r.HasDate && (r.count > 0 || r.month > 0) {
		r.HasDate = r.placeDate(order)
		if !r.HasDate {
			return Moment{}, errMomentSyntax
		}
	}
	if !r.HasDate && !r.HasClock {
		return Moment{}, errMomentSyntax
	}
	if r.overflow || r.Clock > MicrosPerDay || r.Days < MinDate || r.Days > MaxDate {
		return Moment{}, errMomentRange
	}
	return r.Moment, nil
}

// readPlainMoment takes the commonest spellings, 2024-12-31 and 2024-12-31 23:59:59, several times as quickly.
func readPlainMoment(text string) (m Moment, ok bool) {
	const shape, dateLength = "0000-00-00 00:00:00", 10
	if len(text) != dateLength && len(text) != len(shape) {
		return m, false
	}
	var fields [6]int64
	field := 0
	for i := range len(text) {
		switch c := text[i]; {
		case shape[i] == '0' && isDigit(c):
			fields[field] = 10*fields[field] + int64(c-'0')
		case c == shape[i], c == 'T' && i == dateLength:
			field++
		default:
			return m, false
		}
	}
	m.Days, ok = CivilDate(fields[0], fields[1], fields[2])
	m.HasDate, m.HasClock = true, len(text) > dateLength
	m.Clock = fields[3]*MicrosPerHour + fields[4]*MicrosPerMinute + fields[5]*MicrosPerSecond
	return m, ok && fields[0] > 0 && fields[3] < 24 && fields[4] < 60 && fields[5] < 60
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func (r *momentReader) take(fits func(byte) bool) (taken string) {
	n := 0
	for n < len(r.rest) && fits(r.rest[n]) {
		n++
	}
	taken, r.rest = r.rest[:n], r.rest[n:]
	return taken
}

func (r *momentReader) skip(c byte) bool {
	if r.rest == "" || r.rest[0] != c {
		return false
	}
	r.rest = r.rest[1:]
	return true
}

func (r *momentReader) field() bool {
	switch c := r.rest[0]; {
	case isDigit(c):
		return r.number()
	case isLetter(c):
		return r.word()
	case c == '+' || (c == '-' && (r.HasClock || r.count == len(r.numbers))):
		return r.offset()
	default:
		r.rest = r.rest[1:]
		return strings.IndexByte(" \t\n\r,-/.", c) >= 0
	}
}

func (r *momentReader) number() bool {
	digits := r.take(isDigit)
	switch {
	case r.skip(':'):
		minutes, seconds := r.take(isDigit), ""
		if r.skip(':') {
			seconds = r.take(isDigit)
		}
		return minutes != "" && r.clock(digits, minutes, seconds)
	case r.count == len(r.numbers), r.timeOnly && r.count == 0 && len(digits) != 8 && !strings.HasPrefix(r.rest, "-"),
		r.timeOnly && r.count == 0 && len(digits) == 6:
		r.Loose = true
		return (len(digits) == 4 || len(digits) == 6) && r.clock(digits[:2], digits[2:4], digits[4:])
	case r.count == 0 && r.month == 0 && len(digits) == 8:
		r.numbers, r.count, r.Loose = [3]string{digits[:4], digits[4:6], digits[6:]}, 3, true
	case r.count == 0 && r.month == 0 && len(digits) == 6 && !strings.HasPrefix(r.rest, "-"):
		year := strconv.FormatInt(nearYear(atoi(digits[:2])), 10)
		r.numbers, r.count, r.Loose = [3]string{year, digits[2:4], digits[4:]}, 3, true
	case r.count == 1 && r.month == 0 && len(digits) == 3 && len(r.numbers[0]) == 4: // a day of the year
		newYear, ok := CivilDate(atoi(r.numbers[0]), 1, 1)
		r.setDate(newYear + atoi(digits) - 1)
		return ok && 1 <= atoi(digits) && atoi(digits) <= 366
	default:
		r.numbers[r.count] = digits
		r.count++
	}
	return true
}

func (r *momentReader) setDate(days int64) {
	r.Days, r.HasDate, r.Loose, r.count = days, true, true, len(r.numbers)
}

// nearYear gives a century to a year of two digits.
func nearYear(year int64) int64 { return 1970 + (year+30)%100 }

// julianDay reads what follows a J: days since 4714 BC, perhaps with a fraction.
func (r *momentReader) julianDay() bool {
	r.setDate(MinDate + min(atoi(r.take(isDigit)), math.MaxInt32))
	if r.skip('.') {
		fraction, _ := strconv.ParseFloat("0."+r.take(isDigit), 64)
		r.Clock, r.HasClock = int64(fraction*MicrosPerDay), true
	}
	return true
}

var labelledMoment = regexp.MustCompile(`(?i)^y(\d+)m(\d+)d(\d+)(?:h(\d+)mm?(\d+)s(\d+))?`)

func (r *momentReader) clock(hours, minutes, seconds string) bool {
	if r.HasClock {
		return false
	}
	h, m, s := atoi(hours), atoi(minutes), atoi(seconds)
	r.HasClock, r.overflow = true, r.overflow || h > 24 || m > 59 || s > 60
	r.Clock = h*MicrosPerHour + m*MicrosPerMinute + s*MicrosPerSecond
	if seconds != "" && r.skip('.') {
		fraction, _ := strconv.ParseFloat("0."+r.take(isDigit), 64)
		r.Clock += int64(math.RoundToEven(fraction * MicrosPerSecond))
	}
	return true
}

func (r *momentReader) offset() bool {
	sign := int64(1)
	if r.rest[0] == '-' {
		sign = -1
	}
	r.rest = r.rest[1:]
	hours, minutes, seconds := r.take(isDigit), "", ""
	if len(hours) > 2 {
		hours, minutes = hours[:len(hours)-2], hours[len(hours)-2:]
	} else if r.skip(':') {
		minutes = r.take(isDigit)
		if r.skip(':') {
			seconds = r.take(isDigit)
		}
	}
	if r.HasZone { // GMT+2 is POSIX's: it lies west, and its letters are only a label
		sign, r.Zone, r.Loose = -sign, UTC, true
	}
	r.HasZone, r.Offset, r.overflow = true, sign*clockMicros(hours, minutes, seconds), r.overflow ||
		atoi(hours) > 15 || atoi(minutes) > 59
	return hours != ""
}

// monthNamed returns the month of which word is the English name, or three or more letters of it, and otherwise 0.
func monthNamed(word string) int {
	for month := time.January; month <= time.December; month++ {
		if abbreviates(word, month.String()) {
			return int(month)
		}
	}
	return 0
}

func abbreviates(word, name string) bool {
	return len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)])
}

func (r *momentReader) word() bool {
	start := r.rest
	word := r.take(isLetter)
	is := func(other string) bool { return strings.EqualFold(word, other) }
	switch {
	case is("j") && r.count == 0 && r.rest != "" && isDigit(r.rest[0]):
		return r.julianDay()
	case is("y") && labelledMoment.MatchString(start):
		parts := labelledMoment.FindStringSubmatch(start)
		r.numbers, r.count, r.Loose, r.rest = [3]string(parts[1:4]), 3, true, start[len(parts[0]):]
		return parts[4] == "" || r.clock(parts[4], parts[5], parts[6])
	case is("t"), is("ad"):
		return true
	case is("bc"):
		r.bc = true
		return true
	case is("am"), is("pm"):
		r.overflow = r.overflow || r.Clock >= 13*MicrosPerHour
		r.Clock %= 12 * MicrosPerHour
		if is("pm") {
			r.Clock += 12 * MicrosPerHour
		}
		return r.HasClock
	case r.month == 0 && monthNamed(word) != 0:
		r.month, r.monthLeads = monthNamed(word), r.count == 0
		return true
	}
	for day := time.Sunday; day <= time.Saturday; day++ {
		if abbreviates(word, day.String()) {
			return true
		}
	}
	if r.HasZone || (!r.HasClock && r.count < 2) {
		return false
	}
	if strings.HasPrefix(r.rest, "/") {
		word = start[:len(word)+len(r.take(func(c byte) bool { return c != ' ' }))]
	}
	zone, err := LoadZone(word)
	r.Zone, r.HasZone = zone, true
	return err == nil
}

func (r *momentReader) placeDate(order DateOrder) bool {
	n := r.numbers
	year, month, day := n[0], atoi(n[1]), atoi(n[2])
	switch {
	case r.month != 0 && r.count == 2 && (len(n[0]) > 2 || (order == YMD && len(n[1]) <= 2 && !r.monthLeads)):
		month, day = int64(r.month), atoi(n[1])
	case r.month != 0 && r.count == 2:
		year, month, day = n[1], int64(r.month), atoi(n[0])
	case r.month != 0 || r.count != 3:
		return false
	case len(n[0]) <= 2 && order != YMD:
		year, month, day, r.Ordered = n[2], atoi(n[0]), atoi(n[1]), true
		if order == DMY {
			month, day = day, month
		}
	}
	y := atoi(year)
	r.Loose = r.Loose || len(year) != 4
	if len(year) <= 2 && !r.bc {
		y = nearYear(y)
	}
	r.overflow = r.overflow || y == 0
	if r.bc {
		y = 1 - y
	}
	days, ok := CivilDate(y, month, day)
	r.Days, r.overflow = days, r.overflow || !ok
	return true
}

// CivilDate returns the date with these fields, and whether there is one. The year before 1 is 0.
func CivilDate(year, month, day int64) (int64, bool) {
	const maxYear = 300_000
	if month < 1 || month > 12 || day < 1 || day > 31 || year > maxYear || year < -maxYear {
		return 0, false
	}
	midnight := time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	days := DateOf(midnight)
	return days, (day <= 28 || int64(midnight.Day()) == day) && MinDate <= days && days <= MaxDate
}
