package cell

import (
	"math"
	"strings"

	"github.com/zarrowdb/zarrow/internal/types"
)

// Style is how a column's values are spelt.
type Style struct {
	DecimalComma bool `json:",omitempty"`
	DayFirst     bool `json:",omitempty"`
	// Regular is the hash of a type's Outline, if every JSON object in the column has all its fields.
	Regular uint64 `json:",omitempty"`
}

// reading is a set of ways to read a column.
type reading uint8

const (
	asBoolean reading = 1 << iota
	asPointNumber
	asCommaNumber
	asMonthFirst
	asDayFirst
	asTime

	asNumber = asPointNumber | asCommaNumber
	asDate   = asMonthFirst | asDayFirst
	anyway   = asBoolean | asNumber | asDate | asTime
)

// Guess finds the type that every value of a column has.
type Guess struct {
	viable       reading
	point, comma reach
	// These say what some date has: a time, a zone, a time but no zone, an order that is a convention, and slashes or
	// dashes too.
	timed, zoned, local, ordered, undotted bool

	least, greatest      int64
	values, typed, bytes int64
	sample               map[string]bool
}

// sampled is how many of a column's first values are kept, to tell one that has few distinct values.
const sampled = 1024

// NewGuess returns a guess that has seen nothing.
func NewGuess() Guess { return Guess{viable: anyway, least: math.MaxInt64, greatest: math.MinInt64} }

// IsMissing reports whether text, which is trimmed, is a usual way to write that a number or date is absent.
func IsMissing(text string) bool {
	switch text {
	case "", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "Null", "None", `\N`, "<NA>", "NaT":
		return true
	default:
		return false
	}
}

// Count takes note of a value that does not bear on the type.
func (g *Guess) Count(text string) { g.values, g.bytes = g.values+1, g.bytes+int64(len(text)) }

// Sample keeps one of the column's first values.
func (g *Guess) Sample(text string) {
	if g.values <= sampled && !g.sample[text] {
		if g.sample == nil {
			g.sample = map[string]bool{}
		}
		g.sample[strings.Clone(text)] = true
	}
}

// Add takes a value that is not NULL.
func (g *Guess) Add(text string) {
	g.Count(text)
	if g.viable == 0 || g.addPlain(text) {
		return
	}
	text = strings.TrimSpace(text)
	if IsMissing(text) {
		return
	}
	g.typed++
	if _, ok := readBoolean(text); !ok {
		g.viable &^= asBoolean
	}
	g.addNumber(text, asPointNumber, &g.point)
	g.addNumber(text, asCommaNumber, &g.comma)
	g.addMoment(text, asMonthFirst|asTime)
	g.addMoment(text, asDayFirst)
}

// addPlain deals with the commonest spellings.
func (g *Guess) addPlain(text string) bool {
	if g.viable&asNumber != 0 {
		if n, ok := plainNumber(text); ok {
			g.viable, g.typed = g.viable&asNumber, g.typed+1
			g.point.add(n, text)
			if n.marked {
				g.addNumber(text, asCommaNumber, &g.comma)
			} else {
				g.comma.long = g.comma.long || g.point.long
				g.comma.whole, g.least, g.greatest = max(g.comma.whole, n.whole), min(g.least, n.digits),
					max(g.greatest, n.digits)
			}
			return true
		}
	}
	days, ok := plainDate(text)
	if ok {
		g.viable, g.typed, g.least, g.greatest = g.viable&asDate, g.typed+1, min(g.least, days), max(g.greatest, days)
	}
	return ok
}

func (g *Guess) addNumber(text string, as reading, r *reach) {
	if g.viable&as == 0 {
		return
	}
	n, plain, ok := readNumber(text, as == asCommaNumber)
	r.add(n, plain)
	if !ok {
		g.viable &^= as
	}
}

