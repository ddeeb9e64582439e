package types

import (
	"strings"
	"unicode/utf8"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

const clockDigits = 6

// Fit applies the Length of t to a value of its kind. A string that is too long is cut if cut is set, and is otherwise
// an error.
func Fit(t Type, v Value, cut bool) (Value, error) {
	switch {
	case t.Length <= 0 || v.Null || InfiniteSign(t.Kind, v.Int()) != 0:
		return v, nil
	case t.Kind.IsArray():
		return MapArray(t.Element(), t.Element(), v, func(v Value) (Value, error) { return Fit(t.Element(), v, cut) })
	case t.Kind == Numeric:
		return fitNumeric(t, v)
	case t.Kind.IsBits():
		return fitBits(t, v, cut)
	case t.Kind == TimeTZ:
		clock, offset := UnpackTimeTZ(v.Int())
		rounded, err := Fit(Type{Kind: Time, Length: t.Length}, IntValue(clock), cut)
		return IntValue(PackTimeTZ(rounded.Int(), offset)), err
	case !t.Kind.IsString():
		unit := int64(Pow10[clockDigits+1-t.Length].Lo)
		half := unit / 2
		if t.Kind.IsInstant() && v.Int() < Year2000*MicrosPerDay { // from which PostgreSQL counts, and rounds away
			half = (unit - 1) / 2
		}
		return IntValue(FloorDiv(v.Int()+half, unit) * unit), nil
	}
	end, room := 0, int(t.Length)
	for ; room > 0 && end < len(v.Str); room-- {
		_, size := utf8.DecodeRuneInString(v.Str[end:])
		end += size
	}
	if !cut && strings.Trim(v.Str[end:], " ") != "" {
		return Null, sqlerr.New(sqlerr.StringTooLong, "value too long for type %s", t)
	}
	if t.Kind == Char {
		return TextValue(v.Str[:end] + strings.Repeat(" ", room)), nil
	}
	return TextValue(v.Str[:end]), nil
}
