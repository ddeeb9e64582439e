package function

import (
	"cmp"
	"math"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// timeScanner reads text by a template, for to_timestamp and to_date.
type timeScanner struct {
	rest  string
	slots map[string]int64
	// skipped is the last separator passed, which may have been an offset's sign.
	skipped byte
}

func isSeparator(c byte) bool {
	return c < utf8.RuneSelf && !unicode.IsLetter(rune(c)) && !unicode.IsDigit(rune(c))
}

func scanTime(r *row, template []timeToken) (types.Value, error) {
	s := timeScanner{rest: r.str(0), slots: map[string]int64{}}
	for i, t := range template {
		if t.pattern == "" {
			s.skip(t.text)
			continue
		}
		if s.rest = strings.TrimLeft(s.rest, " \t\n"); s.rest == "" {
			break
		} else if t.pattern == "TZ" || t.pattern == "OF" || t.pattern == "CC" || t.pattern == "Y,YYY" {
			return types.Null, sqlerr.Unsupported(`reading the field "%s"`, t.pattern)
		}
		// A number that another follows at once has a fixed width.
		packed := i+1 < len(template) && timeNumbers[template[i+1].pattern].read != nil && !t.fill && t.ordinal == ""
		if before := s.rest; !s.field(t.pattern, packed) {
			return failure(sqlerr.InvalidDatetimeFormat, `invalid value "%s" for "%s"`, firstRunes(before, 9), t.text)
		}
		s.rest = strings.TrimLeft(s.rest[min(len(t.ordinal), len(s.rest)):], " ")
	}
	days, dateOK := s.date()
	clock, clockOK := s.clock()
	switch local := days*types.MicrosPerDay + clock; {
	case s.slots["hour12"] > 12:
		return failure(sqlerr.InvalidDatetimeFormat, `hour "%d" is invalid for the 12-hour clock`, s.slots["hour12"])
	case !dateOK || !clockOK:
		return failure(sqlerr.DatetimeOverflow, `date/time field value out of range: "%s"`, r.str(0))
	case r.result.Kind == date:
		return intOf(days)
	case s.slots["sign"] != 0:
		return intOf(local - s.slots["sign"]*(s.slots["tzh"]*types.MicrosPerHour+s.slots["tzm"]*types.MicrosPerMinute))
	default:
		return intOf(r.zone.Instant(local))
	}
}

// skip passes a separator for each in text, and any character for each other.
func (s *timeScanner) skip(text string) {
	for _, c := range text {
		if s.rest != "" && (c >= utf8.RuneSelf || !isSeparator(byte(c)) || isSeparator(s.rest[0])) {
			s.skipped, s.rest = s.rest[0], s.rest[len(firstRunes(s.rest, 1)):]
		}
	}
}

func (s *timeScanner) number(width int) (n int64, digits int) {
	for digits < min(len(s.rest), width) && '0' <= s.rest[digits] && s.rest[digits] <= '9' {
		n, digits = 10*n+int64(s.rest[digits]-'0'), digits+1
	}
	s.rest = s.rest[digits:]
	return n, digits
}

func (s *timeScanner) field(pattern string, packed bool) bool {
	if pattern == "TZH" {
		if s.rest[0] == '+' || s.rest[0] == '-' {
			s.skip("+")
		}
		n, digits := s.number(2)
		s.slots["tzh"], s.slots["sign"] = n, int64(vector.Direction(s.skipped == '-'))
		return digits > 0
	}
	number, ok := timeNumbers[pattern]
	if !ok {
		return s.word(pattern)
	}
	width := 10
	if packed && number.width > 0 {
		width = number.width
	}
	n, digits := s.number(width)
	switch {
	case number.slot == "fraction":
		n = int64(float64(n)*math.Pow10(6-digits) + 0.5)
	case strings.HasSuffix(number.slot, "year") && number.width < 4 && digits < 4: // the year nearest to 2020
		first, span := int64(1970), int64(100)
		if n >= span {
			first, span = 1520, 1000
		}
		n = first + (n+2000-first)%span
	}
	s.slots[number.slot] = n
	return digits > 0
}

// word finds the word that the pattern would give for some month, day, half of a day or era.
func (s *timeScanner) word(pattern string) bool {
	best, length := parts{}, 0
	for i := range 24 {
		p := parts{day: time.Date(1-i/12, time.Month(i%12+1), 1, 0, 0, 0, 0, time.UTC), clock: int64(i) * types.MicrosPerHour}
		if word, _ := timeWord(pattern, p); len(word) > length && len(word) <= len(s.rest) && strings.EqualFold(word, s.rest[:len(word)]) {
			best, length = p, len(word)
		}
	}
	switch s.rest = s.rest[length:]; strings.ReplaceAll(pattern, ".", "") {
	case "MONTH", "MON", "RM":
		s.slots["month"] = int64(best.day.Month())
	case "AM", "PM":
		s.slots["afternoon"] = int64(vector.Bit(best.clock >= 12*types.MicrosPerHour))
	case "AD", "BC":
		s.slots["bc"] = int64(vector.Bit(best.day.Year() < 1))
	}
	return length > 0
}

func (s *timeScanner) date() (int64, bool) {
	at := s.slots
	year := cmp.Or(at["year"], at["isoyear"])
	if at["bc"] != 0 {
		year = min(1-year, 0)
	}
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
	return seconds*types.MicrosPerSecond + at["fraction"], ok && seconds < 24*3600 && at["minute"] < 60 && at["second"] < 60
}