func (g *Guess) addMoment(text string, as reading) {
	if g.viable&as == 0 {
		return
	}
	m, err := types.ReadMoment(text, as == asDayFirst)
	year := types.DateTime(m.Days).Year()
	switch {
	case err != nil || m.Loose || (m.HasZone && !m.HasClock) || (!m.HasDate && (m.HasZone || len(text) < len("0:00a"))):
	case !m.HasDate:
		as &^= asTime
	case !m.Ordered || (1500 <= year && year < 2500 && strings.ContainsAny(text[:3], "/-.")):
		as &^= asDate
		g.timed, g.zoned, g.local = g.timed || m.HasClock, g.zoned || m.HasZone, g.local || (m.HasClock && !m.HasZone)
		g.ordered, g.undotted = g.ordered || m.Ordered, g.undotted || (m.Ordered && !strings.Contains(text[:3], "."))
	}
	g.viable &^= as
}

// Merge adds what another guess has seen.
func (g *Guess) Merge(o *Guess) {
	g.point.merge(o.point)
	g.comma.merge(o.comma)
	g.viable, g.least, g.greatest = g.viable&o.viable, min(g.least, o.least), max(g.greatest, o.greatest)
	g.timed, g.zoned, g.local, g.ordered, g.undotted = g.timed ||
		o.timed, g.zoned || o.zoned, g.local || o.local, g.ordered || o.ordered, g.undotted || o.undotted
	g.values, g.typed, g.bytes = g.values+o.values, g.typed+o.typed, g.bytes+o.bytes
	if o.sample != nil {
		g.sample = o.sample
	}
}

// WithoutSample returns a guess that is small enough to keep.
func (g Guess) WithoutSample() Guess {
	g.sample = nil
	return g
}

// IsEmpty reports whether the column has no value at all.
func (g *Guess) IsEmpty() bool { return g.values == 0 }

// IsTyped reports whether the column's values can be read as something other than text.
func (g *Guess) IsTyped() bool { return g.typed > 0 && g.viable != 0 }

// Admits reports whether a typed column would stay so with one more value.
func (g Guess) Admits(text string) bool {
	g.Add(text)
	return g.viable != 0
}

// Within reports whether the column holds only whole numbers from lo to hi.
func (g *Guess) Within(lo, hi int64) bool {
	return !g.point.marked && lo <= g.least && g.greatest <= hi
}

// DecimalMark returns the mark that a file's columns prove, where some do and none disagrees. Otherwise it returns
// usual.
func DecimalMark(guesses []Guess, usual string) string {
	var proven reading
	for i := range guesses {
		if as := guesses[i].viable & asNumber; as != asNumber {
			proven |= as
		}
	}
	return map[reading]string{0: usual, asPointNumber: ".", asCommaNumber: ","}[proven]
}

// Settle returns the column's type, which is Unknown if it has no value, and text if it can be read in two ways.
// mark is the decimal mark that decides for 1,234, if one does.
func (g *Guess) Settle(mark string, o Options) (types.Type, Style) {
	viable := g.viable &^ map[string]reading{".": asCommaNumber, ",": asPointNumber}[o.Decimal] &^
		map[string]reading{"mdy": asDayFirst, "dmy": asMonthFirst}[o.DateOrder]
	style := Style{
		DecimalComma: o.Decimal == "," || viable&asNumber == asCommaNumber ||
			(viable&asCommaNumber != 0 && mark == ","),
		DayFirst: o.DateOrder == "dmy" || viable&asDate == asDayFirst ||
			(viable&asDayFirst != 0 && g.ordered && !g.undotted),
	}
	switch {
	case g.values == 0:
		return types.Type{}, style
	case g.typed == 0:
	case viable&asBoolean != 0:
		return types.Of(types.Bool), style
	case viable&asNumber == asNumber && g.point.marked && mark == "":
	case viable&asCommaNumber != 0 && style.DecimalComma:
		return g.comma.typ(), style
	case viable&asPointNumber != 0:
		return g.point.typ(), style
	case viable&asTime != 0:
		return types.Of(types.Time), style
	case viable&asDate != 0 && (viable&asDate != asDate || !g.undotted):
		return types.Of(g.momentKind()), style
	}
	return types.Of(types.Text), style
}

func (g *Guess) momentKind() types.Kind {
	switch {
	case g.zoned && g.local:
		return types.Text
	case g.zoned:
		return types.Timestamptz
	case g.timed:
		return types.Timestamp
	default:
		return types.Date
	}
}
