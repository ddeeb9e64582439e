package function

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func init() {
	for _, k := range of(types.Timestamptz, types.Timestamp, interval) {
		define("to_char", of(k, text), text, 0, withTemplate(formatTime))
	}
	define("to_timestamp", of(text, text), types.Timestamptz, 0, withTemplate(scanTime))
	define("to_date", of(text, text), date, 0, withTemplate(scanTime))
}

// timeToken is a pattern of a template with its modifiers, or with no pattern some text.
type timeToken struct {
	pattern, text string
	// quoted is set for text within quotes, in which no character counts as a separator.
	fill, quoted bool
	ordinal      string
	// number is zero unless the pattern stands for one.
	number timeNumber
}

// timeNumber is a pattern that stands for a number.
type timeNumber struct {
	width int
	read  func(p parts) int64
	// slot names the part that reading it sets, if any.
	slot string
}

func ofField(name string, width int, slot string) timeNumber {
	return timeNumber{width, fields[name].read, slot}
}

func yearDigits(name string, width int) timeNumber {
	read := fields[name].read
	return timeNumber{width, func(p parts) int64 {
		year := read(p)
		if p.kind != interval {
			year = max(year, -year)
		}
		if width < 4 {
			year %= int64(types.Pow10[width].Lo)
		}
		return year
	}, name}
}

func fractionDigits(width int) timeNumber {
	unit := int64(types.Pow10[6-width].Lo)
	return timeNumber{width, func(p parts) int64 { return p.clock % types.MicrosPerSecond / unit }, "fraction"}
}

var halfDayHour = timeNumber{2, func(p parts) int64 { return cmp.Or(p.clock/types.MicrosPerHour%12, 12) }, "hour12"}

var timeNumbers = map[string]timeNumber{
	"HH24": ofField("hour", 2, "hour"), "HH12": halfDayHour, "HH": halfDayHour, "MI": ofField("minute", 2, "minute"),
	"SS":   {2, func(p parts) int64 { return p.clock % types.MicrosPerMinute / types.MicrosPerSecond }, "second"},
	"SSSS": {0, func(p parts) int64 { return p.clock / types.MicrosPerSecond }, "seconds"},
	"MS":   fractionDigits(3), "US": fractionDigits(6), "FF1": fractionDigits(1), "FF2": fractionDigits(2),
	"FF3": fractionDigits(3),
	"FF4": fractionDigits(4), "FF5": fractionDigits(5), "FF6": fractionDigits(6),
	"YYYY": yearDigits("year", 4), "YYY": yearDigits("year", 3), "YY": yearDigits("year", 2),
	"Y":    yearDigits("year", 1),
	"IYYY": yearDigits("isoyear", 4), "IYY": yearDigits("isoyear", 3), "IY": yearDigits("isoyear", 2),
	"I":    yearDigits("isoyear", 1),
	"CC":   ofField("century", 2, "century"),
	"Q":    ofField("quarter", 1, ""),
	"MM":   ofField("month", 2, "month"),
	"IW":   ofField("week", 2, "isoweek"),
	"DDD":  ofField("doy", 3, "doy"),
	"DD":   ofField("day", 2, "day"),
	"ID":   ofField("isodow", 1, "isodow"),
	"J":    ofField("julian", 0, "julian"),
	"D":    {1, func(p parts) int64 { return int64(p.day.Weekday()) + 1 }, ""},
	"IDDD": {3, func(p parts) int64 { return int64(7*(isoWeek(p.day)-1) + sinceMonday(p.day) + 1) }, "isodoy"},
	"WW":   {2, func(p parts) int64 { return int64(p.day.YearDay()+6) / 7 }, "week"},
	"W":    {1, func(p parts) int64 { return int64(p.day.Day()+6) / 7 }, "monthweek"},
	"TZM":  {2, func(p parts) int64 { return max(p.offset, -p.offset) / types.MicrosPerMinute % 60 }, "tzm"},
}

// timePatterns has each before those that it starts with.
const timePatterns = `HH24|HH12|HH|MI|SSSSS|SSSS|SS|MS|US|FF[1-6]|[AP]\.M\.|[AP]M|Y,YYY|Y{1,4}|IDDD|ID|IW|IY{0,3}|` +
	`BC|AD|B\.C\.|A\.D\.|` +
	`MONTH|MON|MM|DAY|DY|D{1,3}|WW|W|CC|J|Q|RM|TZH|TZM|TZ|OF`

// The parts are quoted text, or else the modifiers, the pattern and its suffix.
var timeSyntax = regexp.MustCompile(`(?s)"((?:[^"\\]|\\.)*)"?|((?:FM|fm|TM|tm)*)(Month|Mon|Day|Dy|` +
	timePatterns + "|" + strings.ToLower(timePatterns) + `)(TH|th)?|FX|fx|\\"|.`)

func withTemplate(use func(r *row, template []timeToken) (types.Value, error)) binder {
	return func(args []Arg, result types.Type) Kernel {
		var source string
		var template []timeToken
		return strict(func(r *row) (types.Value, error) {
			if r.str(1) != source {
				source = strings.Clone(r.str(1))
				template = timeTemplate(source)
			}
			return use(r, template)
		})(args, result)
	}
}

