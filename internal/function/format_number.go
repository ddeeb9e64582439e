package function

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/zarrowdb/zarrow/internal/numeric"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func init() {
	for _, k := range of(num, f8, types.Float4, int4, bigint) {
		define("to_char", of(k, text), text, 0, withNumberFormat(formatNumber))
	}
	define("to_number", of(text, text), num, 0, withNumberFormat(scanNumber))
}

// numberFormat is a template for numbers.
type numberFormat struct {
	// tokens holds patterns in capitals, and other text after a quote.
	tokens []string
	source string
	// The digits before the point, after it, and after V.
	whole, fraction, shifted int
	// firstZero and lastZero are the positions, among the digits, of the patterns 0. They are -1 if there is none.
	firstZero, lastZero int
	fill                bool
}

var numberSyntax = regexp.MustCompile(
	`(?s)"((?:[^"\\]|\\.)*)"?|((?i:EEEE|FM|MI|PL|PR|SG|RN|TH|[BCDGLSV])|[09.,])|\\"|.`,
)

var escapedCharacter = regexp.MustCompile(`(?s)\\(.)`)

// literalText returns what a piece of a template stands for, given what it has within quotes.
func literalText(piece, quoted string) string {
	if piece[0] == '"' {
		return escapedCharacter.ReplaceAllString(quoted, "$1")
	}
	return strings.Replace(piece, `\"`, `"`, 1)
}

func (f *numberFormat) has(token string) bool { return slices.Contains(f.tokens, token) }

func parseNumberFormat(source string) (*numberFormat, error) {
	f := &numberFormat{source: source, firstZero: -1, lastZero: -1}
	count := &f.whole
	for _, m := range numberSyntax.FindAllStringSubmatch(source, -1) {
		token := strings.NewReplacer("D", ".", "SG", "SG", "G", ",").Replace(strings.ToUpper(m[2]))
		switch token {
		case "":
			token = `"` + literalText(m[0], m[1])
		case "FM":
			f.fill = true
		case ".", "V":
			if count != &f.whole {
				return nil, sqlerr.New(sqlerr.SyntaxError, "multiple decimal points")
			}
			count = map[string]*int{".": &f.fraction, "V": &f.shifted}[token]
		case "0":
			f.lastZero = f.whole + f.fraction + f.shifted
			if f.firstZero < 0 {
				f.firstZero = f.lastZero
			}
			fallthrough
		case "9":
			*count++
		}
		f.tokens = append(f.tokens, token)
	}
	if f.fraction == 0 && !f.has("EEEE") { // a point with no digit after it is not written
		f.tokens = slices.DeleteFunc(f.tokens, func(token string) bool { return token == "." })
	}
	return f, nil
}

func withNumberFormat(use func(r *row, f *numberFormat) (types.Value, error)) binder {
	return func(args []Arg, result types.Type) Kernel {
		var f *numberFormat
		return strict(func(r *row) (_ types.Value, err error) {
			if f == nil || f.source != r.str(1) {
				f, err = parseNumberFormat(strings.Clone(r.str(1)))
				if err != nil {
					return types.Null, err
				}
			}
			return use(r, f)
		})(args, result)
	}
}

// rounded writes the first argument with the format's fractional digits, or with fewer if it is a float that lacks
// them.
func (f *numberFormat) rounded(r *row) string {
	if k := r.typ(0).Kind; k.IsFloat() {
		x := r.float(0) * math.Pow10(f.shifted)
		if x-x != 0 {
			return r.text(0)
		}
		return strconv.FormatFloat(x, 'f', f.fractionFor(k, strconv.FormatFloat(math.Abs(x), 'f', 0, 64)), 64)
	}
	x, _ := r.number(0).Mul(numeric.FromFloat(math.Pow10(f.shifted), 1))
	return x.Round(f.fraction, numeric.HalfAway).String()
}

// fractionFor returns how many digits follow a whole part. A float has only so many in all.
func (f *numberFormat) fractionFor(k types.Kind, whole string) int {
	if !k.IsFloat() {
		return f.fraction
	}
	return max(min(f.fraction, map[types.Kind]int{types.Float4: 6, f8: 15}[k]-len(whole)), 0)
}

// scientific writes a number with one digit before the point, and an exponent.
func (f *numberFormat) scientific(r *row) string {
	if r.typ(0).Kind.IsFloat() && r.float(0)-r.float(0) == 0 {
		return fmt.Sprintf("% .*e", f.fraction, r.float(0))
	}
	if r.typ(0).Kind.IsFloat() || !r.number(0).IsFinite() {
		return " " + strings.Repeat("#", f.whole) + "." + strings.Repeat("#", f.fraction+len("e+00"))
	}
	x, exponent, sign := r.number(0), 0, " "
	if !x.IsZero() {
		exponent = x.WholeDigits() - 1
	}
	if x.Sign() < 0 {
		sign = ""
	}
	mantissa := numeric.FromBig(x.Coefficient(), x.Scale()+exponent).Round(f.fraction, numeric.HalfAway)
	return fmt.Sprintf("%s%se%+03d", sign, mantissa, exponent)
}

func formatNumber(r *row, f *numberFormat) (types.Value, error) {
	digits, negative := strings.CutPrefix(f.rounded(r), "-")
	whole, fraction, hasPoint := strings.Cut(digits, ".")
	switch {
	case f.has("EEEE"):
		return textOf(f.scientific(r))
	case f.has("RN"):
		numeral := strings.Repeat("#", 15)
		if n, _ := strconv.Atoi(whole); !negative && 0 < n && n < 4000 {
			numeral = inCaseOf(f.source[strings.IndexAny(f.source, "Nn"):][:1], roman(n))
		}
		return textOf(fmt.Sprintf("%*s", 15*vector.Bit(!f.fill), numeral))
	case len(whole) > f.whole+f.shifted && (whole != "0" || f.whole > 0 || f.fraction > 0):
		fraction, hasPoint = strings.Repeat("#", f.fractionFor(r.typ(0).Kind, whole)), true
		whole = strings.Repeat("#", f.whole+f.shifted)
	}
	w := numberWriter{numberFormat: f, negative: negative, digits: whole}
	w.pad(whole, fraction, hasPoint)
	for _, token := range f.tokens {
		w.write(token)
	}
	return textOf(w.out.String())
}

