package storage

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"path"
	"runtime"

	"github.com/zarrowdb/zarrow/internal/copyformat"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/export"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// NewTableWriter makes no file until it has a row. budget is the memory that it shares with others.
func NewTableWriter(store object.Store, sink tabular.Sink, budget int64) tableformat.Writer {
	sink.Budget = budget
	if sink.Format == export.Format {
		return export.NewWriter(store, sink)
	}
	return tableFormatNamed(sink.Format).NewWriter(store, sink)
}

// EncodeFile describes a new file, so that a worker can pass it to the coordinator as a value.
func EncodeFile(f *File) string {
	text, _ := json.Marshal(f) // every part of it has a form
	return string(text)
}

// DecodeFile undoes EncodeFile.
func DecodeFile(text string) (*File, error) {
	f := new(File)
	return f, json.Unmarshal([]byte(text), f)
}

// NewEncoder writes one file that is part of no table, and encodes on all cores.
func NewEncoder(
	out io.Writer, format *copyformat.Format, fields []tabular.Field, budget int64,
) (*export.Encoder, error) {
	return export.NewEncoder(out, format, fields, runtime.GOMAXPROCS(0), budget)
}

// ExportSink returns one whose tasks write files in a folder, with a subfolder for each value of a Partition field.
func ExportSink(folder string, fields []tabular.Field, layout ExportLayout) tabular.Sink {
	return tabular.Sink{
		Name: path.Base(folder), Format: export.Format, Layout: layout.Encode(), Folder: folder, Fields: fields,
		Batch: fmt.Sprintf("%016x", rand.Uint64()),
	}
}

// Sweep removes the files that a statement's tasks have written for a sink, but for some. Those may be the files
// of a failed statement, or of the attempts at a task that lost to another.
func (w *Warehouse) Sweep(ctx context.Context, sink tabular.Sink, kept []*File) {
	tableformat.Sweep(ctx, w.Files.Store, sink, kept)
}
