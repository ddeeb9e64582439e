package jsonpath

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
)

// A date or a time is an item of its own kind. It is held as a string that no document can have: a mark, its kind,
// and its text.

const datetimeMark = "\"\x01"

var isoTemplates = []string{
	"yyyy-mm-dd", "HH24:MI:SSTZH:TZM", "HH24:MI:SSTZH", "HH24:MI:SS",
	"yyyy-mm-dd HH24:MI:SSTZH:TZM", "yyyy-mm-dd HH24:MI:SSTZH", "yyyy-mm-dd HH24:MI:SS",
	`yyyy-mm-dd"T"HH24:MI:SSTZH:TZM`, `yyyy-mm-dd"T"HH24:MI:SSTZH`, `yyyy-mm-dd"T"HH24:MI:SS`,
}

var distantYear = regexp.MustCompile(`^"\d{6,}-`)

// datetimeOf returns Unknown for an item of any other kind.
func datetimeOf(item string) (_ types.Kind, text string) {
	rest, ok := strings.CutPrefix(item, datetimeMark)
	if !ok {
		return types.Unknown, ""
	}
	return types.Kind(rest[0] - 'A'), strings.TrimSuffix(rest[1:], `"`)
}

func asJSON(item string) string {
	if k, text := datetimeOf(item); k != types.Unknown {
		return jsonb.Quote(text)
	}
	return item
}

func typeOf(item string) string {
	if k, _ := datetimeOf(item); k != types.Unknown {
		return k.String()
	}
	return jsonb.KindOf(item).String()
}

func toDatetime(templates []string) step {
	return func(s scope, item string, yield sink) (err error) {
		if typeOf(item) != jsonb.String.String() {
			return sqlerr.New(sqlerr.InvalidJSONDatetime,
				"jsonpath item method .datetime() can only be applied to a string")
		}
		for _, template := range templates {
			var m types.Moment
			m, err = s.ReadTime(jsonb.Text(item), template)
			if err == nil && (m.HasDate || m.HasClock) {
				return yield(datetimeItem(m))
			} else if err != nil && sqlerr.From(err).Code == sqlerr.DatetimeOverflow && distantYear.MatchString(item) {
				return sqlerr.Unsupported("a date as distant as %s", item)
			}
		}
		if err == nil || len(templates) > 1 {
			return sqlerr.New(sqlerr.InvalidJSONDatetime, "datetime format is not recognized: %s", item)
		}
		return err
	}
}

func datetimeItem(m types.Moment) string {
	k, n := types.Date, m.Days
	switch {
	case m.HasDate && m.HasClock:
		k, n = types.Timestamp, m.Local()
	case m.HasClock:
		k, n = types.Time, m.Clock
	}
	text := jsonb.Text(string(types.Standard.AppendJSON(nil, types.Of(k), types.IntValue(n))))
	if m.HasZone && m.HasClock {
		k = map[types.Kind]types.Kind{types.Timestamp: types.Timestamptz, types.Time: types.TimeTZ}[k]
		text += (string(types.AppendOffset(nil, m.Offset)) + ":00")[:len("+00:00")]
	}
	return datetimeMark + string(rune('A'+k)) + text + `"`
}

// testPair puts numbers that compare alike in the place of two dates or times.
func (s scope) testPair(a, b string, test func(a, b string) truth) (truth, error) {
	first, firstText := datetimeOf(a)
	second, secondText := datetimeOf(b)
	isZoned := func(k types.Kind) bool { return k == types.Timestamptz || k == types.TimeTZ }
	switch {
	case first == types.Unknown && second == types.Unknown, a == "null", b == "null":
		return test(asJSON(a), asJSON(b)), nil
	case first == types.Unknown || second == types.Unknown || first.IsInstant() != second.IsInstant():
		return unknown, nil
	case isZoned(first) != isZoned(second) && s.Zone == nil:
		return unknown,
			sqlerr.New(sqlerr.FeatureNotSupported, "cannot compare %s with %s without a time zone", first, second).
				WithHint("Use a function whose name ends in _tz.")
	}
	locale, t := types.Standard, types.Of(types.TimeTZ)
	if isZoned(first) != isZoned(second) {
		locale.Zone = *s.Zone
	}
	if first.IsInstant() {
		t = types.Of(types.Timestamptz)
	}
	x, err := locale.Parse(t, firstText)
	y, failure := locale.Parse(t, secondText)
	return test(strconv.FormatInt(x.Int(), 10), strconv.FormatInt(y.Int(), 10)), cmp.Or(err, failure)
}
