package function

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// timeScanner reads text by a template, for to_timestamp, to_date and the method datetime of a JSON path.
type timeScanner struct {
	text, rest string
	slots      map[string]int64
	// exact makes each character of the template take one of the text. standard makes them agree, to the end.
	exact, standard bool
	// spare counts the spaces that have been passed though the template has none for them.
	spare int
	// precision is the n of a pattern FFn, and shortYear is set by a pattern of one or two digits.
	precision int
	shortYear bool
	err       error
}

func isSeparator(c byte) bool {
	return c < utf8.RuneSelf && !unicode.IsLetter(rune(c)) && !unicode.IsDigit(rune(c))
}

func scanTime(r *row, template []timeToken) (types.Value, error) {
	s := timeScanner{text: r.str(0)}
	m, err := s.scan(template)
	if r.result.Kind == date {
		return types.IntValue(m.Days), err
	}
	return types.IntValue(m.Instant(r.locale.Zone)), err
}

func (s *timeScanner) fail(format string, args ...any) {
	if s.err == nil {
		s.err = sqlerr.New(sqlerr.InvalidDatetimeFormat, format, args...)
	}
}

func (s *timeScanner) scan(template []timeToken) (m types.Moment, _ error) {
	s.rest, s.slots, s.exact = s.text, map[string]int64{}, s.standard
	for ; len(template) > 0 && s.rest != "" && s.err == nil; template = template[1:] {
		switch t := template[0]; t.pattern {
		case "FX":
			s.exact = true
		case "":
			if s.rest == s.text {
				s.skipSpaces()
			}
			s.skip(t)
		default:
			s.skipSpaces()
			s.field(t, !t.fill && t.ordinal == "" && len(template) > 1 && startsWithDigit(template[1]))
			s.rest, s.spare = s.rest[min(len(t.ordinal), len(s.rest)):], 0
			s.skipSpaces()
		}
	}
	if s.standard && (len(template) > 0 || strings.TrimSpace(s.rest) != "") {
		s.fail(`"%s" is longer or shorter than its format`, s.text)
	}
	return s.moment()
}

func startsWithDigit(t timeToken) bool {
	return timeNumbers[t.pattern].read != nil || (t.text != "" && unicode.IsDigit(rune(t.text[0])))
}

func (s *timeScanner) hasAny(slots string) bool {
	return slices.ContainsFunc(strings.Fields(slots), func(slot string) bool {
		_, has := s.slots[slot]
		return has
	})
}

func (s *timeScanner) moment() (m types.Moment, _ error) {
	at := s.slots
	isISO, isGregorian := s.hasAny("isoyear isoweek isodow isodoy"), s.hasAny("year month day doy week monthweek")
	if isISO && isGregorian {
		s.fail("invalid combination of date conventions")
	}
	if at["hour12"] > 12 {
		s.fail(`hour "%d" is invalid for the 12-hour clock`, at["hour12"])
	}
	var dateOK, clockOK bool
	m.Days, dateOK = s.date()
	m.Clock, clockOK = s.clock()
	if s.err == nil && (!dateOK || !clockOK || at["tzh"] > 15 || at["tzm"] > 59) {
		s.err = sqlerr.New(sqlerr.DatetimeOverflow, `date/time field value out of range: "%s"`, s.text)
	}
	if s.precision > 0 {
		unit := int64(types.Pow10[6-s.precision].Lo)
		m.Clock = (m.Clock + unit/2) / unit * unit
	}
	m.HasDate, m.HasZone = isISO || isGregorian || s.hasAny("julian century"), s.hasAny("tzh tzm")
	m.HasClock = s.hasAny("hour hour12 minute second seconds fraction")
	m.Offset = cmp.Or(at["sign"], 1) * (at["tzh"]*types.MicrosPerHour + at["tzm"]*types.MicrosPerMinute)
	return m, s.err
}

