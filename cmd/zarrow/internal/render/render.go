// Package render prints results for the command line.
package render

import (
	"bufio"
	"fmt"
	"io"

	"github.com/zarrowdb/zarrow/cluster"
)

// New returns the printer for a format: table, csv or json.
func New(format string, out io.Writer) (cluster.Printer, error) {
	switch buffered := bufio.NewWriter(out); format {
	case "table":
		return &table{out: buffered}, nil
	case "csv":
		return &csvLines{out: buffered}, nil
	case "json":
		return &jsonArray{out: buffered}, nil
	default:
		return nil, fmt.Errorf("--format must be table, csv or json, not %q", format)
	}
}
