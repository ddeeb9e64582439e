package cell

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/numeric"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// number is a number as it is written.
type number struct {
	// digits is its value without the point, if it has at most 18 of them.
	digits       int64
	whole, scale int
	// marked is set if it has a point or groups of thousands, and float if it has an exponent or is not finite.
	marked, float bool
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// plainNumber reads what most numbers are: digits, perhaps with a minus and a point. Leading zeros make an identifier.
func plainNumber(s string) (n number, ok bool) {
	negative := s != "" && s[0] == '-'
	start := vector.Bit(negative)
	i := start
	for ; i < len(s) && isDigit(s[i]); i++ {
		n.digits = 10*n.digits + int64(s[i]-'0')
	}
	n.whole = i - start
	if i+1 < len(s) && s[i] == '.' {
		for i, n.marked = i+1, true; i < len(s) && isDigit(s[i]); i, n.scale = i+1, n.scale+1 {
			n.digits = 10*n.digits + int64(s[i]-'0')
		}
	}
	if negative {
		n.digits = -n.digits
	}
	return n, i == len(s) && i > start && (n.whole < 2 || s[start] != '0')
}

// The parts are the sign, the whole digits, the fraction and the exponent. Thousands are in threes, or grouped as in
// India.
var (
	pointSyntax = regexp.MustCompile(
		`^([+-]?)(\d*|[1-9]\d{0,2}(?:[,'’ ` +
			`\x{a0}\x{202f}]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?([eE][+-]?\d{1,3})?$`,
	)
	commaSyntax = regexp.MustCompile(
		`^([+-]?)(\d*|[1-9]\d{0,2}(?:[.'’ \x{a0}\x{202f}]\d{3})+)(?:,(\d+))?([eE][+-]?\d{1,3})?$`,
	)
	notFinite = []string{"nan", "inf", "+inf", "-inf", "infinity", "+infinity", "-infinity"}
)

// readNumber reads any spelling, and returns with it the one that PostgreSQL takes.
func readNumber(s string, decimalComma bool) (n number, plain string, ok bool) {
	const longestSigned = 7 // a plus before more digits starts a telephone number
	syntax := pointSyntax
	if decimalComma {
		syntax = commaSyntax
	}
	parts := syntax.FindStringSubmatch(strings.Replace(s, "−", "-", 1))
	if parts == nil {
		return number{float: true}, s, slices.Contains(notFinite, strings.ToLower(s))
	}
	whole := strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, parts[2])
	plain = strings.TrimPrefix(parts[1], "+") + whole + strings.TrimSuffix("."+parts[3], ".")
	n, ok = plainNumber(plain)
	n.marked, n.float, plain = n.marked || whole != parts[2], parts[4] != "", plain+parts[4]
	if _, err := strconv.ParseFloat(plain, 64); err != nil {
		return n, plain, false
	}
	return n, plain, ok && (parts[1] != "+" || len(whole) <= longestSigned || n.scale > 0)
}

// reach is what some numbers need of their type.
type reach struct {
	whole, scale  int
	marked, float bool
	// long is set if some number has digits that a float would lose, and coded if one may be a code such as 12E3.
	long, coded bool
}

// likeCode matches what no program writes for a float: digits on both sides of an E, with no point and no sign.
var likeCode = regexp.MustCompile(`^(?:\d+E|\d\d+e)\d+$`)

// add takes a number with its spelling as PostgreSQL reads it.
func (r *reach) add(n number, plain string) {
	const exactDigits = 15
	r.whole, r.scale, r.marked = max(r.whole, n.whole), max(r.scale, n.scale), r.marked || n.marked
	if n.float {
		r.float, r.coded = true, r.coded || (n.scale == 0 && likeCode.MatchString(plain))
	}
	if n.whole+n.scale > exactDigits && !r.long {
		r.long = !FloatHolds(plain)
	}
}

// FloatHolds reports whether the nearest float, written with as many digits, is the same number.
func FloatHolds(plain string) bool {
	f, _ := strconv.ParseFloat(plain, 64)
	var shortest [32]byte
	if string(strconv.AppendFloat(shortest[:0], f, 'f', -1, 64)) == plain {
		return true
	}
	written, err := numeric.Parse(plain)
	digits := written.Trim().Digits()
	return err != nil || written.IsZero() ||
		(strings.ContainsAny(plain, ".eE") && numeric.FromFloat(f, digits).Cmp(written) == 0)
}

func (r *reach) merge(o reach) {
	r.whole, r.scale = max(r.whole, o.whole), max(r.scale, o.scale)
	r.marked, r.float, r.long, r.coded = r.marked || o.marked, r.float || o.float, r.long || o.long, r.coded || o.coded
}

// typ keeps amounts exact. Long fractions that floats hold have come from floats.
func (r reach) typ() types.Type {
	const longestAmount = 6
	switch precision := r.whole + r.scale; {
	case r.coded && !r.marked, precision > types.MaxPrecision && r.scale == 0 && !r.float:
		return types.Of(types.Text)
	case (r.float || r.scale > longestAmount) && !r.long:
		return types.Of(types.Float8)
	case r.float, precision > types.MaxPrecision:
		return types.Of(types.Numeric)
	case precision > types.NarrowPrecision:
		return types.Decimal(types.MaxPrecision, r.scale)
	case r.scale == 0:
		return types.Of(types.Int8)
	default:
		return types.Decimal(types.NarrowPrecision, r.scale)
	}
}
