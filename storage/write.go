package storage

import (
	"encoding/json"
	"io"
	"runtime"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
	"github.com/zarrowdb/zarrow/storage/internal/parquet"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// NewTableWriter makes no file until it has a row.
func NewTableWriter(store object.Store, sink tabular.Sink) tableformat.Writer {
	return ownFormat.NewWriter(store, sink)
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

// NewParquetWriter writes one file that is part of no table, and encodes on all cores.
func NewParquetWriter(out io.Writer, fields []tabular.Field) (*fileformat.ParquetWriter, error) {
	return fileformat.NewParquetWriter(out, fields, parquet.StoredType, runtime.GOMAXPROCS(0)), fileformat.CheckNames(fields)
}