func (s *timeScanner) skipSpaces() {
	if !s.exact {
		rest := strings.TrimLeftFunc(s.rest, unicode.IsSpace)
		s.rest, s.spare = rest, s.spare+len(s.rest)-len(rest)
	}
}

// skip passes a separator for each in the token, and any character for each other.
func (s *timeScanner) skip(t timeToken) {
	for _, c := range t.text {
		next := firstRunes(s.rest, 1)
		separates := !t.quoted && c < utf8.RuneSelf && isSeparator(byte(c))
		switch {
		case s.standard && next != string(c):
			s.fail(`unmatched format character "%c"`, c)
		case s.exact:
		case separates && next != "" && isSeparator(next[0]):
		case separates, s.spare > 0:
			s.spare, next = s.spare-1, ""
		}
		s.rest = s.rest[len(next):]
	}
}

// number reads one with any sign. If another follows at once, it has exactly so many characters.
func (s *timeScanner) number(t timeToken, width int, packed bool) (n int64, length int) {
	s.rest = strings.TrimLeftFunc(s.rest, unicode.IsSpace)
	source := s.rest
	if packed {
		source = source[:min(width, len(source))]
	}
	length = len(source) - len(strings.TrimLeft(source, "+-"))
	length = len(source) - len(strings.TrimLeft(source[length:], "0123456789"))
	n, err := strconv.ParseInt(source[:length], 10, 32)
	if errors.Is(err, strconv.ErrRange) {
		s.err = sqlerr.New(sqlerr.DatetimeOverflow, `value for "%s" in source string is out of range`, t.text)
	} else if err != nil || (packed && length < width) {
		s.fail(`invalid value "%s" for "%s"`, firstRunes(source, int64(max(width, 1))), t.text)
	}
	s.rest = s.rest[length:]
	return n, length
}

func (s *timeScanner) set(slot string, n int64) {
	if old := s.slots[slot]; slot != "" && old != 0 && old != n {
		s.fail(`conflicting values for the %s in a formatting string`, slot)
	}
	s.slots[slot] = n
}

func (s *timeScanner) field(t timeToken, packed bool) {
	number, isNumber := timeNumbers[t.pattern]
	switch {
	case t.pattern == "TZ", t.pattern == "OF":
		s.err = sqlerr.Unsupported(`reading the field "%s"`, t.pattern)
	case t.pattern == "TZH":
		s.zoneHours(t, packed)
	case t.pattern == "Y,YYY":
		thousands, _ := s.number(t, 1, false)
		s.rest = strings.TrimPrefix(s.rest, ",")
		rest, _ := s.number(t, 3, true)
		s.set("year", 1000*thousands+rest)
	case !isNumber:
		if before := s.rest; !s.word(t.pattern) {
			s.fail(`invalid value "%s" for "%s"`, firstRunes(before, 9), t.text)
		}
	default:
		n, digits := s.number(t, number.width, packed && number.width > 0)
		s.set(number.slot, s.adjusted(t, number, n, digits))
	}
}

// zoneHours takes the sign from the last separator, if the template had none for that.
func (s *timeScanner) zoneHours(t timeToken, packed bool) {
	negative := s.spare > 0 && strings.HasSuffix(s.text[:len(s.text)-len(s.rest)], "-")
	if s.rest != "" && strings.ContainsAny(s.rest[:1], "+- ") {
		negative, s.rest = s.rest[0] == '-', s.rest[1:]
	}
	s.slots["sign"] = int64(vector.Direction(negative))
	s.slots["tzh"], _ = s.number(t, 2, packed)
}

// adjusted gives a fraction in microseconds, and a year of few digits as the one nearest to 2020.
func (s *timeScanner) adjusted(t timeToken, number timeNumber, n int64, digits int) int64 {
	switch {
	case number.slot == "fraction":
		if strings.HasPrefix(t.pattern, "FF") {
			s.precision = number.width
		}
		return n * int64(types.Pow10[max(6-digits, 3*vector.Bit(t.pattern == "MS"))].Lo)
	case strings.HasSuffix(number.slot, "year") && number.width < 4 && digits < 4:
		first, span := int64(1970), int64(100)
		s.shortYear = number.width <= 2
		if n >= span {
			first, span = 1520, 1000
		}
		return first + (n+2000-first)%span
	default:
		return n
	}
}

