package csvfile

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/csv"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
)

// This file finds the lines around a table that are not its rows: a preamble, units, totals and notes.

// leftOut words the notice for some rows of text that starts on a line.
func leftOut(line int64, data []byte, rows []sampleRow, as, option string) string {
	first := line + csv.Lines(data[:rows[0].from])
	last := line + csv.Lines(bytes.TrimRight(data[:rows[len(rows)-1].to], "\r\n"))
	if first == last {
		return fmt.Sprintf("line %d is left out as %s; the option %s keeps it", first, as, option)
	}
	return fmt.Sprintf("lines %d to %d are left out as %s; the option %s keeps them", first, last, as, option)
}

// guessOf types a column of some rows.
func guessOf(rows []sampleRow, column int) *cell.Guess {
	guess := cell.NewGuess()
	for _, row := range rows {
		if column < len(row.cells) {
			guess.Add(row.cells[column])
		}
	}
	return &guess
}

func isWord(text string) bool {
	guess := cell.NewGuess()
	guess.Add(text)
	return !cell.IsMissing(strings.TrimSpace(text)) && !guess.IsTyped()
}

// countPreamble looks past the titles for a row of names that is wider than all above it, and heads typed columns.
// A row as wide as those counts too if an empty line sets it off, and they have no header of their own.
func countPreamble(rows []sampleRow, titles int) int {
	widest := 0
	for i, row := range rows[:min(maxTitles, len(rows)-1)] {
		isApart := i > titles && row.from > rows[i-1].to && len(row.cells) == widest &&
			judge(rows[titles:i]) != isHeader &&
			!slices.Equal(row.cells, rows[titles].cells)
		isNames := !slices.ContainsFunc(row.cells, func(text string) bool { return !isWord(text) })
		if i > titles && (len(row.cells) > widest || isApart) && isNames && headsTypedColumn(rows[i:]) &&
			!isUnits(rows[i:]) {
			return i
		}
		widest = max(widest, countFilled(row.cells))
	}
	return titles
}

// countFilled is all that a row above the header counts for. A spreadsheet's headings over groups of columns leave
// blanks between them.
func countFilled(cells []string) int {
	return len(slices.DeleteFunc(slices.Clone(cells), func(text string) bool { return text == "" }))
}

// headsTypedColumn reports whether most cells of some column below the first row are not words. Some may be units or
// notes.
func headsTypedColumn(rows []sampleRow) bool {
	for column := range rows[0].cells {
		typed := 0
		for i := range rows[1:] {
			typed += vector.Bit(guessOf(rows[1+i:2+i], column).IsTyped())
		}
		if 2*typed >= len(rows)-1 {
			return true
		}
	}
	return false
}

// isNumbering reports whether the first row counts its columns from 0, as pandas does for those that have no names.
func isNumbering(rows []sampleRow) bool {
	cells := rows[0].cells
	hasIndex := cells[0] == ""
	differs := hasIndex
	for i, text := range cells[vector.Bit(hasIndex):] {
		if text != strconv.Itoa(i) {
			return false
		}
		below := guessOf(rows[1:], i)
		differs = differs ||
			(len(cells) > 1 && len(rows) > 1 && (!below.IsTyped() || !below.Within(math.MinInt64, math.MaxInt64)))
	}
	return differs
}

var unit = regexp.MustCompile(`^(?:\[.*\]|\(.*\)|[-%‰$€£]|°[CF]?|USD|EUR|GBP|CHF|JPY|ppm|ppb|min|sec|deg|UTC|` +
	`(?:[kMGmµμncdh]?(?:m|g|s|l|L|W|Wh|V|A|Pa|Hz|J|N|K|mol|bar|B|h|t)[²³23]?[/·]?)+)$`)

