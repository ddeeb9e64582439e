package render

import (
	"bufio"

	"github.com/zarrowdb/zarrow/internal/csv"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// csvLines writes as PostgreSQL's COPY does: NULL is an empty field and an empty string is "".
type csvLines struct {
	out        *bufio.Writer
	locale     types.Locale
	line, cell []byte
}

func (c *csvLines) add(column int, cell []byte, null bool) {
	if column > 0 {
		c.line = append(c.line, ',')
	}
	if !null {
		c.line = csv.Standard.AppendField(c.line, cell, len(cell) == 0)
	}
}

func (c *csvLines) endLine() error {
	_, err := c.out.Write(append(c.line, '\n'))
	c.line = c.line[:0]
	return err
}

func (c *csvLines) Begin(fields []tabular.Field, locale types.Locale) error {
	c.locale = locale
	for i, f := range fields {
		c.add(i, []byte(f.Name), false)
	}
	return c.endLine()
}

func (c *csvLines) Rows(b *vector.Batch) error {
	for row := range b.Len {
		for i, v := range b.Cols {
			if !v.IsNull(row) {
				c.cell = v.AppendText(c.cell[:0], row, c.locale)
			}
			c.add(i, c.cell, v.IsNull(row))
		}
		if err := c.endLine(); err != nil {
			return err
		}
	}
	return nil
}

func (c *csvLines) End() error { return c.out.Flush() }