func timeTemplate(source string) (template []timeToken) {
	for _, m := range timeSyntax.FindAllStringSubmatch(source, -1) {
		switch modifiers := strings.ToUpper(m[2]); {
		case m[3] != "":
			template = append(template, timeToken{
				pattern: strings.Replace(strings.ToUpper(m[3]), "SSSSS", "SSSS", 1),
				text:    m[3],
				fill:    strings.Contains(modifiers, "M"),
				ordinal: m[4],
			})
		case m[0] == `""`:
		case m[0][0] == '"':
			template = append(template, timeToken{text: literalText(m[0], m[1]), quoted: true})
		case strings.EqualFold(m[0], "FX"):
			template = append(template, timeToken{pattern: "FX"})
		default:
			template = append(template, timeToken{text: literalText(m[0], "")})
		}
	}
	for i, t := range template {
		template[i].number = timeNumbers[t.pattern]
	}
	return template
}

func ordinalSuffix(digits, like string) string {
	suffix, last := "th", digits[len(digits)-1]
	if '1' <= last && last <= '3' && !strings.HasSuffix(digits[:len(digits)-1], "1") {
		suffix = [...]string{"st", "nd", "rd"}[last-'1']
	}
	return inCaseOf(like, suffix)[:len(like)]
}

// inCaseOf gives a word the letter case of a pattern.
func inCaseOf(pattern, word string) string {
	switch pattern {
	case strings.ToUpper(pattern):
		return strings.ToUpper(word)
	case strings.ToLower(pattern):
		return strings.ToLower(word)
	default:
		return word
	}
}

func roman(n int) (numeral string) {
	symbols := strings.Fields("M CM D CD C XC L XL X IX V IV I")
	for i, value := range [...]int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1} {
		numeral, n = numeral+strings.Repeat(symbols[i], n/value), n%value
	}
	return numeral
}

// intervalPatterns are those that mean something for an interval.
var intervalPatterns = strings.Fields(
	"HH24 HH12 HH MI SS SSSS MS US FF1 FF2 FF3 FF4 FF5 FF6 YYYY YYY YY Y MM DD AM PM A.M. P.M.",
)

func formatTime(r *row, template []timeToken) (types.Value, error) {
	p := partsOf(r.typ(0).Kind, r.locale.Zone, r.values[0])
	out := r.buffer[:0]
	for i := range template {
		t := &template[i]
		switch {
		case t.pattern == "", t.pattern == "FX":
			out = append(out, t.text...)
		case p.kind == interval && !slices.Contains(intervalPatterns, t.pattern):
			return failure(sqlerr.InvalidDatetimeFormat, "invalid format specification for an interval value")
		case t.number.read != nil:
			out = t.appendNumber(out, t.number.read(p))
		default:
			word, width := timeWord(t.pattern, p)
			out = fmt.Appendf(out, "%-*s", width*vector.Bit(!t.fill), inCaseOf(t.text, word))
		}
	}
	r.buffer = out
	return types.Value{Str: vector.String(out), Null: r.str(1) == ""}, nil
}

func (t *timeToken) appendNumber(out []byte, n int64) []byte {
	var room [20]byte
	digits := strconv.AppendInt(room[:0], max(n, -n), 10)
	if n < 0 {
		out = append(out, '-')
	}
	for width := len(digits); width < t.number.width && (!t.fill || t.number.slot == "fraction"); width++ {
		out = append(out, '0')
	}
	out = append(out, digits...)
	if t.ordinal != "" {
		out = append(out, ordinalSuffix(string(digits), t.ordinal)...)
	}
	return out
}

func timeWord(pattern string, p parts) (word string, width int) {
	dotted := func(word string) (string, int) {
		if len(pattern) > 2 {
			return word[:1] + "." + word[1:] + ".", 0
		}
		return word, 0
	}
	switch pattern {
	case "MONTH":
		return p.day.Month().String(), 9
	case "MON":
		return p.day.Month().String()[:3], 0
	case "DAY":
		return p.day.Weekday().String(), 9
	case "DY":
		return p.day.Weekday().String()[:3], 0
	case "RM":
		return roman(int(p.day.Month())), 4
	case "Y,YYY":
		year := timeNumbers["YYYY"].read(p)
		return fmt.Sprintf("%d,%03d", year/1000, year%1000), 0
	case "TZ":
		return p.zone, 0
	case "OF":
		return string(types.AppendOffset(nil, p.offset)), 0
	case "TZH":
		return string(types.AppendOffset(nil, p.offset)[:3]), 0
	case "AD", "BC", "A.D.", "B.C.":
		if p.day.Year() < 1 {
			return dotted("BC")
		}
		return dotted("AD")
	default:
		if p.clock%types.MicrosPerDay >= 12*types.MicrosPerHour {
			return dotted("PM")
		}
		return dotted("AM")
	}
}
