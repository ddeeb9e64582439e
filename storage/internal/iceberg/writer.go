package iceberg

import (
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
	"github.com/zarrowdb/zarrow/storage/internal/parquet"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// writer implements tableformat.Writer. Rows do not come to it in the order of a transform, so it keeps a file
// open for each partition that it has met, up to a limit.
type writer struct {
	tableformat.Outputs
	spec partitionSpec
	open map[string]*partitionFile
}

type partitionFile struct {
	out       *tableformat.Output
	parquet   *fileformat.ParquetWriter
	partition [][]byte
	// rows are those of the present batch that belong here.
	rows []int32
}

const maxOpenFiles = 1000

// mostHeld is the footprint that the open files may have together.
func (w *writer) mostHeld() int64 {
	const shareOfBudget, least, most = 8, 16 << 20, 96 << 20
	if w.Sink.Budget <= 0 {
		return most
	}
	return min(max(w.Sink.Budget/shareOfBudget, least), most)
}

func (*Format) NewWriter(store object.Store, sink tabular.Sink) tableformat.Writer {
	spec := new(version).layoutOf(&sink).Spec
	return &writer{tableformat.Outputs{Store: store, Sink: sink}, spec, map[string]*partitionFile{}}
}

func writtenType(t types.Type) types.Type { return parquet.WrittenType(t, typeNames) }

func (w *writer) Write(ctx context.Context, b *vector.Batch) error {
	if err := tableformat.CheckRows(&w.Sink, b); err != nil {
		return err
	}
	touched, err := w.route(ctx, b)
	if err != nil {
		return err
	}
	for _, f := range touched {
		part := b
		if len(touched) > 1 {
			part = vector.NewBatch(b.Types())
			part.AppendRows(b, f.rows)
		}
		f.rows = f.rows[:0]
		if err := f.parquet.Write(part); err != nil {
			return err
		}
	}
	isCrowded := len(w.open) > maxOpenFiles || (len(w.open) > 1 && w.Footprint() > w.mostHeld())
	return w.end(func(f *partitionFile) bool { return isCrowded || f.parquet.File.Size > tableformat.MaxFileBytes })
}

// route notes each row in its partition's file, and returns the files that have any.
func (w *writer) route(ctx context.Context, b *vector.Batch) (touched []*partitionFile, err error) {
	sources := make([]int, len(w.spec.Fields))
	for i, p := range w.spec.Fields {
		sources[i] = slices.IndexFunc(w.Sink.Fields, func(f tabular.Field) bool { return f.Mapping.ID == p.Source })
		if sources[i] < 0 {
			return nil, sqlerr.Unsupported("writing to an Iceberg table that is partitioned by a field within a struct")
		}
	}
	var key []byte
	values := make([][]byte, len(sources))
	for row := range b.Len {
		key = key[:0]
		for i, column := range sources {
			values[i], err = w.spec.Fields[i].apply(w.Sink.Fields[column], b.Cols[column].Peek(row))
			if err != nil {
				return nil, err
			}
			key = append(binary.AppendUvarint(key, uint64(len(values[i])+vector.Bit(values[i] != nil))), values[i]...)
		}
		f := w.open[string(key)]
		if f == nil {
			f = &partitionFile{out: w.Start(ctx, "data/"), partition: slices.Clone(values)}
			f.parquet = fileformat.NewParquetWriter(f.out, w.Sink.Fields, writtenType, 1)
			f.parquet.File.Nearest, f.parquet.File.Budget = storedType, w.Sink.Budget
			w.open[string(key)] = f
		}
		f.rows = append(f.rows, int32(row))
		if len(f.rows) == 1 {
			touched = append(touched, f)
		}
	}
	return touched, nil
}

// end closes the chosen files, in an order that does not vary.
func (w *writer) end(isChosen func(*partitionFile) bool) error {
	for _, key := range slices.Sorted(maps.Keys(w.open)) {
		f := w.open[key]
		if !isChosen(f) {
			continue
		}
		if err := w.End(f.out, f.parquet); err != nil {
			return err
		}
		e := &entry{spec: w.spec.ID, partition: f.partition, bounds: map[int32]bounds{}}
		for i, column := range w.Sink.Fields {
			t, r := column.Type, f.parquet.File.Summaries[i].Range
			if r.Known && (t.Kind.IsInteger() || t.Kind.IsInstant() || t.Kind == types.Text || t.IsDecimal()) {
				e.bounds[column.Mapping.ID] = bounds{encodeValue(t, r.Min), encodeValue(t, r.Max)}
			}
		}
		e.describe(f.out.File, w.spec)
		delete(w.open, key)
	}
	return nil
}

func (w *writer) Footprint() (bytes int64) {
	for _, f := range w.open {
		bytes += f.parquet.File.Footprint()
	}
	return bytes
}

func (w *writer) Close() ([]*tableformat.File, error) {
	if err := w.end(func(*partitionFile) bool { return true }); err != nil {
		return nil, err
	}
	return w.Take(), nil
}
