// Package delta reads and writes Delta Lake tables, as the Delta Transaction Log Protocol has them.
package delta

import (
	"encoding/json"
	"net/url"
	"strings"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
	"github.com/zarrowdb/zarrow/storage/internal/gate"
	"github.com/zarrowdb/zarrow/storage/internal/scan"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// Format implements tableformat.Format.
type Format struct{}

const logFolder = "_delta_log"

func (Format) Name() string      { return "delta" }
func (Format) Title() string     { return "Delta" }
func (Format) LogFolder() string { return logFolder }

func (Format) IsLog(string) bool { return true }

func (Format) Empty() tableformat.Snapshot { return &snapshot{version: -1} }

func (Format) Open(place tableformat.Place) tableformat.Log {
	return &tableLog{
		folder: place.Folder, owner: place.Owner, store: place.Files.Store, guard: place.Guard, gate: gate.New(),
	}
}

func (Format) Resolve(folder string, fields []tabular.Field, f *tableformat.File) (*scan.File, error) {
	path, err := location(folder, f.URI)
	if err != nil {
		return nil, err
	}
	resolved := &scan.File{Info: object.Info{Path: path, Size: f.Size}, Format: fileformat.Parquet, Data: f.Data}
	// An object is never replaced, but a file on disk could be, by a link.
	resolved.Unchecked = object.IsLocal(path) && f.Data == nil
	if !object.IsLocal(path) {
		resolved.Version = object.Immutable(f.Size, f.Modified)
	}
	resolved.Counted, resolved.Live = f.Rows >= 0, f.Rows
	if v := vectorOf(f); v != nil {
		source, err := v.resolve(folder)
		if err != nil {
			return nil, object.Failure("read", path, err)
		}
		resolved.Deletes, resolved.Live = []scan.Deletes{source}, f.Rows-v.Cardinality
	}
	resolved.Partition, err = partitionValues(fields, f.Partition)
	if err != nil {
		return nil, object.Failure("read", path, err)
	}
	if renamed := f.Tags[renamedTag]; renamed != nil {
		return resolved, object.Failure("read", path, json.Unmarshal([]byte(*renamed), &resolved.Renamed))
	}
	resolved.Admits = func(predicates []tabular.PruningPredicate) bool { return admits(f.Stats, fields, predicates) }
	resolved.Range = func(field tabular.Field) tabular.Range { return rangeOf(f.Stats, field) }
	return resolved, nil
}

// location returns the path of a file of the table in folder.
func location(folder, uri string) (string, error) {
	path, err := url.PathUnescape(uri)
	if err != nil {
		return "", sqlerr.New(sqlerr.DataCorrupted, `the Delta log has a file "%s", which is no URI`, uri)
	}
	if strings.HasPrefix(uri, "file:/") {
		path = strings.TrimPrefix(strings.TrimPrefix(path, "file:"), "//localhost")
	}
	if !object.IsAbs(path) {
		path = object.Join(folder, path)
	}
	return object.Abs(path)
}
