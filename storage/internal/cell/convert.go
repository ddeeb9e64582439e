package cell

import (
	"math"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Append adds a value, which is not NULL in the file's own way, to a vector of the type that is wanted.
func (s Style) Append(out *vector.Vector, text string) error {
	switch t := &out.Type; {
	case t.Kind == types.Text && t.Length <= 0:
		out.Data = append(out.Data, text...)
		out.EndString()
		return nil
	case t.Kind == types.Date:
		if days, ok := plainDate(text); ok {
			vector.Extend[int32](out, 1)[0] = int32(days)
			return nil
		}
	case t.Kind.IsNumber():
		if n, ok := plainNumber(text); ok && (!n.marked || !s.DecimalComma) && appendNumber(out, n) {
			return nil
		}
	}
	v, err := s.parse(out.Type, text)
	if err == nil {
		v, err = types.Fit(out.Type, v, false)
	}
	out.AppendValue(v)
	return err
}

// appendNumber reports false where the number needs more care.
func appendNumber(out *vector.Vector, n number) bool {
	const exactInFloat = 15
	switch t := &out.Type; {
	case t.Kind == types.Float8 && n.whole+n.scale <= exactInFloat && n.digits != 0:
		vector.Extend[float64](out, 1)[0] = float64(n.digits) / math.Pow10(n.scale)
	case out.Layout == types.I64 && n.scale <= int(t.Scale) &&
		n.whole+int(t.Scale) <= min(types.NarrowPrecision, int(t.Precision-1)+1):
		vector.Extend[int64](out, 1)[0] = n.digits * int64(types.Pow10[int(t.Scale)-n.scale].Lo)
	default:
		return false
	}
	return true
}

func (s Style) parse(t types.Type, text string) (types.Value, error) {
	if t.Kind.IsString() {
		return types.TextValue(text), nil
	}
	text = strings.TrimSpace(text)
	if IsMissing(text) {
		return types.Null, nil
	}
	if t.Kind.IsNumber() {
		if _, plain, ok := readNumber(text, s.DecimalComma); ok {
			text = plain
		}
	}
	if !t.Kind.IsInstant() || strings.EqualFold(strings.TrimPrefix(text, "-"), "infinity") {
		return types.Parse(t, text)
	}
	switch m, err := types.ReadMoment(text, s.DayFirst); {
	case err != nil || !m.HasDate:
		return types.Null,
			sqlerr.New(sqlerr.InvalidDatetimeFormat, `invalid input syntax for type %s: "%s"`, t.Kind, text).
				WithHint("The option date_order => 'dmy' or 'mdy' says which comes first.")
	case t.Kind == types.Date:
		return types.IntValue(m.Days), nil
	case t.Kind == types.Timestamp:
		return types.IntValue(m.Local()), nil
	default:
		return types.IntValue(m.Instant(types.UTC)), nil
	}
}

func readBoolean(text string) (value, ok bool) {
	value = text == "t" || strings.EqualFold(text, "true")
	return value, value || text == "f" || strings.EqualFold(text, "false")
}

// plainDate reads YYYY-MM-DD.
func plainDate(s string) (days int64, ok bool) {
	if len(s) != len(time.DateOnly) || s[4] != '-' || s[7] != '-' ||
		max(s[0]-'0', s[1]-'0', s[2]-'0', s[3]-'0', s[5]-'0', s[6]-'0', s[8]-'0', s[9]-'0') > 9 {
		return 0, false
	}
	pair := func(at int) int64 { return int64(s[at]-'0')*10 + int64(s[at+1]-'0') }
	year := 100*pair(0) + pair(2)
	days, ok = types.CivilDate(year, pair(5), pair(8))
	return days, ok && year > 0
}

// Number reads a cell roughly, and reports whether it is a number.
func (s Style) Number(text string) (_ float64, ok bool) {
	v, err := s.parse(types.Of(types.Float8), text)
	if err != nil || v.Null {
		return 0, false
	}
	return v.Float(), true
}
