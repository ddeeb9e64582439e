// Package render prints results for the command line.
package render

import (
	"bufio"
	"fmt"
	"io"

	"github.com/zarrowdb/zarrow/cluster"
)

// New returns the printer for a format: table, csv or json. Only a table for a person ends with the number of its rows.
func New(format string, out io.Writer, forPerson bool) (cluster.Printer, error) {
	switch buffered := bufio.NewWriter(out); format {
	case "table":
		return &table{out: buffered, counted: forPerson}, nil
	case "csv":
		return &csvLines{out: buffered}, nil
	case "json":
		return &jsonArray{out: buffered}, nil
	default:
		return nil, fmt.Errorf("--format must be table, csv or json, not %q", format)
	}
}
