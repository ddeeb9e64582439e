package types

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// A range is held as a byte of flags, and then its two bounds as the elements of an array.

// rangeElements gives the kind of each range's bounds.
var rangeElements = map[Kind]Kind{
	Int4Range: Int4, Int8Range: Int8, NumRange: Numeric,
	DateRange: Date, TimestampRange: Timestamp, TimestamptzRange: Timestamptz,
}

// RangeKinds lists the ranges.
var RangeKinds = []Kind{Int4Range, Int8Range, NumRange, DateRange, TimestampRange, TimestamptzRange}

func init() {
	for i, name := range []string{"int4range", "int8range", "numrange", "daterange", "tsrange", "tstzrange"} {
		oid := [...]uint32{3904, 3926, 3906, 3912, 3908, 3910}[i]
		kinds[RangeKinds[i]] = descriptor{
			name: name, short: name, oid: oid, arrayOID: oid + 1, size: -1, layout: Bytes,
			parse: parseRange, format: formatRange, key: rangeKey,
		}
	}
}

// BoundType returns the type of a range's bounds, and Unknown for any other kind.
func (k Kind) BoundType() Type { return Of(rangeElements[k]) }

// IsRange reports whether k is a range's.
func (k Kind) IsRange() bool { return rangeElements[k] != Unknown }

// Bound is one end of a range. Its value is NULL if the range has no limit there.
type Bound struct {
	Value
	Inclusive, IsUpper bool
}

// Range is a range taken apart.
type Range struct {
	Of           Type
	Empty        bool
	Lower, Upper Bound
}

// The flags are those of PostgreSQL's binary format.
const (
	RangeEmpty = 1 << iota
	RangeLowerInclusive
	RangeUpperInclusive
	RangeNoLower
	RangeNoUpper
)

// Flags returns the byte of flags that describes the range.
func (r Range) Flags() (flags byte) {
	if r.Empty {
		return RangeEmpty
	}
	for i, isSet := range []bool{r.Lower.Inclusive, r.Upper.Inclusive, r.Lower.Null, r.Upper.Null} {
		if isSet {
			flags |= RangeLowerInclusive << i
		}
	}
	return flags
}

// NewRange puts a range together from flags and its bounds' values.
func NewRange(of Type, flags byte, lower, upper Value) Range {
	return Range{
		Of: of, Empty: flags&RangeEmpty != 0,
		Lower: Bound{lower, flags&RangeLowerInclusive != 0, false},
		Upper: Bound{upper, flags&RangeUpperInclusive != 0, true},
	}
}

// Range takes apart a value of a range's kind.
func (v Value) Range(k Kind) Range {
	of := k.BoundType()
	if len(v.Str) <= 1 {
		return NewRange(of, RangeEmpty, Null, Null)
	}
	lower, rest := CutElement(of, v.Str[1:])
	upper, _ := CutElement(of, rest)
	return NewRange(of, v.Str[0], lower, upper)
}

// nudge says on which side of its value a bound lies.
func (b Bound) nudge() int {
	switch {
	case b.Inclusive:
		return 0
	case b.IsUpper != b.Null:
		return -1
	default:
		return 1
	}
}

// CompareBounds orders two bounds of either side by where they lie.
func (r Range) CompareBounds(a, b Bound) int {
	switch {
	case a.Null && b.Null:
		return cmp.Compare(a.nudge(), b.nudge())
	case a.Null:
		return a.nudge()
	case b.Null:
		return -b.nudge()
	default:
		return cmp.Or(Compare(r.Of, a.Value, b.Value), cmp.Compare(a.nudge(), b.nudge()))
	}
}

