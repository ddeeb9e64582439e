package csvfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/csv"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
)

// head is what the start of a file shows.
type head struct {
	dialect csv.Dialect
	names   []string
	// start is where the rows begin.
	start int
	// notices tell of the lines before that which are not the header.
	notices []string
	// rows are the first of the table.
	rows []sampleRow
}

// sampleRow is a record that is not empty.
type sampleRow struct {
	cells    []string // without the empty ones that trail
	width    int
	from, to int
}

const (
	sampleBytes = 256 << 10
	sampleRows  = 200
	maxTitles   = 50
)

// sample reads some records, up to the first that is faulty, and reports whether there was none.
func sample(data []byte, from int, dialect csv.Dialect) (rows []sampleRow, sound bool) {
	s := csv.Scanner{Dialect: dialect, Data: data, At: from}
	for s.More() && len(rows) < sampleRows {
		row, err := readRow(&s)
		if err != nil {
			return rows, errors.Is(err, csv.ErrUnclosed) && len(data) == sampleBytes
		}
		if row.cells != nil && (s.More() || len(data) < sampleBytes || rows == nil) {
			rows = append(rows, row)
		}
	}
	return rows, true
}

func readRow(s *csv.Scanner) (sampleRow, error) {
	row := sampleRow{from: s.At}
	fields, err := s.Record(nil)
	if err != nil {
		return row, err
	}
	row.width, row.to = len(fields), s.At
	for _, f := range fields[:filled(s, fields)] {
		row.cells = append(row.cells, s.Text(f))
	}
	return row, nil
}

// filled returns how many fields a record has without the blank ones that trail.
func filled(s *csv.Scanner, fields []csv.Field) int {
	n := len(fields)
	for n > 0 && (fields[n-1].IsEmpty() ||
		(s.Data[fields[n-1].From] == ' ' && strings.TrimSpace(s.Text(fields[n-1])) == "")) {
		n--
	}
	return n
}

// usualWidth returns the commonest number of fields, and the share of the rows that have it.
func usualWidth(rows []sampleRow) (width int, share float64) {
	counts := map[int]int{}
	for _, row := range rows {
		counts[row.width]++
		if counts[row.width] >= counts[width] {
			width = row.width
		}
	}
	return width, float64(counts[width]) / float64(max(len(rows), 1))
}

func sniff(data []byte, o cell.Options) (head, error) {
	from, delimiters := 0, cmp.Or(o.Delimiter, "\t;|,")
	for i := 0; o.Skip != nil && i < *o.Skip && from < len(data); i++ {
		s := csv.Scanner{Data: data, At: from}
		_, _ = s.Record(nil) // nothing is quoted, so nothing is faulty
		from = s.At
	}
	if declared := separatorLine.FindSubmatch(data[from:]); declared != nil {
		from, delimiters = from+len(declared[0]), cmp.Or(o.Delimiter, string(declared[1]))
	}
	h := head{start: from}
	var rows []sampleRow
	h.dialect, rows = chooseDialect(data, from, delimiters, o)
	if rows == nil {
		s := csv.Scanner{Dialect: h.dialect, Data: data, At: from}
		if err := new(batch).fill(&s, &cell.Layout{}, false, 1+csv.Lines(data[:from])); err != nil {
			return h, err
		}
		return h, sqlerr.New(sqlerr.BadCopyFormat, "it is empty")
	}
	if o.Skip == nil {
		if n := countPreamble(rows, countTitles(data, rows)); n > 0 {
			h.notices = append(h.notices, leftOut(1, data, rows[:n], "a title or a preamble", "skip => 0"))
			rows = rows[n:]
		}
	}
	first := rows[0]
	if first.width > cell.MaxColumns || first.to == sampleBytes {
		return h, sqlerr.New(sqlerr.ProgramLimitExceeded,
			"its first row has more than %d columns or %dkB",
			cell.MaxColumns,
			sampleBytes>>10,
		)
	}
	h.start = first.to
	if (o.Header == nil && judge(rows) == isData) || (o.Header != nil && !*o.Header) {
		h.start, first.cells = first.from, nil
	}
	if first.cells != nil {
		rows = rows[1:]
	}
	if first.cells != nil && !o.Keep && isUnits(rows) {
		h.notices = append(h.notices, leftOut(1, data, rows[:1], "units", "keep => true"))
		h.start, rows = rows[0].to, rows[1:]
	}
	h.names, h.rows = columnNames(first.cells, first.width), rows
	return h, nil
}

// separatorLine is how Excel is told a file's delimiter.
var separatorLine = regexp.MustCompile(`^"?sep=([[:ascii:]])"?[\r\n]+`)

