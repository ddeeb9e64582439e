package delta

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// writer implements tableformat.Writer.
type writer struct {
	tableformat.Outputs
	// keys and data are the indexes of the partition columns and of those that the files hold.
	keys, data []int
	stored     []tabular.Field

	// These belong to the file being written, if there is one.
	out     *tableformat.Output
	key     *vector.Batch
	parquet *fileformat.ParquetWriter

	keyView, dataView vector.Batch
}

func (Format) NewWriter(store object.Store, sink tabular.Sink) tableformat.Writer {
	w := &writer{Outputs: tableformat.Outputs{Store: store, Sink: sink}}
	for i, f := range sink.Fields {
		switch {
		case f.Partition:
			w.keys = append(w.keys, i)
		case !f.OnlyNull: // the protocol has no such column in a file
			w.data, w.stored = append(w.data, i), append(w.stored, f)
		}
	}
	return w
}

func (w *writer) Write(ctx context.Context, b *vector.Batch) error {
	if err := tableformat.CheckRows(&w.Sink, b); err != nil {
		return err
	}
	keys, data, run := w.keyView.Project(b, w.keys), w.dataView.Project(b, w.data), vector.Blank(len(w.data))
	var to int
	for from := 0; from < b.Len; from = to {
		if w.out == nil || !vector.SameRow(keys, from, w.key, 0) || w.parquet.File.Size > tableformat.MaxFileBytes {
			if err := w.startFile(ctx, keys, from); err != nil {
				return err
			}
		}
		to = from + 1
		for to < b.Len && vector.SameRow(keys, to, w.key, 0) {
			to++
		}
		run.Slice(data, from, to)
		if err := w.parquet.Write(run); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) startFile(ctx context.Context, keys *vector.Batch, row int) error {
	if err := w.endFile(); err != nil {
		return err
	}
	partition, name := dictionary{}, ""
	for i, column := range w.keys {
		f := w.Sink.Fields[column]
		text, err := writePartitionValue(f, keys.Cols[i].Value(row))
		if err != nil {
			return err
		}
		partition[physicalName(f)] = text
		name += folderName(physicalName(f)) + "=" + folderName(*cmp.Or(text, new(tableformat.HiveNull))) + "/"
	}
	w.out = w.Start(ctx, name)
	w.out.File.Partition = partition
	w.key = vector.NewBatch(keys.Types())
	w.key.AppendRows(keys, []int32{int32(row)})
	w.parquet = fileformat.NewParquetWriter(w.out, w.stored, writtenType, 1)
	w.parquet.File.Nearest, w.parquet.File.Budget = storedType, w.Sink.Budget
	return nil
}

// folderName is safe in any path. It may be cut short, since readers take a file's partition from the log.
func folderName(text string) string {
	const longest = 40
	return strings.ReplaceAll(url.QueryEscape(text[:min(len(text), longest)]), "+", "%20")
}

func (w *writer) endFile() error {
	if w.out == nil {
		return nil
	}
	if err := w.End(w.out, w.parquet); err != nil {
		return err
	}
	w.out.File.Stats, w.out = statistics(w.parquet), nil
	return nil
}

func (w *writer) Footprint() int64 {
	if w.out == nil {
		return 0
	}
	return w.parquet.File.Footprint()
}

func (w *writer) Close() ([]*tableformat.File, error) {
	if err := w.endFile(); err != nil {
		return nil, err
	}
	return w.Take(), nil
}
