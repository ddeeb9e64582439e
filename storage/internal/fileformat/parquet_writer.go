package fileformat

import (
	"io"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/parquet"
)

// ParquetWriter writes rows of any types as one Parquet file. It belongs to one goroutine.
type ParquetWriter struct {
	// File tells what has been written so far, and Fields are the columns as it has them.
	File   *parquet.Writer
	Fields []tabular.Field

	conversions []Conversion
	converted   vector.Batch
}

// NewParquetWriter writes each field in the type that stored gives for it, with the ids of any Mapping.
// It encodes so many columns at once.
func NewParquetWriter(
	out io.Writer, fields []tabular.Field, stored func(types.Type) types.Type, parallel int,
) *ParquetWriter {
	w := new(ParquetWriter)
	for _, f := range fields {
		from, to := f.Type, stored(f.Type)
		// A cast would strip its padding.
		if from.Kind.Element() == to.Kind.Element() || from.Kind.Element() == types.Char {
			from = to
		}
		c, _ := NewConversion(from, to) // anything can become text
		w.Fields = append(w.Fields, tabular.Field{Name: f.Name, Type: to, Mapping: f.Mapping})
		w.conversions = append(w.conversions, c)
	}
	w.File = parquet.NewWriter(out, w.Fields, parallel)
	return w
}

// Write adds rows.
func (w *ParquetWriter) Write(b *vector.Batch) error {
	w.converted.Len, w.converted.Cols = b.Len, w.converted.Cols[:0]
	for i, v := range b.Cols {
		v, err := w.conversions[i].Apply(v)
		if err != nil {
			return err
		}
		w.converted.Cols = append(w.converted.Cols, v)
	}
	return w.File.Write(&w.converted)
}

// Close ends the file.
func (w *ParquetWriter) Close() error { return w.File.Close() }

// CheckNames refuses columns that differ only in case too, as table formats and most readers of Parquet do.
func CheckNames(fields []tabular.Field) error {
	seen := map[string]bool{}
	for _, f := range fields {
		if seen[strings.ToLower(f.Name)] {
			return sqlerr.New(sqlerr.DuplicateColumn, `column "%s" specified more than once`, f.Name)
		}
		seen[strings.ToLower(f.Name)] = true
	}
	if len(fields) == 0 {
		return sqlerr.Unsupported("a table with no columns")
	}
	return nil
}
