package render

import (
	"bufio"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// table aligns columns as psql does. Widths come from the first rows, so that a large result need not be held.
type table struct {
	out     *bufio.Writer
	counted bool

	fields []tabular.Field
	locale types.Locale
	widths []int // nil until the heading has been printed
	held   [][]string
	rows   int
}

const measuredRows = 10_000

func (t *table) Begin(fields []tabular.Field, locale types.Locale) error {
	if t.fields != nil && !t.counted {
		_, _ = fmt.Fprintln(t.out) // between results
	}
	*t = table{out: t.out, counted: t.counted, fields: fields, locale: locale}
	return nil
}

// printable spells out control characters, so that data cannot break the layout or drive the terminal.
func printable(s string) string {
	if !strings.ContainsFunc(s, unicode.IsControl) {
		return s
	}
	quoted := strconv.Quote(s)
	return quoted[1 : len(quoted)-1]
}

func (t *table) Rows(b *vector.Batch) error {
	for i := range b.Len {
		row := make([]string, len(b.Cols))
		for c, v := range b.Cols {
			if !v.IsNull(i) {
				row[c] = printable(string(v.AppendText(nil, i, t.locale)))
			}
		}
		t.held = append(t.held, row)
	}
	t.rows += b.Len
	if t.rows < measuredRows {
		return nil
	}
	return t.flush()
}

func (t *table) flush() error {
	if t.widths == nil {
		t.heading()
	}
	for _, row := range t.held {
		t.line(row)
	}
	t.held = nil
	return t.out.Flush()
}

func (t *table) heading() {
	names, rules := make([]string, len(t.fields)), make([]string, len(t.fields))
	t.widths = make([]int, len(t.fields))
	for c, f := range t.fields {
		names[c] = printable(f.Name)
		t.widths[c] = utf8.RuneCountInString(names[c])
		for _, row := range t.held {
			t.widths[c] = max(t.widths[c], utf8.RuneCountInString(row[c]))
		}
		rules[c] = strings.Repeat("-", t.widths[c]+2)
	}
	t.line(names)
	_, _ = fmt.Fprintln(t.out, strings.Join(rules, "+")) // Flush reports any error
}

func (t *table) line(cells []string) {
	padded := make([]string, len(cells))
	for c, cell := range cells {
		padding := strings.Repeat(" ", max(t.widths[c]-utf8.RuneCountInString(cell), 0))
		padded[c] = cell + padding
		if t.fields[c].Type.Kind.IsNumber() {
			padded[c] = padding + cell
		}
	}
	_, _ = fmt.Fprintln(t.out, strings.TrimRight(" "+strings.Join(padded, " | "), " "))
}

func (t *table) End() error {
	if err := t.flush(); err != nil || !t.counted {
		return err
	}
	_, _ = fmt.Fprintf(t.out, "(%s)\n\n", plan.Plural(t.rows, "row"))
	return t.out.Flush()
}
