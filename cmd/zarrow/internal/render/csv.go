package render

import (
	"bufio"
	"bytes"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// csv writes as PostgreSQL's COPY does: NULL is an empty field and an empty string is "", which encoding/csv cannot tell apart.
type csv struct {
	out        *bufio.Writer
	line, cell []byte
}

func (c *csv) add(column int, cell []byte, null bool) {
	if column > 0 {
		c.line = append(c.line, ',')
	}
	switch {
	case null:
	case len(cell) == 0 || bytes.ContainsAny(cell, ",\"\r\n"):
		c.line = append(append(append(c.line, '"'), bytes.ReplaceAll(cell, []byte(`"`), []byte(`""`))...), '"')
	default:
		c.line = append(c.line, cell...)
	}
}

func (c *csv) endLine() error {
	_, err := c.out.Write(append(c.line, '\n'))
	c.line = c.line[:0]
	return err
}

func (c *csv) Begin(fields []plan.Field) error {
	for i, f := range fields {
		c.add(i, []byte(f.Name), false)
	}
	return c.endLine()
}

func (c *csv) Rows(b *vector.Batch) error {
	for row := range b.Len {
		for i, v := range b.Cols {
			if !v.IsNull(row) {
				c.cell = v.AppendText(c.cell[:0], row)
			}
			c.add(i, c.cell, v.IsNull(row))
		}
		if err := c.endLine(); err != nil {
			return err
		}
	}
	return nil
}

func (c *csv) End() error { return c.out.Flush() }
