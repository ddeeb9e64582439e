package render

import (
	"bufio"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/zarrowdb/zarrow/cluster"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Expanded returns a printer that gives each value a line of its own, as psql does after \x.
func Expanded(out io.Writer) cluster.Printer { return &expanded{out: bufio.NewWriter(out)} }

type expanded struct {
	out         *bufio.Writer
	fields      []tabular.Field
	locale      types.Locale
	width, rows int
}

func (e *expanded) Begin(fields []tabular.Field, locale types.Locale) error {
	*e = expanded{out: e.out, fields: fields, locale: locale}
	for _, f := range fields {
		e.width = max(e.width, utf8.RuneCountInString(printable(f.Name)))
	}
	return nil
}

func (e *expanded) Rows(b *vector.Batch) error {
	for row := range b.Len {
		e.rows++
		_, _ = fmt.Fprintf(e.out, "-[ RECORD %d ]-\n", e.rows) // Flush reports any error.
		for i, v := range b.Cols {
			var text []byte
			if !v.IsNull(row) {
				text = v.AppendText(nil, row, e.locale)
			}
			_, _ = fmt.Fprintf(e.out, "%-*s | %s\n", e.width, printable(e.fields[i].Name), printable(string(text)))
		}
	}
	return e.out.Flush()
}

func (e *expanded) End() error {
	if e.rows == 0 {
		_, _ = fmt.Fprintln(e.out, "(0 rows)")
	}
	return e.out.Flush()
}
