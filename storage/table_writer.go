package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/delta"
)

// TableWriter writes new files for a table. Rows of one partition should come together. It belongs to one goroutine.
type TableWriter struct {
	sink tabular.Sink
	// keys and data are the places of the partition columns and of the rest.
	keys, data []int
	stored     []tabular.Field
	done       []string

	// These belong to the file being written, if there is one.
	file    *delta.File
	key     *vector.Batch
	out     *Export
	parquet *ParquetWriter

	keyView, dataView vector.Batch
}

// NewTableWriter makes no file until it has a row.
func NewTableWriter(sink tabular.Sink) *TableWriter {
	w := &TableWriter{sink: sink}
	for i, f := range sink.Fields {
		if f.Partition {
			w.keys = append(w.keys, i)
		} else {
			w.data, w.stored = append(w.data, i), append(w.stored, f)
		}
	}
	return w
}

// notNullError refuses a NULL.
func notNullError(table, column string) error {
	return sqlerr.New(sqlerr.NotNullViolation, `null value in column "%s" of relation "%s" violates not-null constraint`, column, table)
}

// Write adds rows, which have the sink's fields.
func (w *TableWriter) Write(ctx context.Context, b *vector.Batch) error {
	for i, f := range w.sink.Fields {
		if v := b.Cols[i]; f.NotNull && v.Valid != nil && v.Valid.Count(v.Len) < v.Len {
			return notNullError(w.sink.Name, f.Name)
		}
	}
	const maxFileBytes = 256 << 20
	keys, data, run := w.keyView.Project(b, w.keys), w.dataView.Project(b, w.data), vector.Blank(len(w.data))
	var to int
	for from := 0; from < b.Len; from = to {
		if w.file == nil || !vector.SameRow(keys, from, w.key, 0) || w.parquet.file.Size > maxFileBytes {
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

func (w *TableWriter) startFile(ctx context.Context, keys *vector.Batch, row int) (err error) {
	if err := w.endFile(); err != nil {
		return err
	}
	file, name := &delta.File{Partition: map[string]*string{}}, ""
	for i, place := range w.keys {
		f := w.sink.Fields[place]
		if file.Partition[f.Name], err = partitionText(f, keys.Cols[i].Value(row)); err != nil {
			return err
		}
		name += folderName(f.Name) + "=" + folderName(*cmp.Or(file.Partition[f.Name], new(hiveNull))) + "/"
	}
	name += "part-" + w.sink.Batch + "-" + uuid.NewString() + ".parquet"
	out := &Export{path: object.Join(w.sink.Folder, name)}
	if !resolvesInto(w.sink.Folder, out.path) {
		return sqlerr.New(sqlerr.InsufficientPrivilege, `"%s" leads out of its table's folder`, out.path)
	}
	if out.out, err = object.At(out.path).Create(ctx, out.path); err != nil {
		return object.Failure("write", out.path, err)
	}
	file.Path, w.key = strings.ReplaceAll(name, "%", "%25"), vector.NewBatch(keys.Types())
	w.key.AppendRows(keys, []int32{int32(row)})
	w.file, w.out, w.parquet = file, out, newParquetWriter(out, w.stored, delta.StoredType, 1)
	return nil
}

const hiveNull = "__HIVE_DEFAULT_PARTITION__"

func partitionText(f tabular.Field, v types.Value) (*string, error) {
	switch {
	case v.Null:
		return nil, nil
	case f.Type.Kind == types.Bool:
		return new(strconv.FormatBool(v.IsTrue())), nil
	case types.InfiniteSign(f.Type.Kind, v.Int()) != 0:
		return nil, sqlerr.Unsupported(`an infinite value in the partition column "%s"`, f.Name).WithHint("Delta Lake has no way to write it.")
	case f.Type.Kind == types.Timestamptz:
		return new(strings.Replace(strings.Replace(types.UTC.Text(f.Type, v), " ", "T", 1), "+00", "Z", 1)), nil
	case f.Type.Layout() == types.Bytes && v.Str == "":
		return nil, sqlerr.Unsupported(`an empty string in the partition column "%s"`, f.Name).WithHint("Delta Lake would read it back as NULL.")
	default:
		f.Type.Free = false // other engines want all of a decimal's digits
		return new(types.UTC.Text(f.Type, v)), nil
	}
}

// folderName is safe in any path. It may be cut short, since readers take a file's partition from the log.
func folderName(text string) string {
	const longest = 40
	return strings.ReplaceAll(url.QueryEscape(text[:min(len(text), longest)]), "+", "%20")
}

func (w *TableWriter) endFile() error {
	if w.file == nil {
		return nil
	}
	if err := w.parquet.Close(); err != nil {
		return err
	}
	if err := w.out.Commit(); err != nil {
		return err
	}
	w.file.Size, w.file.Modified, w.file.Stats = w.parquet.file.Size, time.Now().UnixMilli(), w.parquet.statistics()
	text, err := json.Marshal(w.file)
	w.done, w.file = append(w.done, string(text)), nil
	return err
}

// Footprint returns the bytes held.
func (w *TableWriter) Footprint() int64 {
	if w.file == nil {
		return 0
	}
	return w.parquet.file.Footprint()
}

// Close returns a description of each file, for Target.Replace.
func (w *TableWriter) Close() ([]string, error) {
	if err := w.endFile(); err != nil {
		return nil, err
	}
	done := w.done
	w.done = nil
	return done, nil
}

// Abort removes the files, unless Close has handed them over.
func (w *TableWriter) Abort(ctx context.Context) {
	if w.file != nil {
		w.out.Abort()
	}
	files, _ := decodeFiles(w.done) // they were encoded here
	discard(ctx, w.sink.Folder, files)
}

func decodeFiles(descriptions []string) (files []*delta.File, err error) {
	files = make([]*delta.File, len(descriptions))
	for i := 0; err == nil && i < len(files); i++ {
		err = json.Unmarshal([]byte(descriptions[i]), &files[i])
	}
	return files, err
}

// discard removes files that were never committed. What it cannot remove is left to VACUUM.
func discard(ctx context.Context, folder string, files []*delta.File) {
	var infos []object.Info
	for _, f := range files {
		if path, err := delta.Location(folder, f.Path); err == nil {
			infos = append(infos, object.Info{Path: path})
		}
	}
	_ = object.RemoveAll(context.WithoutCancel(ctx), folder, infos)
}
