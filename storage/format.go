package storage

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
	"github.com/zarrowdb/zarrow/storage/internal/csvfile"
	"github.com/zarrowdb/zarrow/storage/internal/jsonfile"
)

// Format is a kind of data file.
type Format string

// The formats. Delta is a folder of Parquet files with a log.
const (
	Parquet Format = "parquet"
	CSV     Format = "csv"
	JSON    Format = "json"
	Delta   Format = "delta"
)

var formatBySuffix = map[string]Format{".parquet": Parquet, ".csv": CSV, ".tsv": CSV, ".json": JSON, ".jsonl": JSON, ".ndjson": JSON}

// splitName returns a file's name without its suffixes, and the format that they stand for, if any.
func splitName(name string) (stem string, format Format) {
	stem = name
	if suffix := strings.ToLower(path.Ext(stem)); slices.Contains([]string{".gz", ".gzip", ".zst", ".zstd"}, suffix) {
		stem = stem[:len(stem)-len(suffix)]
	}
	suffix := path.Ext(stem)
	if format = formatBySuffix[strings.ToLower(suffix)]; format == "" {
		return name, ""
	}
	return stem[:len(stem)-len(suffix)], format
}

// FormatOf returns the format that a file's name stands for, if any.
func FormatOf(name string) Format {
	_, format := splitName(name)
	return format
}

// partReader reads a part of one file, as Reader does.
type partReader interface {
	Next() (int, error)
	Column(i int, rows []int32) (*vector.Vector, error)
	Footprint() int64
	Close()
}

// textFormat is a format whose files must be surveyed.
type textFormat struct {
	survey func(context.Context, object.File, int64, cell.Options) (*cell.Survey, error)
	open   func(object.File, int64, cell.Layout, cell.Part, []tabular.Field) (partReader, error)
	// options lists those that the format takes.
	options []string
}

func opener[R partReader](open func(object.File, int64, cell.Layout, cell.Part, []tabular.Field) (R, error)) func(object.File, int64, cell.Layout, cell.Part, []tabular.Field) (partReader, error) {
	return func(file object.File, size int64, layout cell.Layout, part cell.Part, fields []tabular.Field) (partReader, error) {
		return open(file, size, layout, part, fields)
	}
}

var textFormats = map[Format]textFormat{
	CSV:  {csvfile.Survey, opener(csvfile.Open), strings.Fields("all_text date_order decimal delimiter encoding escape fill header null quote skip types")},
	JSON: {jsonfile.Survey, opener(jsonfile.Open), strings.Fields("all_text date_order encoding types")},
}
