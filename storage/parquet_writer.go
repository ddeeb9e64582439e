package storage

import (
	"fmt"
	"io"
	"runtime"
	"strconv"
	"time"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/parquet"
)

// ParquetWriter writes rows of any types as one Parquet file. It belongs to one goroutine.
type ParquetWriter struct {
	file        *parquet.Writer
	fields      []tabular.Field
	conversions []conversion
	converted   vector.Batch
}

// NewParquetWriter encodes on all cores.
func NewParquetWriter(out io.Writer, fields []tabular.Field) (*ParquetWriter, error) {
	return newParquetWriter(out, fields, parquet.StoredType, runtime.GOMAXPROCS(0)), checkNames(fields)
}

func newParquetWriter(out io.Writer, fields []tabular.Field, stored func(types.Type) types.Type, parallel int) *ParquetWriter {
	w := new(ParquetWriter)
	for _, f := range fields {
		from, to := f.Type, stored(f.Type)
		if from.Kind.Element() == to.Kind.Element() || from.Kind.Element() == types.Char { // a cast would strip its padding
			from = to
		}
		c, _ := newConversion(from, to) // anything can become text
		w.fields, w.conversions = append(w.fields, tabular.Field{Name: f.Name, Type: to}), append(w.conversions, c)
	}
	w.file = parquet.NewWriter(out, w.fields, parallel)
	return w
}

// Write adds rows.
func (w *ParquetWriter) Write(b *vector.Batch) error {
	w.converted.Len, w.converted.Cols = b.Len, w.converted.Cols[:0]
	for i, v := range b.Cols {
		v, err := w.conversions[i].apply(v)
		if err != nil {
			return err
		}
		w.converted.Cols = append(w.converted.Cols, v)
	}
	return w.file.Write(&w.converted)
}

// Close ends the file.
func (w *ParquetWriter) Close() error { return w.file.Close() }

// statistics lets other engines skip the file. It gives ranges only for the types that they all read back exactly.
func (w *ParquetWriter) statistics() string {
	const exactDigits = 15
	var lows, highs, nulls []jsonb.Pair
	for i, f := range w.fields {
		t, summary := f.Type, w.file.Summaries[i]
		if !t.Kind.IsArray() {
			nulls = append(nulls, jsonb.Pair{Key: f.Name, Value: strconv.FormatInt(summary.Nulls, 10)})
		}
		low, high := string(types.UTC.AppendJSON(nil, t, summary.Range.Min)), string(types.UTC.AppendJSON(nil, t, summary.Range.Max))
		plainDates := t.Kind == types.Date && len(low) == len(high) && len(low) == len(`"`+time.DateOnly+`"`)
		if summary.Range.Known && (t.Kind.IsInteger() || t.Kind == types.Text || plainDates || (t.Kind == types.Numeric && t.Precision <= exactDigits)) {
			lows, highs = append(lows, jsonb.Pair{Key: f.Name, Value: low}), append(highs, jsonb.Pair{Key: f.Name, Value: high})
		}
	}
	return fmt.Sprintf(`{"numRecords": %d, "minValues": %s, "maxValues": %s, "nullCount": %s}`,
		w.file.Rows, jsonb.NewObject(lows), jsonb.NewObject(highs), jsonb.NewObject(nulls))
}
