// Package export writes the files of COPY TO: a single one, or a folder of them in Hive's layout.
package export

import (
	"cmp"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/zarrowdb/zarrow/internal/copyformat"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
	"github.com/zarrowdb/zarrow/storage/internal/parquet"
)

// Encoder writes rows as one file. It belongs to one goroutine.
type Encoder struct {
	write func(*vector.Batch) error
	// closers end each layer, the innermost first.
	closers []func() error
	parquet *parquet.Writer
}

// NewEncoder encodes so many columns of a Parquet file at once. budget is as in a tabular.Sink.
func NewEncoder(
	out io.Writer, format *copyformat.Format, fields []tabular.Field, parallel int, budget int64,
) (*Encoder, error) {
	if format.Name == copyformat.Parquet {
		plain := make([]tabular.Field, len(fields))
		for i, f := range fields {
			plain[i] = tabular.Field{Name: f.Name, Type: f.Type.AsStruct()}
		}
		w := fileformat.NewParquetWriter(out, plain, parquet.StoredType, parallel)
		w.File.Codec = parquet.WrittenCodecs[cmp.Or(format.Compression, "snappy")]
		w.File.Budget = budget
		return &Encoder{write: w.Write, closers: []func() error{w.Close}, parquet: w.File},
			fileformat.CheckNames(fields)
	}
	e := new(Encoder)
	var packed io.WriteCloser
	switch format.Compression {
	case "gzip":
		packed = gzip.NewWriter(out)
	case "zstd":
		packed, _ = zstd.NewWriter(out, zstd.WithEncoderConcurrency(1)) // The option is valid.
	}
	if packed != nil {
		out, e.closers = packed, []func() error{packed.Close}
	}
	text, err := format.NewEncoder(out)
	e.write, e.closers = text.Write, slices.Insert(e.closers, 0, text.Close)
	return e, err
}

// Write adds rows.
func (e *Encoder) Write(b *vector.Batch) error { return e.write(b) }

// Footprint returns the bytes held.
func (e *Encoder) Footprint() int64 {
	if e.parquet == nil {
		return 0
	}
	return e.parquet.Footprint()
}

// Close ends the file.
func (e *Encoder) Close() error {
	for _, end := range e.closers {
		if err := end(); err != nil {
			return err
		}
	}
	return nil
}