// chooseDialect takes the delimiter under which most rows have the same number of fields, and more than one.
func chooseDialect(data []byte, from int, delimiters string, o cell.Options) (best csv.Dialect, bestRows []sampleRow) {
	bestScore := -1.0
	for _, delimiter := range slices.Backward([]byte(delimiters)) {
		d := csv.Standard
		d.Delimiter = delimiter
		if o.Quote != nil {
			d.Quote = (*o.Quote + "\x00")[0]
		}
		d.Escape = (o.Escape + string(d.Quote))[0]
		d.Padded = delimiter != ' ' && isPadded(data[from:], delimiter)
		rows, sound := sample(data, from, d)
		width, score := usualWidth(rows)
		lastWidth, share := usualWidth(rows[max(len(rows)-3, 0):])
		if score < 0.5 && share == 1 && len(rows) < maxTitles {
			width, score = lastWidth, 0.5 // A preamble outnumbers the rows.
		}
		if width < 2 || score < 0.5 {
			score = 0
		} else if !sound {
			score /= 2
		}
		if score > bestScore || (score == bestScore && score > 0) { // a comma is the likeliest to be part of a value
			best, bestRows, bestScore = d, rows, score
		}
	}
	return best, bestRows
}

// isPadded reports whether a space follows nearly every delimiter outside quotes, or stands before some quoted field.
func isPadded(data []byte, delimiter byte) bool {
	padded, bare, quoted := 0, 0, false
	for i := 0; i+1 < min(len(data), 4<<10); i++ {
		quoted = quoted != (data[i] == '"')
		if data[i] == delimiter && !quoted && data[i+1] >= ' ' && data[i+1] != delimiter {
			padded, bare = padded+vector.Bit(data[i+1] == ' '), bare+vector.Bit(data[i+1] != ' ')
		}
	}
	if padded == 0 || padded > 10*bare || !bytes.Contains(data[:min(len(data), 4<<10)], []byte(` "`)) {
		return padded > 10*bare
	}
	paddedQuote := regexp.MustCompile(fmt.Sprintf(
		`(?m)^(?:[^"\n]|"[^"\n]*")*?\x%02x +"[^"\n]*"(?:\x%02x|\r?$)`, delimiter, delimiter,
	))
	return paddedQuote.Match(data[:min(len(data), 4<<10)])
}

// countTitles returns how many rows stand above the table.
func countTitles(data []byte, rows []sampleRow) int {
	width, _ := usualWidth(rows)
	apart := func(i int) bool { return rows[i+1].from > rows[i].to }
	isTitle := func(i int) bool {
		cells := rows[i].cells
		return (len(cells) == 1 && width > 1) ||
			(len(cells) < width && (data[rows[i].from] == '#' || apart(i) || 2*countFilled(cells) <= width))
	}
	n := 0
	for n < min(maxTitles, len(rows)-1) && isTitle(n) {
		n++
	}
	if width == 1 && len(rows) > 2 && apart(0) && !apart(1) && judge(rows[1:]) == isHeader {
		return 1
	}
	// A header may have blank names, so what follows a title must look more like one.
	for ; n > 0; n-- {
		verdict, lone := judge(rows[n:]), len(rows[n-1].cells) == 1 && len(rows[n].cells) > 2
		if verdict == isHeader || (verdict == unclear && (apart(n-1) || lone || data[rows[n-1].from] == '#')) {
			break
		}
	}
	return n
}

type verdict int

const (
	unclear verdict = iota
	isHeader
	isData
)

// judge compares the first row with the types of the rows below it.
func judge(rows []sampleRow) (v verdict) {
	const firstYear, lastYear = 1800, 2200
	if isNumbering(rows) {
		return isHeader
	}
	for column, name := range rows[0].cells {
		below, own := guessOf(rows[1:], column), cell.NewGuess()
		own.Add(name)
		switch {
		case len(rows) == 1 && !own.IsTyped():
			return unclear
		case len(rows) == 1:
			v = isData
		case !below.IsTyped() || cell.IsMissing(strings.TrimSpace(name)):
		case !below.Admits(name), own.Within(firstYear, lastYear) && !below.Within(firstYear, lastYear):
			return isHeader
		default:
			v = isData
		}
	}
	return v
}

// columnNames gives a name to each column that lacks one, and a number to each that repeats one.
func columnNames(header []string, width int) []string {
	const longest = 63 // the parser cuts identifiers there
	names, written, taken := make([]string, width), map[string]bool{}, map[string]bool{}
	for i, name := range header {
		names[i] = strings.Clone(strings.TrimSpace(name))
		written[names[i]] = true
	}
	for i, name := range names {
		base := cmp.Or(name, fmt.Sprint("column", i+1))
		names[i] = base
		for n := 2; taken[names[i]] || (names[i] != name && written[names[i]]); n++ {
			names[i] = fmt.Sprint(strings.ToValidUTF8(base[:min(len(base), longest-5)], ""), "_", n)
		}
		taken[names[i]] = true
	}
	return names
}