// isUnits reports whether the first row has only the names of units, over columns of numbers.
func isUnits(rows []sampleRow) bool {
	overNumbers, dashes := 0, 0
	for column := 0; len(rows) > 1 && column < len(rows[0].cells); column++ {
		text := strings.TrimSpace(rows[0].cells[column])
		if text != "" && !unit.MatchString(text) {
			return false
		}
		if text != "" && guessOf(rows[1:], column).IsTyped() {
			overNumbers++
			dashes += vector.Bit(text == "-")
		}
	}
	if dashes == 0 || overNumbers > dashes {
		return overNumbers > 0
	}
	// A dash is the unit of a pure number, but also a missing value. It counts only where it and blanks fill a row.
	return len(rows[0].cells) > 1 && strings.Trim(strings.Join(rows[0].cells, ""), "- ") == ""
}

// trimFooter finds totals and notes in the last text of a file, which starts on a line. It returns where the rows end.
func (s *inferrer) trimFooter(data []byte, line int64, isWhole bool) (end int) {
	rows, end := lastRows(data, s.Dialect, isWhole), len(data)
	var notices []string
	drop := func(from int, as string) {
		notices = slices.Insert(notices, 0, leftOut(line, data, rows[from:], as, "keep => true"))
		end, rows = rows[from].from, rows[:from]
	}
	if from := s.startOfNotes(data, rows); from < len(rows) {
		drop(from, "notes")
	}
	if len(rows) > 1 && s.isTotals(rows, isWhole) {
		drop(len(rows)-1, "totals")
	}
	s.Notices = append(s.Notices, notices...)
	return end
}

// lastRows returns all the rows, or just the last few. A faulty one takes the rest of the text, and has no width.
func lastRows(data []byte, dialect csv.Dialect, all bool) (rows []sampleRow) {
	s := csv.Scanner{Dialect: dialect, Data: data}
	if !all {
		s.At = dialect.LastBoundary(data[:max(len(data)-32<<10, 0)])
	}
	for s.More() {
		from := s.At
		row, err := readRow(&s)
		if err != nil {
			return append(rows, sampleRow{from: from, to: len(data)})
		} else if row.cells != nil {
			rows = append(rows, row)
		}
	}
	return rows
}

// startOfNotes finds the first empty line below which no row looks like one of the table.
func (s *inferrer) startOfNotes(data []byte, rows []sampleRow) int {
	start, width := len(rows), len(s.Names)
	isTyped := guessOf(s.firstRows[:len(s.firstRows)/2], 0).IsTyped()
	for i := len(rows) - 1; i > 0 && len(rows)-i <= maxTitles; i-- {
		row := rows[i]
		isProse := len(row.cells) == 1 && isWord(row.cells[0]) && (isTyped || strings.ContainsAny(row.cells[0], " :"))
		isMisfit := row.width != width && !s.fill && (row.cells == nil || isWord(row.cells[0]))
		if width == 1 || (!isProse && !isMisfit) {
			break
		}
		if row.from > rows[i-1].to && len(bytes.TrimSpace(data[:row.from])) > 0 {
			start = i
		}
	}
	return start
}

var totalsLabel = regexp.MustCompile(
	`(?i)^\s*(?:(?:grand|sum) )?(?:totals?|totale|totaal|sum|summe|gesamt|gesamtsumme)\s*:?\s*$`,
)

// isTotals reports whether the last row is labelled so, and has the sum of some column. In a large file, where not all
// rows are at hand, it is enough that it has a number greater than any that are.
func (s *inferrer) isTotals(rows []sampleRow, isWhole bool) bool {
	last, above := rows[len(rows)-1], rows[:len(rows)-1]
	if !slices.ContainsFunc(last.cells, totalsLabel.MatchString) {
		return false
	}
	for column, text := range last.cells {
		_, style := guessOf(rows, column).Settle(cmp.Or(s.UsualMark, ","), cell.Options{})
		total, isNumber := style.Number(text)
		var sum, greatest float64
		for _, row := range above {
			if column < len(row.cells) {
				x, _ := style.Number(row.cells[column])
				sum, greatest = sum+x, max(greatest, x)
			}
		}
		const rounding = 1e-3
		if isNumber && total != 0 &&
			(math.Abs(total-sum) <= rounding*math.Abs(total) || (!isWhole && total > greatest)) {
			return true
		}
	}
	return false
}