// numberWriter fills in a format.
type numberWriter struct {
	*numberFormat
	negative bool
	digits   string
	// cells has a character for each pattern of a digit and for the point. A space stands for none.
	cells           string
	out             strings.Builder
	started, signed bool
}

func (w *numberWriter) pad(whole, fraction string, hasPoint bool) {
	if w.fill {
		kept := min(max(w.lastZero+1-w.whole, 0), len(fraction))
		fraction = fraction[:kept] + strings.TrimRight(fraction[kept:], "0")
	}
	if whole == "0" && (w.firstZero < 0 || w.firstZero >= w.whole) && fraction != "" {
		whole = ""
	}
	width := w.whole + w.shifted
	if w.firstZero >= 0 {
		whole = strings.Repeat("0", max(width-w.firstZero-len(whole), 0)) + whole
	}
	w.cells = fmt.Sprintf("%*s", width, whole)
	if w.has(".") && hasPoint {
		w.cells += "." + fraction
	}
}

// sign writes the minus of a negative number, and otherwise the plus. A space is left out when filling.
func (w *numberWriter) sign(minus, plus string) {
	if !w.negative {
		minus = plus
	}
	if minus != " " || !w.fill {
		w.out.WriteString(minus)
	}
}

// signTrails reports whether the pattern S follows the digits.
func (w *numberWriter) signTrails() bool {
	at := slices.Index(w.tokens, "S")
	return at >= 0 &&
		!slices.ContainsFunc(w.tokens[at:], func(token string) bool { return token == "9" || token == "0" })
}

func (w *numberWriter) cell() {
	if w.cells == "" {
		return
	}
	c := w.cells[:1]
	if c != " " && !w.signed {
		w.signed = true
		switch {
		case w.has("PR"):
			w.sign("<", " ")
		case w.has("S") && !w.signTrails():
			w.sign("-", "+")
		case !w.has("S") && !w.has("MI") && !w.has("SG"):
			w.sign("-", " ")
		}
	}
	w.sign(c, c)
	w.cells, w.started = w.cells[1:], w.started || c != " "
	if w.cells == "" && w.has("PR") {
		w.sign(">", " ")
	} else if w.cells == "" && w.signTrails() {
		w.sign("-", "+")
	}
}

func (w *numberWriter) write(token string) {
	switch token {
	case "9", "0", ".":
		w.cell()
	case ",":
		if w.started {
			w.out.WriteString(",")
		} else {
			w.sign(" ", " ")
		}
	case "MI":
		w.sign("-", " ")
	case "PL":
		w.sign(" ", "+")
	case "SG":
		w.sign("-", "+")
	case "L":
		w.out.WriteString(" ")
	case "TH":
		if !w.negative && !w.has(".") && w.digits != "" && w.digits[0] != '#' {
			if !strings.Contains(w.source, token) {
				token = "th"
			}
			w.out.WriteString(ordinalSuffix(w.digits, token))
		}
	default:
		if text, isText := strings.CutPrefix(token, `"`); isText {
			w.out.WriteString(text)
		}
	}
}

// numberReader takes a character for each pattern.
type numberReader struct {
	rest              string
	digits            []byte
	negative, pointed bool
}

func (n *numberReader) take(among string) bool {
	found := n.rest != "" && strings.Contains(among, n.rest[:1])
	if found {
		n.negative, n.rest = n.negative || n.rest[0] == '-' || n.rest[0] == '<', n.rest[1:]
	}
	return found
}

func (n *numberReader) digit(f *numberFormat) {
	n.take(" ")
	if n.digits == nil {
		n.take("+-<")
	}
	switch c := firstRunes(n.rest, 1); {
	case c == "." && f.has(".") && !n.pointed:
		n.digits, n.pointed = append(n.digits, '.'), true
	case "0" <= c && c <= "9" && (!n.pointed || len(n.digits)-bytes.IndexByte(n.digits, '.') <= f.fraction):
		n.digits = append(n.digits, c...)
	case n.digits != nil && n.take("+-"):
		return
	}
	n.rest = n.rest[len(firstRunes(n.rest, 1)):]
}

func scanNumber(r *row, f *numberFormat) (types.Value, error) {
	n := numberReader{rest: r.str(0)}
	for _, token := range f.tokens {
		switch token {
		case "9", "0", ".":
			n.digit(f)
		case ",":
			n.take(",")
		case "S", "MI", "PL", "SG":
			n.take("+-")
		case "RN", "EEEE", "V":
			return types.Null, sqlerr.Unsupported(`"%s" for input`, token)
		case "FM", "PR":
		default: // text, which takes nothing that could be part of the number
			for range utf8.RuneCountInString(strings.TrimPrefix(token, `"`)) {
				if c := firstRunes(n.rest, 1); c != "" && !strings.ContainsAny(c, "0123456789.,+-") {
					n.rest = n.rest[len(c):]
				}
			}
		}
	}
	n.take("-")
	if r.str(1) == "" {
		return types.Null, nil
	}
	x, err := numeric.Parse(string(n.digits))
	if n.negative {
		x = x.Neg()
	}
	return types.FreeValue(x), err
}