// word finds the word that the pattern would give for some month, day, half of a day or era.
func (s *timeScanner) word(pattern string) bool {
	best, length := parts{}, 0
	for i := range 24 {
		p := parts{
			day: time.Date(1-i/12, time.Month(i%12+1), 1, 0, 0, 0, 0, time.UTC), clock: int64(i) * types.MicrosPerHour,
		}
		if word, _ := timeWord(pattern, p); len(word) > length && len(word) <= len(s.rest) &&
			strings.EqualFold(word, s.rest[:len(word)]) {
			best, length = p, len(word)
		}
	}
	s.rest = s.rest[length:]
	switch strings.ReplaceAll(pattern, ".", "") {
	case "MONTH", "MON", "RM":
		s.set("month", int64(best.day.Month()))
	case "AM", "PM":
		s.slots["afternoon"] = int64(vector.Bit(best.clock >= 12*types.MicrosPerHour))
	case "AD", "BC":
		s.slots["bc"] = int64(vector.Bit(best.day.Year() < 1))
	}
	return length > 0
}

// year counts the one before 1 as 0.
func (s *timeScanner) year() int64 {
	at := s.slots
	year, century, era := cmp.Or(at["year"], at["isoyear"]), at["century"], int64(vector.Direction(at["bc"] != 0))
	century *= era
	if century != 0 && (year == 0 || s.shortYear) {
		within := cmp.Or(year%100, 100)
		switch {
		case year == 0:
			return 100*(century-int64(vector.Bit(century > 0))) + 1
		case century > 0:
			return 100*(century-1) + within
		default:
			return 100*(century+1) - within + 1
		}
	}
	year *= era
	return year + int64(vector.Bit(year < 0))
}

func (s *timeScanner) date() (int64, bool) {
	at := s.slots
	year := s.year()
	newYear, ok := types.CivilDate(year, 1, 1)
	switch {
	case at["julian"] != 0:
		_, err := checkDate(at["julian"] + types.MinDate)
		return at["julian"] + types.MinDate, err == nil
	case at["isoweek"] != 0 || at["isodoy"] != 0:
		monday := newYear + 3 - int64(sinceMonday(types.DateTime(newYear+3)))
		day := cmp.Or(at["isodoy"], 7*(at["isoweek"]-1)+cmp.Or(at["isodow"], 1))
		return monday + day - 1, ok && day <= 400
	case at["month"] == 0 && (at["doy"] != 0 || at["week"] != 0):
		days := newYear + cmp.Or(at["doy"], 7*at["week"]-6) - 1
		return days, ok && int64(types.DateTime(days).Year()) == year
	default:
		return types.CivilDate(year, cmp.Or(at["month"], 1), cmp.Or(at["day"], max(7*at["monthweek"]-6, 1)))
	}
}

func (s *timeScanner) clock() (int64, bool) {
	at := s.slots
	hour, isHalfDay := at["hour12"]
	ok := !isHalfDay || (1 <= hour && hour <= 12)
	if _, stated := at["afternoon"]; isHalfDay || stated {
		hour = (hour+at["hour"])%12 + 12*at["afternoon"]
	} else {
		hour = at["hour"]
	}
	seconds := hour*3600 + at["minute"]*60 + at["second"] + at["seconds"]
	return seconds*types.MicrosPerSecond + at["fraction"], ok &&
		min(hour, at["minute"], at["second"], at["fraction"]) >= 0 &&
		at["fraction"] < types.MicrosPerSecond && seconds < 24*3600 && at["minute"] < 60 && at["second"] < 60
}
