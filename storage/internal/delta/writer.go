package delta

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// writer implements tableformat.Writer.
type writer struct {
	store object.Store
	sink  tabular.Sink
	// keys and data are the indexes of the partition columns and of those that the files hold.
	keys, data []int
	stored     []tabular.Field
	done       []*tableformat.File
	// unstored counts the files in done that are still in memory.
	unstored int

	// These belong to the file being written, if there is one.
	file    *tableformat.File
	key     *vector.Batch
	out     *lazyOutput
	parquet *fileformat.ParquetWriter

	keyView, dataView vector.Batch
}

const maxFileBytes = 256 << 20

// So many files of up to this size stay in memory, where their transaction can merge them with others.
const (
	maxUnstored      = 4
	maxUnstoredBytes = 64 << 10
)

func (Format) NewWriter(store object.Store, sink tabular.Sink) tableformat.Writer {
	w := &writer{store: store, sink: sink}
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

// check refuses values that a column's declaration forbids.
func (w *writer) check(f tabular.Field, v *vector.Vector) error {
	nulls := 0
	if v.Valid != nil {
		nulls = v.Len - v.Valid.Count(v.Len)
	}
	switch {
	case f.NotNull && nulls > 0:
		const message = `null value in column "%s" of relation "%s" violates not-null constraint`
		return sqlerr.New(sqlerr.NotNullViolation, message, f.Name, w.sink.Name)
	case f.OnlyNull && nulls < v.Len:
		const message = `column "%s" of relation "%s" has the type void, and can hold only NULL`
		return sqlerr.New(sqlerr.DatatypeMismatch, message, f.Name, w.sink.Name)
	}
	for row := 0; f.NoNullElements && row < v.Len; row++ {
		for element := range types.Elements(f.Type.Element(), v.Peek(row)) {
			if element.Null {
				const message = `null element in column "%s" of relation "%s", whose arrays are declared to have none`
				return sqlerr.New(sqlerr.NotNullViolation, message, f.Name, w.sink.Name)
			}
		}
	}
	return nil
}

func (w *writer) Write(ctx context.Context, b *vector.Batch) error {
	for i, f := range w.sink.Fields {
		if err := w.check(f, b.Cols[i]); err != nil {
			return err
		}
	}
	keys, data, run := w.keyView.Project(b, w.keys), w.dataView.Project(b, w.data), vector.Blank(len(w.data))
	var to int
	for from := 0; from < b.Len; from = to {
		if w.file == nil || !vector.SameRow(keys, from, w.key, 0) || w.parquet.File.Size > maxFileBytes {
			if err := w.startFile(ctx, keys, from); err != nil {
				return err
			}
		}
		for to = from + 1; to < b.Len && vector.SameRow(keys, to, w.key, 0); {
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
	file, name := &tableformat.File{Partition: dictionary{}}, ""
	for i, column := range w.keys {
		f := w.sink.Fields[column]
		text, err := writePartitionValue(f, keys.Cols[i].Value(row))
		if err != nil {
			return err
		}
		file.Partition[f.Name] = text
		name += folderName(f.Name) + "=" + folderName(*cmp.Or(text, new(tableformat.HiveNull))) + "/"
	}
	name += tableformat.FilePrefix(w.sink) + uuid.NewString() + ".parquet"
	file.URI = strings.ReplaceAll(name, "%", "%25")
	w.out = &lazyOutput{start: func() (*object.Output, error) {
		return tableformat.NewOutput(ctx, w.store, w.sink.Folder, file)
	}}
	if w.unstored < maxUnstored {
		w.out.limit = maxUnstoredBytes
	}
	w.key = vector.NewBatch(keys.Types())
	w.key.AppendRows(keys, []int32{int32(row)})
	w.file, w.parquet = file, fileformat.NewParquetWriter(w.out, w.stored, writtenType, 1)
	w.parquet.File.OnlyMicros = true
	return nil
}

// folderName is safe in any path. It may be cut short, since readers take a file's partition from the log.
func folderName(text string) string {
	const longest = 40
	return strings.ReplaceAll(url.QueryEscape(text[:min(len(text), longest)]), "+", "%20")
}

func (w *writer) endFile() error {
	if w.file == nil {
		return nil
	}
	if err := w.parquet.Close(); err != nil {
		return err
	}
	if w.out.file == nil {
		w.file.Data = w.out.held
		w.unstored++
	} else if err := w.out.file.Commit(); err != nil {
		return err
	}
	w.file.Size, w.file.Rows = w.parquet.File.Size, w.parquet.File.Rows
	w.file.Modified, w.file.Stats = time.Now().UnixMilli(), statistics(w.parquet)
	w.done, w.file = append(w.done, w.file), nil
	return nil
}

func (w *writer) Footprint() int64 {
	if w.file == nil {
		return 0
	}
	return w.parquet.File.Footprint()
}

func (w *writer) Close() ([]*tableformat.File, error) {
	if err := w.endFile(); err != nil {
		return nil, err
	}
	done := w.done
	w.done = nil
	return done, nil
}

func (w *writer) Abort(ctx context.Context) {
	if w.file != nil && w.out.file != nil {
		w.out.file.Abort()
	}
	tableformat.Discard(ctx, w.store, w.sink.Folder, w.done)
}

// lazyOutput holds what is written to it, and starts a file only when that outgrows a limit.
type lazyOutput struct {
	start func() (*object.Output, error)
	limit int
	held  []byte
	file  *object.Output
}

func (o *lazyOutput) Write(data []byte) (n int, err error) {
	if o.file == nil && len(o.held)+len(data) <= o.limit {
		o.held = append(o.held, data...)
		return len(data), nil
	}
	if o.file == nil {
		if o.file, err = o.start(); err != nil {
			return 0, err
		}
		if _, err := o.file.Write(o.held); err != nil {
			return 0, err
		}
	}
	return o.file.Write(data)
}