// Value checks a range and gives it its one form. That of integers or dates includes only its lower bound.
func (r Range) Value() (_ Value, err error) {
	r.Lower.IsUpper, r.Upper.IsUpper = false, true
	r.Lower.Inclusive, r.Upper.Inclusive = r.Lower.Inclusive && !r.Lower.Null, r.Upper.Inclusive && !r.Upper.Null
	if !r.Empty && !r.Lower.Null && !r.Upper.Null && Compare(r.Of, r.Lower.Value, r.Upper.Value) > 0 {
		return Null,
			sqlerr.New(sqlerr.DataException, "range lower bound must be less than or equal to range upper bound")
	}
	isEmpty := func() bool { return r.Empty || r.CompareBounds(r.Lower, r.Upper) > 0 }
	if !isEmpty() && (r.Of.Kind.IsInteger() || r.Of.Kind == Date) {
		err = cmp.Or(r.step(&r.Lower), r.step(&r.Upper))
	}
	if isEmpty() {
		return TextValue(""), err
	}
	return TextValue(string(AppendElement(
		AppendElement([]byte{r.Flags()}, r.Of, r.Lower.Value), r.Of, r.Upper.Value,
	))), err
}

// step moves a bound that has the wrong bracket to the next value.
func (r Range) step(b *Bound) error {
	if b.Null || b.Inclusive != b.IsUpper || InfiniteSign(r.Of.Kind, b.Int()) != 0 {
		return nil
	}
	if _, greatest := IntRange(r.Of.Kind); b.Int() == greatest {
		return sqlerr.New(sqlerr.NumericOutOfRange, "%s out of range", r.Of.Kind)
	}
	b.Value, b.Inclusive = IntValue(b.Int()+1), !b.Inclusive
	return nil
}

const boundSyntax = `((?:[^"\\,)\]]|\\.|"(?:[^"\\]|\\.)*")*)`

var (
	rangeSyntax  = regexp.MustCompile(`(?s)^\s*([\[(])` + boundSyntax + `,` + boundSyntax + `([\])])\s*$`)
	boundEscapes = regexp.MustCompile(`(?s)\\(.)|"`)
)

func parseRange(l Locale, t Type, text string) (_ Value, err error) {
	if strings.EqualFold(strings.TrimSpace(text), "empty") {
		return TextValue(""), nil
	}
	parts := rangeSyntax.FindStringSubmatch(text)
	if parts == nil {
		return Null, sqlerr.New(sqlerr.InvalidText, `malformed range literal: "%s"`, text)
	}
	r := NewRange(t.Kind.BoundType(), 0, Null, Null)
	r.Lower.Inclusive, r.Upper.Inclusive = parts[1] == "[", parts[4] == "]"
	for i, b := range []*Bound{&r.Lower, &r.Upper} {
		if parts[2+i] == "" {
			continue
		}
		b.Value, err = l.Parse(r.Of, boundEscapes.ReplaceAllString(parts[2+i], "$1"))
		if err != nil {
			return Null, err
		}
	}
	return r.Value()
}

func formatRange(l Locale, dst []byte, t Type, v Value) []byte {
	r := v.Range(t.Kind)
	if r.Empty {
		return append(dst, "empty"...)
	}
	text := func(b Bound) string {
		if b.Null {
			return ""
		}
		text := l.Text(r.Of, b.Value)
		if strings.Contains(text, " ") {
			return `"` + text + `"`
		}
		return text
	}
	opening, closing := map[bool]byte{true: '[', false: '('}, map[bool]byte{true: ']', false: ')'}
	return fmt.Appendf(
		dst, "%c%s,%s%c", opening[r.Lower.Inclusive], text(r.Lower), text(r.Upper), closing[r.Upper.Inclusive],
	)
}

func rangeKey(dst []byte, t Type, v Value) []byte {
	r := v.Range(t.Kind)
	if r.Empty {
		return append(dst, 0)
	}
	for _, b := range []Bound{r.Lower, r.Upper} {
		if b.Null {
			dst = append(dst, byte(2+b.nudge()))
		} else {
			dst = append(AppendKey(append(dst, 2), r.Of, b.Value), byte(1+b.nudge()))
		}
	}
	return dst
}
